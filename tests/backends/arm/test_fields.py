"""Fields of every shape, really assembled and run against the reference."""

from random import Random

import pytest

from fieldgen.backends.arm import fields
from fieldgen.backends.arm.kernels.limbs import limbs_for
from fieldgen.checks.trial import Trial
from fieldgen.commands.emitted import built
from fieldgen.interface import functions as fn
from tests.backends.arm.builds import EVERY, FOR_POLYNOMIALS, FOR_PRIMES, sampled
from tests.backends.fields import CORNERS, FIELDS, POLYNOMIAL_CORNERS, check_drawn, check_modulus
from tests.moduli import SHAPES, polynomials, primes, with_one_spare_bit
from tests.support import check_directory, emit_sets, swept

BUILD = ("target", "optimize", "leaks")
POLYNOMIALS = POLYNOMIAL_CORNERS | {
    "one_word": [32, 7, 3, 2, 0],
    "one_limb": [64, 4, 3, 1, 0],
    "one_bit_over_a_limb": [65, 18, 0],
}
BUNDLED_ALWAYS = {"secp256r1": ("cortex-m4", "speed", False), "k163": ("armv5te-wmmx", "speed", True)}
CORNERS_ALWAYS = {
    "smallest": ("armv5te", "speed", False),
    "one_limb": ("cortex-m4", "speed", False),
    "one_bit_over": ("armv5te", "size", False),
    "goldilocks": ("cortex-m4", "size", False),
    "odd_words_full": ("armv7-neon", "speed", False),
    "poly1305": ("armv5te", "speed", False),
}
POLYNOMIALS_ALWAYS = {
    "smallest": ("cortex-m4", "size", False),
    "one_word": ("armv5te", "speed", True),
    "whole_words": ("armv7-neon", "speed", False),
    "one_bit_over": ("armv5te", "speed", False),
    "one_bit_over_a_limb": ("cortex-m4", "speed", False),
    "second_term_at_the_top": ("armv7-neon", "speed", False),
}


@pytest.mark.parametrize(("name", *BUILD), sampled(FIELDS, EVERY, BUNDLED_ALWAYS))
def test_bundled_set(name, target, optimize, leaks, tmp_path):
    out = emit_sets(tmp_path, target, name, optimize=optimize, allow_cache_leaks=leaks)
    assert [entry.name for entry in check_directory(out, cases=50).sets] == [name]


@pytest.mark.parametrize(("name", *BUILD), sampled(CORNERS, FOR_PRIMES, CORNERS_ALWAYS))
def test_corner(name, target, optimize, leaks):
    check_modulus(int(CORNERS[name]), target, optimize, cases=50, allow_cache_leaks=leaks)


@pytest.mark.parametrize(("name", *BUILD), sampled(POLYNOMIALS, FOR_POLYNOMIALS, POLYNOMIALS_ALWAYS))
def test_polynomial_corner(name, target, optimize, leaks):
    check_modulus(POLYNOMIALS[name], target, optimize, cases=50, allow_cache_leaks=leaks)


@pytest.mark.parametrize(
    ("limbs", "exponents"), [swept(4, [251, 7, 4, 2, 0]), (5, [283, 12, 7, 5, 0]), swept(9, [571, 10, 5, 2, 0])]
)
def test_karatsuba_down_to_single_limbs_on_neon(limbs, exponents, monkeypatch):
    """Rows are quicker at these lengths, so the search would never pick it."""
    monkeypatch.setattr(fields, "_ROW_LIMBS", ())
    routines = check_modulus(exponents, "armv7-neon", cases=50).routines
    assert limbs_for(exponents[0]) == limbs
    assert all("rotated bytes" in routines[name].method for name in ("fe_mul", "fe_mul_wide"))


@pytest.mark.parametrize(("target", "name"), [("armv5te", "dense"), ("cortex-m4", "dense"), ("armv7-neon", "long")])
def test_any_of_a_flags_32_bits_selects(small, target, name):
    with built(small(target, name)) as (manifest, harness):
        (entry,) = manifest.sets
        for function in (fn.CMOV, fn.CSWAP):
            trial = Trial(harness.load(entry, function.name).machine, entry.storage, function, Random(0))
            flags = [0, 2**32 - 1, *(1 << bit for bit in range(32))]
            cases = [dict(zip(function.parameters, (3, 5, flag), strict=True)) for flag in flags]
            assert len([*trial.run_all(cases, every_aliasing=True)]) > len(flags)


@pytest.mark.sweep
@pytest.mark.parametrize(BUILD, FOR_PRIMES)
@pytest.mark.parametrize("shape", [*SHAPES, with_one_spare_bit])
def test_random_primes(shape, target, optimize, leaks):
    check_drawn(primes(shape), target, optimize, examples=6, allow_cache_leaks=leaks)


@pytest.mark.sweep
@pytest.mark.parametrize(BUILD, FOR_POLYNOMIALS)
def test_random_polynomials(target, optimize, leaks):
    check_drawn(polynomials(), target, optimize, examples=8, allow_cache_leaks=leaks)
