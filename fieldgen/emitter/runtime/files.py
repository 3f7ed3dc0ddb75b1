"""The runtime's files that all sets of a directory share."""

from collections.abc import Iterable, Mapping

from fieldgen.backends.base import Target
from fieldgen.interface.manifest import Goal
from fieldgen.support.locations import RUNTIME
from fieldgen.support.rendering import render, runtime_files, stack_files


def shared_runtime(
    target: Target, bodies: Iterable[str], pairings: Iterable[str], goal: Goal, frame: Mapping[str, object]
) -> dict[str, str]:
    files = runtime_files("shared", (path.name for path in (RUNTIME / "shared").glob("fg_*")))
    files |= stack_files(target.runtime_plan.architecture)
    files |= runtime_files("curves", (f"fg_{body}.inc" for body in ("elements", *bodies)))
    files |= runtime_files("pairings", (f"fg_{name}.inc" for name in pairings))
    return files | {"fg_target.inc": render("target.inc", **frame, target=target, goal=goal)}
