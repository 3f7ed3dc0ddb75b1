"""Turns a program of calls into a routine. Its variables live in preserved registers, and its locals on the stack."""

from fieldgen.backends.msp430 import abi, isa
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import SP, Instruction, Label, Operand, Operation, Phase, Register, Symbol, displace
from fieldgen.backends.msp430.passes.frame import enclose
from fieldgen.backends.msp430.routine import Routine
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable


def lower(program: Program, chip: Chip) -> Routine:
    writer = _Writer()
    for parameter, register in zip(program.parameters, abi.ARGUMENTS, strict=False):
        writer.emit(isa.MOV, register, writer.home(parameter))
    writer.write(program.body)
    if program.result:
        writer.emit(isa.MOV, writer.home(program.result), abi.RESULT)
    code, frame = enclose(writer.code, chip, 2 * program.frame_words)
    return Routine(program.function, program.method, code, frame, tuple(program.constants))


class _Writer:
    def __init__(self) -> None:
        self.code: list[Instruction] = []
        self._homes: dict[Variable, Register] = {}
        self._phase: Phase | None = None

    def home(self, variable: Variable) -> Register:
        if variable not in self._homes:
            self._homes[variable] = abi.PRESERVED[len(self._homes)]
        return self._homes[variable]

    def emit(self, operation: Operation, source: Operand, destination: Register | None = None) -> None:
        self.code.append(Instruction(operation, source, destination, self._phase))

    def write(self, statements: list[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, Call):
                self._call(statement)
            else:
                self._loop(statement)

    def _call(self, call: Call) -> None:
        names = (str(argument) if isinstance(argument, int) else argument.name for argument in call.arguments)
        self._phase = Phase(f"{call.function.name}({', '.join(names)})")
        for argument, register in zip(call.arguments, abi.ARGUMENTS, strict=False):
            self._pass(argument, register)
        self.emit(isa.CALL, Symbol(call.function.name))
        if call.result:
            self.emit(isa.MOV, abi.RESULT, self.home(call.result))

    def _pass(self, argument: Argument, register: Register) -> None:
        match argument:
            case Variable():
                self.emit(isa.MOV, self.home(argument), register)
            case Local():
                self.emit(isa.MOV, SP, register)
                self.code += displace(register, 2 * argument.offset)
            case Constant():
                self.emit(isa.MOV, Symbol(argument.name), register)
            case int():
                self.emit(isa.MOV, isa.constant(argument), register)

    def _loop(self, loop: Loop) -> None:
        counter, body, test = self.home(loop.counter), Label(), Label()
        if isinstance(loop.times, Variable):
            self._phase = Phase(f"repeat ({loop.times.name}) times")
            self.emit(isa.MOV, self.home(loop.times), counter)
            self.emit(isa.JMP, test)
        else:
            self._phase = Phase(f"repeat {loop.times} times")
            self.emit(isa.MOV, isa.constant((loop.times - 1) * loop.stride), counter)
        self.emit(isa.LABEL, body)
        self.write(loop.body)
        if isinstance(loop.times, Variable):
            self.emit(isa.LABEL, test)
        self.emit(isa.SUB, isa.constant(loop.stride), counter)
        self.emit(isa.JC, body)
