"""Follows a routine that is a chain of calls to proved functions.

The words of the elements do not matter there. A contract gives each element an abstract value instead, such as the
power of the operand that it is, and says what each callee makes of such values.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from fieldgen.checks.trial import aliasings
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Pool, Value, joined
from fieldgen.proof.subject import Call, Effects, Subject, Words
from fieldgen.proof.verdicts import NotProved

Abstract = TypeVar("Abstract")
Operations = Mapping[Function, Callable[..., Any]]  # each takes its function's inputs, and gives its one output


class Chain(Generic[Abstract]):
    """Follows the elements through one call. A callee leaves unknown words, which stand for its result from then on."""

    def __init__(self, operand: Abstract, constant: Callable[[int], Abstract] | None = None) -> None:
        """`operand` is the value of a. `constant` gives that of a stored integer, if the chain may use any."""
        self._operand, self._constant = operand, constant
        self._known: dict[Words, Abstract] = {}

    def meaning(self, call: Call, words: Words) -> Abstract:
        subject = call.subject
        if words in self._known:
            return self._known[words]
        if words == subject.split(call.inputs["a"]):
            return self._known.setdefault(words, self._operand)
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
        call.write(arguments[0], words := call.fresh_words(call.subject.words))
        self._known[words] = result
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
