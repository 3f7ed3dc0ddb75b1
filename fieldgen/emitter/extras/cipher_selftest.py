"""Writes a cipher's `fg_NAME_selftest`, which keeps its known answers as checksums."""

import zlib

from fieldgen.backends.units import Files
from fieldgen.checks.known_answers import cipher_answers
from fieldgen.interface.ciphers import INIT_WITH_AD, SEAL
from fieldgen.interface.manifest import CipherEntry
from fieldgen.support.rendering import Template, runtime_files


def cipher_selftest_files(entry: CipherEntry) -> Files:
    answers = cipher_answers(entry)
    conditions = [
        f"is_right({offset}, {len(message.nonce)}, {message.tag_length}, UINT32_C({zlib.crc32(sealed):#010x}))"
        for offset, (message, sealed) in enumerate(answers)
    ]
    message, _ = answers[0]
    source = Template(
        "cipher_selftest.c",
        entry=entry,
        text_bytes=len(message.text),
        ad_bytes=len(message.ad),
        has_tag=SEAL in entry.functions,
        fixes_ad=INIT_WITH_AD in entry.functions,
        conditions=conditions,
    )
    included = runtime_files("fg_cipher_selftest.inc")
    return {f"{entry.prefix}selftest.c": source, **included}
