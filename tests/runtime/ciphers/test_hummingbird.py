"""Hummingbird-2 against the vectors of an independent hardware design, on the host and the simulators."""

import json
from random import Random

import pytest

from fieldgen.backends.base import Build
from fieldgen.checks.buffers import ANYWHERE, Placement, call_with_buffers
from fieldgen.commands.emitted import built
from fieldgen.interface.ciphers import INIT_WITH_AD, OPEN, SEAL
from fieldgen.interface.functions import Status
from tests.runtime.library import AVR, MPY32, SANITIZERS, emit_protocols
from tests.support import ROOT

VECTORS = ROOT.parent / "shared" / "vectors" / "hummingbird2.json"
BUILDS = {
    "host": ("c", {}),
    "msp430": (MPY32, {}),
    "msp430-large-size": ("msp430x", {"memory_model": "large", "optimize": "size"}),
    "avr": (AVR, {"optimize": "size"}),
    "arm": ("cortex-m4", {}),
}
KEY, NONCE = bytes(range(16)), bytes(range(8))
ALIGNED = Placement(dict.fromkeys(("out", "nonce", "ad", "in"), 0))
ODD_AND_IN_PLACE = Placement(dict.fromkeys(("out", "nonce", "ad"), 1), in_place=True)


class Cipher:
    def __init__(self, entry, harness):
        self._key_bytes, self._noise = entry.key_bytes, Random(0)
        self._machine = harness.load(entry, "init_with_ad", "seal", "open").machine

    def init(self, key, tag_length, ad_length):
        arguments = {"key": self._key_bytes, "bytes": key, "tag_length": tag_length, "ad_length": ad_length}
        outcome, outputs = call_with_buffers(self._machine, INIT_WITH_AD, arguments, self._noise)
        return outcome.returned, outputs["key"]

    def call(self, function, struct, nonce, ad, given, out_length, placement=ANYWHERE):
        arguments = {"key": struct, "out": out_length or None, "nonce": nonce, "ad": ad or None, "in": given or None}
        outcome, outputs = call_with_buffers(self._machine, function, arguments, self._noise, placement)
        return outcome, outputs.get("out", b"")

    def round_trip(self, key, nonce, text, tag_length, ad=b"", placement=ANYWHERE):
        """Returns the ciphertext and the tag."""
        _, struct = self.init(key, tag_length, len(ad))
        sealing, sealed = self.call(SEAL, struct, nonce, ad, text, len(text) + tag_length, placement)
        opening, opened = self.call(OPEN, struct, nonce, ad, sealed, len(text), placement)
        assert (sealing.returned, opening.returned, opened) == (Status.OK, Status.OK, text)
        return sealed[: len(text)], sealed[len(text) :]


@pytest.fixture(scope="module", params=BUILDS)
def cipher(request, tmp_path_factory):
    target, options = BUILDS[request.param]
    out = emit_protocols(tmp_path_factory.mktemp("hummingbird") / "out", target, "hummingbird2", **options)
    with built(out, Build(flags=SANITIZERS * (target == "c"))) as (manifest, harness):
        yield Cipher(manifest.ciphers[0], harness)


def vectors(first_word_bits):
    """As key, nonce, plaintext, ciphertext and tag."""
    if not VECTORS.exists():
        pytest.skip("shared/vectors/hummingbird2.json is not beside the repository")
    rows = [row for row in json.loads(VECTORS.read_text())["words"] if row["first_word_bits"] == first_word_bits]
    assert rows
    names = ("key", "nonce", "plaintext", "ciphertext", "tag")
    return [[b"".join(bytes.fromhex(word)[::-1] for word in row[name]) for name in names] for row in rows]


@pytest.mark.parametrize("placement", [ALIGNED, ODD_AND_IN_PLACE], ids=["aligned", "odd and in place"])
def test_whole_words_match_the_vectors(cipher, placement):
    for key, nonce, plaintext, ciphertext, tag in vectors(16):
        assert cipher.round_trip(key, nonce, plaintext, len(tag), placement=placement) == (ciphertext, tag)


def test_a_last_byte_takes_the_key_stream_of_a_zero_word(cipher):
    """The vectors' tags lack the step that makes a tag cover the fragment, so they are those of a zero word."""
    for key, nonce, plaintext, ciphertext, tag in vectors(8):
        assert cipher.round_trip(key, nonce, plaintext[:1], len(tag))[0] == ciphertext[:1]
        words, found = cipher.round_trip(key, nonce, bytes(2) + plaintext[2:], len(tag))
        assert (words[2:], found) == (ciphertext[2:], tag)


def test_associated_data_enters_the_tag_as_more_text_would(cipher):
    for key, nonce, plaintext, ciphertext, tag in vectors(16):
        cut = len(plaintext) // 4 * 2
        assert cipher.round_trip(key, nonce, plaintext[:cut], len(tag), plaintext[cut:]) == (ciphertext[:cut], tag)


def test_a_last_byte_enters_the_tag_after_a_zero_word(cipher):
    """The text before it takes two blocks and a word, and must decrypt to the state that encryption left."""
    text = Random(1).randbytes(34)
    _, tag = cipher.round_trip(KEY, NONCE, text + b"\xa7", 16, b"ad")
    assert tag == cipher.round_trip(KEY, NONCE, b"", 16, text + b"\0\0\xa7\0ad")[1]


def test_an_odd_length_of_associated_data_leaves_no_key(cipher):
    status, struct = cipher.init(KEY, 16, 3)
    assert status == Status.LENGTH
    assert not any(struct)


@pytest.mark.parametrize(("fixed", "given"), [(0, 2), (2, 0), (2, 3), (2, 258)])
def test_associated_data_of_another_length_is_refused(cipher, fixed, given):
    _, struct = cipher.init(KEY, 2, fixed)
    for function, out_length in ((SEAL, 6), (OPEN, 2)):
        outcome, out = cipher.call(function, struct, NONCE, bytes(given), b"text", out_length)
        assert (outcome.returned, out) == (Status.LENGTH, bytes(out_length))


def test_a_part_with_a_cache_gets_no_tables(tmp_path):
    for leaks in (None, True):
        out = emit_protocols(tmp_path / str(leaks), None, "hummingbird2", mcu="msp430fr5969", allow_cache_leaks=leaks)
        assert (out / "fg_hummingbird2_tables.S").exists() == bool(leaks)
        assert (out / "fg_hummingbird2_portable.c").exists() != bool(leaks)
