"""A sketch of ARMv6-M. It computes in eight registers, has no long product, and every sum and shift sets the carry."""

from fieldgen.codegen.carries import FlagProcessor
from fieldgen.codegen.processor import Op
from fieldgen.codegen.steps import COPY
from fieldgen.codegen.values import CORE, Value, shifted
from fieldgen.machine.load_store import ONES, Address, Operation, Register, Shifted, instruction
from tests.codegen.sketch import Sketch, Transfer

R = [Register(CORE, number) for number in range(16)]
IP, SP, LR = R[12:15]


def _setting_flags(text, form, total, reads_carry=False):
    """`total` has the carry in bit 32."""
    return Operation(text, form, lambda *x: (total(*x) & ONES, total(*x) >> 32 & 1), reads_carry, sets_flags=True)


_SUMS = {
    Op.ADD: _setting_flags("adds {0}, {1}, {2}", "wro", lambda x, y: x + y),
    Op.SUB: _setting_flags("subs {0}, {1}, {2}", "wro", lambda x, y: x + (ONES - y) + 1),
}
_WITH_CARRY = {
    Op.ADD: _setting_flags("adcs {0}, {1}", "mr", lambda x, y, carry: x + y + carry, True),
    Op.SUB: _setting_flags("sbcs {0}, {1}", "mr", lambda x, y, carry: x + (ONES - y) + carry, True),
}
_SHIFTS = {
    "lsl": _setting_flags("lsls {0}, {1}, {2}", "wrn", lambda x, n: x << n),
    "lsr": _setting_flags("lsrs {0}, {1}, {2}", "wrn", lambda x, n: (x >> n) + (x >> n - 1 << 32)),
    "asr": _setting_flags(
        "asrs {0}, {1}, {2}", "wrn", lambda x, n: (x - (x >> 31 << 32) >> n & ONES) + (x >> n - 1 << 32)
    ),
}
# These leave the carry alone.
_IN_PLACE = {
    Op.AND: Operation("ands {0}, {1}", "mr", lambda x, y: x & y),
    Op.AND_NOT: Operation("bics {0}, {1}", "mr", lambda x, y: x & ONES - y),
    Op.OR: Operation("orrs {0}, {1}", "mr", lambda x, y: x | y),
    Op.XOR: Operation("eors {0}, {1}", "mr", lambda x, y: x ^ y),
    Op.MUL: Operation("muls {0}, {1}", "mr", lambda x, y: x * y & ONES),
}
MOV, ADD = Operation("mov {0}, {1}", "wr", lambda x: x), Operation("add {0}, {1}", "mo", lambda x, y: x + y & ONES)
UXTH = Operation("uxth {0}, {1}", "wr", lambda x: x & 0xFFFF)
NEGS = _setting_flags("negs {0}, {1}", "wr", lambda x: ONES - x + 1)
_FROM_POOL = "ldr {0}, ={1}; b 1f; .ltorg; 1:"
LITERAL = Operation(_FROM_POOL, "wn", lambda number: number)
LOADS = {size: Transfer(name + " {0}, {1}", "wA", size=size) for size, name in ((1, "ldrb"), (4, "ldr"))}
STORES = {size: Transfer(name + " {0}, {1}", "rA", size=size) for size, name in ((1, "strb"), (4, "str"))}
# A conditional branch reaches only 256 bytes.
BNE = Operation("beq 1f; bl {0}; 1:", "L", lambda _, result: result != 0)
BCS = Operation("bcc 1f; bl {0}; 1:", "L", lambda carry, _: carry)


class Thumb1(Sketch, FlagProcessor):
    stack_pointer, link, temporaries = SP, LR, (IP,)
    argument_registers, result_register, preserved_registers = R[:4], R[0], (*R[4:9], *R[10:12])
    registers = {CORE: R[:8]}  # noqa: RUF012
    unsaved_registers, cached_words = 4, (1, 2)

    CALL, RETURN = Operation("bl {0}", "S"), Operation("bx lr", "")
    JUMP, ADDRESS_OF = Operation("bl {0}", "L", lambda *_: 1), Operation(_FROM_POOL, "w=")
    PREFIX, ADDRESS, DIRECTIVES = "r", "[{0}, {1}]", (".syntax unified", ".thumb")
    ASSEMBLER = ("arm-none-eabi-as", "-mcpu=cortex-m0plus")

    def is_immediate(self, number):
        return False

    def compute(self, b, op, result, x, y):
        if isinstance(x, Register):
            b.emit(MOV, x := Value(), SP)
        if op in _SUMS:
            b.emit(_SUMS[op], result, b.in_register(x), y if isinstance(y, int) and y < 8 else b.in_register(y))
        else:
            self._in_place(b, _IN_PLACE[op], result, x, y)

    def _in_place(self, b, operation, result, x, y):
        x, y = b.in_register(x), b.in_register(y)
        b.emit(COPY, result, x)
        b.emit(operation, result, result if x is y else y)

    def chain_step(self, b, op, result, x, y, *, reads_carry):
        if reads_carry:
            self._in_place(b, _WITH_CARRY[op], result, x, y)
        else:
            self.compute(b, op, result, x, y)

    def setting_carry(self, operation):
        return operation

    def save_carry(self, mask, anything):
        return [instruction(COPY, mask, anything), instruction(_WITH_CARRY[Op.SUB], mask, mask)]

    def restore_carry(self, mask):
        return [instruction(NEGS, Value(), mask)]

    def shift(self, b, result, source):
        word, kind, amount = source
        if kind == "ror":
            self.compute(b, Op.OR, result, shifted(word, -amount), shifted(word, 32 - amount))
        else:
            b.emit(_SHIFTS[kind], result, word, amount)

    def multiply_accumulate(self, b, x, y, low, high):
        def halves(word):
            b.emit(UXTH, lower := Value(), word)
            return lower, b.in_register(shifted(word, -16))

        (x0, x1), (y0, y1) = halves(x), halves(y)
        lower, upper = b.compute(Op.MUL, x0, y0), b.compute(Op.MUL, x1, y1)
        middles = (b.compute(Op.MUL, *pair) for pair in ((x0, y1), (x1, y0)))
        for first, second in [*((shifted(word, 16), shifted(word, -16)) for word in middles), (low, high)]:
            lower, carry = b.add(lower, first)
            upper, _ = b.add(upper, second, carry)
        return lower, upper

    def count_down(self, b, counter, head):
        b.emit(_SUMS[Op.SUB], counter, counter, 1)
        b.emit(BNE, head)

    def repeat_unless_negative(self, counter, stride, head):
        """The counter may be in a high register."""
        subtract = instruction(_SUMS[Op.SUB], R[3], R[3], stride)
        return [*self.move(R[3], counter), subtract, *self.move(counter, R[3]), instruction(BCS, head)]

    def constant(self, target, number):
        if isinstance(target, Value) or target in self.registers[CORE]:
            return [instruction(LITERAL, target, int(number))]
        return [*self.move(IP, R[0]), *self.constant(R[0], number), *self.move(target, R[0]), *self.move(R[0], IP)]

    def move(self, target, source):
        return [instruction(MOV, target, source)]

    def displaced(self, target, base, distance):
        return [*self.move(IP, base), *self.constant(target, distance), instruction(ADD, target, IP)]

    def move_stack(self, distance):
        steps = (min(abs(distance) - done, 496) for done in range(0, abs(distance), 496))
        return [instruction(ADD, SP, step if distance > 0 else -step) for step in steps]

    def load(self, target, address, size):
        base, offset, _ = address
        if not isinstance(offset, Shifted):
            return self._transfer(LOADS[size], target, address)
        scaled = instruction(_SHIFTS["lsl"], index := Value(), offset.register, offset.amount)
        return [scaled, instruction(LOADS[size], target, Address(base, index))]

    def store(self, source, address, size):
        return self._transfer(STORES[size], source, address)

    def _transfer(self, operation, register, address):
        base, offset, advances = address
        if not advances:
            return [instruction(operation, register, address)]
        advance = instruction(_SUMS[Op.ADD if offset > 0 else Op.SUB], base, base, abs(offset))
        return [instruction(operation, register, Address(base)), advance]

    def within_reach(self, step):
        """A far address is made in a borrowed register, with nothing that changes the carry."""
        if not isinstance(step.operation, Transfer):
            return [step]
        register, (base, offset, _) = step.operands
        if not isinstance(offset, int) or offset < step.operation.size * (256 if base == SP else 32):
            return [step]
        spare = next(r for r in R if r not in (register, base))
        access = instruction(step.operation, register, Address(spare))
        address = [*self.constant(spare, offset), instruction(ADD, spare, base)]
        return [*self.move(IP, spare), *address, access, *self.move(spare, IP)]
