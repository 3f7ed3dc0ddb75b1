"""Fields of every shape, really assembled and run against the reference."""

import pytest

from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.kernels import comb
from fieldgen.backends.registry import find_target
from fieldgen.commands.prove import prove
from fieldgen.plan.polynomial import Polynomials
from tests.backends.fields import CORNERS, FIELDS, POLYNOMIAL_CORNERS, check_drawn, check_modulus
from tests.moduli import LARGEST_BITS, SHAPES, SMALLEST_BITS, polynomials, primes, with_one_spare_bit
from tests.support import GOALS, check_directory, emit_sets, swept, usual_if, write_set

# One for each way to multiply and to reduce.
ALWAYS = {"speed": ("secp256r1", "bn158", "k163"), "size": ("secp256r1", "k163")}
SHORT_CORNERS = ("smallest", "mersenne31", "one_limb", "one_bit_over", "goldilocks", "odd_words_full", "poly1305")


@pytest.mark.parametrize(
    ("name", "optimize"),
    [(name, goal) if name in ALWAYS[goal] else swept(name, goal) for name in FIELDS for goal in GOALS],
)
def test_bundled_set(name, optimize, tmp_path):
    (entry,) = check_directory(emit_sets(tmp_path, "avr", name, optimize=optimize)).sets
    assert entry.name == name


@pytest.mark.parametrize(
    ("name", "optimize"),
    [
        usual_if(name in (SHORT_CORNERS if goal == "speed" else SHORT_CORNERS[::2]), name, goal)
        for name in CORNERS
        for goal in GOALS
    ],
)
def test_corner(name, optimize):
    check_modulus(int(CORNERS[name]), "avr", optimize)


@pytest.mark.parametrize(
    ("modulus", "method"),
    [
        ("2^206 - 5", "folded inside its sums"),
        swept("2^266 - 3", "folded inside its sums"),
        swept("2^256 - 2^224 - 2^96 + 2^64 - 1", "by additions alone"),
    ],
)
def test_a_reduction_that_shares_the_products_sums_is_right_and_proved(modulus, method, tmp_path):
    out = emit_sets(tmp_path / "out", "avr", write_set(tmp_path, "shaped", modulus))
    assert method in (out / "fg_shaped_field.S").read_text()
    check_directory(out)
    prove(out)


@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize("name", [swept(name) if name == "largest" else name for name in POLYNOMIAL_CORNERS])
def test_polynomial_corner(name, optimize):
    check_modulus(POLYNOMIAL_CORNERS[name], "avr", optimize, cases=50)


@pytest.mark.parametrize("exponents", [[181, 7, 6, 1, 0], swept([359, 68, 0]), swept([527, 47, 0])], ids=str)
def test_a_row_that_fills_the_combs_window(exponents):
    check_modulus(exponents, "avr", cases=50)


@pytest.mark.sweep
def test_the_comb_has_registers_enough_for_every_degree():
    chip = find_target("avr").chip
    for bits in range(SMALLEST_BITS, LARGEST_BITS + 1):
        comb.multiply(Assembler(chip), bits)
        if len(comb.blocks(bits)) == 1:
            assert comb.multiply_into_registers(Assembler(chip), bits, is_prepared=False)
        for second in (3, bits // 2, bits - 8) if comb.can_reduce(bits) else ():
            comb.multiply_reduced(Assembler(chip), Polynomials((bits, second, 2, 1, 0), 8))


@pytest.mark.parametrize("shape", [usual_if(shape in SHAPES[::2], shape) for shape in SHAPES])
def test_random_short_primes(shape):
    check_drawn(primes(shape, 150), "avr", "speed", examples=2, cases=50)


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize("moduli", [*map(primes, (*SHAPES, with_one_spare_bit)), polynomials()], ids=lambda _: "")
def test_sweep(moduli, optimize):
    check_drawn(moduli, "avr", optimize, examples=8, cases=500)
