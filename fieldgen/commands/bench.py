"""`fieldgen bench`."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from statistics import geometric_mean, mean

from fieldgen.backends.base import Harness
from fieldgen.baselines import find_baseline
from fieldgen.checks.cases import Cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.console import print_table, progress, say
from fieldgen.commands.emitted import built
from fieldgen.errors import BadInput, CheckFailed
from fieldgen.interface import Function
from fieldgen.manifest import Manifest, SetEntry
from fieldgen.yamlfile import excerpt

_INPUTS = 16
_HERTZ = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}


@dataclass(frozen=True)
class Result:
    set: str
    function: str
    cycles: int
    instructions: int
    flash: int
    stack: int
    baseline: int | None
    baseline_kind: str | None
    baseline_source: str | None
    ratio: float | None


def bench(directory: Path, as_json: bool, clock: str) -> None:
    hertz = parse_clock(clock)
    with built(directory) as (manifest, harness):
        jobs = [(entry, function) for entry in manifest.sets for function in entry.storage.functions]
        results = [measure(harness, manifest, *job) for job in progress(jobs, "Measuring")]
    if as_json:
        print(json.dumps({"target": manifest.target, "timing": "exact", "results": [*map(asdict, results)]}, indent=1))
        return
    for entry in manifest.sets:
        print_table(
            f"{entry.name} on {manifest.target}",
            ("function", ">cycles", f">ms at {hertz / 1e6:g} MHz", ">flash", ">stack", ">baseline", ">ratio", ""),
            (_row(result, hertz) for result in results if result.set == entry.name),
        )
    if ratios := [result.ratio for result in results if result.ratio and result.baseline_kind == "paper"]:
        print(f"Geometric mean of the {len(ratios)} ratios to published figures: {geometric_mean(ratios):.3f}")
    say("Cycles are simulated from TI's tables, with no wait states. Nothing here was measured on silicon.")


def measure(harness: Harness, manifest: Manifest, entry: SetEntry, function: Function) -> Result:
    loaded, random = harness.load(entry, function.name), Random(0)
    operands, trial = Cases(entry.storage, function, random), Trial(loaded.machine, entry.storage, function, random)
    try:
        outcomes = [trial.run(operands.uniform()) for _ in range(_INPUTS)]
    except CheckFailed as error:
        raise CheckFailed(f"{entry.prefix}{function.name} is wrong, so it was not timed: {error}") from None
    cycles = round(mean(outcome.cycles for outcome in outcomes))
    baseline = find_baseline(manifest.target, manifest.optimize, entry.storage.modulus, function.name)
    return Result(
        set=entry.name,
        function=function.name,
        cycles=cycles,
        instructions=round(mean(outcome.instructions for outcome in outcomes)),
        flash=loaded.flash,
        stack=max(outcome.stack for outcome in outcomes),
        baseline=baseline.cycles if baseline else None,
        baseline_kind=baseline.kind if baseline else None,
        baseline_source=baseline.source if baseline else None,
        ratio=round(cycles / baseline.cycles, 4) if baseline else None,
    )


def parse_clock(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,10}(?:\.[0-9]{1,10})?)\s*([kmg]?)hz", text.strip().lower())
    if not match or not float(match[1]):
        raise BadInput(f"--clock '{excerpt(text)}' is not a frequency; write it with its unit, as in 8MHz or 32.768kHz")
    return float(match[1]) * _HERTZ[match[2]]


def _row(result: Result, hertz: float) -> tuple[object, ...]:
    milliseconds, ratio = f"{1000 * result.cycles / hertz:.3f}", result.ratio and f"{result.ratio:.3f}"
    costs = (result.cycles, milliseconds, result.flash, result.stack)
    return result.function, *costs, result.baseline, ratio, result.baseline_source
