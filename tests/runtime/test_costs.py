"""Cycles, flash, stack and the gaps between yields."""

import pytest

from fieldgen.bench import measurement
from fieldgen.bench.baselines import curve_baselines
from fieldgen.bench.measurement import measure, timed_functions
from tests.figures import assert_as_stated
from tests.runtime.library import AVR, MPY32
from tests.support import GOALS, TARGET_NAMES, in_turn, swept, usual_if

ROWS = [row for row in curve_baselines() if row.target in (*TARGET_NAMES, AVR)]
BUILDS = dict.fromkeys((row.target, row.set, row.optimize) for row in ROWS)
# Between them, every way to compute. The sweep holds the other figures.
USUAL = {MPY32: ("secp160k1", "secp256r1", "curve25519", "k163"), AVR: ("secp160r1", "b163", "curve25519")}
AVR_SETS = dict.fromkeys(row.set for row in ROWS if row.target == AVR)


@pytest.mark.parametrize(("target", "name", "goal"), [usual_if(b[1] in USUAL.get(b[0], ()), *b) for b in BUILDS])
def test_each_figure_is_as_stated_within_the_budgets(library, target, name, goal):
    def cycles(function):
        result = measure(built.harness, built.manifest, built.entry, built.functions[function])
        assert result.stack <= 2560
        return result.cycles

    rows = [row for row in ROWS if (row.target, row.set, row.optimize) == (target, name, goal)]
    (choices,) = {row.choices for row in rows}
    built = library(target, name, optimize=goal, **choices.given)
    assert built.harness.load(built.entry, *built.functions).flash <= 32 * 1024
    assert_as_stated({row: sum(map(cycles, row.function.split("+"))) for row in rows})


@pytest.mark.sweep
@pytest.mark.parametrize("mcu", ["atmega128", "atmega2560"])
@pytest.mark.parametrize("name", [*AVR_SETS, "k283", "b283", "mote159", "lite223"])
def test_a_curve_fits_its_budget_on_the_avr(library, name, mcu):
    built = library(AVR, name, mcu=mcu)
    assert built.harness.load(built.entry, *built.functions).flash <= 32 * 1024
    assert max(built.entry.curve.stack.values()) <= 2560


def test_p256_signatures_leave_half_of_an_atmega328p(library, monkeypatch):
    monkeypatch.setattr(measurement, "_INPUTS", 1)
    built = library(AVR, "secp256r1", optimize="size", only=["ecdsa"], mcu="atmega328p")
    assert built.harness.load(built.entry, *built.functions).flash <= 16 * 1024
    for name in ("ecdsa_sign", "ecdsa_verify"):
        measured = measure(built.harness, built.manifest, built.entry, built.functions[name])
        assert measured.stack <= built.entry.curve.stack[name] <= 1024


@pytest.mark.parametrize(("target", "level"), in_turn(TARGET_NAMES, ["-Os", "-O2"]))
def test_p256_verification_fits_6_kb(library, target, level):
    built = library(target, "secp256r1", [level], optimize="size", only=["ecdsa-verify"])
    assert built.harness.load(built.entry, "ecdsa_verify").flash <= 6 * 1024


@pytest.mark.parametrize(
    ("name", "target", "optimize"),
    [
        ("k283", "msp430", "size"),
        ("secp256k1", "msp430", "speed"),
        ("secp224r1", "msp430", "size"),
        swept("secp256r1", "msp430", "size"),
        ("curve25519", "msp430", "size"),
        *(swept(name, AVR, goal) for name in ("k283", "secp256k1", "curve25519") for goal in GOALS),
    ],
)
def test_the_yield_hook_is_called_every_100_000_cycles(library, monkeypatch, name, target, optimize):
    monkeypatch.setattr(measurement, "_INPUTS", 1)
    built = library(target, name, optimize=optimize, hook="feed_watchdog")
    results = [measure(built.harness, built.manifest, built.entry, f) for f in timed_functions(built.entry)]
    assert max(result.cycles for result in results) > 5_000_000
    assert {result.function: result.yield_gap for result in results if not 0 < result.yield_gap <= 100_000} == {}
