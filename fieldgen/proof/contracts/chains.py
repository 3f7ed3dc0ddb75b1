"""Follows a routine that is a chain of calls to proved functions.

The words of the elements do not matter there. A contract gives each element an abstract value instead, such as the
power of the operand that it is, and says what each callee makes of such values.
"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from typing import Any, Generic, TypeVar

from fieldgen.checks.trial import aliasings
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Input, Pool, Value, joined
from fieldgen.proof.subject import Call, Effects, Subject, Words
from fieldgen.proof.verdicts import NotProved

Abstract = TypeVar("Abstract")
Operations = Mapping[Function, Callable[..., Any]]  # each takes its function's inputs, and gives its one output
_AGES = count(-1, -1)  # An age names a term, so these differ from each other and from the pool's.


class _Word(Input):
    """An unknown word of a callee's result. A chain may have a million, so the pool does not keep them."""

    name, low = "a word of a callee's result", 0

    def __init__(self, pool: Pool, high: int, result: list[Any], index: int) -> None:
        self.pool, self.age, self.high = pool, next(_AGES), high
        self.result, self.index = result, index  # The list holds the abstract value, and all the words share it.


class Chain(Generic[Abstract]):
    """Follows the elements through one call. A callee leaves unknown words, which stand for its result from then on."""

    def __init__(self, operand: Abstract, constant: Callable[[int], Abstract] | None = None) -> None:
        """`operand` is the value of a. `constant` gives that of a stored integer, if the chain may use any."""
        self._operand, self._constant = operand, constant

    def meaning(self, call: Call, words: Words) -> Abstract:
        subject, first = call.subject, words[0]
        if isinstance(first, _Word) and all(
            isinstance(word, _Word) and word.result is first.result and word.index == index
            for index, word in enumerate(words)
        ):
            value: Abstract = first.result[0]
            return value
        if words == subject.split(call.inputs["a"]):
            return self._operand
        if not isinstance(stored := joined(words, subject.word_bits), int) or stored >= subject.storage.bound:
            raise NotProved("an element is neither the operand, a valid constant, nor the result of a proved function")
        if not self._constant:
            raise NotProved("a constant enters the chain")
        return self._constant(stored)

    def effects(self, operations: Operations) -> Effects:
        return {function: partial(self.apply, function, operation) for function, operation in operations.items()}

    def apply(self, function: Function, operation: Callable[..., Any], call: Call, *arguments: Value) -> Any:
        """The operation's result is written to r if the function has one, and is otherwise returned."""
        pairs = zip(function.parameters.values(), arguments, strict=True)
        inputs = ((kind, value) for kind, value in pairs if kind.is_input)
        result = operation(*(self.meaning(call, call.read(x)) if kind.is_element else x for kind, x in inputs))
        if "r" not in function.parameters:
            return result
        pool, high, shared = call.world.pool, (1 << call.subject.word_bits) - 1, [result]
        call.write(arguments[0], [_Word(pool, high, shared, index) for index in range(call.subject.words)])
        call.memory.accesses.clear()  # One run covers all operands, so its path is compared with no other.
        return None


def chains_to(
    subject: Subject, function: Function, operations: Operations, operand: Abstract, result: Abstract, name: str
) -> list[Call]:
    """Proves under every aliasing that a = `operand` leads to r = `result`, which has that name. Returns the runs."""
    calls = []
    for shared in aliasings(function):
        chain = Chain(operand)
        calls.append(call := Call(subject, function, Pool(), chain.effects(operations)).run(shared))
        if chain.meaning(call, call.outputs["r"]) != result:
            raise NotProved(f"its chain does not compute {name}")
    return calls
