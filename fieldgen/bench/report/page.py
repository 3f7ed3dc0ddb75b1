"""Writes the report: one file, which fetches nothing and runs nothing."""

import tempfile
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from fieldgen.backends.accounts import ABOVE_THE_FLOOR
from fieldgen.bench.benchmark import Benchmark
from fieldgen.bench.operating_point import with_unit
from fieldgen.bench.report.ratios import RatioChart, Row
from fieldgen.bench.report.scatter import Scatter
from fieldgen.support.errors import BadInput
from fieldgen.support.rendering import render
from fieldgen.support.saving import File, blamed_on, save
from fieldgen.support.version import __version__


def require_writable(path: Path) -> None:
    """Measuring takes minutes, so this tries the path first. It leaves everything as it was."""
    if path.suffix.lower() not in (".html", ".htm"):  # so a slip overwrites no source
        raise BadInput(f"--report {path} does not end in .html; name the page's file, as in --report bench.html")
    try:
        # From Python 3.14 on, is_file and exists hide every error, such as that of a name that is too long.
        with suppress(FileNotFoundError):
            if not S_ISREG(path.stat().st_mode):
                raise BadInput(f"--report {path} is not a file; give another name")
            path.open("a").close()
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except FileNotFoundError:
        raise BadInput(f"--report {path} cannot be written: there is no directory {path.resolve().parent}") from None
    except OSError as error:
        raise BadInput(f"--report {path} cannot be written: {error.strerror}") from None


def write_report(path: Path, found: Benchmark, directory: Path) -> None:
    content = page(found, directory).encode(errors="replace")  # a path need not be UTF-8
    with blamed_on(path):
        save({path.resolve(): File(content)}, overwrite=True)


def page(found: Benchmark, directory: Path) -> str:
    rows, scatters = {}, {}
    for name, results in found.by_set.items():
        if compared := [Row(r.function, (r.ratio,), r.verdict) for r in results if r.ratio]:
            rows[name] = compared
        if points := {r.function: (r.flash, r.cost) for r in results if r.flash and r.cost}:
            scatters[name] = Scatter(points)
    return render(
        "report.html",
        found=found,
        directory=directory,
        version=__version__,
        ratios=RatioChart(rows) if rows else None,
        scatters=scatters,
        accounts=ABOVE_THE_FLOOR,
        with_unit=with_unit,
    )
