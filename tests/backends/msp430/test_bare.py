"""The fused routines that formulas call are right and proved, for primes on either side of each kernel's limits."""

import pytest
from gmpy2 import next_prime, prev_prime
from hypothesis import given, settings

from fieldgen.backends.registry import find_target
from fieldgen.commands.emitted import built
from fieldgen.commands.test import check_function
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.prover import FieldProver
from tests.moduli import dense, primes
from tests.support import TARGET_NAMES, emit_sets, in_turn, needing, write_set

LOOSE = {"part_add_loose", "part_mul_loose", "part_mul_sub"}
# Each with whether it has room for loose sums.
LAZY = {
    "three_spare_bits": (prev_prime(2**93 - 3**50), True),
    "just_under_three": (next_prime(2**93 + 3**20), True),
    "a_word_to_spare_below_half": (prev_prime(2**94 - 2**79), True),
    "just_two_spare_bits": (prev_prime(2**94 - 3**20), False),
    "one_spare_bit": (next_prime(2**94 + 3**55), True),  # Its elements are below p, not 2p.
    "no_spare_bit": (next_prime(2**95 + 3**55), False),
    "odd_words": (next_prime(2**77 + 3**45), True),
    "short_top_word": (next_prime(3**42), True),
    "one_limb": (next_prime(2**30 + 3**12), True),
}
FOLDED = {
    "spare_bit": 2**127 - 1,
    "full_words": 2**64 - 59,
    "odd_words": 2**79 - 67,
    "long_c": prev_prime(2**95 - 2**20),
}


def check(root, prime, target, *, is_lazy):
    with needing(bare_routines=True, wide_sums=is_lazy):
        directory = emit_sets(root / "out", target, write_set(root, "small", hex(prime)))
    (entry,) = read_manifest(directory).sets
    prover = FieldProver(find_target(target).parse(sorted(directory.glob("*.S"))), entry.prefix, entry.storage)
    with built(directory) as (manifest, harness):
        for function in entry.storage.fused:
            assert not (verdict := prover.verdict(function)).fails, f"{function.name}: {verdict.detail}"
            assert check_function(harness, entry, function, 50, 1, manifest.longest_masked) > 0
    return {*entry.fused}


@pytest.mark.parametrize(("name", "target"), in_turn(LAZY, TARGET_NAMES[::-1]))
def test_a_tower(tmp_path, name, target):
    prime, has_room = LAZY[name]
    assert check(tmp_path, prime, target, is_lazy=True) & LOOSE == (LOOSE if has_room else set())


@pytest.mark.parametrize(("name", "target"), in_turn(FOLDED, TARGET_NAMES[::-1]))
def test_a_ladder(tmp_path, name, target):
    assert check(tmp_path, FOLDED[name], target, is_lazy=False) == {"part_add_multiple", "part_mul_apart"}


@pytest.mark.sweep
@pytest.mark.parametrize("target", TARGET_NAMES)
def test_random_towers(tmp_path_factory, target):
    @settings(settings.get_profile("slow"), max_examples=25)
    @given(primes(dense, 200))
    def drawn(prime):
        check(tmp_path_factory.mktemp("drawn"), prime, target, is_lazy=True)

    drawn()
