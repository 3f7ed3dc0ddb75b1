"""Turns a program that calls bare routines into a routine for a 32-bit core. `backends/shared/bare.py` says why."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from fieldgen.codegen.field_code import C
from fieldgen.codegen.processor import Processor, Saving
from fieldgen.codegen.programs import Writer
from fieldgen.codegen.routine import Routine
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import LABEL, WORD_BYTES, Address, Label, Register, instruction
from fieldgen.plan.accumulator import LOAD, STORE, through_accumulator
from fieldgen.plan.formulas.runs import FLAG_AT
from fieldgen.plan.program import Call, Local, Loop, Program, Statement, Variable
from fieldgen.plan.yielding import CLEAR


def lower_over_bare(processor: Processor[C], program: Program) -> Routine[C]:
    if processor.accumulator:
        program = through_accumulator(program, len(processor.accumulator))
    writer = _SlotWriter(processor, replace(program, body=_bundled(program.body, processor.moves_single_words)))
    writer.receive_parameters()
    writer.write_body()
    saving = Saving.NONE if program.function.is_bare else Saving.ALL
    code = min(processor.finished(writer.code, writer.frame_bytes, saving), key=processor.cost)
    return processor.routine(program.function, program.method, code, program.constants)


@dataclass(frozen=True, eq=False)
class _Bundle(Function):
    """A store, a load and a call, or some of them. All their addresses are made first, so that none is waited for."""

    steps: tuple[Function, ...] = ()

    @classmethod
    def of(cls, calls: Sequence[Call]) -> Call:
        kinds = [kind for call in calls for kind in call.function.parameters.values()]
        steps = tuple(call.function for call in calls)
        bundle = cls("bundle", {str(index): kind for index, kind in enumerate(kinds)}, "", steps=steps)
        arguments = tuple(argument for call in calls for argument in call.arguments)
        return Call(bundle, arguments, calls[-1].result, "; ".join(call.description for call in calls))


class _WordByWord(Call):
    """A LOAD or a STORE of a local."""


def _bundled(statements: Sequence[Statement], by_words: bool, *, is_hot: bool = False) -> list[Statement]:
    """In a loop, an element of the frame may be moved word by word, which is a little quicker but takes more flash."""

    def rank(call: Call) -> int:
        return 0 if call.function is STORE else 1 if call.function is LOAD else 2

    groups: list[list[Call] | Statement] = []
    for statement in statements:
        if isinstance(statement, Loop):
            groups.append(replace(statement, body=_bundled(statement.body, by_words, is_hot=by_words)))
            continue
        if is_hot and rank(statement) < 2 and isinstance(statement.arguments[0], Local):
            groups.append(_WordByWord(statement.function, statement.arguments, comment=statement.comment))
            continue
        takes_accumulator = rank(statement) < 2 or statement.function.is_beside_held
        if takes_accumulator and groups and isinstance(last := groups[-1], list) and rank(last[-1]) < rank(statement):
            last.append(statement)
        else:
            groups.append([statement])
    return [_Bundle.of(group) if isinstance(group, list) else group for group in groups]


class _SlotWriter(Writer):
    """A bare routine preserves no register, so variables are saved in stack slots, above the locals."""

    def __init__(self, processor: Processor[Any], program: Program) -> None:
        super().__init__(processor, program)
        self._slots: dict[str, Address] = {}
        self._is_beside_arguments = False  # whether the next call leaves the usual registers of arguments alone
        self.frame_bytes = WORD_BYTES * program.frame_words

    def argument_registers(self, function: Function) -> list[list[Register]]:
        if not isinstance(function, _Bundle):
            return super().argument_registers(function)
        return [[register] for step in function.steps for register in self._registers_of(step)]

    def write_call(self, call: Call) -> None:
        if not isinstance(call, _WordByWord):
            taken = (register for (register,) in self.argument_registers(call.function))
            self._is_beside_arguments = set(self._processor.argument_registers).isdisjoint(taken)
            super().write_call(call)
            return
        (local,), processor = call.arguments, self._processor
        assert isinstance(local, Local)
        self.comment(call.description)
        for index, register in enumerate(processor.accumulator, local.offset):
            address = Address(processor.stack_pointer, WORD_BYTES * index)
            self.code += (processor.load if call.function is LOAD else processor.store)(register, address, WORD_BYTES)

    def call(self, function: Function) -> None:
        assert isinstance(function, _Bundle)
        for step in function.steps:
            if step in (LOAD, STORE):
                self.code += self._processor.transfer(*self._registers_of(step), is_load=step is LOAD)
            elif step is CLEAR:
                self.code += self._processor.clearing()
            elif step is FLAG_AT:
                self.code += self._processor.flag_at()
            else:
                super().call(step)

    def unsaved_source(self, to: Register, variable: Variable) -> Register | None:
        if self._is_beside_arguments:
            return self._received.get(variable.name)
        return super().unsaved_source(to, variable)

    def save(self, variable: Variable, source: Register) -> None:
        if variable.name not in self._slots:
            self._slots[variable.name] = Address(self._processor.stack_pointer, self.frame_bytes)
            self.frame_bytes += WORD_BYTES
        self.code += self._processor.store(source, self._slots[variable.name], WORD_BYTES)

    def restore(self, to: Register, variable: Variable) -> None:
        """If another argument points into the same object, one sum will do."""
        for other, register in self.passed.items():
            if isinstance(other, Variable) and other.name == variable.name:
                self.copy(to, register, variable.offset - other.offset)
                return
        self.code += self._processor.load(to, self._slots[variable.name], WORD_BYTES)
        self.copy(to, to, variable.offset)

    @contextmanager
    def counting(self, loop: Loop) -> Iterator[None]:
        counter, body, test = self._processor.transfer_pointers[0], Label(), Label()
        self.put(counter, loop.times if isinstance(loop.times, Variable) else loop.times * loop.stride)
        self.code += [*self._processor.jump(test), instruction(LABEL, body)]
        self.save(loop.counter, counter)
        yield
        self.restore(counter, loop.counter)
        self.code += [instruction(LABEL, test), *self._processor.repeat_unless_negative(counter, loop.stride, body)]

    def _registers_of(self, function: Function) -> Sequence[Register]:
        if function in (STORE, LOAD):
            return [self._processor.transfer_pointers[function is LOAD]]
        return self._processor.registers_of(function)
