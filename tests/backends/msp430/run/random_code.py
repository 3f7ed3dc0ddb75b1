"""Short random programs that any simulator can run, each leaving all that it did in one record in RAM.

A case loads its registers and data from a table, runs a few statements and stores everything back, so a difference
between two simulators points at a handful of instructions.
"""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import OPERANDS, Cpu
from tests.backends.msp430.run.snippets import INITIAL_SP, C, N, V, Z, call

STATEMENTS = 4
STACK_WORDS = 16  # what a case may push, and also what it finds on the stack

# The record: four bytes for each register, then the data, then the stack.
REGISTERS = OPERANDS.start
DATA = range(REGISTERS + 64, REGISTERS + 96)
STACK_COPY = range(DATA.stop, DATA.stop + 4 * STACK_WORDS)
RECORD = range(REGISTERS, STACK_COPY.stop)

# GDB's simulator keeps V in bit 7 of SR, not bit 8. Cases load and clear the two together, to suit everyone.
GNU_V = 0x80

_GENERAL = [f"r{number}" for number in range(4, 16)]
_TWO_OPERANDS = ("mov", "add", "addc", "sub", "subc", "cmp", "bit", "bic", "bis", "xor", "and")
_JUMPS = ("jne", "jeq", "jnc", "jc", "jn", "jge", "jl", "jmp")
_BITS = {"b": 8, "w": 16, "a": 20}


@dataclass(frozen=True)
class Quirk:
    """Statements that match are left out; or, if `then` is given, followed by that, to erase the difference."""

    pattern: str
    then: str | None = None


def _with_gnu_v(flags: int) -> int:
    return flags | GNU_V if flags & V else flags


def ignoring(flags: int) -> str:
    return f"bic #{_with_gnu_v(flags)}, sr"


@dataclass(frozen=True)
class Case:
    name: str
    state: bytes
    body: str


class Generator:
    """Writes the cases for one image. `upper` says that it is linked above 64 KB."""

    def __init__(self, chip: Chip, seed: int, quirks: Iterable[Quirk], *, upper: bool = False) -> None:
        self._chip = chip
        self._random = random.Random(seed)
        self._quirks = list(quirks)
        self._upper = upper
        self._pointers: list[str] = []
        self._setup: list[str] = []
        self._pushed = 0

    def cases(self, count: int) -> list[Case]:
        return [Case(f"case{number}", self._state(), self._body()) for number in range(count)]

    def _state(self) -> bytes:
        registers = [0, 0, self._flags(), 0, *(self._value(20 if self._chip.extended else 16) for _ in _GENERAL)]
        data = b"".join(self._value(16).to_bytes(2, "little") for _ in DATA[::2])
        return b"".join(value.to_bytes(4, "little") for value in registers) + data

    def _body(self) -> str:
        kinds: list[Callable[[], str]] = [self._two_operands] * 6 + [self._one_operand] * 2
        kinds += [self._same_pointer, self._decimal, self._jump, self._push, self._pop, self._call, self._interrupt]
        if self._chip.extended:
            kinds += [self._address, self._shift, self._repeat] * 2 + [self._push_or_pop_many]
        else:
            kinds += [self._multiply] * 2
        self._pushed = 0
        statements: list[str] = []
        while len(statements) < STATEMENTS:
            self._pointers, self._setup, pushed = self._random.sample(_GENERAL, 2), [], self._pushed
            statement = self._random.choice(kinds)()
            remedies = [quirk.then for quirk in self._quirks if re.search(quirk.pattern, statement)]
            if None in remedies or abs(self._pushed) > 2 * STACK_WORDS:
                self._pushed = pushed
            else:
                statements.append("; ".join([*self._setup, statement, *filter(None, remedies)]))
        return "\n".join(statements)

    # Operands

    def _value(self, bits: int) -> int:
        """Often at the edge of a byte, a word or an address, where flags go wrong."""
        if self._random.random() < 0.6:
            return self._random.getrandbits(bits)
        return ((1 << self._random.choice((0, 7, 8, 15, 16, 19, 20))) + self._random.randint(-1, 1)) % (1 << bits)

    def _flags(self) -> int:
        return _with_gnu_v(self._random.getrandbits(16) & (C | Z | N | V))

    def _register(self) -> str:
        return self._random.choice(_GENERAL)

    def _point(self, target: int | str) -> str:
        pointer = self._pointers.pop()
        self._setup.append(f"{'mova' if self._chip.extended else 'mov'} #{target}, {pointer}")
        return pointer

    def _offset(self, size: str) -> int:
        return self._random.randrange(0, len(DATA) - 4, 1 if size == "b" else 2)

    def _memory(self, size: str, modes: Sequence[str], index_bits: int = 16) -> str:
        """An operand in the data. An MSP430 index is any number, since the sum wraps at 64 KB."""
        address = DATA.start + self._offset(size)
        match self._random.choice(modes):
            case "absolute":
                return f"&{address}"
            case "symbolic" if not self._upper and index_bits == 16:  # GNU ld 2.40 gets the 20-bit ones wrong
                return f"zero+{address}"
            case "stack" if self._pushed >= 8 - 2 * STACK_WORDS:  # clear of the return address
                return f"{self._random.choice((2, 4))}(sp)"
            case "@" | "@+" as mode:
                return f"@{self._point(address)}{mode[1:]}"
            case _:
                index = self._random.randrange(-0x8000, 0x8000) or 1
                return f"{index}({self._point((address - index) % (1 << index_bits))})"

    def _destination(self, size: str, index_bits: int) -> str:
        if self._random.random() < 0.5:
            return self._register()
        return self._memory(size, ("absolute", "symbolic", "indexed", "stack"), index_bits)

    def _source(self, size: str, index_bits: int) -> str:
        match self._random.randrange(10):
            case 0:
                return f"#{self._random.choice((0, 1, 2, 4, 8, -1))}"
            case 1:
                return f"#{self._value(_BITS[size])}"
            case 2:
                return self._random.choice(("sr", "sp", "pc", *_GENERAL))
            case 3:
                pointer, offset = self._point("constants+2"), self._offset(size) - 2
                return self._random.choice((f"{offset}({pointer})", f"@{pointer}", f"@{pointer}+"))
            case 4 if not self._upper and index_bits == 16:
                return f"constants+{self._offset(size)}"
            case 4 | 5 | 6:
                return self._memory(size, ("@", "@+"))
            case _:
                return self._destination(size, index_bits)

    def _form(self, name: str, sizes: str = "bww") -> tuple[str, str, int]:
        """A mnemonic, its size and the width of its indexes."""
        if self._chip.extended and self._random.random() < 0.6:
            size = self._random.choice(sizes + "aa")
            return f"{name}x.{size}", size, 20
        size = self._random.choice(sizes)
        return name if sizes == "w" else f"{name}.{size}", size, 16

    # Statements

    def _two_operands(self) -> str:
        mnemonic, size, index_bits = self._form(self._random.choice(_TWO_OPERANDS))
        return f"{mnemonic} {self._source(size, index_bits)}, {self._destination(size, index_bits)}"

    def _same_pointer(self) -> str:
        mnemonic, _, _ = self._form(self._random.choice(_TWO_OPERANDS))
        pointer = self._point(DATA.start + 8)
        return f"{mnemonic} @{pointer}+, {self._random.choice((pointer, f'-2({pointer})', f'4({pointer})'))}"

    def _lone_operand(self, size: str, index_bits: int) -> str:
        """Bits 19:16 stay 0 in an extension word: tools disagree on where they go when there is only one operand."""
        if self._random.random() < 0.4:
            return self._register()
        if index_bits == 16:
            return self._memory(size, ("absolute", "symbolic", "indexed", "stack", "@", "@+"))
        if self._random.random() < 0.3:
            return f"{2 + self._offset(size)}({self._point(DATA.start - 2)})"
        return self._memory(size, ("absolute", "@", "@+"))

    def _one_operand(self) -> str:
        name = self._random.choice(("rrc", "rra", "swpb", "sxt"))
        mnemonic, size, index_bits = self._form(name, "bw" if name.startswith("rr") else "w")
        return f"{mnemonic} {self._lone_operand(size, index_bits)}"

    def _decimal(self) -> str:
        """TI defines the sum for decimal digits only, and V not at all."""
        mnemonic, size, _ = self._form("dadd")
        a, b = ("0x" + "".join(self._random.choices("012345678999", k=_BITS[size] // 4)) for _ in range(2))
        return f"{mnemonic} #{a}, {self._point(b)}; {ignoring(V)}"

    def _jump(self) -> str:
        return f"{self._random.choice(_JUMPS)} 1f; mov #{self._value(16)}, {self._register()}; 1:"

    def _push(self) -> str:
        mnemonic, size, index_bits = self._form("push")
        immediate = f"#{self._random.choice((0, 1, 2, -1, self._value(min(16, _BITS[size]))))}"
        operand = self._random.choice((immediate, "sr", "sp", *[self._lone_operand(size, index_bits)] * 5))
        self._pushed += 4 if size == "a" else 2
        return f"{mnemonic} {operand}"

    def _pop(self) -> str:
        mnemonic, size, _ = self._form("mov")
        self._pushed -= 4 if size == "a" else 2
        return f"{mnemonic} @sp+, {self._random.choice((self._register(), f'&{DATA.start}'))}"

    def _call(self) -> str:
        far = self._upper or (self._chip.extended and self._random.random() < 0.7)
        pointer = self._point("far_pointer" if far else "near_pointer")
        if far:
            operands = ["#far", self._point("far"), "&far_pointer"]
        else:
            operands = ["#near", self._point("near"), "&near_pointer", "near_pointer"]
        operand = self._random.choice([*operands, f"@{pointer}", f"@{pointer}+", f"4({pointer})"])
        return f"{'calla' if far else 'call'} {operand}"

    def _interrupt(self) -> str:
        saved = self._flags()
        if self._upper:  # all of the image is in one 64 KB page
            return f"mova #1f, r4; push r4; push #{0x1000 | saved:#06x}; reti; 1:"
        return f"mov #1f, r4; push r4; mov #{saved:#06x}, r4; push r4; reti; 1:"

    def _multiply(self) -> str:
        lines = [f"mov #{self._value(16)}, &{name}" for name in ("RESLO", "RESHI")]
        for mode in self._random.choices(("MPY", "MPYS", "MAC", "MAC", "MACS"), k=self._random.randint(1, 2)):
            lines.append(f"mov #{self._value(16)}, &{mode}")
            lines += [f"mov #{self._value(16)}, &OP2" for _ in range(self._random.randint(1, 2))]
        return "; ".join([*lines, *(f"mov &{name}, {self._register()}" for name in ("RESLO", "RESHI", "SUMEXT"))])

    def _address(self) -> str:
        match self._random.randrange(4):
            case 0:
                return f"mova {self._memory('a', ('absolute', 'indexed', '@', '@+'), 20)}, {self._register()}"
            case 1:
                return f"mova {self._register()}, {self._memory('a', ('absolute', 'indexed'), 20)}"
            case _:
                source = self._random.choice((self._register(), f"#{self._value(20)}"))
                return f"{self._random.choice(('mova', 'adda', 'suba', 'cmpa'))} {source}, {self._register()}"

    def _shift(self) -> str:
        name = self._random.choice(("rrcm", "rram", "rrum", "rlam"))
        statement = f"{name}.{self._random.choice('wa')} #{self._random.randint(1, 4)}, {self._register()}"
        return f"{statement}; {ignoring(V)}" if name == "rlam" else statement  # which leaves V undefined

    def _repeat(self) -> str:
        count = self._random.choice((f"#{self._random.randint(2, 16)}", self._register()))
        name, size = self._random.choice(("rrc", "rra", "rru") * 3 + _TWO_OPERANDS), self._random.choice("bwa")
        source = f"{self._register()}, " if name in _TWO_OPERANDS else ""
        return f"rpt {count} {{ {name}x.{size} {source}{self._register()}"

    def _push_or_pop_many(self) -> str:
        name, size = self._random.choice(("pushm", "popm")), self._random.choice("wa")
        count = self._random.randint(1, 12)
        self._pushed += count * (4 if size == "a" else 2) * (1 if name == "pushm" else -1)
        return f"{name}.{size} #{count}, r{self._random.randint(3 + count, 15)}"


def program(chip: Chip, cases: Sequence[Case], report: str) -> dict[str, str]:
    """Routines: each case, and a `main` that calls them in turn, with `report` after each."""
    move, branch, enter, leave = ("mova", "bra", "calla", "reta") if chip.extended else ("mov", "br", "call", "ret")
    saved = [(f"r{number}", REGISTERS + 4 * number) for number in range(4, 16)]
    floor = INITIAL_SP - 4 * STACK_WORDS
    first_sp = INITIAL_SP + (4 if chip.extended else 2)
    calls = (f"mov #{first_sp}, sp; {enter} #{case.name}; {enter} #report" for case in cases)
    routines = {
        "main": ";".join(calls),
        "finished": "jmp finished",
        "report": f"{report}; {leave}",
        # Copies the table at r4 into the record, fills the stack, and goes on to the code that follows the table.
        "begin": f"""
            mov #{REGISTERS}, r5; 1: mov @r4+, 0(r5); incd r5; cmp #{DATA.stop}, r5; jne 1b
            {move} r4, &{RECORD.stop}
            2: add #0x9E37, r5; push r5; cmp #{floor}, sp; jne 2b
            add #{2 * STACK_WORDS}, sp
            {";".join(f"{move} &{address}, {register}" for register, address in saved)}
            mov &{REGISTERS + 8}, sr; {branch} &{RECORD.stop}""",
        "end": f"""
            mov sr, &{REGISTERS + 8}; mov sp, &{REGISTERS + 4}
            {";".join(f"{move} {register}, &{address}" for register, address in saved)}
            mov #{STACK_COPY.start}, r5; 1: clr 0(r5); incd r5; cmp #{STACK_COPY.stop}, r5; jne 1b
            jmp 3f; 2: decd r5; mov @sp+, 0(r5); 3: cmp #{INITIAL_SP}, sp; jne 2b
            {leave}""",
    }
    for case in cases:
        table = ", ".join(map(str, case.state))
        # Without the NOP, GNU ld 2.40 can take an operand word for a jump over the branch, and relax it wrongly.
        routines[case.name] = f"{move} #9f, r4; {branch} #begin; 9: .byte {table}; {case.body}; nop; {branch} #end"
    routines["constants"] = f".byte {', '.join(map(str, random.Random(0).randbytes(len(DATA))))}"
    routines |= {"near": "mov @sp, r4; ret", "near_pointer": ".long near, near"}
    if chip.extended:
        routines |= {"far": "mova @sp, r4; reta", "far_pointer": ".long far, far"}
    return routines


def record_of(cpu: Cpu, case: Case) -> bytes:
    call(cpu, case.name)
    return cpu.read(RECORD.start, len(RECORD))


def differences(case: Case, ours: bytes, theirs: bytes) -> str:
    """A report for a person, or nothing if the records agree."""
    lines = []
    for offset in range(0, len(RECORD), 4):
        before, a, b = (int.from_bytes(data[offset : offset + 4], "little") for data in (case.state, ours, theirs))
        if a != b:
            place = f"r{offset // 4}" if REGISTERS + offset < DATA.start else hex(REGISTERS + offset)
            lines.append(f"  {place}: was {before:#x}, ours {a:#x}, theirs {b:#x}")
    return "\n".join([case.body, *lines]) if lines else ""
