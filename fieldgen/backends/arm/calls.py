"""The ARM instructions for a program of calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.constants import setting
from fieldgen.backends.arm.isa import SP
from fieldgen.backends.arm.passes.frame import framed
from fieldgen.codegen.calls import CallWriter
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import COMMENT, LABEL, WORD_BYTES, Instruction, Label, Operation, Register
from fieldgen.plan.program import Constant, Loop, Program, Variable
from fieldgen.plan.yielding import with_yields


def lower(program: Program, chip: Chip) -> list[Instruction]:
    writer = _Writer(with_yields(program, chip.yield_hook), chip)
    writer.receive_parameters()
    writer.write_body()
    return framed(writer.code, WORD_BYTES * program.frame_words, chip)


class _Writer(CallWriter[Register]):
    def __init__(self, program: Program, chip: Chip) -> None:
        self._chip, self.code = chip, list[Instruction]()
        super().__init__(program, abi.RESULT, abi.PRESERVED)

    def argument_registers(self, function: Function) -> list[list[Register]]:
        return [[register] for register in abi.ARGUMENTS[: len(function.parameters)]]

    def comment(self, text: str) -> None:
        self._emit(COMMENT, text)

    def copy(self, to: Register, source: Register, offset: int = 0) -> None:
        distance = WORD_BYTES * offset
        for immediate in filter(None, (distance - distance % 1024, distance % 1024)):
            self._emit(isa.ADD, to, source, immediate)
            source = to
        if source != to:
            self._emit(isa.MOV, to, source)

    def point_at_local(self, to: Register, offset: int) -> None:
        self.copy(to, SP, offset)

    def point_at_constant(self, to: Register, constant: Constant) -> None:
        self._emit(isa.ADDRESS_OF, to, constant.name)

    def set_number(self, to: Register, number: int) -> None:
        self.code += setting(to, number, self._chip)

    def call(self, function: Function) -> None:
        self._emit(isa.BL, function.name)

    @contextmanager
    def counting(self, loop: Loop) -> Iterator[None]:
        counter, body, test = self.preserved_register(loop.counter), Label(), Label()
        self.put(counter, loop.times if isinstance(loop.times, Variable) else loop.times * loop.stride)
        self._emit(isa.B, test)
        self._emit(LABEL, body)
        yield
        self._emit(LABEL, test)
        self._emit(isa.SUBS, counter, counter, loop.stride)
        self._emit(isa.BCS, body)

    def _emit(self, operation: Operation, *operands: Any) -> None:
        self.code.append(Instruction(operation, operands))
