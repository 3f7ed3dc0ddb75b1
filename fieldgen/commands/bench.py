"""`fieldgen bench`."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from fieldgen.backends.accounts import ABOVE_THE_FLOOR
from fieldgen.backends.base import Build
from fieldgen.bench.benchmark import Benchmark
from fieldgen.bench.floors import with_floors
from fieldgen.bench.footprints import footprints, require_within, usages
from fieldgen.bench.measurement import Result, cases_of, measure, sums, timed_functions
from fieldgen.bench.operating_point import OperatingPoint, operating_point, with_unit
from fieldgen.bench.proved import with_proved_shares
from fieldgen.bench.report.page import require_writable, write_report
from fieldgen.commands.console import print_table, progress, say
from fieldgen.commands.emitted import built

_TABLES_HERTZ = 8e6  # without --clock; nothing but the table's column of times assumes it


def bench(
    directory: Path,
    as_json: bool,
    clock: str | None,
    profile: bool = False,
    build: Build | None = None,
    *,
    voltage: str | None = None,
    current: str | None = None,
    report: Path | None = None,
) -> None:
    point = operating_point(clock, voltage, current)
    if report:
        require_writable(report)
    found = _measure(directory, build, point)
    if profile or report or as_json:
        found = replace(found, results=with_floors(found.results, found.manifest, directory))
    if profile:
        found = replace(found, results=with_proved_shares(found.results, found.manifest, directory, progress))
    try:
        if report:
            write_report(report, found, directory)
            say(f"Wrote {report}")
    finally:  # the figures took minutes, and a full disk is no reason to lose them
        if as_json:
            print(json.dumps(_as_json(found), indent=1))
        else:
            _print(found, profile)
    require_within(found.manifest, found.limits)


def _measure(directory: Path, build: Build | None, point: OperatingPoint) -> Benchmark:
    with built(directory, build) as (manifest, harness):
        jobs = [(e, f, case) for e in manifest.entries for f in timed_functions(e) for case in cases_of(e, f)]
        results = [measure(harness, manifest, *job) for job in progress(jobs, "Measuring")]
        totals = [total for entry in manifest.sets for total in sums(results, harness, manifest, entry)]
        images = list(footprints(harness, manifest, results))
        return Benchmark(manifest, results + totals, images, point, usages(harness, manifest, results))


def _as_json(found: Benchmark) -> dict[str, object]:
    target, point = found.target, found.point
    return {
        "target": found.manifest.target,
        "timing": target.timing,
        "results": [
            asdict(result) | {"seconds": point.seconds(result.cycles), "joules": point.joules(result.cycles)}
            for result in found.results
        ],
        "part": target.capacity and asdict(target.capacity),
        "images": [*map(asdict, found.images)],
        "limits": [usage._asdict() for usage in found.limits],
        "operating_point": asdict(point) | {"amperes": point.amperes},
        "notes": found.notes,
    }


def _print(found: Benchmark, profile: bool) -> None:
    for name, results in found.by_set.items():
        columns = _columns(found, results)
        title = f"{name} on {found.chip} at {found.point}" if found.has_energy else f"{name} on {found.chip}"
        print_table(title, list(columns), ([cell(result) for cell in columns.values()] for result in results))
    if profile:
        for name, results in found.by_set.items():
            _print_floors(name, results)
        for result in found.results:
            _print_profile(result, found.unit)
    if found.images:
        rows = ((image.name, image.flash, image.stack, found.fit(image)) for image in found.images)
        print_table(found.images_title, ("sets", ">flash", ">stack", ""), rows)
    if found.limits:
        print_table("Everything together, in one image", ("", ">bytes", ">limit"), found.limits)
    if found.too_large:
        print(f"Too large for the part even alone: {', '.join(found.too_large)}\n")
    if found.mean_ratio:
        print(found.mean_ratio)
    if found.missed:
        print(f"Over their baselines: {', '.join(found.missed)}")
    if gaps := [result.yield_gap for result in found.results if result.yield_gap]:
        print(f"Longest gap between calls of {found.manifest.yield_hook}: {max(gaps):,} {found.unit}")
    say("\n".join(found.notes))


def _columns(found: Benchmark, results: list[Result]) -> dict[str, Callable[[Result], object]]:
    hertz = found.point.hertz or _TABLES_HERTZ
    columns: dict[str, Callable[[Result], object] | None] = {
        "function": lambda r: r.function,
        f">{found.unit}": lambda r: r.cost,
        f">ms at {hertz / 1e6:g} MHz": lambda r: r.cycles and f"{1000 * r.cycles / hertz:.3f}",
        ">energy": (lambda r: with_unit(found.point.joules(r.cycles), "J")) if found.has_energy else None,
        ">flash": lambda r: r.flash,
        ">stack": lambda r: r.stack,
        ">yield gap": (lambda r: r.yield_gap) if found.manifest.yield_hook else None,
        ">per byte": (lambda r: r.per_byte and f"{r.per_byte:,.1f}") if any(r.per_byte for r in results) else None,
        ">baseline": lambda r: r.baseline,
        ">ratio": lambda r: r.ratio and f"{r.ratio:.3f}",
        ">their flash": (lambda r: r.baseline_flash) if any(r.baseline_flash for r in results) else None,
        "": lambda r: "; ".join(filter(None, (r.baseline_source, r.verdict))),
    }
    return {heading: cell for heading, cell in columns.items() if cell}


def _print_floors(name: str, results: list[Result]) -> None:
    if floors := [(result, result.floor) for result in results if result.floor]:
        print_table(
            f"{name}: the floor, which is the products or table reads alone, and the cycles above it",
            ("function", ">cycles", ">floor", ">share", *(f">{account}" for account in ABOVE_THE_FLOOR)),
            (
                (result.function, result.cycles, floor.cycles, f"{floor.share:.0%}", *floor.above)
                for result, floor in floors
            ),
        )


def _print_profile(result: Result, unit: str) -> None:
    if total := sum(result.profile.values()):
        print_table(
            f"{result.set} {result.function}: {unit} in each function's own instructions",
            ("function", f">{unit}", ">share"),
            ((symbol, cost, f"{cost / total:.1%}") for symbol, cost in result.hot_spots()),
        )
    if result.proved_share is not None:
        print(f"{result.set} {result.function}: {result.proved_share:.1%} of the {unit} lie in proved routines\n")
