"""Measures the tables of docs/performance.md and rewrites them in place."""

import contextlib
import io
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from fieldgen.backends.registry import TARGETS
from fieldgen.commands.bench import Result, measure
from fieldgen.commands.emit import Options, emit
from fieldgen.commands.emitted import built
from fieldgen.manifest import Goal
from fieldgen.sets import BinaryField, bundled_sets

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
# One set for each field.
SETS = [s for s in bundled_sets() if s is next(first for first in bundled_sets() if first.field == s.field)]
BINARY = {parameters.name for parameters in SETS if isinstance(parameters.field, BinaryField)}
COLUMNS = ("fe_mul", "fe_sqr", "fe_add", "fe_sub", "fe_mul_small", "fe_inv", "fe_sqrt")
RUNS: list[tuple[str, Goal]] = [*((target, "speed") for target in TARGETS), ("msp430", "size")]

Rows = list[tuple[str, Result]]  # each with its target


def measure_all(run: tuple[str, Goal]) -> Rows:
    target, goal = run
    with tempfile.TemporaryDirectory() as out:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            emit(Options([parameters.name for parameters in SETS], target, Path(out), goal, only=["field"]))
        with built(Path(out)) as (manifest, harness):
            jobs = [(entry, function) for entry in manifest.sets for function in entry.storage.functions]
            return [(target, measure(harness, manifest, *job)) for job in jobs]


def table(header: list[str], left: int, rows: list[list[str]]) -> str:
    rule = ["---"] * left + ["--:"] * (len(header) - left)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def against(kind: str, measured: Rows, mean_of: str | None = "") -> str:
    """The mean is of the functions whose names start with `mean_of`."""
    found = [(target, result) for target, result in measured if result.baseline_kind == kind]
    rows = [[t, r.set, r.function, f"{r.cycles:,}", f"{r.baseline:,}", f"{r.ratio:.3f}"] for t, r in found]
    if mean_of is not None:
        mean = geometric_mean(result.ratio or 0 for _, result in found if result.function.startswith(mean_of))
        rows.append(["**geometric mean**", "", f"{mean_of}*" if mean_of else "", "", "", f"**{mean:.3f}**"])
    return table(["Target", "Set", "Function", "Cycles", "Theirs", "Ratio"], 3, rows)


def every_set(measured: Rows) -> str:
    by_name = {(result.set, result.function): result for _, result in measured}
    rows = []
    for name in (parameters.name for parameters in SETS):
        product = by_name[name, "fe_mul"]
        cycles = (f"{by_name[name, f].cycles:,}" if (name, f) in by_name else "" for f in COLUMNS)
        rows.append([name, *cycles, f"{product.flash:,} / {product.stack:,}"])
    return table(["Set", *(f"`{column[3:]}`" for column in COLUMNS), "`mul` flash / stack"], 1, rows)


def main() -> None:
    with ProcessPoolExecutor() as pool:
        measured = dict(zip(RUNS, pool.map(measure_all, RUNS), strict=True))
    fast = [row for target in TARGETS for row in measured[target, "speed"]]
    tables = {
        "prime": against("paper", [row for row in fast if row[1].set not in BINARY]),
        "binary": against("paper", [row for row in fast if row[1].set in BINARY], "fe_mul"),
        "compact": against("paper", measured["msp430", "size"]),
        "peer": against("peer", fast, None),
        **{f"{target}/{goal}": every_set(rows) for (target, goal), rows in measured.items()},
    }
    marked = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = marked.sub(lambda match: f"{match[1]}{tables[match[2]]}\n{match[3]}", PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
