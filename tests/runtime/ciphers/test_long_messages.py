"""Messages that are too long for the machines of `fieldgen test`, on this computer."""

import ctypes
import subprocess
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM

from fieldgen.interface.functions import Status
from tests.runtime.ciphers.builds import emit_for

KEY = bytes(range(16))


@pytest.fixture(scope="module")
def seal(tmp_path_factory):
    out = emit_for(tmp_path_factory.mktemp("long"), "c", "aes_ccm", "aes_gcm")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", *out.glob("*.c"), "-o", out / "ciphers.so"], check=True)
    library = ctypes.CDLL(str(out / "ciphers.so"))

    def seal(name, tag_length, nonce, ad, text):
        key, sealed = (ctypes.c_uint64 * 256)(), ctypes.create_string_buffer(len(text) + tag_length)
        assert library[f"fg_{name}_init"](key, KEY, ctypes.c_size_t(16), ctypes.c_size_t(tag_length)) == Status.OK
        strings = (part for string in (nonce, ad, text) for part in (string, ctypes.c_size_t(len(string))))
        return library[f"fg_{name}_seal"](key, sealed, *strings), sealed.raw

    return seal


@pytest.mark.parametrize("nonce_length", [7, 12])
def test_ccm_counts_past_two_bytes(seal, nonce_length):
    nonce, text = (Random(1).randbytes(length) for length in (nonce_length, 16 * 2**16 + 17))
    assert seal("aes_ccm", 16, nonce, b"ad", text) == (Status.OK, AESCCM(KEY).encrypt(nonce, text, b"ad"))


def test_gcm_with_a_tag_of_8_bytes_takes_just_2_to_the_25_bytes(seal):
    nonce, ad = bytes(12), bytes(2**25 - 1)
    assert seal("aes_gcm", 8, nonce, ad, b"a") == (Status.OK, AESGCM(KEY).encrypt(nonce, b"a", ad)[:9])
    assert seal("aes_gcm", 8, nonce, ad, b"ab") == (Status.LENGTH, bytes(10))
    assert seal("aes_gcm", 12, nonce, ad, b"ab") == (Status.OK, AESGCM(KEY).encrypt(nonce, b"ab", ad)[:14])
