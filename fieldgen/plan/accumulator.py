"""Programs on a core whose bare routines take their first element in registers, and leave their result there.

Those registers are the accumulator. Calls are put in the order that lets most results go straight to the next call.
The others are stored and loaded, by calls of LOAD and STORE that a back end writes in line.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.functions import Function, Kind, Role, bare
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable, spelling, walk

LOAD = Function("load", {"a": Kind.IN}, "The accumulator = a.", role=Role.PART)
STORE = Function("store", {"r": Kind.OUT}, "r = the accumulator.", role=Role.PART)

# What gives the same result with the two operands exchanged.
_MIRRORS = {
    bare(one): bare(other)
    for one, other in ((fn.ADD, fn.ADD), (fn.MUL, fn.MUL), (fn.MUL_WIDE, fn.MUL_WIDE), (fn.SUB, fused.SUB_FROM))
}
_ORDERS_KEPT = 24  # at each step of the search


def through_accumulator(program: Program, words: int) -> Program:
    """`words` is the length of an element."""
    memory = _Memory(words, program.coinciding)
    body = _without_loads(_expanded(program.body, memory))
    return replace(program, body=_without_dead_stores(body, [], memory))


@dataclass(frozen=True)
class _Memory:
    """What calls do to memory. An access of anything but one element counts as one of all that follows it too."""

    words: int
    coinciding: Collection[str] | None

    def accesses(self, call: Call, *, written: bool) -> Iterator[tuple[Argument, Kind]]:
        for kind, argument in zip(call.function.parameters.values(), call.arguments, strict=True):
            if kind.is_pointer and (kind.is_writable if written else kind.is_input):
                yield argument, kind

    def touches(self, call: Call, place: Argument, kind: Kind = Kind.IN, *, written: bool) -> bool:
        return any(self._overlap(place, kind, *other) for other in self.accesses(call, written=written))

    def conflict(self, first: Call, second: Call) -> bool:
        """Whether they must stay in their order."""
        return any(
            self.touches(other, *access, written=is_written)
            for one, other in ((first, second), (second, first))
            for access in self.accesses(one, written=True)
            for is_written in (True, False)
        )

    def is_dead(self, place: Argument, later: Sequence[Statement]) -> bool:
        """Whether nothing reads the element before it is overwritten, or else before the frame is given up."""
        for statement in later:
            if any(isinstance(x, Call) and self.touches(x, place, written=False) for x in walk([statement])):
                return False
            if isinstance(statement, Call) and any(
                kind is Kind.OUT and _is_same(other, place) for other, kind in self.accesses(statement, written=True)
            ):
                return True
        return isinstance(place, Local)

    def _overlap(self, x: Argument, x_kind: Kind, y: Argument, y_kind: Kind) -> bool:
        if not isinstance(x, Local | Variable) or not isinstance(y, Local | Variable) or type(x) is not type(y):
            return False
        if isinstance(x, Variable) and x.name != y.name and not {x.name, y.name} <= {*(self.coinciding or ())}:
            return self.coinciding is None
        kind = x_kind if x.offset <= y.offset else y_kind
        length = self.words * (1 + kind.is_wide)
        return abs(x.offset - y.offset) < length or not (kind.is_element or kind.is_wide)


def _is_same(x: Argument | None, y: Argument | None) -> bool:
    """A slot of the frame may go by several names."""
    return x.offset == y.offset if isinstance(x, Local) and isinstance(y, Local) else x is not None and x == y


def _held(call: Call) -> tuple[Argument | None, Argument | None]:
    """The element that it takes in the accumulator, and the one that it leaves there."""
    named = dict(zip(call.function.parameters, call.arguments, strict=True))
    operand, result = ("a", "r") if call.function is fn.COPY else call.function.held
    return named.get(operand or ""), named.get(result or "")


def _expanded(statements: Sequence[Statement], memory: _Memory) -> list[Statement]:
    """With every load and every store."""
    expanded: list[Statement] = []
    for is_held, group in groupby(statements, lambda each: isinstance(each, Call) and _held(each) != (None, None)):
        run = list(group)
        if is_held:
            for call in _ordered([each for each in run if isinstance(each, Call)], memory):
                expanded += _with_transfers(call)
            continue
        for each in run:
            expanded += [each] if isinstance(each, Call) else _rotated(replace(each, body=_expanded(each.body, memory)))
    return expanded


def _with_transfers(call: Call) -> Iterator[Call]:
    operand, result = _held(call)
    if operand is not None:
        yield Call(LOAD, (operand,), comment=f"load {spelling(operand)}")
    others = (name for name in call.function.parameters if name not in call.function.held)
    if call.function is not fn.COPY:
        named = dict(zip(call.function.parameters, call.arguments, strict=True))
        yield replace(call, function=call.function.beside_held, arguments=tuple(named[name] for name in others))
    if result is not None:
        yield Call(STORE, (result,), comment=f"store {spelling(result)}")


class _Order(NamedTuple):
    """Of some of the calls, each by its index and in the form that it takes."""

    saved: int  # loads and stores
    indices: tuple[int, ...]
    calls: tuple[Call, ...]


def _ordered(calls: Sequence[Call], memory: _Memory) -> tuple[Call, ...]:
    """A beam search. A call that takes the last result saves a load, and if nothing else needs that, a store too."""
    before = [{i for i in range(j) if memory.conflict(calls[i], later)} for j, later in enumerate(calls)]
    orders = [_Order(0, (), ())]
    for _ in calls:
        longer: dict[tuple[frozenset[int], int], _Order] = {}
        for order in orders:
            done = frozenset(order.indices)
            for index in (j for j in range(len(calls)) if j not in done and before[j] <= done):
                call, saved, result = calls[index], 0, _held(order.calls[-1])[1] if order.calls else None
                if result is not None and (chained := _taking(call, result)):
                    _load, *later = _with_transfers(chained)
                    later += (other for j, other in enumerate(calls) if j != index and j not in done)
                    call, saved = chained, 1 + memory.is_dead(result, later)
                new = _Order(order.saved + saved, (*order.indices, index), (*order.calls, call))
                if (key := (done | {index}, index)) not in longer or new.saved > longer[key].saved:
                    longer[key] = new
        orders = sorted(longer.values(), key=lambda order: (-order.saved, order.indices))[:_ORDERS_KEPT]
    return orders[0].calls


def _taking(call: Call, element: Argument) -> Call | None:
    """The form of the call that takes this element in the accumulator, if it has one."""
    if _is_same(_held(call)[0], element):
        return call
    mirror = _MIRRORS.get(call.function)
    if not (mirror and _is_same(call.arguments[2], element)):
        return None
    result, first, second = call.arguments
    return replace(call, function=mirror, arguments=(result, second, first))


def _rotated(loop: Loop) -> list[Statement]:
    """An element that each pass stores last, and the next loads first, stays in the accumulator."""
    match loop.body:
        case [Call(first, (loaded,)) as load, *inner, Call(last, (stored,)) as store]:
            if (first, last) == (LOAD, STORE) and _is_same(loaded, stored):
                is_read = any(isinstance(x, Call) and any(map(_is_in_memory, x.arguments)) for x in walk(inner))
                return [load, replace(loop, body=[*inner, store] if is_read else inner), *([] if is_read else [store])]
    return [loop]


def _is_in_memory(argument: Argument) -> bool:
    return isinstance(argument, Local | Variable | Constant)


def _without_loads(statements: Sequence[Statement]) -> list[Statement]:
    """Of what the accumulator holds already."""
    kept: list[Statement] = []
    copies: list[Argument] = []
    for statement in statements:
        if isinstance(statement, Loop):
            statement, copies = replace(statement, body=_without_loads(statement.body)), []
        elif statement.function is STORE:
            copies += statement.arguments
        elif statement.function is not LOAD:
            copies = []
        elif any(_is_same(statement.arguments[0], copy) for copy in copies):
            continue
        else:
            copies = [*statement.arguments]
        kept.append(statement)
    return kept


def _without_dead_stores(
    statements: Sequence[Statement], continuations: Sequence[Sequence[Statement]], memory: _Memory
) -> list[Statement]:
    """`continuations` are the ways on from the end of a loop's body: round again, or out."""
    kept: list[Statement] = []
    for position, statement in enumerate(statements):
        futures = [[*statements[position + 1 :], *way] for way in continuations or [[]]]
        if isinstance(statement, Loop):
            ways = [*futures, *([*statement.body, *future] for future in futures)]
            kept.append(replace(statement, body=_without_dead_stores(statement.body, ways, memory)))
        elif statement.function is not STORE or not all(memory.is_dead(statement.arguments[0], x) for x in futures):
            kept.append(statement)
    return kept
