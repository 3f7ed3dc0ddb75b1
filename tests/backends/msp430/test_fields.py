"""Fields of every shape, really assembled and run against the reference."""

from itertools import cycle

import pytest
from gmpy2 import next_prime, prev_prime

from tests.backends.fields import CORNERS, FIELDS, POLYNOMIAL_CORNERS, check_drawn, check_modulus
from tests.moduli import SHAPES, dense, polynomials, primes, sparse, with_one_spare_bit
from tests.runtime.library import MPY32, emit_protocols
from tests.support import GOALS, TARGET_NAMES, check_directory, emit_sets, in_turn, swept, usual_if

REDUCTIONS = {
    "pseudo-Mersenne": ("curve25519", "secp256k1", "secp160r1", "secp160k1", "mote159", "mote191", "lite223"),
    "Solinas": ("secp224r1",),
    "sparse Montgomery": ("bn158", "bn254", "secp256r1"),
    "dense Montgomery": ("brainpoolp256r1", "alt_bn128"),
}

LOOPED_CORNERS = {
    "smallest": next_prime(2**30),
    "too_short_to_fold": 2**31 - 1,
    "shortest_fold": prev_prime(2**47),
    "largest_c": next_prime(2**47 - 2**14),
    "c_too_large": prev_prime(2**63 - 2**14),
    "full_words": prev_prime(2**64),
    "longest_fold": next_prime(2**639 - 2**14),
    "largest": prev_prime(2**640),
}


ALWAYS_FOR_SIZE = ("secp160r1", "secp224r1", "curve25519", "k163", "ss271t")
ONLY_SWEPT = ("secp384r1", "secp224r1", "k571", "b251", "ss353a", "ss271", "lite223", "mote191", "alt_bn128")
# `make test` runs another field of the same kind as each of these.
REPEATS = ("ss353", "bls12_381", "mote159", "k233", "k283", "secp256k1", "bn254")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *in_turn([name for name in FIELDS if name not in ONLY_SWEPT], TARGET_NAMES, REPEATS),
        *(swept(name, target) for name in FIELDS if name in ONLY_SWEPT for target in TARGET_NAMES),
    ],
)
def test_bundled_set(name, target, tmp_path):
    (entry,) = check_directory(emit_sets(tmp_path, target, name)).sets
    assert all(entry.reduction.startswith(reduction) for reduction, names in REDUCTIONS.items() if name in names)


@pytest.mark.parametrize(
    ("name", "target"),
    [pair if pair[0] in ALWAYS_FOR_SIZE else swept(*pair) for pair in zip(FIELDS, cycle(TARGET_NAMES), strict=False)],
)
def test_bundled_set_for_size(name, target, tmp_path):
    (entry,) = check_directory(emit_sets(tmp_path, target, name, optimize="size")).sets
    assert ("pm_mul" in entry.routines) == (name in ("curve25519", "mote159", "mote191", "lite223"))


WIDTHS = ("msp430", "msp430x-mpy32")  # the two targets with the 16-bit multiplier share their kernels


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *in_turn([c for c in CORNERS if c != "largest_dense"], WIDTHS, only_swept=("ed448", "p521", "largest")),
        *(swept("largest_dense", t) for t in WIDTHS),
    ],
)
def test_corner(name, target):
    entry = check_modulus(int(CORNERS[name]), target)
    assert name != "sgcm" or entry.reduction.startswith("pseudo-Mersenne")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        swept(*pair) if pair[0] in ("largest", "longest_fold") else pair
        for pair in zip(LOOPED_CORNERS, cycle(TARGET_NAMES), strict=False)
    ],
)
def test_corner_for_size(name, target):
    entry = check_modulus(int(LOOPED_CORNERS[name]), target, "size")
    assert ("pm_mul" in entry.routines) == (name in ("shortest_fold", "largest_c", "longest_fold"))


@pytest.mark.parametrize(
    ("name", "target", "optimize"),
    [
        usual_if((name, goal) != ("largest", "size"), name, target, goal)
        for name, target in zip(POLYNOMIAL_CORNERS, cycle(TARGET_NAMES), strict=False)
        for goal in GOALS
    ],
)
def test_polynomial_corner(name, target, optimize):
    entry = check_modulus(POLYNOMIAL_CORNERS[name], target, optimize)
    assert ("fe_half_trace" in entry.routines) == POLYNOMIAL_CORNERS[name][
        0
    ] % 2 and "fe_mul_small" not in entry.routines


@pytest.mark.parametrize(("shape", "target"), in_turn(SHAPES, TARGET_NAMES[::-1], only_swept=SHAPES[::4]))
@pytest.mark.parametrize("examples", [2, swept(3)])
def test_random_short_primes(shape, target, examples):
    check_drawn(primes(shape, 200), target, "speed", examples)


@pytest.mark.sweep
@pytest.mark.parametrize(("shape", "target"), list(zip(SHAPES, cycle(TARGET_NAMES), strict=False)))
def test_random_primes_of_any_length(shape, target):
    check_drawn(primes(shape), target, "speed", examples=2)


@pytest.mark.parametrize(("shape", "target"), list(zip((with_one_spare_bit, dense, sparse), TARGET_NAMES, strict=True)))
@pytest.mark.parametrize("examples", [2, swept(4)])
def test_random_primes_for_size(shape, target, examples):
    check_drawn(primes(shape, 300), target, "size", examples)


@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize(("most_bits", "target"), [(100, "msp430"), swept(150, "msp430x"), (200, "msp430x-mpy32")])
@pytest.mark.parametrize("examples", [2, swept(3)])
def test_random_polynomials(most_bits, target, optimize, examples):
    check_drawn(polynomials(most_bits), target, optimize, examples)


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize("target", TARGET_NAMES)
@pytest.mark.parametrize("moduli", [*map(primes, (*SHAPES, with_one_spare_bit)), polynomials()], ids=lambda _: "")
def test_sweep(moduli, target, optimize):
    check_drawn(moduli, target, optimize, examples=12, cases=3000)


def test_a_ladder_runs_in_one_routine_and_adds_its_short_multiple_in_place(tmp_path):
    text = (emit_protocols(tmp_path, MPY32, "mote159", only=["xdh"]) / "fg_mote159_formulas.S").read_text()
    ladder = text.partition("fg_mote159_formula_ladder_step_run:")[2].partition(".size")[0]
    assert "bare_part_add_multiple" in ladder and "mul_small" not in ladder
