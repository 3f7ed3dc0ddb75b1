"""The parts of the reference that the package of vectors does not reach, and the cases built on them."""

import json
from random import Random

import pytest
from Crypto.Cipher import AES
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from fieldgen.checks.ciphers.cases import Cases
from fieldgen.reference.ciphers import hummingbird, ocb
from fieldgen.reference.ciphers.gcm import GCM, SGCM
from fieldgen.reference.ciphers.modes import REFERENCES
from tests.support import ROOT


def ecb(key):
    return Cipher(algorithms.AES(key), modes.ECB())


@pytest.mark.parametrize("tag_length", range(8, 17))
def test_ocb_agrees_with_pycryptodome_on_short_tags(tag_length):
    """The tag's length enters the nonce, and `cryptography` and its vectors have only tags of 16 bytes."""
    random = Random(tag_length)
    for length in range(0, 128, 5):
        key, nonce, ad, text = (random.randbytes(n) for n in (16, 1 + length % 14, length % 40, length))
        theirs = AES.new(key, AES.MODE_OCB, nonce=nonce, mac_len=tag_length).update(ad).encrypt_and_digest(text)
        assert ocb.seal(key, tag_length, nonce, ad, text) == b"".join(theirs)


def test_sgcm_is_a_polynomial_in_its_hash_key():
    key, nonce, ad, text = bytes(range(16)), bytes(range(12)), b"\xff" * 17, b"seventeen bytes.."
    sealed, encrypt = SGCM.seal(key, 16, nonce, ad, text), ecb(key).encryptor().update
    assert sealed[:17] == GCM.seal(key, 16, nonce, ad, text)[:17]
    h = int.from_bytes(encrypt(bytes(16)), "little") + 2
    pieces = ad[:16], ad[16:], sealed[:16], sealed[16:17], (136).to_bytes(8) * 2
    y = sum(int.from_bytes(x, "little") * h ** (5 - i) for i, x in enumerate(pieces)) % (2**128 + 12451) % 2**128
    assert int.from_bytes(sealed[17:], "little") == y ^ int.from_bytes(encrypt(nonce + b"\0\0\0\1"), "little")


@pytest.mark.parametrize("mode", ["aes-gcm", "aes-sgcm"])
def test_some_cases_make_the_counter_wrap_within_its_four_bytes(mode):
    wraps = 0
    for message, _ in Cases(mode, Random(0)).edges():
        if len(message.nonce) == 16 and len(message.text) >= 32:
            stream = int.from_bytes(REFERENCES[mode].seal(message)[:32]) ^ int.from_bytes(message.text[:32])
            counters = ecb(message.key).decryptor().update(stream.to_bytes(32))
            wraps += counters == counters[:12] + b"\xff" * 4 + counters[:12] + bytes(4)
    assert wraps == 1


def test_hummingbird_gives_the_published_results():
    if not (path := ROOT.parent / "shared" / "vectors" / "hummingbird2.json").exists():
        pytest.skip(f"../shared/vectors has no {path.name}")
    rows = json.loads(path.read_text())["byte_strings"]
    assert rows
    for row in rows:
        key, nonce, text, ciphertext, tag = (
            bytes.fromhex(row[name]) for name in ("key", "nonce", "plaintext", "ciphertext", "tag")
        )
        assert hummingbird.seal(key, len(tag), nonce, b"", text) == ciphertext + tag
