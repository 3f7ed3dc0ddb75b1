from xml.etree import ElementTree

import pytest

from fieldgen.bench.report.ratios import RatioChart, Row
from fieldgen.bench.report.scatter import Scatter
from tests.figures import FIGURES, STATED
from tools.performance import chart
from tools.performance.pages import CHART
from tools.performance.summary import misses


def test_points_lie_on_their_ticks():
    scatter = Scatter({"small": (100, 10), "middle": (1000, 1000), "large": (10_000, 100_000)})
    large, middle, small = scatter.points
    assert [point.across for point in (small, middle, large)] == [*scatter.across.ticks.values()]
    assert [*scatter.across.ticks] == ["100", "1k", "10k"] and middle.y == scatter.y(scatter.up.ticks["1k"])


@pytest.mark.parametrize("value", [1, 37, 999, 10**9])
def test_a_lone_point_has_a_scale_and_its_name(value):
    scatter = Scatter({"only": (value, value)})
    assert scatter.across.ticks and 0 < scatter.points[0].across < 1 and len([*scatter.labels(250)]) == 1


def test_crowded_names_are_left_out():
    scatter = Scatter({"far": (10**6, 10**6), "near": (1, 1)} | {f"same {n}": (1000, 1000) for n in range(20)})
    assert 3 < len(names := [label.point.name for label in scatter.labels(600)]) < 12 and {"far", "near"} < {*names}


def test_one_bad_miss_does_not_flatten_the_others():
    ratios = RatioChart({"set": [Row("good", (0.5,)), Row("bad", (40,))]})
    assert (ratios.x(0.5), ratios.x(40), ratios.ticks[-1]) == ("25.0%", "100.0%", 2)


def test_the_readmes_chart_is_that_of_the_tables():
    drawn = chart.draw(FIGURES)
    assert CHART.read_text(encoding="utf-8") == drawn, "run `make pages`"
    assert ElementTree.fromstring(drawn).tag.endswith("svg")


def test_the_readmes_chart_has_every_miss_and_no_other_tools_code():
    groups = chart.ratio_chart(FIGURES).groups
    drawn = sorted(ratio for bars in groups.values() for bar in bars for ratio in bar.ratios)
    assert [ratio for ratio in drawn if ratio > 1] == sorted(ours / row.cycles for row, ours in misses(STATED).items())
    assert drawn[0] > 0.25  # fiat-crypto's and micro-ecc's C lie far below
