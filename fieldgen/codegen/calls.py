"""Lowers a program of calls on any architecture: where each variable lives, and in which order arguments are passed.

A back end subclasses `CallWriter` and writes the instructions. Locals lie in the stack frame. A variable that is
still needed after the next call is saved, by default in a register that calls preserve.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Generic, TypeVar

from fieldgen.interface.functions import Function
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable, spelling

R = TypeVar("R")  # a register, or on an 8-bit core a pair

_LONG_BITS = 32  # of the only kind of argument that may take several registers


class CallWriter(ABC, Generic[R]):
    """Call `receive_parameters` and then `write_body`. The frame and the return are the back end's to add.

    All offsets count the target's words.
    """

    copies_repeated_arguments = False  # whether an argument that a call takes twice is computed only once

    def __init__(self, program: Program, result: R, preserved: Iterable[R]) -> None:
        self.program, self.result = program, result
        self._parameters = self._in_registers(program.function, program.parameters)
        self.live_across_calls = self._read_later(program.body, self._parameters.values(), program.result)
        self.live_across_calls |= self._exchanged_parameters()
        self.passed: dict[Argument, R] = {}  # the arguments that are already in place for the next call
        self._received: dict[str, R] = {}  # where variables have arrived since the last call
        self._unused, self._preserving = list(preserved), dict[str, R]()

    @abstractmethod
    def argument_registers(self, function: Function) -> Sequence[Sequence[R]]:
        """For each parameter, the lowest part first."""

    @abstractmethod
    def comment(self, text: str) -> None: ...

    @abstractmethod
    def copy(self, to: R, source: R, offset: int = 0) -> None:
        """`to` = `source` + `offset`. The two may be one register."""

    @abstractmethod
    def point_at_local(self, to: R, offset: int) -> None: ...

    @abstractmethod
    def point_at_constant(self, to: R, constant: Constant) -> None: ...

    @abstractmethod
    def set_number(self, to: R, number: int) -> None: ...

    @abstractmethod
    def call(self, function: Function) -> None: ...

    @abstractmethod
    def counting(self, loop: Loop) -> AbstractContextManager[None]:
        """Writes what stands before and after the loop's body, in which the counter must be a saved variable."""

    def save(self, variable: Variable, source: R) -> None:
        """Override this and `restore` where the callees preserve no register."""
        self.copy(self.preserved_register(variable), source)

    def restore(self, to: R, variable: Variable) -> None:
        self.copy(to, self.preserved_register(variable), variable.offset)

    def preserved_register(self, variable: Variable) -> R:
        if variable.name not in self._preserving:
            self._preserving[variable.name] = self._unused.pop(0)
        return self._preserving[variable.name]

    def receive_parameters(self) -> None:
        for register, parameter in self._parameters.items():
            assert isinstance(parameter, Variable)
            self._receive(parameter, register)

    def write_body(self) -> None:
        self._write(self.program.body)
        if self.program.result is not None:
            self.put(self.result, self.program.result)

    def put(self, to: R, argument: Argument) -> None:
        match argument:
            case Variable() if (source := self.unsaved_source(to, argument)) is not None:
                self.copy(to, source, argument.offset)
            case Variable():
                self.restore(to, argument)
            case Local():
                self.point_at_local(to, argument.offset)
            case Constant():
                self.point_at_constant(to, argument)
            case int():
                self.set_number(to, int(argument))

    def unsaved_source(self, to: R, variable: Variable) -> R | None:
        """The register that it arrived in, if it is read from there.

        A saved variable is only read there if it need not move, so that it holds up no other argument.
        """
        source = self._received.get(variable.name)
        return source if source == to or variable.name not in self.live_across_calls else None

    def write_call(self, call: Call) -> None:
        self.comment(call.description)
        self._pass(self._in_registers(call.function, call.arguments))
        self.call(call.function)

    def _receive(self, variable: Variable, register: R) -> None:
        self._received[variable.name] = register
        if variable.name in self.live_across_calls:
            self.save(variable, register)

    def _write(self, statements: list[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, Call):
                self.write_call(statement)
                self._received.clear()
                if statement.result:
                    self._receive(statement.result, self.result)
            else:
                self.comment(f"repeat {spelling(statement.times)} times")
                with self.counting(statement):
                    self._received.clear()
                    self._write(statement.body)
                    self._received.clear()

    def _pass(self, moves: dict[R, Argument]) -> None:
        """A parallel move: a register is written once no other argument is still to be read from it."""
        while moves:
            sources = {to: self.unsaved_source(to, x) for to, x in moves.items() if isinstance(x, Variable)}
            to_be_read = [source for to, source in sources.items() if source != to]
            to = next(register for register in moves if register not in to_be_read)
            argument = moves.pop(to)
            if self.copies_repeated_arguments and isinstance(argument, Variable | Local) and argument in self.passed:
                self.copy(to, self.passed[argument])
            else:
                self.put(to, argument)
            self.passed[argument] = to
        self.passed.clear()

    def _exchanged_parameters(self) -> set[str]:
        """Those whose moves for the first call form a cycle, which no order can carry out. So they are saved.

        No later call can have a cycle, since only the result of the call before is unsaved then.
        """
        if not (self.program.body and isinstance(first := self.program.body[0], Call)):
            return set()
        arrivals = {x.name: register for register, x in self._parameters.items() if isinstance(x, Variable)}
        sources = {
            to: arrivals[x.name]
            for to, x in self._in_registers(first.function, first.arguments).items()
            if isinstance(x, Variable) and x.name not in self.live_across_calls and arrivals[x.name] != to
        }
        while writable := sources.keys() - sources.values():
            sources = {to: source for to, source in sources.items() if to not in writable}
        return _names(self._parameters[register] for register in sources)

    def _in_registers(self, function: Function, arguments: Sequence[Argument]) -> dict[R, Argument]:
        return {
            register: part
            for registers, argument in zip(self.argument_registers(function), arguments, strict=True)
            for register, part in zip(registers, _split(argument, len(registers)), strict=True)
        }

    def _read_later(
        self, statements: list[Statement], received: Iterable[Argument | None] = (), result: Argument | None = None
    ) -> set[str]:
        """The variables that are read anywhere but straight after they arrive, as `received` just have."""
        found, fresh = set[str](), _names(received)
        for statement in statements:
            if isinstance(statement, Call):
                found |= _names(self._in_registers(statement.function, statement.arguments).values()) - fresh
                fresh = _names([statement.result])
            else:
                found |= _names([statement.times]) - fresh | self._read_later(statement.body)
                fresh = set()
        return found | _names([result]) - fresh


def _split(argument: Argument, count: int) -> list[Argument]:
    """Into that many registers, the lowest part first."""
    if count == 1:
        return [argument]
    if isinstance(argument, Variable):
        return [replace(argument, name=f"{argument.name}[{part}]") for part in range(count)]
    assert isinstance(argument, int), "an address fits one register"
    bits = _LONG_BITS // count
    return [(argument >> bits * part) % (1 << bits) for part in range(count)]


def _names(arguments: Iterable[Argument | None]) -> set[str]:
    return {argument.name for argument in arguments if isinstance(argument, Variable)}
