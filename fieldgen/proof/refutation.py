"""Looks for operands that show a failed proof to be a fault."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from random import Random

from fieldgen.checks.cases import Cases, Inputs
from fieldgen.checks.trial import Shared, aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED, Function
from fieldgen.machine.terms import Field, Input, Pool, Row, Sum, Term, cone
from fieldgen.proof.execution import with_room
from fieldgen.proof.samples import Samples
from fieldgen.proof.subject import Call, Subject
from fieldgen.proof.verdicts import Leak, NotProved, Refuted
from fieldgen.reference.fields import agrees, described, expect, meaning, result

_LONG_CASES, _LONG_INSTRUCTIONS = 3, 400_000
_DRAWN, _BATCH, _REDRAWS = 2000, 250, 64
_MOST_EVALUATIONS = 5_000_000
_MOST_SUSPECTS, _MOST_CONSTANTS, _MOST_PARTS, _DRAWS = 8, 8, 4, 8


def refutation(subject: Callable[[int], Subject], function: Function, suspects: Sequence[Row]) -> str | None:
    """What goes wrong, and with which operands. Callees are run, not summarised. `subject` takes the stack's size."""
    with suppress(NotProved, Refuted):
        return with_room(lambda room: next(_search(subject(room), function, suspects), None))
    return None


def two_ways(leak: Leak, secrets: Sequence[Input]) -> Leak | Refuted:
    """Turns a leak into a refutation, if changing one secret alone is seen to change a value that must be public."""
    if leak.is_untraced:
        return leak
    terms, random = cone([leak.value]), Random(0)
    lowest: dict[Term, int] = {x: x.low for x in terms if isinstance(x, Input)}
    constants = [x.constant for x in terms if isinstance(x, Sum)][-_MOST_CONSTANTS:]
    for secret in [x for x in secrets if x in lowest][:_MOST_SUSPECTS]:
        # It may be compared with a constant, as a whole or in one of the registers that hold it.
        starts = sorted({0, *(x.start for x in terms if isinstance(x, Field) and x.base is secret)})[:_MOST_PARTS]
        near = [sign * x + step << start for x, sign, step, start in product(constants, (1, -1), (-1, 0, 1), starts)]
        drawn = [random.randint(secret.low, secret.high) for _ in range(_DRAWS)]
        values = list(dict.fromkeys(value % (secret.high + 1) for value in (0, 1, -1, *near, *drawn)))
        values = values[: max(_MOST_EVALUATIONS // _MOST_SUSPECTS // len(terms), _DRAWS)]
        outcomes = Samples([lowest | {secret: value} for value in values], random)[leak.value]
        if others := [value for value, outcome in zip(values, outcomes, strict=True) if outcome != outcomes[0]]:
            return Refuted(f"{leak}: it goes one way for {secret.name} = 0x0, and another for {others[0]:#x}")
    return leak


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
            call = subject.call(function, pool, {}, shared)
        except Leak as leak:
            yield from _leak_shown(leak, function, operands)
            return
        if (outputs := tuple(word for words in call.outputs.values() for word in words)) in seen:
            continue
        seen.add(outputs)
        affordable = operands[: max(_MOST_EVALUATIONS // max(len(cone(outputs)), 1), _BATCH)]
        for start in range(0, len(affordable), _BATCH):
            yield from _wrong_results(call, Samples(call.rows(affordable[start : start + _BATCH]), Random(start)))


def _concrete_faults(subject: Subject, function: Function, cases: Cases) -> Iterator[str]:
    operands = [cases.uniform()["a"] for _ in range(_LONG_CASES - 1)]
    operands[0] = subject.storage.stored(result(subject.storage, fn.SQR, operands[0]))
    paths = {}
    for a, shared in zip([*operands, 0], [(), ("r", "a"), ()], strict=True):
        call = subject.call(function, Pool(), {"a": (a, a)}, shared, most_instructions=_LONG_INSTRUCTIONS)
        yield from _wrong_results(call, Samples([{}], Random(0)))
        paths[tuple(call.world.jumps)] = a
        if len(paths) > 1:
            yield "it takes one path for a = {:#x}, and another for a = {:#x}".format(*paths.values())


def _wrong_results(call: Call, samples: Samples) -> Iterator[str]:
    storage, parameters = call.subject.storage, call.function.parameters
    results = {name: samples[call.number(name)] for name in call.outputs}
    for index in range(samples.count):
        operands = {name: samples[value][index] for name, value in call.inputs.items()}
        meanings = (meaning(storage, parameters[name], value) for name, value in operands.items())
        for name, expected in expect(storage, call.function, *meanings).items():
            stored = results[name][index]
            actual = stored if name == RETURNED else meaning(storage, parameters[name], stored)
            if name != RETURNED and stored >= storage.limit(parameters[name]):
                fault = f"{name} is stored as {stored:#x}, past its bound"
            elif not agrees(expected, actual):
                fault = f"{'it returns' if name == RETURNED else name + ' is'} {actual:#x}, not {described(expected)}"
            else:
                continue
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
