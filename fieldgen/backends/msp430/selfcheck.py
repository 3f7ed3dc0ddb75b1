"""Interprets every function on edge cases before `emit` writes anything, and counts its cycles on the way."""

from collections.abc import Callable, Sequence
from itertools import islice
from random import Random

from fieldgen import interface as fn
from fieldgen.backends.msp430.field import FieldCode
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.interpreter import Interpreter
from fieldgen.checks.cases import Cases
from fieldgen.checks.reference import Storage
from fieldgen.checks.trial import Trial
from fieldgen.errors import CheckFailed, MachineFault
from fieldgen.interface import Kind

_EDGE_DEPTH, _DRAWN = 3, 3
_LONG = (fn.INV, fn.SQRT)


def storage_of(field: FieldCode) -> Storage:
    stored = field.representation
    return Storage(stored.prime, 2 * stored.words, stored.radix_bits, stored.bound)


def self_check(field: FieldCode) -> dict[str, int]:
    """The cycles of each routine, but for the one whose public count decides them."""
    storage, interpreter, random = storage_of(field), Interpreter(field), Random(0)
    for function in sorted(fn.PUBLIC, key=lambda function: function in _LONG):
        cases = Cases(storage, function, random)
        operands = [*cases.edges(_EDGE_DEPTH), *islice(cases.drawn(), _DRAWN)]
        if function in _LONG:
            square = storage.stored(cases.uniform()["a"] ** 2)
            operands = [{"a": 0}, {"a": square}]
            # A root takes hundreds of products, and those have been checked by now.
            interpreter.stand_ins = {
                fn.MUL.name: _product(interpreter, storage, 2),
                fn.SQR.name: _product(interpreter, storage, 1),
            }
        trial = Trial(Caller(interpreter, ""), storage, function, random)
        try:
            list(trial.run_all(operands, every_aliasing=False))
        except CheckFailed as error:
            raise CheckFailed(f"{function.name} failed its self-check, which is a fault in fieldgen: {error}") from None
    return {name: cycles for name, cycles in interpreter.durations.items() if name != fn.POWER_STEP.name}


def _product(interpreter: Interpreter, storage: Storage, last_operand: int) -> Callable[[Sequence[int]], None]:
    def multiply(arguments: Sequence[int]) -> None:
        a, b = (
            int.from_bytes(interpreter.read(arguments[i], storage.element_bytes), "little") for i in (1, last_operand)
        )
        if max(a, b) >= storage.bound:
            raise MachineFault("a product is given an operand past its bound")
        result = storage.meaning(Kind.IN, a * b)
        loosest = range(result, storage.bound, storage.prime)[-1]
        interpreter.write(arguments[0], loosest.to_bytes(storage.element_bytes, "little"))

    return multiply
