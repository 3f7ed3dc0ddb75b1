"""Selections and comparisons, which are proved bit by bit with decision diagrams."""

from collections.abc import Sequence

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED, Function, Status
from fieldgen.machine.terms import Pool, Value, bounds, field
from fieldgen.proof.boolean.diagrams import Diagrams
from fieldgen.proof.subject import Call, Subject


def copy(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function):
        _require(call, "r", subject.split(call.inputs["a"]))


def conditional(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function):
        x, y, flag = call.inputs.values()
        chosen = is_nonzero(flag)
        for name, (kept, taken) in zip(call.outputs, ((x, y), (y, x)), strict=False):
            pairs = zip(subject.split(kept), subject.split(taken), strict=True)
            mask = chosen * ((1 << subject.word_bits) - 1)
            _require(call, name, [old ^ ((old ^ new) & mask) for old, new in pairs])


def comparison(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function):
        require_comparison(call)


def require_comparison(call: Call) -> None:
    """Zero is stored as any multiple of the order that is below the bound."""
    storage = call.subject.storage
    assert call.function is fn.IS_ZERO or storage.bound == storage.order
    value = call.inputs["a"] ^ call.inputs.get("b", 0)
    _require(call, RETURNED, [sum(1 - is_nonzero(value ^ zero) for zero in range(0, storage.bound, storage.order))])


def all_words_zero(subject: Subject, function: Function) -> None:
    """Proves the loop that compact fields share, for the length of this field."""
    call = Call(subject, function, Pool())
    call.inputs["a"] = call.world.pool.input("a", 0, 256**subject.storage.element_bytes - 1)
    element, descriptor = call.constant("a", subject.split(call.inputs["a"])), call.constant("field", [subject.words])
    call.outputs[RETURNED] = (call.enter([element.address, descriptor.address]),)
    _require(call, RETURNED, [1 - is_nonzero(call.inputs["a"])])


def low_bit(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function):
        _require(call, RETURNED, [field(call.inputs["a"], 0, 1)])


def root_result(subject: Subject, function: Function) -> str:
    for call in subject.every_call(function, [{"found": (0, 0)}, {"found": (1, 1)}]):
        found = call.inputs["found"]
        _require(call, "r", subject.split(call.inputs["a"] * found))
        _require(call, RETURNED, [Status.OK if found else Status.NO_ROOT])
    return "for found = 0 and 1, which is all that a proved caller passes"


def binary_from_bytes(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function, encodings(subject)):
        valid = bounds(call.inputs["in"])[0] == 0
        _require(call, "r", subject.split(call.inputs["in"] * valid))
        _require(call, RETURNED, [Status.OK if valid else Status.ENCODING])


def encodings(subject: Subject) -> list[dict[str, tuple[int, int]]]:
    """Two ranges that are proved apart: the byte strings that stand for an element, and any that are too large."""
    order, limit = subject.storage.order, subject.limit(fn.FROM_BYTES.parameters["in"])
    return [{"in": (start, end - 1)} for start, end in ((0, order), (order, limit)) if start < end]


def is_nonzero(value: Value) -> Value:
    bits = bounds(value)[1].bit_length()
    return field(value + (1 << bits) - 1, bits)


def _require(call: Call, name: str, expected: Sequence[Value]) -> None:
    claim = f"{'the returned value' if name == RETURNED else name} is not shown to be right"
    Diagrams().require_equal(zip(call.outputs[name], expected, strict=True), claim)
