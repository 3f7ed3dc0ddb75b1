"""Cycles, flash, stack and the gaps between yields."""

from statistics import geometric_mean

import pytest

from fieldgen.backends.registry import target_of
from fieldgen.bench import measurement
from fieldgen.bench.baselines import pairing_baselines
from fieldgen.bench.footprints import footprints
from fieldgen.bench.measurement import cases_of, measure
from fieldgen.interface import protocols
from tests.figures import STATED, assert_as_stated
from tests.runtime.library import AVR, MPY32, PAIRINGS
from tests.support import TARGET_NAMES, usual_if

ROWS = [row for row in pairing_baselines() if row.target in (*TARGET_NAMES, AVR)]
BUILDS = dict.fromkeys((row.target, row.set) for row in ROWS)
USUAL = ((MPY32, "bn158"), (AVR, "bn158"), (AVR, "ss271"))


def check_budgets(built):
    for names in protocols.by_image(built.entry.curve.operations).values():
        assert built.harness.flash([built.entry.prefix + f.name for f in protocols.functions_of(names)]) <= 42 * 1024
    assert max(built.entry.curve.stack.values()) <= (3.8 if built.manifest.target == AVR else 6) * 1024


@pytest.mark.parametrize(("target", "name"), [usual_if(build in USUAL, *build) for build in BUILDS])
def test_each_figure_is_as_stated_within_the_budgets(library, target, name):
    def cycles(function, case=None):
        return measure(built.harness, built.manifest, built.entry, built.functions[function], case).cycles

    check_budgets(built := library(target, name, only=PAIRINGS))
    assert_as_stated({row: cycles(*row.function.split("/")) for row in ROWS if (row.target, row.set) == (target, name)})


def test_the_mean_on_bn_curves_for_the_msp430():
    assert geometric_mean(STATED[r] / r.cycles for r in ROWS if r.target != AVR and r.set.startswith("bn")) <= 0.68


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["bn158", "bn254", "ss271", "ss271t", "ss353", "ss353a"])
def test_each_scheme_fits_its_budget_on_the_avr(library, name):
    check_budgets(library(AVR, name))


def test_each_scheme_on_bls12_381_fits_an_f5529(library, monkeypatch):
    monkeypatch.setattr(measurement, "_INPUTS", 1)
    built = library(None, "bls12_381", only=PAIRINGS, mcu="f5529", hook="feed")
    jobs = [(f, case) for f in built.entry.curve.functions for case in cases_of(built.entry, f)]
    results = [measure(built.harness, built.manifest, built.entry, *job) for job in jobs]
    assert [image.fits for image in footprints(built.harness, built.manifest, results)] == [True] * 4
    assert max(built.entry.curve.stack.values()) <= target_of(built.manifest).capacity.ram


def test_the_yield_hook_is_called_every_100_000_cycles(library, monkeypatch):
    monkeypatch.setattr(measurement, "_INPUTS", 1)
    built = library("msp430", "bn254", only=PAIRINGS, hook="feed")
    jobs = [(f, case) for f in built.entry.curve.functions for case in cases_of(built.entry, f)]
    results = [measure(built.harness, built.manifest, built.entry, *job) for job in jobs]
    assert {result.function: result.yield_gap for result in results if not 0 < result.yield_gap <= 100_000} == {}
