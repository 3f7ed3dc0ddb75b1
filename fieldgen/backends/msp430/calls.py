"""Turns a program of calls into a routine. Its locals live on the stack, and its variables in preserved registers."""

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import FROM_STACK, Abi
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import (
    SP,
    Instruction,
    Label,
    Location,
    Memory,
    Mode,
    Operand,
    Operation,
    Phase,
    Register,
    Symbol,
    displace,
)
from fieldgen.backends.msp430.passes.frame import enclose, save_and_restore
from fieldgen.backends.msp430.passes.widening import widen
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.shared.programs import lasting_variables, spelling
from fieldgen.interface.functions import Function, hook_function
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable
from fieldgen.plan.yielding import with_yields

_OLD_SP = Variable("stack pointer on entry")


def lower(program: Program, chip: Chip) -> Routine:
    abi, kinds = chip.abi, program.function.parameters.values()
    assert all(len(call.arguments) <= len(abi.arguments) for call in program.calls), "no argument goes on the stack"
    if chip.yield_hook:
        program = with_yields(program, hook_function(chip.yield_hook))
    homes = [register for register in abi.preserved if not (program.growth and register is FROM_STACK)]
    writer = Writer(abi, homes, lasting_variables(program))
    arrivals = dict(zip(program.parameters, abi.word_registers(kinds), strict=True))
    for parameter, register in arrivals.items():
        writer.receive(parameter, register)
    if program.growth:
        writer.grow_frame(arrivals[program.growth[0]], program.growth[1], program.frame_words)
    writer.write(program.body)
    if program.result is not None:
        writer.put(program.result, abi.result)
    if program.growth:
        writer.emit(isa.MOV, writer.home(_OLD_SP), SP)
    body = widen(writer.code, abi, abi.pointer_registers(kinds))
    code = enclose(body, chip, 0 if program.growth else 2 * program.frame_words)
    return Routine(program.function, program.method, code, tuple(program.constants), program=program)


def forward(function: Function, callee: Function, last: Constant, chip: Chip) -> Routine:
    """Passes its arguments on, with one more. It does not branch, since GNU ld may rewrite a branch."""
    *_, register = chip.abi.word_registers(callee.parameters.values())
    load, call = Instruction(isa.MOV, Symbol(last.name), register), Instruction(isa.CALL, Symbol(callee.name))
    body = [load, call]
    if register is FROM_STACK:  # by way of a register, since mspsim mistimes the push of an immediate
        push, _ = save_and_restore(chip, [register])
        body = [load, *push, call, *displace(SP, chip.abi.pointer_bytes)]
    return Routine(function, f"calls {callee.name}", enclose(widen(body, chip.abi), chip, 0), (last,))


class Writer:
    def __init__(self, abi: Abi, free_homes: list[Register], lasting: set[str]) -> None:
        self.code: list[Instruction] = []
        self._abi, self._free_homes, self._lasting = abi, free_homes, lasting
        self._homes: dict[str, Register] = {}
        self._at_hand: dict[str, Register] = {}  # until the next call
        self._phase: Phase | None = None

    def home(self, variable: Variable) -> Register:
        if variable.name not in self._homes:
            self._homes[variable.name] = self._free_homes.pop(0)
        return self._homes[variable.name]

    def emit(self, operation: Operation, source: Operand, destination: Location | None = None) -> None:
        if operation is not isa.MOV or source is not destination:
            self.code.append(Instruction(operation, source, destination, self._phase))

    def receive(self, variable: Variable, register: Register) -> None:
        self._at_hand[variable.name] = register
        if variable.name in self._lasting:
            self.emit(isa.MOV, register, self.home(variable))

    def grow_frame(self, descriptor: Register, per_word: int, words: int) -> None:
        size = FROM_STACK
        self.emit(isa.MOV, SP, self.home(_OLD_SP))
        self.emit(isa.MOV, Memory(Mode.INDIRECT, descriptor), size)
        for _ in range(per_word.bit_length()):  # it is a power of two, and a word has two bytes
            self.emit(isa.ADD, size, size)
        self.emit(isa.SUB, size, SP)
        self.code += displace(SP, -2 * words)

    def write(self, statements: list[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, Call):
                self._call(statement)
            else:
                self._loop(statement)

    def put(self, argument: Argument, register: Register) -> None:
        match argument:
            case Variable():
                self._fetch(argument, register)
            case Local():
                self.emit(isa.MOV, SP, register)
                self.code += displace(register, 2 * argument.offset)
            case Constant():
                self.emit(isa.MOV, Symbol(argument.name), register)
            case int():
                self.emit(isa.MOV, isa.constant(argument), register)

    def _fetch(self, variable: Variable, register: Register) -> None:
        self.emit(isa.MOV, self._source(variable, register), register)
        self.code += displace(register, 2 * variable.offset)

    def _source(self, variable: Variable, wanted_in: Register) -> Operand:
        at_hand = self._at_hand.get(variable.name)
        if at_hand and (at_hand is wanted_in or variable.name not in self._lasting):
            return at_hand
        return self.home(variable)

    def _call(self, call: Call) -> None:
        self._phase = Phase(f"{call.function.name}({', '.join(map(spelling, call.arguments))})")
        moves = dict(zip(self._abi.word_registers(call.function.parameters.values()), call.arguments, strict=True))
        filled: dict[Argument, Register] = {}  # a copy is cheaper than a second fetch
        while moves:  # a register is filled once no other argument is waiting to be read from it
            sources = {to: self._source(given, to) for to, given in moves.items() if isinstance(given, Variable)}
            waiting = [source for to, source in sources.items() if source is not to]
            register = next(register for register in moves if register not in waiting)
            argument = moves.pop(register)
            if isinstance(argument, Variable | Local) and argument in filled:
                self.emit(isa.MOV, filled[argument], register)
            else:
                self.put(argument, register)
            filled[argument] = register
        self.emit(isa.CALL, Symbol(call.function.name))
        self._at_hand.clear()
        if call.result:
            self.receive(call.result, self._abi.result)

    def _loop(self, loop: Loop) -> None:
        counter, body, test = self.home(loop.counter), Label(), Label()
        self._phase = Phase(f"repeat {spelling(loop.times)} times")
        if isinstance(loop.times, Variable):
            self.put(loop.times, counter)
            self.emit(isa.JMP, test)
        else:
            self.put((loop.times - 1) * loop.stride, counter)
        self._at_hand.clear()
        self.emit(isa.LABEL, body)
        self.write(loop.body)
        self._at_hand.clear()
        if isinstance(loop.times, Variable):
            self.emit(isa.LABEL, test)
        self.emit(isa.SUB, isa.constant(loop.stride), counter)
        self.emit(isa.JC, body)
