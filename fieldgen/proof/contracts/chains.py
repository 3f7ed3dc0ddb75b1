"""Follows a routine that is a chain of calls to proved functions, with one abstract value per element."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Value, joined, split
from fieldgen.proof.subject import Call, Effects, Words
from fieldgen.proof.verdicts import NotProved

Abstract = TypeVar("Abstract")


class Chain(Generic[Abstract]):
    """Follows the elements through one call. A callee leaves unknown words, which stand for its result from then on."""

    def __init__(self, operand: Abstract, constant: Callable[[int], Abstract]) -> None:
        self._operand, self._constant = operand, constant
        self._known: dict[Words, Abstract] = {}

    def meaning(self, call: Call, words: Words) -> Abstract:
        subject = call.subject
        if words in self._known:
            return self._known[words]
        if words == split(call.inputs["a"], subject.words, subject.word_bits):
            return self._known.setdefault(words, self._operand)
        if isinstance(stored := joined(words, subject.word_bits), int) and stored < subject.storage.bound:
            return self._constant(stored)
        raise NotProved("an element is neither the operand, a valid constant, nor the result of a proved function")

    def read(self, call: Call, *addresses: Value) -> list[Abstract]:
        for at, address in enumerate(addresses):
            call.require_same_or_apart(address, *addresses[:at])
        return [self.meaning(call, call.read(address)) for address in addresses]

    def write(self, call: Call, address: Value, value: Abstract) -> None:
        call.write(address, words := call.fresh_words(call.subject.words))
        self._known[words] = value

    def effects(self, operations: Mapping[Function, Callable[..., Abstract]]) -> Effects:
        """For functions from elements to an element."""

        def effect(operation: Callable[..., Abstract]) -> Callable[..., None]:
            def apply(call: Call, r: Value, *operands: Value) -> None:
                call.require_same_or_apart(r, *operands)
                self.write(call, r, operation(*self.read(call, *operands)))

            return apply

        return {function: effect(operation) for function, operation in operations.items()}
