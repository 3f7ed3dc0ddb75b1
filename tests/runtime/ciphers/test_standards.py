"""The modes against published vectors and the package cryptography, and at the limits of their lengths."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes

from fieldgen.checks.buffers import Placement
from fieldgen.checks.ciphers.cases import Cases
from fieldgen.interface.functions import Status
from fieldgen.reference.ciphers.modes import REFERENCES
from fieldgen.sets import CIPHERS, load_cipher
from tests.runtime.ciphers.builds import STANDARD, opened
from tests.runtime.ciphers.vectors import vectors
from tests.support import in_turn, swept

SIMULATED = ("msp430", "cc430f6137", "avr", "cortex-m4")
IN_PLACE = Placement(in_place=True)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """The host has one build for all ciphers, since many tests use it."""
    with ExitStack() as cleanup:
        build = cache(lambda chip, *names: cleanup.enter_context(opened(tmp_path_factory.mktemp(chip), chip, *names)))
        yield lambda chip, name: build(chip, *(CIPHERS if chip == "c" else [name]))(name)


def sample(name, count):
    return Random(name).sample(vectors(name), min(count, len(vectors(name))))


def reference(name):
    return REFERENCES[load_cipher(name).mode]


def messages(name):
    return Cases(load_cipher(name).mode, Random(name))


def by_cryptography(name, m):
    match name:
        case "aes_ctr":
            return Cipher(algorithms.AES(m.key), modes.CTR(m.nonce)).encryptor().update(m.text)
        case "aes_ccm":
            return aead.AESCCM(m.key, m.tag_length).encrypt(m.nonce, m.text, m.ad)
        case "aes_gcm":
            return aead.AESGCM(m.key).encrypt(m.nonce, m.text, m.ad)[: len(m.text) + m.tag_length]
    return aead.AESOCB3(m.key).encrypt(m.nonce, m.text, m.ad)


def expected(name, message):
    return by_cryptography(name, message) if name in STANDARD else reference(name).seal(message)


def drawn(name, count, longest):
    """Of the lengths that cryptography takes."""
    random, cases = Random(name), messages(name)
    nonces = {"aes_gcm": range(8, 129), "aes_ocb3": range(12, 16)}.get(name, reference(name).nonce_lengths)
    tags = (16,) if name == "aes_ocb3" else reference(name).tag_lengths
    for _ in range(count):
        lengths = [random.randrange(random.choice([40, longest])) for _ in range(2)]
        long_enough = [tag for tag in tags if sum(lengths) <= reference(name).longest_packets.get(tag, 2 * longest)]
        yield cases.message(*lengths, random.choice([None, random.choice(nonces)]), random.choice(long_enough))


def check_vectors(cipher, chosen):
    for message, sealed, is_genuine in chosen:
        if is_genuine:
            cipher.round_trip(message, sealed)
        else:
            assert cipher.open(message, sealed) == (Status.SIGNATURE, message.text)


def test_all_vectors_are_read():
    assert [len(vectors(name)) for name in STANDARD] == [3, 960, 15750, 71]
    assert [sum(not vector.is_genuine for vector in vectors(name)) for name in STANDARD] == [0, 160, 4011, 0]


@pytest.mark.parametrize("count", [1000, swept(20_000)])
@pytest.mark.parametrize("name", STANDARD)
def test_the_reference_gives_the_published_results(name, count):
    for message, sealed, is_genuine in sample(name, count):
        assert (reference(name).seal(message) == sealed) == is_genuine


@pytest.mark.parametrize("count", [300, swept(20_000)])
@pytest.mark.parametrize("name", STANDARD)
def test_the_host_gives_the_published_results(load, name, count):
    check_vectors(load("c", name), sample(name, count))


@pytest.mark.parametrize(("name", "chip"), in_turn(STANDARD, SIMULATED))
def test_the_simulators_agree_with_vectors_and_cryptography(load, name, chip):
    check_vectors(load(chip, name), sample(name, 70))
    for message in drawn(name, 10, 300):
        load(chip, name).round_trip(message, by_cryptography(name, message))


@pytest.mark.parametrize("name", STANDARD)
def test_the_host_and_the_reference_agree_with_cryptography(load, name):
    for message in drawn(name, 60, 2000):
        load("c", name).round_trip(message, sealed := by_cryptography(name, message))
        assert reference(name).seal(message) == sealed


@pytest.mark.parametrize("name", CIPHERS)
def test_the_host_takes_65535_bytes(load, name):
    message = messages(name).message(65_535)
    load("c", name).round_trip(message, expected(name, message))


@pytest.mark.parametrize("chip", ["c", swept("large-fr5969")])
def test_ccm_writes_the_length_of_long_associated_data_otherwise(load, chip):
    for length in (0xFEFF, 0xFF00, 0xFFFF, 0x10005):
        message = messages("aes_ccm").message(ad=length)
        load(chip, "aes_ccm").round_trip(message, sealed := by_cryptography("aes_ccm", message))
        assert reference("aes_ccm").seal(message) == sealed


@pytest.mark.parametrize("chip", ["c", "large-fr5969"])
def test_ccm_refuses_a_text_whose_length_the_nonce_leaves_no_room_for(load, chip):
    ccm, message = load(chip, "aes_ccm"), messages("aes_ccm").message(65_536, nonce=13)
    assert ccm.seal(message) == (Status.LENGTH, bytes(65_552))
    assert ccm.open(message, message.text + message.key) == (Status.LENGTH, bytes(65_536))
    for legal in (replace(message, nonce=message.nonce[:12]), replace(message, text=message.text[1:])):
        ccm.round_trip(legal, by_cryptography("aes_ccm", legal))


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        build if build in {("aes_ccm", "cc430f6137"), ("aes_ocb3", "large-fr5969")} else swept(*build)
        for build in product(CIPHERS, ("cc430f6137", "msp430", "large-fr5969", "large", "avr"))
    ],
)
def test_the_longest_message_that_a_simulator_holds(load, name, chip):
    cipher = load(chip, name)
    room = len(cipher.machine.ram) - cipher.entry.key_bytes - 201
    assert room > {"avr": 9_000, "large": 1 << 17, "large-fr5969": 1 << 17}.get(chip, 27_000)
    message = messages(name).message(room, nonce=12 if name == "aes_ccm" else None)
    cipher.round_trip(message, expected(name, message), IN_PLACE)
