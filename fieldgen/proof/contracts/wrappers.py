"""A function that has a bare form is proved as that. Its own routine only has to call it, and keep the convention."""

from collections.abc import Sequence
from dataclasses import replace

from fieldgen.checks.trial import aliasings
from fieldgen.interface.functions import Function, bare, wrapped
from fieldgen.machine.terms import Pool, Value, split
from fieldgen.proof.arguments import Arguments, field_extents
from fieldgen.proof.execution import Summary
from fieldgen.proof.subject import Call, Subject
from fieldgen.proof.verdicts import NotProved

_LONGEST_NUMBER = 4  # in bytes


def forwarding(subject: Subject, function: Function) -> None:
    code, inner = subject.code, subject.symbol(bare(function))
    outer = wrapped(function) if subject.symbol(wrapped(function)) in code.routines else function
    wrapper = subject.symbol(outer)
    if outer.is_wrapped and inner not in code.routines:
        raise NotProved(f"no assembly file defines {inner}")
    if inner not in code.routines or (wrapper not in code.routines and function.is_private):
        return
    if wrapper not in code.routines:
        raise NotProved("no assembly file defines it")
    if code.has_accumulator(subject.storage) and any(bare(function).held):
        _require_same_results(subject, function, outer)
        return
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


def _require_same_results(subject: Subject, function: Function, outer: Function) -> None:
    """Such a wrapper moves elements to and from the accumulator, so it is run whole, beside the bare routine."""
    for shared in aliasings(function):
        pool = Pool()
        inner, whole = (Call(replace(subject, form=form), function, pool).run(shared) for form in (None, outer))
        if inner.outputs != whole.outputs:
            raise NotProved(f"it is not shown to do just what {subject.symbol(bare(function))} does")


def _comparable(function: Function, values: Sequence[Value]) -> list[object]:
    """A number may have been cut into registers and put together again, so it is compared byte by byte."""
    pairs = zip(function.parameters.values(), values, strict=True)
    return [value if kind.is_pointer else split(value, _LONGEST_NUMBER, 8) for kind, value in pairs]
