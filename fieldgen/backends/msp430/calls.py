"""The MSP430 instructions for a program of calls."""

from collections.abc import Iterator
from contextlib import contextmanager

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import SP, Instruction, Label, Location, Memory, Mode, Register, Symbol
from fieldgen.backends.msp430.passes.frame import enclose, save_and_restore
from fieldgen.backends.msp430.passes.widening import widen
from fieldgen.backends.msp430.routine import Routine
from fieldgen.codegen.calls import CallWriter
from fieldgen.interface.functions import Function
from fieldgen.plan.program import Constant, Loop, Program, Variable
from fieldgen.plan.yielding import with_yields

_OLD_SP = Variable("stack pointer on entry")


def lower(program: Program, chip: Chip) -> Routine:
    program = with_yields(program, chip.yield_hook)
    code = enclose(Writer(program, chip).body(), chip, 0 if program.growth else 2 * program.frame_words)
    return Routine(program.function, program.method, code, tuple(program.constants), program=program)


def forward(function: Function, callee: Function, last: Constant, chip: Chip) -> Routine:
    """Passes its arguments on, with one more. It does not branch, since GNU ld may rewrite a branch."""
    *_, register = chip.abi.word_registers(callee.parameters.values())
    load, call = Instruction(isa.MOV, Symbol(last.name), register), Instruction(isa.CALL, Symbol(callee.name))
    body = [load, call]
    if register is FROM_STACK:  # by way of a register, since mspsim mistimes the push of an immediate
        push, _ = save_and_restore(chip, [register])
        body = [load, *push, call, *isa.displace(SP, chip.abi.pointer_bytes)]
    return Routine(function, f"calls {callee.name}", enclose(widen(body, chip.abi), chip, 0), (last,))


class Writer(CallWriter[Register]):
    copies_repeated_arguments = True

    def __init__(self, program: Program, chip: Chip) -> None:
        self._abi, self._b = chip.abi, Builder(chip, program.function)
        # A frame that grows has its size worked out in FROM_STACK, which mspgcc counts as preserved.
        preserved = [register for register in self._abi.preserved if not (program.growth and register is FROM_STACK)]
        super().__init__(program, self._abi.result, preserved)

    def body(self) -> list[Instruction]:
        self.receive_parameters()
        if self.program.growth:
            self._open_growing_frame(*self.program.growth)
        self.write_body()
        if self.program.growth:
            self.restore(SP, _OLD_SP)
        return widen(self._b.code, self._abi, self._b.pointer_arguments)

    def argument_registers(self, function: Function) -> list[list[Register]]:
        registers = self._abi.argument_registers(function.parameters.values())
        assert sum(map(len, registers)) <= len(self._abi.arguments), "no argument goes on the stack"
        return registers

    def comment(self, text: str) -> None:
        self._b.phase(text)

    def copy(self, to: Register, source: Source, offset: int = 0) -> None:
        self._b.copy([source], [to])
        self._b.move(to, 2 * offset)

    def point_at_local(self, to: Register, offset: int) -> None:
        self.copy(to, SP, offset)

    def point_at_constant(self, to: Register, constant: Constant) -> None:
        self.copy(to, Symbol(constant.name))

    def set_number(self, to: Register, number: int) -> None:
        self.copy(to, number)

    def call(self, function: Function) -> None:
        self._b.emit(isa.CALL, Symbol(function.name))

    @contextmanager
    def counting(self, loop: Loop) -> Iterator[None]:
        """A count that is known is never zero, so its loop needs no test before the first round."""
        b, counter, test = self._b, self._counter(loop), Label()
        if isinstance(loop.times, Variable):
            self.put(first := counter if isinstance(counter, Register) else FROM_STACK, loop.times)
            b.copy([first], [counter])
            b.emit(isa.JMP, test)
        else:
            b.copy([(loop.times - 1) * loop.stride], [counter])
        with b.loop(isa.JC):
            yield
            if isinstance(loop.times, Variable):
                b.emit(isa.LABEL, test)
            b.emit(isa.SUB, loop.stride, counter)

    def _counter(self, loop: Loop) -> Location:
        return self.preserved_register(loop.counter)

    def _open_growing_frame(self, descriptor: Variable, per_word: int) -> None:
        """Its size depends on the length of the descriptor's field."""
        (pointer,) = self.argument_registers(self.program.function)[self.program.parameters.index(descriptor)]
        size = FROM_STACK
        self.save(_OLD_SP, SP)
        self.copy(size, Memory(Mode.INDIRECT, pointer))
        self._b.double([size], times=per_word.bit_length())  # it is a power of two, and a word has two bytes
        self._b.emit(isa.SUB, size, SP)
        self._b.move(SP, -2 * self.program.frame_words)
