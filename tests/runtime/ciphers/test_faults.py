"""`fieldgen test` finds what a careless edit to a mode would break."""

import re
import shutil

import pytest

from fieldgen.interface.manifest import FILE_NAME, read_manifest
from fieldgen.support.errors import CheckFailed
from tests.runtime.ciphers.builds import check_ciphers, emit_for
from tests.support import swept

# Each fault is a function that takes the place of one of the cipher's, which it calls as `real`.
PARAMETERS = {
    "init": "fg_aes_ccm_key *key, const uint8_t *bytes, size_t key_length, size_t tag_length",
    **dict.fromkeys(
        ("seal", "open"),
        "const fg_aes_ccm_key *key, uint8_t *out, const uint8_t *nonce, size_t nonce_length, const uint8_t *ad, "
        "size_t ad_length, const uint8_t *in, size_t in_length",
    ),
}
RUN = "real(key, out, nonce, nonce_length, ad, ad_length, in, in_length)"
FAULTS = {
    "keeps the plaintext": (
        "open",
        f"""fg_status status = {RUN};
        if (status == FG_ERROR_SIGNATURE) {{ /* sealing a ciphertext decrypts it */
            uint8_t plain[in_length];
            if (fg_aes_ccm_seal(key, plain, nonce, nonce_length, 0, 0, in, in_length - 16) == FG_OK)
                fg_copy(out, plain, in_length - 16);
        }}
        return status;""",
        "after a failure it should be 0000",
    ),
    "takes a long key": ("init", "return real(key, bytes, key_length > 16 ? 16 : key_length, tag_length);", "not 6"),
    "cuts the tag length": ("init", "return real(key, bytes, key_length, (uint8_t)tag_length);", "not 6"),
    "leaves the key": (
        "init",
        "volatile uint8_t kept[2]; kept[0] = key_length ? *bytes : 0; return real(key, bytes, key_length, tag_length);",
        "secrets are left behind",
    ),
    "takes more stack": (
        "init",
        "volatile uint8_t room[600]; room[0] = 0; return real(key, bytes, key_length, tag_length) + room[0];",
        "bytes of stack",
    ),
    "clears out first": ("seal", f"if (in_length < 9999) fg_wipe(out, in_length); return {RUN};", "in place"),
    "writes when the length wraps": ("seal", f"if (in_length > 0xff00) *out ^= 1; return {RUN};", "in_length = 655"),
    "writes past the tag": ("seal", f"if (in_length == 33) out[49] = 0; return {RUN};", "(?i)write|overwritten"),
    "needs aligned data": ("seal", f"ad -= (uintptr_t)ad % 4 == 3; return {RUN};", "(?s)in seal"),
}


@pytest.fixture(scope="module")
def pristine_ccm(tmp_path_factory):
    """Its stated stack has room for the frame of a substitute."""
    manifest = read_manifest(out := emit_for(tmp_path_factory.mktemp("ccm"), "cc430f6137", "aes_ccm"))
    manifest.ciphers[0].stack = {name: stated + 64 for name, stated in manifest.ciphers[0].stack.items()}
    (out / FILE_NAME).write_text(manifest.text())
    return out


@pytest.fixture
def directory(pristine_ccm, tmp_path):
    return shutil.copytree(pristine_ccm, tmp_path / "out")


def substitute(directory, function, body):
    source, symbol = directory / "fg_aes_ccm_cipher.c", f"fg_aes_ccm_{function}"
    renamed = f'#include "fg_aes_ccm.h"\n#define {symbol} real\n{source.read_text()}\n#undef {symbol}\n'
    source.write_text(f"{renamed}fg_status {symbol}({PARAMETERS[function]})\n{{ {body} }}\n")


@pytest.mark.sweep
def test_a_substitute_that_does_no_harm_passes(directory):
    substitute(directory, "open", f"return {RUN};")
    check_ciphers(directory, cases=0)


@pytest.mark.parametrize("fault", [*list(FAULTS)[:1], *map(swept, list(FAULTS)[1:])])
def test_a_fault_is_found(directory, fault):
    function, body, complaint = FAULTS[fault]
    substitute(directory, function, body)
    with pytest.raises(CheckFailed, match=complaint):
        check_ciphers(directory, cases=0)


def test_a_comparison_of_tags_that_ends_early_is_found(directory):
    early = "for (size_t at = 0; at < length; at++) if (tag[at] != expected->bytes[at]) return 0;"
    source = directory / "fg_blocks.c"
    text, count = re.subn(r"(int fg_is_tag\(.*\)\s*\{)", rf"\1 {early}", source.read_text())
    assert count == 1
    source.write_text(text)
    with pytest.raises(CheckFailed, match="not constant-time: other instructions"):
        check_ciphers(directory, cases=0)


def test_a_key_of_another_size_in_the_header_is_found(directory):
    header = directory / "fg_aes_ccm.h"
    header.write_text(header.read_text().replace("words[", "words[1 + "))
    with pytest.raises(CheckFailed, match=r"sizeof\(fg_aes_ccm_key\) is wrong"):
        check_ciphers(directory)
