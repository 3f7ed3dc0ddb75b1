"""The MSP430 instructions for a program of calls."""

from collections.abc import Iterator
from contextlib import contextmanager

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
from fieldgen.codegen.calls import CallWriter
from fieldgen.interface.functions import Function
from fieldgen.plan.program import Constant, Loop, Program, Variable
from fieldgen.plan.yielding import with_yields

_OLD_SP = Variable("stack pointer on entry")


def lower(program: Program, chip: Chip) -> Routine:
    writer = Writer(program := with_yields(program, chip.yield_hook), chip.abi)
    writer.receive_parameters()
    if program.growth:
        with writer.growing_frame(*program.growth):
            writer.write_body()
    else:
        writer.write_body()
    code = enclose(writer.widened_code(), chip, 0 if program.growth else 2 * program.frame_words)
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


class Writer(CallWriter[Register]):
    copies_repeated_arguments = True

    def __init__(self, program: Program, abi: Abi) -> None:
        self._abi, self._code = abi, list[Instruction]()
        self._phase: Phase | None = None
        # A frame that grows has its size worked out in FROM_STACK, which mspgcc counts as preserved.
        preserved = [register for register in abi.preserved if not (program.growth and register is FROM_STACK)]
        super().__init__(program, abi.result, preserved)

    def widened_code(self) -> list[Instruction]:
        return widen(self._code, self._abi, self._abi.pointer_registers(self.program.function.parameters.values()))

    def argument_registers(self, function: Function) -> list[list[Register]]:
        registers = self._abi.argument_registers(function.parameters.values())
        assert sum(map(len, registers)) <= len(self._abi.arguments), "no argument goes on the stack"
        return registers

    def comment(self, text: str) -> None:
        self._phase = Phase(text)

    def copy(self, to: Register, source: Operand, offset: int = 0) -> None:
        if source is not to:
            self._emit(isa.MOV, source, to)
        self._code += displace(to, 2 * offset)

    def point_at_local(self, to: Register, offset: int) -> None:
        self.copy(to, SP, offset)

    def point_at_constant(self, to: Register, constant: Constant) -> None:
        self.copy(to, Symbol(constant.name))

    def set_number(self, to: Register, number: int) -> None:
        self.copy(to, isa.constant(number))

    def call(self, function: Function) -> None:
        self._emit(isa.CALL, Symbol(function.name))

    @contextmanager
    def counting(self, loop: Loop) -> Iterator[None]:
        """A count that is known is never zero, so its loop needs no test before the first round."""
        counter, body, test = self.preserved_register(loop.counter), Label(), Label()
        if isinstance(loop.times, Variable):
            self.put(counter, loop.times)
            self._emit(isa.JMP, test)
        else:
            self.set_number(counter, (loop.times - 1) * loop.stride)
        self._emit(isa.LABEL, body)
        yield
        if isinstance(loop.times, Variable):
            self._emit(isa.LABEL, test)
        self._emit(isa.SUB, isa.constant(loop.stride), counter)
        self._emit(isa.JC, body)

    @contextmanager
    def growing_frame(self, descriptor: Variable, per_word: int) -> Iterator[None]:
        """Opens and closes a frame whose size depends on the length of the descriptor's field."""
        (pointer,) = self.argument_registers(self.program.function)[self.program.parameters.index(descriptor)]
        size = FROM_STACK
        self.save(_OLD_SP, SP)
        self.copy(size, Memory(Mode.INDIRECT, pointer))
        for _ in range(per_word.bit_length()):  # it is a power of two, and a word has two bytes
            self._emit(isa.ADD, size, size)
        self._emit(isa.SUB, size, SP)
        self._code += displace(SP, -2 * self.program.frame_words)
        yield
        self.restore(SP, _OLD_SP)

    def _emit(self, operation: Operation, source: Operand, destination: Location | None = None) -> None:
        self._code.append(Instruction(operation, source, destination, self._phase))
