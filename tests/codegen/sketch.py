"""What the sketches of RV32 and Thumb-1 have in common.

They are the least that a back end can be, and are not tuned. They show that the compiler and its kernels assume nothing
of ARM: one has no carry flag, and the other has eight registers and overwrites its flag all the time.
"""

from dataclasses import dataclass

from fieldgen.backends.shared.cpu import Run
from fieldgen.backends.shared.run32.caller import Caller32
from fieldgen.backends.shared.run32.cpu import FLAGS, OPERANDS, STACK
from fieldgen.codegen.values import CORE
from fieldgen.machine.core import Convention
from fieldgen.machine.interpreter import BaseInterpreter
from fieldgen.machine.load_store import (
    LABEL,
    WORD_BITS,
    WORD_BYTES,
    Address,
    Instruction,
    Label,
    Operation,
    instruction,
)
from fieldgen.machine.load_store_core import LoadStoreCore

_ALIGNMENT = 16


@dataclass(frozen=True)
class Chip:
    yield_hook: str | None = None


class Sketch:
    """A mix-in for a `Processor`. An operation's mnemonic is here a template for its whole text."""

    chip = Chip()

    def __init__(self, allows_cache_leaks=False):
        self.allows_cache_leaks = allows_cache_leaks

    def call(self, symbol):
        return [instruction(self.CALL, symbol)]

    def jump(self, label):
        return [instruction(self.JUMP, label)]

    def address_of(self, target, symbol):
        return [instruction(self.ADDRESS_OF, target, symbol)]

    def finished(self, body, frame_bytes, saving):
        """Saves every preserved register and the link register, by way of the first, which any store can take."""
        saved = first, *_ = (*self.preserved_registers, self.link)
        saves, restores = [], []
        for index, register in enumerate(saved):
            slot = Address(self.stack_pointer, WORD_BYTES * index)
            saves += [*self.move(first, register), *self.store(first, slot, WORD_BYTES)]
            restores[:0] = [*self.load(first, slot, WORD_BYTES), *self.move(register, first)]
        room, frame = (size + -size % _ALIGNMENT for size in (WORD_BYTES * len(saved), frame_bytes))
        prologue = [*self.move_stack(-room), *saves, *self.move_stack(-frame)]
        epilogue = [*self.move_stack(frame), *restores, *self.move_stack(room), instruction(self.RETURN)]
        yield [*prologue, *(legal for step in body for legal in self.within_reach(step)), *epilogue]

    def cost(self, code):
        return sum(bool(step.operation.mnemonic) for step in code)

    def size(self, code):
        return WORD_BYTES * self.cost(code)

    def listing(self, routines):
        def text(operand):
            if isinstance(operand, Address):
                return self.ADDRESS.format(text(operand.base), text(operand.offset))
            if isinstance(operand, Label):
                return f".L{id(operand)}"
            return f"{self.PREFIX}{operand.number}" if hasattr(operand, "bank") else operand

        yield from self.DIRECTIVES
        for operation, operands in (step for routine in routines for step in routine.code):
            yield ("{0}:" if operation is LABEL else operation.mnemonic).format(*map(text, operands))

    def machine(self, routines, constants):
        """The caller that the checks take, and the interpreter behind it."""
        scratch = [r for r in (*self.registers[CORE], *self.temporaries) if r not in self.preserved_registers]
        arguments, preserved = [[r] for r in self.argument_registers], {r: str(r) for r in self.preserved_registers}
        convention = Convention(
            WORD_BITS, WORD_BITS, lambda kinds: arguments[: len(kinds)], arguments[0], scratch, preserved, _ALIGNMENT
        )
        interpreter = _Interpreter(self, convention, routines, constants)

        class Caller(Caller32):
            architecture, stack_pointer, link, flags = "a sketch", self.stack_pointer, self.link, ((FLAGS, 1),)

        return Caller(interpreter, "", 0, convention), interpreter


@dataclass(frozen=True, eq=False)
class Transfer(Operation):
    size: int = WORD_BYTES


class _Interpreter(BaseInterpreter, LoadStoreCore):
    """A branch's `compute` gives its condition, from the carry, the last result and its own registers."""

    FLAGS = (("carry", 1), ("result", WORD_BITS))

    def __init__(self, sketch, convention, routines, constants):
        self._sketch, self.stack_register, self.link_register = sketch, sketch.stack_pointer, sketch.link
        self.return_instruction = Instruction(sketch.RETURN)
        self.convention = convention
        super().__init__(routines, OPERANDS, STACK, None)
        self._place_constants(constants, STACK.stop)

    def run(self, symbol, registers, buffers=None):
        self.registers, self.carry, self.result = dict(registers), registers[FLAGS], 0
        spent = self._run(symbol, self.registers[self.stack_register])
        return Run(self.registers | {FLAGS: self.carry}, None, spent.instructions, self._lowest, self._path)

    def control(self, instruction):
        operation, operands = instruction
        if not operation.mnemonic:
            return ("label", operands[0]) if operation is LABEL else ("comment", None)
        if operation.form.endswith(("L", "S")):
            return "call" if operation is self._sketch.CALL else "branch", operands[-1]
        return "return" if operation is self._sketch.RETURN else "plain", None

    def condition(self, branch):
        return branch.operation.compute(self.carry, self.result, *map(self._read, branch.operands[:-1]))

    def unlink(self, instruction):
        return (self.registers[self.link_register],)

    def execute(self, instruction):
        operation, operands = instruction
        if operation.compute:
            self._compute(operation, operands)
        elif operation is self._sketch.ADDRESS_OF:
            self._write(operands[0], self.address_of(operands[1]))
        else:
            register, (base, offset, _) = operands
            address = self.registers[base] + self._read(offset)
            if operation.form == "wA":
                self._write(register, self.load(address, operation.size))
            else:
                self.store(address, operation.size, self.registers[register] & 256**operation.size - 1)

    def _cycles_of(self, instruction, previous, is_taken=False):
        return 1
