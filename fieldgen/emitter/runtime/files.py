"""The runtime's files that all sets of a directory share."""

from fieldgen.backends.base import Target
from fieldgen.backends.units import Files
from fieldgen.interface.manifest import Goal
from fieldgen.support.locations import RUNTIME
from fieldgen.support.rendering import Template, runtime_files, stack_files


def shared_runtime(target: Target, goal: Goal) -> Files:
    files = runtime_files(*(path.name for path in (RUNTIME / "shared").glob("fg_*.c")))
    files |= stack_files(target.runtime_plan.architecture)
    return {**files, "fg_target.inc": Template("target.inc", target=target, goal=goal)}
