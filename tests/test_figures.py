"""The stated figures against the baselines and the aims. The tests of speed hold the code to those figures."""

import csv

import pytest

from fieldgen.backends.registry import TARGETS
from fieldgen.bench.baselines import baselines
from tests.figures import FIGURES, STATED, assert_as_stated
from tests.support import ROOT
from tools.performance import __main__ as performance
from tools.performance import figures
from tools.performance.builds import build_of, field_build
from tools.performance.comparisons import ROWS, THEIRS, is_protocol, marked
from tools.performance.figures import DATA, Figures, MissingFigure, Question, questions_of
from tools.performance.measuring import measured
from tools.performance.msp430 import images
from tools.performance.pages import CHART, GROUPS, PAGES, PLACE, TABLES, rendered
from tools.performance.summary import means

# Every baseline that is missed, with the most that ours may take over it. None stands for the row's ceiling.
KNOWN_MISSES = {
    ("avr", "secp160r1", "fe_mul_wide"): None,
    ("avr", "secp192r1", "fe_mul"): None,
    ("avr", "k163", "fe_inv"): 1.38,
    ("avr", "k233", "fe_inv"): 1.48,
    ("armv7-neon", "aes_gcm", "seal/4096"): 6.6,
}


def name_of(row):
    return row.target, row.set, row.function


def rows(name):
    """The cells of a table, as it is rendered from the data."""
    if (text := TABLES[name](FIGURES)) == "None.":
        return []
    header, _, *lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def builds_of(*names):
    return {question.build for question in questions_of(TABLES[name] for name in names)}


def test_the_file_has_just_the_figures_that_the_tables_use_and_each_once(tmp_path):
    keys = sorted(question.key for question in questions_of(TABLES.values()))
    assert list(figures.read()) == keys, "run `make performance TABLES=missing`"
    figures.write(figures.read(), tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == DATA.read_text()


def test_every_baseline_has_a_figure_and_a_row():
    assert STATED.keys() == set(baselines())
    assert ROWS.keys() <= TABLES.keys()


def test_just_the_known_misses_are_missed():
    assert sorted(name_of(row) for row, ours in STATED.items() if ours > row.cycles) == sorted(KNOWN_MISSES)


@pytest.mark.parametrize("name", KNOWN_MISSES, ids=" ".join)
def test_a_known_miss_gets_no_worse(name):
    (row,) = (row for row in STATED if name_of(row) == name)
    assert STATED[row] <= (row.ceiling if KNOWN_MISSES[name] is None else KNOWN_MISSES[name] * row.cycles)


@pytest.mark.parametrize("names", [["misses"], ["msp430-misses", "avr-misses", "arm-misses"]], ids=["all", "by family"])
def test_the_lists_of_misses_have_each_of_them(names):
    listed = [(line["Target"], line["Set"], line["Function"], line[THEIRS]) for name in names for line in rows(name)]
    wanted = [row for row in STATED if name_of(row) in KNOWN_MISSES]
    assert sorted(listed) == sorted((*name_of(row), f"{row.cycles:,}") for row in wanted)


@pytest.mark.parametrize("name", ROWS)
def test_a_comparison_states_their_figure_the_verdict_and_for_a_protocol_the_flash(name):
    for row, line in zip(ROWS[name], (line for line in rows(name) if line["Set"]), strict=True):
        assert (line["Target"], line["Set"], line["Function"]) == (build_of(row).chip, row.set, row.function)
        assert (line[THEIRS], line["Ratio"]) == (f"{row.cycles:,}", f"{STATED[row] / row.cycles:.3f}")
        assert (line[""], line.get("Their flash", "")) == (marked(row, STATED[row]), row.flash)
        assert not is_protocol(row) or int(line["Flash"].replace(",", "")) > 1000


def test_the_means_reach_their_aims():
    reached = {name: mean.value for name, mean in means(STATED).items()}
    assert reached["Field functions"] <= 0.84 and reached["Public-key protocols"] <= 0.65 and reached["Ciphers"] <= 0.80


def test_x25519_on_the_32_bit_multiplier():
    (ours,) = (ours for row, ours in STATED.items() if (row.target, row.function) == ("msp430x-mpy32", "xdh"))
    assert ours <= 4_200_000


def test_code_that_is_smaller_than_ours_is_listed():
    listed = [line for family in ("msp430", "avr", "arm") for line in rows(f"{family}-flash-misses")]
    theirs = {(line["Set"], line["Function"], line["Their flash"]) for line in listed}
    assert theirs >= {("curve25519", "xdh", "1,892"), ("mote159", "xdh_public_key", "4.9 KB")}
    assert ("mote159", "xdh", "4.0 KB") not in theirs


def test_the_pages_and_the_chart_are_what_the_data_renders():
    stale = [path.name for path, text in rendered(FIGURES).items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `make pages`"


def test_a_changed_figure_changes_every_page_that_shows_it():
    key = Question(field_build("avr", "k233"), "fe_inv", "cycles").key
    before, after = rendered(FIGURES), rendered(Figures(figures.read() | {key: "300000"}))
    changed = {path.name for path in before if before[path] != after[path]}
    assert changed == {"README.md", "performance.md", "avr.md", "tables.md", CHART.name}


def test_every_table_has_a_place_on_a_page():
    assert {name for path in PAGES for name in PLACE.findall(path.read_text(encoding="utf-8"))} == TABLES.keys()
    for table in TABLES.values():
        assert len({line.count("|") for line in table(FIGURES).splitlines()}) == 1


def test_the_pages_for_readers_stay_short():
    pages = [path for path in PAGES if "performance" in str(path.relative_to(ROOT)) and path.name != "tables.md"]
    assert len(pages) > 4 and max(len(path.read_text(encoding="utf-8").splitlines()) for path in pages) <= 160


def test_tables_share_the_builds_that_they_have_in_common():
    assert builds_of("avr/speed") >= {build for build in builds_of("floors", "avr-fields") if build.target == "avr"}
    assert builds_of("curves") >= builds_of("protocols", "records")


def test_the_groups_together_measure_everything():
    assert set(performance.selected([*GROUPS], {})) == set(performance.selected([], {}))
    with pytest.raises(SystemExit, match="there is no group or table avx; there are: missing, "):
        performance.selected(["avx"], {})


def test_a_missing_figure_is_named_and_can_be_measured_alone():
    question, values = Question(field_build("avr", "k233"), "fe_inv", "cycles"), figures.read()
    del values[question.key]
    with pytest.raises(MissingFigure, match="avr,--only field,k233,fe_inv,cycles; run `make performance TABLES=miss"):
        rendered(Figures(values))
    assert performance.selected(["missing"], values) == [question]


def test_a_build_that_fails_keeps_its_figures_and_the_others_are_written(monkeypatch):
    good, bad = (Question(field_build("msp430", name, "size"), "fe_add", "cycles") for name in ("mote159", "no_such"))
    written, values = {}, {good.key: "1", bad.key: "2"}
    monkeypatch.setattr(performance, "write", written.update)
    assert performance.measure([bad, good], values) == [bad.build]
    assert written == {good.key: figures.read()[good.key], bad.key: "2"}


@pytest.mark.sweep
def test_the_sizes_of_the_msp430s_images_are_as_stated():
    assert measured(images) == images(FIGURES)


def test_one_cycle_more_is_noticed():
    row, ours = next(iter(STATED.items()))
    with pytest.raises(AssertionError, match="make performance"):
        assert_as_stated({row: ours + 1})


def test_the_baselines_are_those_of_the_reference_table():
    """Its rows for a target or an option that fieldgen lacks wait for that."""
    path = ROOT.parent / "shared" / "baselines.csv"
    if not path.exists():
        pytest.skip("there is no shared/baselines.csv beside the checkout")
    with path.open() as file:
        reference = [row[:7] for row in csv.reader(file) if row[1] in TARGETS]
    assert sorted(reference) == sorted([str(cell or "").lower() for cell in row[:7]] for row in baselines())
