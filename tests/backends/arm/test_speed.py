"""Counts are exact, so the figures that the project promises can be held."""

import pytest

from fieldgen.bench.baselines import baselines
from fieldgen.commands.prove import prove
from tests.figures import assert_as_stated
from tests.support import ARM_NAMES, check_directory, emit_sets, swept
from tools.performance.builds import build_of
from tools.performance.measuring import opened

ROWS = [row for row in baselines() if row.target in ARM_NAMES]
ALWAYS = {("cortex-m4", "curve25519"), ("cortex-m4", "secp256r1"), ("armv5te-wmmx", "ss271t")}
BUILDS = dict.fromkeys((row.target, row.set) for row in ROWS)


@pytest.mark.parametrize(("target", "name"), [b if b in ALWAYS or b[1] == "aes_gcm" else swept(*b) for b in BUILDS])
def test_each_figure_is_as_stated(target, name):
    rows = [row for row in ROWS if (row.target, row.set) == (target, name)]
    results = {}
    for build in dict.fromkeys(map(build_of, rows)):
        with opened(build) as directory:
            results |= {row: directory.results(row.function)[0] for row in rows if build_of(row) == build}
    for row, result in results.items():
        assert result.baseline == row.cycles and (result.cycles is None) == (row.kind == "guide")
    assert_as_stated({row: result.cost for row, result in results.items()})


def test_the_long_search_finds_a_quicker_product_which_is_proved(tmp_path):
    (quick,), (long,) = (
        check_directory(emit_sets(tmp_path / search, "cortex-m4", "k163", search=search), cases=20).sets
        for search in ("quick", "long")
    )
    assert long.routines["fe_mul"].cycles < quick.routines["fe_mul"].cycles
    prove(tmp_path / "long")
