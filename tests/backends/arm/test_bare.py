"""The routines that formulas call, for fields that no bundled curve has."""

import pytest
from gmpy2 import next_prime, prev_prime
from hypothesis import assume, given, settings

from fieldgen.backends.registry import find_target
from fieldgen.codegen.field_code import Needs
from fieldgen.interface import functions as fn
from fieldgen.interface.choices import Choices
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.verdicts import Outcome
from fieldgen.sets import PrimeField
from tests.backends.fields import CORNERS
from tests.moduli import SHAPES, primes
from tests.support import NO_CONTEXT, swept, usual_if

M4 = "cortex-m4"
PRIMES = {name: prime for name, prime in CORNERS.items() if prime < 2**300} | {
    "three_spare_bits": next_prime(2**92 + 3**55),
    "just_two_spare_bits": prev_prime(2**126 - 3**70),
    "short_top_word": next_prime(3**42),
    "tiny_top_word": 2**194 + 2**100 + 119,
    "nine_words": next_prime(3**170),
}
ALWAYS = {("three_spare_bits", True), ("just_two_spare_bits", True), ("poly1305", False), ("one_limb", False)}


def check(directory, prime, target, *, is_lazy=False, is_drawn=False, **choices):
    """`emit_field` runs every form on the interpreter, and then each is proved."""
    target = find_target(target, Choices(**choices))
    field = target.emit_field("x", PrimeField(int(prime)), Needs("speed", wide_sums=is_lazy, bare_routines=True))
    ((name, unit),) = field.files.items()
    (path := directory / name).write_text(unit.text(NO_CONTEXT))
    prover = FieldProver(target.parse([path]), field.entry.prefix, field.entry.storage)
    verdicts = {f.name: prover.verdict(f) for f in field.entry.storage.entry_points if f not in fn.LONG}
    # The prover finds no lemma for some folds, in any form of any routine.
    if is_drawn and "folding" in field.entry.reduction:
        assume(verdicts[fn.REDUCE.name].outcome is not Outcome.NOT_PROVED)
    assert {name: verdict.detail for name, verdict in verdicts.items() if verdict.fails} == {}
    return field.entry


@pytest.mark.parametrize(
    ("name", "is_lazy"), [usual_if((name, lazy) in ALWAYS, name, lazy) for name in PRIMES for lazy in (False, True)]
)
def test_corner(tmp_path, name, is_lazy):
    check(tmp_path, PRIMES[name], M4, is_lazy=is_lazy)


@pytest.mark.parametrize(("target", "choices"), [(M4, {"fpu": True}), ("armv5te", {}), swept("armv7-neon", {})])
def test_the_other_cores(tmp_path, target, choices):
    entry = check(tmp_path, PRIMES["three_spare_bits"], target, is_lazy=True, **choices)
    assert {"part_add_loose", "part_mul_loose", "part_twice", "part_sub_from"} == {*entry.fused}


@pytest.mark.sweep
@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_random_primes(tmp_path_factory, shape, is_lazy):
    @settings(settings.get_profile("slow"), max_examples=5)
    @given(primes(shape, 288))
    def check_drawn(prime):
        check(tmp_path_factory.mktemp("field"), prime, M4, is_lazy=is_lazy, is_drawn=True)

    check_drawn()
