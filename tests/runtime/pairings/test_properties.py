"""The checks of `fieldgen test` on the pairings, and the properties that make them pairings."""

from itertools import product
from random import Random

import pytest
from gmpy2 import is_prime

from fieldgen.commands.test import check_function, check_protocol, check_selftest
from fieldgen.interface import pairings as fn
from fieldgen.interface.functions import ADD_WIDE, REDUCE, SUB_WIDE
from fieldgen.plan.pairings.model import pairing_encoding, pairing_model
from fieldgen.reference.pairings.fields import Duodecic, Quartic, power
from fieldgen.sets import bundled_sets, load_set
from fieldgen.support.errors import CheckFailed
from tests.references import pairing_reference
from tests.runtime.library import AVR, MPY32, OPTIONS_TO_LINK, PAIRINGS, Library, emit_protocols
from tests.support import GOALS, TARGET_NAMES, swept

SETS = [parameters.name for parameters in bundled_sets() if pairing_encoding(parameters)]
LIMITS = OPTIONS_TO_LINK | {("bls12_381", "msp430", "size"): {"max_flash": "48K"}}


def check_all(built, functions=fn.FUNCTIONS):
    for function in functions:
        assert check_protocol(built.harness, built.entry, function, cases=1, seed=1) > 2
    for function in (ADD_WIDE, SUB_WIDE, REDUCE) if built.entry.is_lazy else ():
        assert check_function(built.harness, built.entry, function, 200, 1)


@pytest.mark.parametrize(
    ("name", "target", "options", "level"),
    [
        ("bn158", MPY32, {}, "-O2"),
        swept("bn158", "msp430", {"optimize": "size"}, "-O0"),
        swept("bn158", "msp430x", {"memory_model": "large"}, "-O3"),
        swept("bn158", AVR, {"mcu": "atmega2560"}, "-Os"),
        swept("bn158", AVR, {"optimize": "size"}, "-O0"),
        swept("ss271t", AVR, {}, "-O2"),
        *(
            swept(name, target, {"optimize": goal, **LIMITS.get((name, target, goal), {})}, "-Os")
            for name, target, goal in product(SETS, TARGET_NAMES, GOALS)
        ),
    ],
    ids=str,
)
def test_on_the_simulator(library, name, target, options, level):
    built = library(target, name, [level], only=PAIRINGS, extras=["selftest"], **options)
    check_all(built)
    assert all(check_selftest(built.harness, built.entry, f, 1) for f in built.entry.selftest_functions)


@pytest.mark.sweep
def test_a_scheme_that_is_past_the_address_space_is_told_so(library):
    built = library("msp430", "bls12_381", only=["sok"])
    with pytest.raises(CheckFailed, match=r"it takes 5\d,\d{3} bytes of flash.*--max-flash"):
        built.harness.load(built.entry, "sok_agree")


def test_ate_on_the_avr(library):
    built = library(AVR, "bn158", only=["pairing"], mcu="atmega2560")
    check_all(built, (fn.G2.hash, fn.PAIRING))


def test_eta_on_the_simulator(library):
    check_all(library("msp430", "ss271t", only=PAIRINGS), (*fn.G1, fn.PAIRING, fn.BLS.sign))


@pytest.mark.parametrize("name", [name if name == "bls12_381" else swept(name) for name in SETS])
def test_portable_c_under_sanitizers(library, name):
    check_all(library("c", name, only=PAIRINGS))


def bn_file(directory, start, step):
    """The first BN curve from this parameter on, with nothing but what a user must give."""
    x = start
    while not all(is_prime(36 * x**4 + 36 * x**3 + c * x**2 + 6 * x + 1) for c in (24, 18)):
        x += step
    p, n = (36 * x**4 + 36 * x**3 + c * x**2 + 6 * x + 1 for c in (24, 18))

    def times_n(point):
        total = point
        for bit in f"{n - 1:b}"[1:]:
            total = add(total, total)
            total = add(total, point) if bit == "1" else total
        return total

    def add(a, b):
        slope = 3 * a[0] ** 2 * pow(2 * a[1], -1, p) if a == b else (b[1] - a[1]) * pow(b[0] - a[0], -1, p)
        new_x = (slope * slope - a[0] - b[0]) % p
        return new_x, (slope * (a[0] - new_x) - a[1]) % p

    y = next(y for y in range(4, 200) if times_n((1, y)) == (1, p - y))
    curve = f"{{form: weierstrass, a: 0, b: {y * y - 1}, generator: {{x: 1, y: {y}}}, order: {n}}}"
    (path := directory / "own.yaml").write_text(f"field: {{prime: {p}}}\ncurve: {curve}\n")
    return path


@pytest.mark.parametrize(
    ("target", "start", "step"),
    [("c", 2**14, 2), swept("c", -(2**17) - 1, -2), ("msp430", -52000, -1), swept(MPY32, 2**20 + 1, 2)],
)
def test_a_users_bn_curve(library, tmp_path, target, start, step):
    check_all(library(target, bn_file(tmp_path, start, step), only=PAIRINGS))


@pytest.mark.parametrize("name", SETS)
def test_the_reference_is_bilinear_and_not_degenerate(name):
    scheme, random = pairing_reference(load_set(name)), Random(name)
    g1, g2, (a, b) = scheme.g1, scheme.g2, (random.getrandbits(40) for _ in range(2))

    def value(first, second):
        numbers = scheme.pair(g1.multiply(first, g1.generator), g2.multiply(second, g2.generator))
        if g1 is g2:
            c0, c1, c2, c3 = numbers  # of 1, s, t and s t, where s = t^2 + t
            return Quartic([c0, c1 ^ c2, c1 ^ c3, c3], load_set(name).field.polynomial)
        xi, total = scheme.pair.xi, Duodecic([0] * 12, scheme.pair.xi)
        for at, exponent in enumerate((0, 2, 4, 1, 3, 5)):
            total -= Duodecic.term(-1 * xi.of(*numbers[2 * at : 2 * at + 2]), exponent, xi)
        return total

    base = value(1, 1)
    assert value(a, b) == power(base, a * b)
    assert base * base != base == power(base, scheme.order + 1)


@pytest.mark.parametrize("name", [name for name in SETS if load_set(name).pairing])
def test_the_loop_is_a_subgroup_check_on_the_bundled_curves(name):
    assert pairing_model(load_set(name), is_lazy=False).loop_shows_subgroup


# The file, what is replaced by what, the function, and the complaint.
FAULTS = {
    "subgroup": ("ate", "are_in_g2 &= finish_loop", "are_in_g2 |= finish_loop", "g2_from_bytes", "POINT"),
    "branch": (
        "twist_comb",
        "twist_negate_if(&entry, (int)(digit & 1u));",
        "if (digit & 1u) twist_negate_if(&entry, 1);",
        "bls_public_key",
        "not constant-time",
    ),
    "sign never set": ("group", "(2 | sign_of(&p->y))", "2", "g2_compress", "the reference gives"),
    "sign always set": ("group", "(2 | sign_of(&p->y))", "3", "g2_compress", "the reference gives"),
    "stack": ("sok", "    fg_scrub(stack);", "", "sok_agree", "secrets are left behind"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_checks_can_fail(tmp_path, fault):
    body, old, new, function, complaint = FAULTS[fault]
    only = {"g2": "pairing", "bl": "bls-sign", "so": "sok"}[function[:2]]
    out = emit_protocols(tmp_path / "out", MPY32, bn_file(tmp_path, 2**14, 1), only=[only], optimize="size")
    path = out / f"fg_{body}.inc"
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    built = Library(out)
    with built.cleanup, pytest.raises(CheckFailed, match=complaint):
        check_protocol(built.harness, built.entry, built.functions[function], cases=1, seed=1)
