"""Turns a program of calls into a routine for a 32-bit core, where each argument takes one register."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fieldgen.codegen.calls import CallWriter
from fieldgen.codegen.field_code import C
from fieldgen.codegen.processor import Processor, Saving
from fieldgen.codegen.routine import Routine
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import COMMENT, LABEL, WORD_BYTES, Instruction, Label, Register, instruction
from fieldgen.plan.program import Constant, Loop, Program, Variable
from fieldgen.plan.yielding import with_yields


def lower(processor: Processor[C], program: Program) -> Routine[C]:
    writer = Writer(processor, with_yields(program, processor.chip.yield_hook))
    writer.receive_parameters()
    writer.write_body()
    code = min(processor.finished(writer.code, WORD_BYTES * program.frame_words, Saving.WRITTEN), key=processor.cost)
    return processor.routine(program.function, program.method, code, program.constants)


class Writer(CallWriter[Register]):
    def __init__(self, processor: Processor[Any], program: Program) -> None:
        self._processor, self.code = processor, list[Instruction]()
        super().__init__(program, processor.result_register, processor.preserved_registers)

    def argument_registers(self, function: Function) -> list[list[Register]]:
        return [[register] for register in self._processor.registers_of(function)]

    def comment(self, text: str) -> None:
        self.code.append(instruction(COMMENT, text))

    def copy(self, to: Register, source: Register, offset: int = 0) -> None:
        if offset:
            self.code += self._processor.displaced(to, source, WORD_BYTES * offset)
        elif to != source:
            self.code += self._processor.move(to, source)

    def point_at_local(self, to: Register, offset: int) -> None:
        self.copy(to, self._processor.stack_pointer, offset)

    def point_at_constant(self, to: Register, constant: Constant) -> None:
        self.code += self._processor.address_of(to, constant.name)

    def set_number(self, to: Register, number: int) -> None:
        self.code += self._processor.constant(to, number)

    def call(self, function: Function) -> None:
        self.code += self._processor.call(function.name)

    @contextmanager
    def counting(self, loop: Loop) -> Iterator[None]:
        counter, body, test = self.preserved_register(loop.counter), Label(), Label()
        self.put(counter, loop.times if isinstance(loop.times, Variable) else loop.times * loop.stride)
        self.code += [*self._processor.jump(test), instruction(LABEL, body)]
        yield
        self.code += [instruction(LABEL, test), *self._processor.repeat_unless_negative(counter, loop.stride, body)]
