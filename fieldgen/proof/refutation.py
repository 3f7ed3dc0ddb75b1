"""Looks for operands that show a failed proof to be a fault."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from fieldgen.checks.cases import Cases, Inputs
from fieldgen.checks.trial import Shared, aliasings, wrong_outputs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Input, Pool, Row, cone
from fieldgen.proof.execution import with_room
from fieldgen.proof.samples import MOST_EVALUATIONS, Samples
from fieldgen.proof.subject import Call, Subject
from fieldgen.proof.verdicts import Leak, NotProved, Refuted
from fieldgen.reference.fields import result

_LONG_CASES, _LONG_INSTRUCTIONS = 3, 400_000
_DRAWN, _BATCH, _REDRAWS = 2000, 250, 64


def refutation(subject: Callable[[int], Subject], function: Function, suspects: Sequence[Row]) -> str | None:
    """What goes wrong, and with which operands. Callees are run, not summarised. `subject` takes the stack's size."""
    with suppress(NotProved, Refuted):
        return with_room(lambda room: next(_search(subject(room), function, suspects), None))
    return None


def _search(subject: Subject, function: Function, suspects: Sequence[Row]) -> Iterator[str]:
    cases = Cases(subject.storage, function, Random(0))
    named = [{x.name: value for x, value in row.items() if isinstance(x, Input)} for row in suspects]
    operands = [{name: row.get(name, 0) for name in cases.uniform()} for row in named]
    if function in fn.LONG and not operands:
        return _concrete_faults(subject, function, cases)
    return _faults(subject, function, [*operands, *cases.edges(4), *cases.ripples(), *islice(cases.drawn(), _DRAWN)])


def _faults(subject: Subject, function: Function, operands: list[Inputs]) -> Iterator[str]:
    """One symbolic run gives the results for any number of operands."""
    pool, seen = Pool(), set()
    for shared in aliasings(function):
        try:
            call = Call(subject, function, pool).run(shared)
        except Leak as leak:
            yield from _leak_shown(leak, function, operands)
            return
        if (outputs := tuple(word for words in call.outputs.values() for word in words)) in seen:
            continue
        seen.add(outputs)
        affordable = operands[: max(MOST_EVALUATIONS // max(len(cone(outputs)), 1), _BATCH)]
        for start in range(0, len(affordable), _BATCH):
            yield from _wrong_results(call, Samples(call.rows(affordable[start : start + _BATCH]), Random(start)))


def _concrete_faults(subject: Subject, function: Function, cases: Cases) -> Iterator[str]:
    """An inversion or a root is too long to run on terms, so it runs on a square, on any element and on zero."""
    operands = [cases.uniform()["a"] for _ in range(_LONG_CASES - 1)]
    operands[0] = subject.storage.stored(result(subject.storage, fn.SQR, operands[0]))
    paths = {}
    for a, shared in zip([*operands, 0], [(), ("r", "a"), ()], strict=True):
        call = Call(subject, function, Pool())
        call.world.most_instructions = _LONG_INSTRUCTIONS
        call.run(shared, {"a": (a, a)})
        yield from _wrong_results(call, Samples([{}], Random(0)))
        paths[tuple(call.world.jumps)] = a
        if len(paths) > 1:
            yield "it takes one path for a = {:#x}, and another for a = {:#x}".format(*paths.values())


def _wrong_results(call: Call, samples: Samples) -> Iterator[str]:
    results = {name: samples[call.number(name)] for name in call.outputs}
    for index in range(samples.count):
        operands = {name: samples[value][index] for name, value in call.inputs.items()}
        outputs = {name: column[index] for name, column in results.items()}
        for name, fault in wrong_outputs(call.subject.storage, call.function, operands, outputs):
            yield f"{fault}, {_shown(operands, call.shared)}{_circumstances(call, name, samples, index)}"


def _circumstances(call: Call, output: str, samples: Samples, index: int) -> str:
    """Says so if the operands alone do not decide the output."""
    result = call.number(output)
    inputs = [x for x in cone([result]) if isinstance(x, Input)]
    operands: Row = {x: samples[x][index] for x in inputs if x.name in call.function.parameters}
    if set(Samples([operands] * _REDRAWS, Random(0))[result]) == {samples[result][index]}:
        return ""
    return "; the result also depends on an address, or on what was left in a register or in memory"


def _leak_shown(leak: Leak, function: Function, operands: list[Inputs]) -> Iterator[str]:
    inputs = [x for x in cone([leak.value]) if isinstance(x, Input) and x.name in function.parameters]
    others = {x: x.low for x in cone([leak.value]) if isinstance(x, Input)}  # held still, so the operands are the cause
    samples = Samples([others | {x: case[x.name] for x in inputs} for case in operands[:_BATCH]], Random(0))
    by_outcome = dict(zip(reversed(samples[leak.value]), reversed(operands[:_BATCH]), strict=True))
    if len(by_outcome) > 1:
        first, second, *_ = (_shown(case, ()) for case in by_outcome.values())
        yield f"{leak}: it goes one way {first}, and another {second}"


def _shown(operands: Inputs, shared: Shared) -> str:
    values = ", ".join(f"{name} = {value:#x}" for name, value in operands.items())
    aliased = f", with {' and '.join(shared)} the same object" if shared else ""
    return f"for the stored operands {values}{aliased}" if values else "whenever it runs"
