"""Measures the tables of docs/performance.md and rewrites them in place."""

import contextlib
import io
import re
import tempfile
from pathlib import Path
from statistics import geometric_mean

from fieldgen import interface as fn
from fieldgen.backends.registry import TARGETS
from fieldgen.commands.bench import Result, measure
from fieldgen.commands.emit import emit
from fieldgen.commands.emitted import built
from fieldgen.sets.catalogue import BUNDLED

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
COLUMNS = ("fe_mul", "fe_sqr", "fe_add", "fe_sub", "fe_mul_small", "fe_inv", "fe_sqrt")


def measure_target(target: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as out:
        with contextlib.redirect_stdout(io.StringIO()):
            emit(list(BUNDLED), target, Path(out), check=False, force=False)
        with built(Path(out)) as (manifest, harness):
            return [measure(harness, target, entry, function) for entry in manifest.sets for function in fn.PUBLIC]


def table(header: list[str], left: int, rows: list[list[str]]) -> str:
    rule = ["---"] * left + ["--:"] * (len(header) - left)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def against_baselines(results: dict[str, list[Result]], kind: str) -> str:
    found = [(target, result) for target in results for result in results[target] if result.baseline_kind == kind]
    rows = [[t, r.set, r.function, f"{r.cycles:,}", f"{r.baseline:,}", f"{r.ratio:.3f}"] for t, r in found]
    if kind == "paper":
        rows.append(["**geometric mean**", "", "", "", "", f"**{geometric_mean(r.ratio or 0 for _, r in found):.3f}**"])
    return table(["Target", "Set", "Function", "Cycles", "Theirs", "Ratio"], 3, rows)


def all_sets(results: list[Result]) -> str:
    by_name = {(result.set, result.function): result for result in results}
    rows = []
    for name in BUNDLED:
        product = by_name[name, "fe_mul"]
        rows.append([name, *(f"{by_name[name, f].cycles:,}" for f in COLUMNS), f"{product.flash:,} / {product.stack}"])
    return table(["Set", *(f"`{column[3:]}`" for column in COLUMNS), "`mul` flash / stack"], 1, rows)


def main() -> None:
    results = {target: measure_target(target) for target in TARGETS}
    tables = {kind: against_baselines(results, kind) for kind in ("paper", "peer")}
    tables |= {target: all_sets(results[target]) for target in results}
    marked = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = marked.sub(lambda match: f"{match[1]}{tables[match[2]]}\n{match[3]}", PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
