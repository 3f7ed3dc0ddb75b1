"""The instructions that fieldgen emits, and their arithmetic. `core.py` executes them, and `timing.py` prices them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import ClassVar

from fieldgen.interface.certificates import Claim

WORD_BITS = 16
WORD_MASK = 0xFFFF
SIGN_BIT = 0x8000
ADDRESS_BITS = 20  # of an MSP430X register
ADDRESS_MASK = 0xFFFFF


class Mode(Enum):
    REGISTER = auto()
    GENERATED = auto()  # a constant that r2 or r3 supplies
    IMMEDIATE = auto()
    INDEXED = auto()
    ABSOLUTE = auto()
    INDIRECT = auto()
    INCREMENT = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and cost tables are keyed by mode


@dataclass(eq=False, slots=True)
class Register:
    """One of r0 to r15, or a variable that has no number yet."""

    number: int | None = None
    mode: ClassVar[Mode] = Mode.REGISTER

    @property
    def name(self) -> str:
        return f"r{self.number}"


REGISTERS = [Register(number) for number in range(16)]
PC, SP, SR, CG = REGISTERS[:4]
CARRY_FLAG, INTERRUPTS_ENABLED = 0x1, 0x8

# Each with the register and the addressing bits that produce it.
GENERATED_CONSTANTS = {0: (3, 0), 1: (3, 1), 2: (3, 2), WORD_MASK: (3, 3), 4: (2, 2), 8: (2, 3)}


@dataclass(frozen=True, slots=True)
class Immediate:
    value: int
    name: str = field(default="", compare=False)

    @property
    def mode(self) -> Mode:
        return Mode.GENERATED if self.value in GENERATED_CONSTANTS else Mode.IMMEDIATE


@dataclass(frozen=True, slots=True)
class Symbol:
    """The address of a routine or constant of the same set, known only after linking."""

    name: str
    mode: ClassVar[Mode] = Mode.IMMEDIATE


@dataclass(eq=False, slots=True)
class Buffer:
    """Memory that one pointer can reach. Buffers of one `region` may be the same object."""

    region: str
    unit: int = 2  # bytes per word
    argument: Register | None = None  # where the caller passes its address
    element: bool = False


@dataclass(eq=False, slots=True)
class Word:
    """A place in a buffer, before it is decided how to address it."""

    buffer: Buffer
    index: int
    name: str
    mode: ClassVar[Mode] = Mode.INDEXED


@dataclass(slots=True)
class Memory:
    """An addressed operand. For ABSOLUTE, `base` is SR as in the encoding, and `offset` is the address."""

    mode: Mode
    base: Register
    offset: int = 0
    word: Word | None = None
    table: Symbol | None = None  # whose address takes the place of `offset`


@dataclass(eq=False, slots=True)
class Label:
    most_rounds: int = 1 << WORD_BITS  # of the loop that it starts
    is_run: bool = False  # whether that loop is meant to have no window for interrupts
    mode: ClassVar[Mode] = Mode.GENERATED


Operand = Register | Immediate | Symbol | Word | Memory | Label
Location = Register | Word | Memory


class Format(Enum):
    DOUBLE = auto()  # source, destination
    ADDRESS = auto()  # the same on 20 bits, with few addressing modes and no generated constants
    SINGLE = auto()  # destination
    STACK = auto()  # source
    MULTIPLE = auto()  # count, highest register
    JUMP = auto()  # label
    LABEL = auto()


# From (source, destination, carry) to the result, with the carry out above its bits. The prover passes symbolic
# integers, so there is no comparison in these, and no negative number.
Compute = Callable[[int, int, int], int]


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    mnemonic: str
    format: Format
    opcode: int
    compute: Compute | None = None
    reads_destination: bool = True
    writes_destination: bool = True
    reads_flags: bool = False
    writes_flags: bool = True
    bits: int = WORD_BITS


def _logical(result: int) -> int:
    """Logic sets the carry when the result is not zero."""
    return result | result + WORD_MASK >> 16 << 16


def _control(mnemonic: str, format: Format, opcode: int, *, reads_flags: bool = False) -> Operation:
    return Operation(mnemonic, format, opcode, None, False, False, reads_flags, False)


def _on_addresses(plain: Operation, mnemonic: str, opcode: int, compute: Compute | None = None) -> Operation:
    format = Format.ADDRESS if plain.compute else plain.format
    compute = compute or plain.compute
    return replace(plain, mnemonic=mnemonic, format=format, opcode=opcode, compute=compute, bits=ADDRESS_BITS)


_DOUBLE, _SINGLE = Format.DOUBLE, Format.SINGLE
MOV = Operation("mov", _DOUBLE, 0x4000, lambda s, d, c: s, reads_destination=False, writes_flags=False)
ADD = Operation("add", _DOUBLE, 0x5000, lambda s, d, c: d + s)
ADDC = Operation("addc", _DOUBLE, 0x6000, lambda s, d, c: d + s + c, reads_flags=True)
SUBC = Operation("subc", _DOUBLE, 0x7000, lambda s, d, c: d + (s ^ WORD_MASK) + c, reads_flags=True)
SUB = Operation("sub", _DOUBLE, 0x8000, lambda s, d, c: d + (s ^ WORD_MASK) + 1)
CMP = Operation("cmp", _DOUBLE, 0x9000, SUB.compute, writes_destination=False)
BIT = Operation("bit", _DOUBLE, 0xB000, lambda s, d, c: _logical(d & s), writes_destination=False)
BIC = Operation("bic", _DOUBLE, 0xC000, lambda s, d, c: d & (s ^ WORD_MASK), writes_flags=False)
BIS = Operation("bis", _DOUBLE, 0xD000, lambda s, d, c: d | s, writes_flags=False)
XOR = Operation("xor", _DOUBLE, 0xE000, lambda s, d, c: _logical(d ^ s))
AND = Operation("and", _DOUBLE, 0xF000, lambda s, d, c: _logical(d & s))
RRC = Operation("rrc", _SINGLE, 0x1000, lambda s, d, c: (d & 1) << 16 | c << 15 | d >> 1, reads_flags=True)
SWPB = Operation("swpb", _SINGLE, 0x1080, lambda s, d, c: (d & 0xFF) << 8 | d >> 8, writes_flags=False)
RRA = Operation("rra", _SINGLE, 0x1100, lambda s, d, c: (d & 1) << 16 | d & SIGN_BIT | d >> 1)
SXT = Operation("sxt", _SINGLE, 0x1180, lambda s, d, c: _logical(d & 0xFF | (d >> 7 & 1) * 0xFF00))
PUSH = _control("push", Format.STACK, 0x1200)
CALL = _control("call", Format.STACK, 0x1280)
PUSHM = _control("pushm.w", Format.MULTIPLE, 0x1500)
POPM = _control("popm.w", Format.MULTIPLE, 0x1700)
JNE = _control("jne", Format.JUMP, 0x2000, reads_flags=True)
JEQ = _control("jeq", Format.JUMP, 0x2400, reads_flags=True)
JNC = _control("jnc", Format.JUMP, 0x2800, reads_flags=True)
JC = _control("jc", Format.JUMP, 0x2C00, reads_flags=True)
JMP = _control("jmp", Format.JUMP, 0x3C00)
LABEL = _control("", Format.LABEL, 0)

# For the large memory model. The first four have the opcodes of their forms between registers.
MOVA = _on_addresses(MOV, "mova", 0x00C0)
ADDA = _on_addresses(ADD, "adda", 0x00E0)
SUBA = _on_addresses(SUB, "suba", 0x00F0, lambda s, d, c: d + (s ^ ADDRESS_MASK) + 1)
CMPA = _on_addresses(CMP, "cmpa", 0x00D0, SUBA.compute)
CALLA = _on_addresses(CALL, "calla", 0x13B0)
PUSHM_A = _on_addresses(PUSHM, "pushm.a", 0x1400)
POPM_A = _on_addresses(POPM, "popm.a", 0x1600)
CALLS, PUSHES_OF_MANY = (CALL, CALLA), (PUSHM, PUSHM_A)

# Whether a jump is taken, as 0 or 1, from the carry and from a word that is zero if the last result was.
CONDITIONS: dict[Operation, Callable[[int, int], int]] = {
    JMP: lambda carry, result: 1,
    JC: lambda carry, result: carry,
    JNC: lambda carry, result: 1 - carry,
    JNE: lambda carry, result: result + WORD_MASK >> 16,
    JEQ: lambda carry, result: 1 - (result + WORD_MASK >> 16),
}


def as_tested(address: int) -> int:
    """Gives a word that is zero only if these 20 bits are, as `CONDITIONS` need."""
    return address + ADDRESS_MASK >> ADDRESS_BITS


def on_bytes(compute: Compute, source: int, destination: int, carry: int) -> int:
    """Works in the high byte of a word, where a move, an addition or an XOR gives the right carry too."""
    result = compute((source & 0xFF) << 8, (destination & 0xFF) << 8, carry)
    return result >> 16 << 16 | result >> 8 & 0xFF


@dataclass(eq=False, slots=True)
class Phase:
    """A step of the algorithm. Its comment is printed where its first instruction lands."""

    comment: str


@dataclass(eq=False, slots=True)
class Instruction:
    operation: Operation
    source: Operand | None = None
    destination: Location | None = None
    phase: Phase | None = None
    byte: bool = False
    claim: Claim | None = field(default=None, repr=False)  # about its destination, for the certificate

    def registers_read(self) -> list[Register]:
        source, destination = self.source, self.destination
        if source is destination and self.operation is SUBC:
            return []  # turns the carry into a mask, whatever the register held
        read = []
        if type(source) is Register:
            read.append(source)
        elif type(source) is Memory:
            read.append(source.base)
        if type(destination) is Memory:
            read.append(destination.base)
        elif type(destination) is Register and self.operation.reads_destination:
            read.append(destination)
        return read

    def registers_written(self) -> list[Register]:
        source, destination = self.source, self.destination
        written = []
        if type(source) is Memory and source.mode is Mode.INCREMENT:
            written.append(source.base)
        if type(destination) is Register and self.operation.writes_destination:
            written.append(destination)
        return written


def constant(value: int) -> Immediate:
    return Immediate(value & WORD_MASK)


def label_places(code: Iterable[Instruction]) -> dict[Hashable, int]:
    """The index of each label among the instructions."""
    return {each.source: index for index, each in enumerate(code) if each.operation is LABEL}


def word_of(operand: Operand | None) -> Word | None:
    """The word that an operand stands for, before or after addressing."""
    if type(operand) is Memory:
        return operand.word
    return operand if type(operand) is Word else None


def at(pointer: Register, offset: int = 0) -> Memory:
    return Memory(Mode.INDEXED, pointer, offset)


def next_at(pointer: Register) -> Memory:
    """A source that increments its pointer, as in @r4+."""
    return Memory(Mode.INCREMENT, pointer)


def nop() -> Instruction:
    return Instruction(MOV, Immediate(0), CG)


def pop(destination: Register) -> Instruction:
    return Instruction(MOV, next_at(SP), destination)


def ret(*, far: bool = False) -> Instruction:
    return Instruction(MOVA if far else MOV, next_at(SP), PC)


def displace(register: Register, offset: int) -> list[Instruction]:
    """Add a constant by the shortest instruction. Changes the flags."""
    if offset == 0:
        return []
    return [Instruction(ADD if offset > 0 else SUB, constant(abs(offset)), register)]
