"""A cipher's `fg_NAME_selftest`. The answers come from the reference, and are kept as checksums."""

import zlib

from fieldgen.backends.units import Files
from fieldgen.interface.ciphers import INIT_WITH_AD, MODES, SEAL
from fieldgen.interface.manifest import CipherEntry
from fieldgen.reference.ciphers.modes import KEY_BYTES, REFERENCES, Message
from fieldgen.support.rendering import Template, runtime_files

# Each has whole blocks and part of one.
_TEXT_BYTES, _AD_BYTES = 69, 22
_MADE_UP = bytes(index ^ 0xA5 for index in range(_TEXT_BYTES))  # as in fg_cipher_selftest.inc


def cipher_selftest_files(entry: CipherEntry) -> Files:
    reference, has_tag = REFERENCES[entry.mode], SEAL in entry.functions
    ad = _MADE_UP[: _AD_BYTES * has_tag]

    def condition(offset: int, nonce_length: int, tag_length: int) -> str:
        sealed = reference.seal(Message(_MADE_UP[:KEY_BYTES], tag_length, _MADE_UP[:nonce_length], ad, _MADE_UP))
        return f"is_right({offset}, {nonce_length}, {tag_length}, UINT32_C({zlib.crc32(sealed):#010x}))"

    conditions = [
        condition(0, MODES[entry.mode].usual_nonce, reference.tag_lengths[-1]),
        condition(1, reference.nonce_lengths[0], reference.tag_lengths[0]),
    ]
    source = Template(
        "cipher_selftest.c",
        entry=entry,
        text_bytes=_TEXT_BYTES,
        ad_bytes=len(ad),
        has_tag=has_tag,
        fixes_ad=INIT_WITH_AD in entry.functions,
        conditions=conditions,
    )
    included = runtime_files("selftest", ["fg_cipher_selftest.inc", "fg_checksum.inc"])
    return {f"{entry.prefix}selftest.c": source, **included}
