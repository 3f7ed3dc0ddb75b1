"""Turns what a formula's symbolic run did into a trace."""

from random import Random

from fieldgen.interface.functions import Function, Kind
from fieldgen.interface.storage import Storage
from fieldgen.machine.terms import Input, Value, cone, field, joined
from fieldgen.proof.boolean.diagrams import Diagrams
from fieldgen.proof.contracts.selection import is_nonzero
from fieldgen.proof.elements import Content, Elements, Member
from fieldgen.proof.formulas.trace import Constant, Flag, Operand, Parameter, Place, Step, Trace, bit_of
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved


def traced(run: Elements, function: Function, storage: Storage, word_bits: int) -> Trace:
    """The parameters are named by their places, so that no name in a manifest can be taken for a temporary's."""
    reader = _Reader(run, function, storage, word_bits)
    parameters = [
        Parameter(reader.names[name], function.extents.get(name), name in function.apart)
        for name in function.parameters
    ]
    return Trace(parameters, [reader.step(*event) for event in run.events])


class _Reader:
    def __init__(self, run: Elements, function: Function, storage: Storage, word_bits: int) -> None:
        self._run, self._storage, self._word_bits = run, storage, word_bits
        self.names = {name: f"argument {number}" for number, name in enumerate(function.parameters, 1)}
        self._temporaries: dict[tuple[Value, ...], Place] = {}
        self._flags = {value: self.names[name] for name, value in run.numbers.items()}
        self._count = 0

    def step(self, function: Function, arguments: list[Member | Content | Value], returned: Value | None) -> Step:
        passed = list(zip(function.parameters.values(), arguments, strict=True))
        operands = tuple(self._operand(kind, x) for kind, x in passed if kind.is_input and kind is not Kind.STATE)
        results: list[Place | Flag] = [self._result(x) for kind, x in passed if kind.is_writable]
        if returned is not None:
            results.append(Flag(self._flags.setdefault(returned, self._new_name())))
        return Step(function, tuple(results), operands)

    def _new_name(self) -> str:
        self._count += 1
        return f"value {self._count}"

    def _operand(self, kind: Kind, argument: Member | Content | Value) -> Operand:
        if isinstance(argument, Member):
            return Place(self.names[argument.parameter], argument.number)
        if not isinstance(argument, Content):
            return argument if isinstance(argument, int) else self._flag(argument)
        stored = joined(argument.before, self._word_bits) if argument.before not in self._temporaries else None
        if isinstance(stored, int):
            return Constant(self._storage.meaning(kind, stored))
        return self._temporaries[argument.before]

    def _result(self, argument: Member | Content | Value) -> Place:
        if isinstance(argument, Member):
            return Place(self.names[argument.parameter], argument.number)
        assert isinstance(argument, Content)
        self._temporaries[argument.after] = place = Place(self._new_name())
        return place

    def _flag(self, number: Value) -> Flag:
        """A number that is not fixed must follow one flag, which is 0 or 1, or one bit of an array."""
        inputs = [term for term in cone([number]) if isinstance(term, Input)]

        def is_set(*values: int) -> list[bool]:
            return [*map(bool, Samples([{inputs[0]: value} for value in values], Random(0))[number])]

        if len(inputs) == 1 and inputs[0] in self._flags and len({*(outcomes := is_set(0, 1))}) == 2:
            return Flag(self._flags[inputs[0]], is_inverted=outcomes[0])
        if len(inputs) == 1 and (word := self._run.words_read.get(inputs[0])):
            outcomes = is_set(*(1 << bit for bit in range(self._word_bits)))
            bit = outcomes.index(True) if any(outcomes) else 0
            claim = f"a flag is not shown to be one bit of {word.parameter}"
            Diagrams().require_equal([(is_nonzero(number), field(inputs[0], bit, 1))], claim)
            return bit_of(self.names[word.parameter], word.number * self._word_bits + bit)
        raise NotProved("it passes a number that is neither fixed nor one of its flags")
