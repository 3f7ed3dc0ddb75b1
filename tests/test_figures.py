"""The stated figures against the baselines and the aims. The tests of speed hold the code to those figures."""

import csv

import pytest

from fieldgen.backends.registry import TARGETS
from fieldgen.bench.baselines import baselines
from tests.figures import STATED, assert_as_stated
from tests.support import ROOT
from tools.performance.__main__ import TABLES
from tools.performance.builds import build_of
from tools.performance.comparisons import ROWS, THEIRS, is_protocol, marked
from tools.performance.measuring import Answers, questions_of
from tools.performance.page import PAGE, README, rows, with_table
from tools.performance.summary import FPU_RECORD, means, page_tables, readme_tables

TEXT = PAGE.read_text(encoding="utf-8")
# Every baseline that is missed, with the most that ours may take over it. None stands for the row's ceiling.
KNOWN_MISSES = {
    ("avr", "secp160r1", "fe_mul_wide"): None,
    ("avr", "secp192r1", "fe_mul"): None,
    ("avr", "k163", "fe_inv"): 1.38,
    ("avr", "k233", "fe_inv"): 1.48,
    ("cortex-m4", "curve25519", "xdh"): 1.25,
    ("cortex-m4", "secp256r1", "ecdsa_sign"): 1.25,
    ("cortex-m4", "secp256r1", "ecdsa_verify"): 1.25,
    ("cortex-m4", "secp256r1", "ecdh"): 1.25,
    ("armv7-neon", "aes_gcm", "seal/4096"): 6.6,
}


def name_of(row):
    return row.target, row.set, row.function


def test_every_baseline_has_a_figure():
    assert STATED.keys() == set(baselines()), "run `make performance`"


def test_just_the_known_misses_are_missed():
    assert sorted(name_of(row) for row, ours in STATED.items() if ours > row.cycles) == sorted(KNOWN_MISSES)


@pytest.mark.parametrize("name", KNOWN_MISSES, ids=" ".join)
def test_a_known_miss_gets_no_worse(name):
    (row,) = (row for row in STATED if name_of(row) == name)
    assert STATED[row] <= (row.ceiling if KNOWN_MISSES[name] is None else KNOWN_MISSES[name] * row.cycles)


def test_the_list_of_misses_has_each_of_them_and_the_record_with_the_fpu():
    listed = [(line["Target"], line["Set"], line["Function"], line[THEIRS]) for line in rows(TEXT, "misses")]
    wanted = [*(row for row in STATED if name_of(row) in KNOWN_MISSES), FPU_RECORD]
    assert sorted(listed) == sorted((*name_of(row), f"{row.cycles:,}") for row in wanted)


@pytest.mark.parametrize("name", ROWS)
def test_a_comparison_states_their_figure_the_verdict_and_for_a_protocol_the_flash(name):
    for row, line in zip(ROWS[name], (line for line in rows(TEXT, name) if line["Set"]), strict=True):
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


@pytest.mark.parametrize(("path", "tables"), [(PAGE, page_tables), (README, readme_tables)], ids=["page", "readme"])
def test_the_summaries_are_those_of_the_tables(path, tables):
    text = path.read_text(encoding="utf-8")
    for name, table in tables(TEXT).items():
        assert with_table(text, name, table) == text, "run `make performance TABLES=summary`"


def test_make_performance_writes_every_table_of_the_page():
    written = TABLES.keys() | page_tables(TEXT).keys()
    assert {line.split()[2] for line in TEXT.splitlines() if line.startswith("<!-- table:")} == written
    for table in TABLES.values():
        assert len({line.count("|") for line in table(Answers()).splitlines()}) == 1


def test_tables_share_the_directories_that_they_have_in_common():
    fields = questions_of([TABLES["avr/speed"]]).keys()
    assert fields >= {b for b in questions_of([TABLES["floors"], TABLES["avr-fields"]]) if b.target == "avr"}
    assert questions_of([TABLES["curves"]]).keys() >= questions_of([TABLES["protocols"], TABLES["records"]]).keys()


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
    ours = [*baselines(), FPU_RECORD._replace(options="--fpu")]
    assert sorted(reference) == sorted([str(cell or "").lower() for cell in row[:7]] for row in ours)
