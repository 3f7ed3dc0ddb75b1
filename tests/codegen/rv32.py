"""A sketch of RV32IM, which has no flags: a carry is a comparison, made when the carry is first used."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from fieldgen.codegen.processor import Op, Processor
from fieldgen.codegen.values import CORE, Carry, Value
from fieldgen.machine.load_store import ONES, Address, Operation, Register, Shifted, instruction
from tests.codegen.sketch import Sketch, Transfer

X = [Register(CORE, number) for number in range(32)]


def _binary(mnemonic, function):
    return Operation(mnemonic + " {0}, {1}, {2}", "wro", lambda x, y: function(x, y & ONES) & ONES)


_MEANINGS = {
    Op.ADD: ("add", lambda x, y: x + y),
    Op.AND: ("and", lambda x, y: x & y),
    Op.OR: ("or", lambda x, y: x | y),
    Op.XOR: ("xor", lambda x, y: x ^ y),
    "lsl": ("sll", lambda x, n: x << n),
    "lsr": ("srl", lambda x, n: x >> n),
    "asr": ("sra", lambda x, n: x - (x >> 31 << 32) >> n),
}
_ON_IMMEDIATE = {key: _binary(mnemonic + "i", function) for key, (mnemonic, function) in _MEANINGS.items()}
_ON_REGISTERS = {key: _binary(*meaning) for key, meaning in _MEANINGS.items()}
_ON_REGISTERS |= {Op.SUB: _binary("sub", lambda x, y: x - y), Op.MUL: _binary("mul", lambda x, y: x * y)}
MULHU, SLTU = _binary("mulhu", lambda x, y: x * y >> 32), _binary("sltu", lambda x, y: x + (ONES - y) + 1 >> 32 ^ 1)
ADDI, LI = _ON_IMMEDIATE[Op.ADD], Operation("li {0}, {1}", "wn", lambda number: number & ONES)
LOADS = {size: Transfer(name + " {0}, {1}", "wA", size=size) for size, name in ((1, "lbu"), (4, "lw"))}
STORES = {size: Transfer(name + " {0}, {1}", "rA", size=size) for size, name in ((1, "sb"), (4, "sw"))}
BNEZ = Operation("bnez {0}, {1}", "rL", lambda _carry, _result, x: x != 0)
BGEZ = Operation("bgez {0}, {1}", "rL", lambda _carry, _result, x: x >> 31 == 0)


@dataclass(frozen=True)
class _Comparison(Carry):
    bit: Callable[[], Value]
    is_borrow: bool


def _new(b, operation, x, y):
    b.emit(operation, result := Value(), b.in_register(x), b.in_register(y))
    return result


class Rv32(Sketch, Processor):
    stack_pointer, link, temporaries = X[2], X[1], (X[31],)
    argument_registers, result_register, preserved_registers = X[10:18], X[10], (*X[8:10], *X[18:28])
    registers = {CORE: (*X[10:18], *X[5:8], *X[28:31], *preserved_registers)}  # noqa: RUF012
    unsaved_registers, cached_words = 14, (8,)

    CALL, RETURN = Operation("call {0}", "S"), Operation("ret", "")
    JUMP, ADDRESS_OF = Operation("j {0}", "L", lambda *_: 1), Operation("la {0}, {1}", "w=")
    PREFIX, ADDRESS, DIRECTIVES = "x", "{1}({0})", ()
    ASSEMBLER = ("riscv64-unknown-elf-as", "-march=rv32im", "-mabi=ilp32")

    def is_immediate(self, number):
        return (number + 2048 & ONES) < 4096

    def compute(self, b, op, result, x, y):
        if op is Op.AND_NOT:
            op, y = Op.AND, b.compute(Op.XOR, y, ONES)
        if op is Op.SUB and isinstance(y, int):
            op, y = Op.ADD, -y & ONES
        x = x if isinstance(x, Register) else b.in_register(x)
        if op in _ON_IMMEDIATE and isinstance(y, int) and self.is_immediate(y):
            b.emit(_ON_IMMEDIATE[op], result, x, y - (y >> 31 << 32))
        else:
            b.emit(_ON_REGISTERS[op], result, x, b.in_register(y))

    def shift(self, b, result, source):
        word, kind, amount = source
        if kind == "ror":
            self.compute(b, Op.OR, result, Shifted(word, "lsr", amount), Shifted(word, "lsl", 32 - amount))
        else:
            b.emit(_ON_IMMEDIATE[kind], result, word, amount)

    def with_carry(self, b, op, x, y, carry):
        is_borrow, y = op is Op.SUB, b.reusable(y)
        totals = [x, b.compute(op, x, y)]
        if carry:
            bit = carry.bit() if carry.is_borrow == is_borrow else b.compute(Op.XOR, carry.bit(), 1)
            totals.append(b.compute(op, totals[-1], bit))

        def carry_out():
            """A sum has wrapped around if it got smaller, and a difference if it got larger."""
            first, *rest = (_new(b, SLTU, *pair[:: 1 if is_borrow else -1]) for pair in pairwise(totals))
            return b.compute(Op.OR, first, *rest) if rest else first

        return totals[-1], _Comparison(cache(carry_out), is_borrow)

    def multiply_accumulate(self, b, x, y, low, high):
        lower, upper = b.compute(Op.MUL, x, y), _new(b, MULHU, x, y)
        if low != 0:
            lower, carry = b.add(lower, low)
            upper = b.compute(Op.ADD, upper, carry.bit())
        return lower, upper if high == 0 else b.compute(Op.ADD, upper, high)

    def count_down(self, b, counter, head):
        b.emit(ADDI, counter, counter, -1)
        b.emit(BNEZ, counter, head)

    def repeat_unless_negative(self, counter, stride, head):
        return [instruction(ADDI, counter, counter, -stride), instruction(BGEZ, counter, head)]

    def constant(self, target, number):
        return [instruction(LI, target, int(number))]

    def move(self, target, source):
        return [instruction(ADDI, target, source, 0)]

    def displaced(self, target, base, distance):
        if self.is_immediate(distance):
            return [instruction(ADDI, target, base, distance)]
        (spare,) = self.temporaries
        return [instruction(LI, spare, distance), instruction(_ON_REGISTERS[Op.ADD], target, base, spare)]

    def move_stack(self, distance):
        return self.displaced(self.stack_pointer, self.stack_pointer, distance)

    def load(self, target, address, size):
        base, offset, _ = address
        if not isinstance(offset, Shifted):
            return self._transfer(LOADS[size], target, address)
        scaled = instruction(_ON_IMMEDIATE["lsl"], index := Value(), offset.register, offset.amount)
        added = instruction(_ON_REGISTERS[Op.ADD], index, index, base)
        return [scaled, added, instruction(LOADS[size], target, Address(index))]

    def store(self, source, address, size):
        return self._transfer(STORES[size], source, address)

    def _transfer(self, operation, register, address):
        base, offset, advances = address
        if advances:
            return [instruction(operation, register, Address(base)), instruction(ADDI, base, base, offset)]
        return [instruction(operation, register, address)]

    def within_reach(self, step):
        if not isinstance(step.operation, Transfer) or self.is_immediate(step.operands[1].offset):
            return [step]
        (register, (base, offset, _)), (spare,) = step.operands, self.temporaries
        return [*self.displaced(spare, base, offset), instruction(step.operation, register, Address(spare))]
