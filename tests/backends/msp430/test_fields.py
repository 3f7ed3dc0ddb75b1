"""Fields of every shape, really assembled and run against gmpy2."""

import tempfile
from pathlib import Path

import pytest
from gmpy2 import next_prime, prev_prime
from hypothesis import given, settings

from fieldgen.sets.catalogue import BUNDLED
from tests.primes import LARGEST_BITS, SHAPES, primes
from tests.support import TARGET_NAMES, check_directory, emit_sets, write_set

REDUCTIONS = {
    "pseudo-Mersenne": ("curve25519", "secp256k1", "secp160r1", "secp160k1", "mote159", "mote191", "lite223"),
    "Solinas": ("secp256r1",),
    "sparse Montgomery": ("bn158", "bn254"),
    "dense Montgomery": ("brainpoolp256r1", "alt_bn128"),
}

CORNERS = {
    "smallest": next_prime(2**30),
    "mersenne31": 2**31 - 1,
    "one_limb": prev_prime(2**32),
    "one_bit_over": next_prime(2**32),
    "goldilocks": 2**64 - 2**32 + 1,
    "odd_words_full": prev_prime(0xE7A1 << 64),
    "sgcm": 2**128 + 12451,
    "poly1305": 2**130 - 5,
    "stark": 2**251 + 17 * 2**192 + 1,
    "one_spare_bit": next_prime(3**161 // 2),
    "ed448": 2**448 - 2**224 - 1,
    "p521": 2**521 - 1,
    "largest_dense": next_prime(5**275 * 2 + 3**400),
    "largest": prev_prime(2**640),
}


def check_prime(prime, target, cases=60):
    with tempfile.TemporaryDirectory() as scratch:
        source = write_set(Path(scratch), "drawn", hex(prime))
        (entry,) = check_directory(emit_sets(Path(scratch, "out"), target, source), cases).sets
    assert entry.storage.prime == prime
    return entry


@pytest.mark.parametrize("target", TARGET_NAMES)
@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_set(name, target, tmp_path):
    (entry,) = check_directory(emit_sets(tmp_path, target, name)).sets
    assert all(entry.reduction.startswith(reduction) for reduction, names in REDUCTIONS.items() if name in names)


# The two targets with the 16-bit multiplier share their kernels, so the slow cases take one of them.
@pytest.mark.parametrize("target", ["msp430", "msp430x-mpy32"])
@pytest.mark.parametrize("name", CORNERS)
def test_corner(name, target):
    entry = check_prime(int(CORNERS[name]), target)
    assert name != "sgcm" or entry.reduction.startswith("pseudo-Mersenne")


def check_random_primes(shape, target, most_bits, examples, cases):
    @settings(settings.get_profile("slow"), max_examples=examples)
    @given(primes(shape, most_bits))
    def check(prime):
        check_prime(prime, target, cases)

    check()


@pytest.mark.parametrize("target", TARGET_NAMES)
@pytest.mark.parametrize("shape", SHAPES)
def test_random_short_primes(shape, target):
    check_random_primes(shape, target, most_bits=200, examples=4, cases=60)


@pytest.mark.parametrize(("shape", "target"), list(zip(SHAPES, TARGET_NAMES * 2, strict=True)))
def test_random_primes_of_any_length(shape, target):
    check_random_primes(shape, target, LARGEST_BITS, examples=3, cases=30)


@pytest.mark.sweep
@pytest.mark.parametrize("target", TARGET_NAMES)
@pytest.mark.parametrize("shape", SHAPES)
def test_sweep(shape, target):
    check_random_primes(shape, target, LARGEST_BITS, examples=30, cases=300)
