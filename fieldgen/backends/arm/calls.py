"""Turns a program of calls into a routine. Its locals live on the stack, and its variables in preserved registers."""

from collections.abc import Sequence
from typing import Any, TypeVar

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import SP, WORD_BYTES, Instruction, Label, Operation, Register
from fieldgen.backends.arm.passes.frame import framed
from fieldgen.backends.arm.routine import Routine
from fieldgen.backends.arm.values import setting
from fieldgen.backends.shared.programs import lasting_variables, spelling
from fieldgen.interface.functions import Function, Kind, hook_function
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable
from fieldgen.plan.yielding import with_yields

T = TypeVar("T")


def lower(program: Program, chip: Chip) -> Routine:
    if chip.yield_hook:
        program = with_yields(program, hook_function(chip.yield_hook))
    writer = _Writer(chip, lasting_variables(program))
    for register, parameter in _by_register(program.function, program.parameters).items():
        writer.receive(parameter, register)
    writer.write(program.body)
    if program.result is not None:
        writer.put(program.result, abi.RESULT)
    code = framed(writer.code, WORD_BYTES * program.frame_words, chip)
    return Routine(chip, program.function, program.method, code, tuple(program.constants))


def _by_register(function: Function, arguments: Sequence[T]) -> dict[Register, T]:
    """A program gives a long number as two arguments, and here the first stands for both."""
    is_own = [
        own for kind in function.parameters.values() for own in ([True, False] if kind is Kind.UINT32 else [True])
    ]
    whole = [argument for argument, own in zip(arguments, is_own, strict=True) if own]
    return dict(zip(abi.ARGUMENTS[: len(whole)], whole, strict=True))


class _Writer:
    def __init__(self, chip: Chip, lasting: set[str]) -> None:
        self.code: list[Instruction] = []
        self._chip, self._lasting = chip, lasting
        self._homes: dict[str, Register] = {}
        self._at_hand: dict[str, Register] = {}  # until the next call

    def receive(self, variable: Variable, register: Register) -> None:
        self._at_hand[variable.name] = register
        if variable.name in self._lasting:
            self._emit(isa.MOV, self._home(variable), register)

    def write(self, statements: list[Statement]) -> None:
        for statement in statements:
            self._call(statement) if isinstance(statement, Call) else self._loop(statement)

    def put(self, argument: Argument, register: Register) -> None:
        match argument:
            case Variable():
                self._point(register, self._source(argument, register), WORD_BYTES * argument.offset)
            case Local():
                self._point(register, SP, WORD_BYTES * argument.offset)
            case Constant():
                self._emit(isa.ADDRESS_OF, register, argument.name)
            case int():
                self.code += setting(register, int(argument), self._chip)

    def _emit(self, operation: Operation, *operands: Any) -> None:
        self.code.append(Instruction(operation, operands))

    def _point(self, register: Register, base: Register, offset: int) -> None:
        for part in filter(None, (offset - offset % 1024, offset % 1024)):
            self._emit(isa.ADD, register, base, part)
            base = register
        if base != register:
            self._emit(isa.MOV, register, base)

    def _home(self, variable: Variable) -> Register:
        if variable.name not in self._homes:
            self._homes[variable.name] = abi.PRESERVED[len(self._homes)]
        return self._homes[variable.name]

    def _source(self, variable: Variable, wanted_in: Register) -> Register:
        at_hand = self._at_hand.get(variable.name)
        is_enough = at_hand == wanted_in or variable.name not in self._lasting
        return at_hand if at_hand and is_enough else self._home(variable)

    def _call(self, call: Call) -> None:
        self._emit(isa.COMMENT, f"{call.function.name}({', '.join(map(spelling, call.arguments))})")
        moves = _by_register(call.function, call.arguments)
        while moves:  # a register is filled once no other argument is waiting to be read from it
            sources = {to: self._source(given, to) for to, given in moves.items() if isinstance(given, Variable)}
            register = next(r for r in moves if r not in {source for to, source in sources.items() if source != to})
            self.put(moves.pop(register), register)
        self._emit(isa.BL, call.function.name)
        self._at_hand.clear()
        if call.result:
            self.receive(call.result, abi.RESULT)

    def _loop(self, loop: Loop) -> None:
        counter, body, test = self._home(loop.counter), Label(), Label()
        self._emit(isa.COMMENT, f"repeat {spelling(loop.times)} times")
        self.put(loop.times if isinstance(loop.times, Variable) else loop.times * loop.stride, counter)
        self._at_hand.clear()
        self._emit(isa.B, test)
        self._emit(isa.LABEL, body)
        self.write(loop.body)
        self._at_hand.clear()
        self._emit(isa.LABEL, test)
        self._emit(isa.SUBS, counter, counter, loop.stride)
        self._emit(isa.BCS, body)
