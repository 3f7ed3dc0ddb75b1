"""Cycle counts are exact, so the figures that the project promises can be held."""

import csv
from functools import cache
from statistics import geometric_mean

import pytest

from fieldgen.backends.registry import TARGETS
from fieldgen.baselines import baselines
from fieldgen.sets import is_bundled, load_set
from tests.support import ROOT

PUBLISHED = [row for row in baselines() if row.kind == "paper"]


@cache
def routines(target, name):
    """test_fields holds these counts against the simulator."""
    return TARGETS[target].emit_field(name, load_set(name).field.prime).routines


def test_every_published_figure_is_beaten_and_the_mean_by_far():
    ratios = {row: routines(row.target, row.set)[row.function].cycles / row.cycles for row in PUBLISHED}
    assert {row: ratio for row, ratio in ratios.items() if ratio > 1} == {}
    assert geometric_mean(ratios.values()) <= 0.84


@pytest.mark.parametrize(("name", "most"), [("curve25519", 1850), ("secp256k1", 1950), ("secp256r1", 2100)])
def test_products_on_the_32_bit_multiplier(name, most):
    assert routines("msp430x-mpy32", name)["fe_mul"].cycles <= most


def test_karatsuba_is_chosen_where_it_counts_cheaper():
    chosen = [routines(*key)["fe_mul_wide"].method for key in (("msp430", "bn158"), ("msp430", "bn254"))]
    assert chosen == ["Comba", "Karatsuba"]


def test_the_baselines_are_those_of_the_reference_table():
    path = ROOT.parent / "shared" / "baselines.csv"
    if not path.exists():
        pytest.skip("there is no shared/baselines.csv beside the checkout")
    with path.open() as file:
        rows = [row for row in csv.DictReader(file) if row["target"] in TARGETS and not row["options"]]
    wanted = [row for row in rows if is_bundled(row["set"]) and row["function"].startswith("fe_")]
    assert {row[:5] for row in baselines()} == {
        (row["kind"], row["target"], row["set"], row["function"], int(row["value"])) for row in wanted
    }
