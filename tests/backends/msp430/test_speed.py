"""Cycle counts are exact, so the figures that the project promises can be held."""

from functools import cache
from statistics import geometric_mean

import pytest

from fieldgen.backends.registry import TARGETS, find_target
from fieldgen.bench.baselines import baselines
from fieldgen.codegen.field_code import Needs
from fieldgen.sets import BinaryField, load_set
from tests.figures import STATED, assert_as_stated
from tests.support import TARGET_NAMES

PUBLISHED = [r for r in baselines() if r.target in TARGET_NAMES and r.function.startswith("fe_")]


@cache
def routines(target, name, goal="speed", choices=None):
    """test_fields holds these counts against the simulator."""
    return find_target(target, choices).emit_field(name, load_set(name).field, Needs(goal)).entry.routines


def ratio(row):
    return STATED[row] / row.cycles


def is_binary(row):
    return isinstance(load_set(row.set).field, BinaryField)


@pytest.mark.parametrize("target", TARGET_NAMES)
def test_each_figure_is_as_stated(target):
    rows = (row for row in PUBLISHED if row.target == target)
    assert_as_stated({row: routines(target, row.set, row.optimize, row.choices)[row.function].cycles for row in rows})


def test_geometric_means():
    unrolled_primes = [r for r in PUBLISHED if (r.kind, r.optimize) == ("paper", "speed") and not is_binary(r)]
    binary_products = [row for row in PUBLISHED if is_binary(row) and row.function.startswith("fe_mul")]
    assert geometric_mean(map(ratio, unrolled_primes)) <= 0.84
    assert geometric_mean(map(ratio, binary_products)) <= 0.75


@pytest.mark.parametrize(("name", "most"), [("curve25519", 1760), ("secp256k1", 1880), ("secp256r1", 1800)])
def test_products_on_the_32_bit_multiplier(name, most):
    assert routines("msp430x-mpy32", name)["fe_mul"].cycles <= most


def test_karatsuba_is_chosen_where_it_counts_cheaper():
    chosen = [routines(*key)["fe_mul_wide"].method for key in (("msp430", "bn158"), ("msp430", "bn254"))]
    assert chosen == ["Comba", "Karatsuba"]
    longest = TARGETS["msp430x"].emit_field("longest", BinaryField((640, 14, 3, 2, 0)), Needs("speed")).entry.routines
    assert "Karatsuba" in longest["fe_mul_wide"].method
    assert "Karatsuba" not in routines("msp430x", "k283")["fe_mul_wide"].method
