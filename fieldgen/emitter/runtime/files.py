"""The runtime's files that all sets of a directory share."""

from collections.abc import Iterable

from fieldgen.backends.base import Target
from fieldgen.backends.units import Files
from fieldgen.interface.manifest import Goal
from fieldgen.support.locations import RUNTIME
from fieldgen.support.rendering import Template, runtime_files, stack_files


def shared_runtime(target: Target, bodies: Iterable[str], pairings: Iterable[str], goal: Goal) -> Files:
    files = runtime_files("shared", (path.name for path in (RUNTIME / "shared").glob("fg_*")))
    files |= stack_files(target.runtime_plan.architecture)
    files |= runtime_files("curves", (f"fg_{body}.inc" for body in ("elements", *bodies)))
    files |= runtime_files("pairings", (f"fg_{name}.inc" for name in pairings))
    return {**files, "fg_target.inc": Template("target.inc", target=target, goal=goal)}
