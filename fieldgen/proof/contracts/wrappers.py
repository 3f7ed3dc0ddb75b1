"""A function that has a bare form is proved as that. Its own routine only has to call it, and keep the convention."""

from collections.abc import Sequence

from fieldgen.interface.functions import Function, bare
from fieldgen.machine.terms import Pool, Value, split
from fieldgen.proof.arguments import Arguments, field_extents
from fieldgen.proof.execution import Summary
from fieldgen.proof.subject import Subject
from fieldgen.proof.verdicts import NotProved

_LONGEST_NUMBER = 4  # in bytes


def forwarding(subject: Subject, function: Function) -> None:
    code, wrapper, inner = subject.code, subject.symbol(function), subject.symbol(bare(function))
    if inner not in code.routines or (wrapper not in code.routines and function.is_private):
        return
    if wrapper not in code.routines:
        raise NotProved("no assembly file defines it")
    extents = field_extents(code, subject.storage, function)

    # The first run records what the bare routine is passed. The pointers lead to nothing, so any access is a fault.
    arguments, passed = Arguments(code, subject.new_world(Pool()), subject.storage, function, extents), []
    for region in arguments.regions.values():
        region.extent = range(0)
    recorder = Summary(bare(function), lambda *values: passed.append(_comparable(function, values)))
    arguments.world.summaries = {inner: recorder}.get
    arguments.pass_to(wrapper, bare(function))
    if passed != [_comparable(function, arguments.values)] or function.returns != "void":
        raise NotProved(f"it is not shown to do just what {inner} does")

    # The second goes through the bare routine, since the wrapper saves only the registers which that one changes.
    arguments = Arguments(code, subject.new_world(Pool()), subject.storage, function, extents)
    for region in arguments.regions.values():
        region.secret_index = arguments.world.tables  # the bare routine's own proof is stricter
    arguments.pass_to(wrapper, function)


def _comparable(function: Function, values: Sequence[Value]) -> list[object]:
    """A number may have been cut into registers and put together again, so it is compared byte by byte."""
    pairs = zip(function.parameters.values(), values, strict=True)
    return [value if kind.is_pointer else split(value, _LONGEST_NUMBER, 8) for kind, value in pairs]
