"""Cycle counts are exact, so the figures that the project promises can be held."""

from functools import cache

import pytest

from fieldgen.backends.registry import TARGETS
from fieldgen.bench.baselines import baselines
from fieldgen.codegen.field_code import Needs
from fieldgen.commands.prove import prove
from fieldgen.sets import load_set
from tests.figures import assert_as_stated
from tests.support import check_directory, emit_sets, write_set

PUBLISHED = [row for row in baselines() if row.target == "avr" and row.function.startswith("fe_")]


@cache
def routines(name):
    """test_fields holds these counts against the simulator."""
    return TARGETS["avr"].emit_field(name, load_set(name).field, Needs("speed")).entry.routines


@pytest.mark.parametrize("name", sorted({row.set for row in PUBLISHED}))
def test_each_figure_is_as_stated(name):
    assert_as_stated({row: routines(name)[row.function].cycles for row in PUBLISHED if row.set == name})


def test_the_long_search_finds_a_quicker_product_which_is_proved(tmp_path):
    small = write_set(tmp_path, "small", "2^89 - 1")
    (quick,), (long,) = (
        check_directory(emit_sets(tmp_path / search, "avr", small, search=search), cases=20).sets
        for search in ("quick", "long")
    )
    assert long.routines["fe_mul"].cycles < quick.routines["fe_mul"].cycles
    prove(tmp_path / "long")
