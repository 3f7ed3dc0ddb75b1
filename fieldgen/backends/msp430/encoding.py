"""The machine code that a routine is meant to assemble to. GNU as rewrites some instructions; this would show it."""

import hashlib
import struct
from collections.abc import Iterable
from itertools import accumulate

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.isa import Format, Immediate, Instruction, Memory, Mode, Operand, Register, Symbol
from fieldgen.backends.msp430.timing import size
from fieldgen.backends.shared.fingerprints import Addresses, Links, halfwords

_MODE_BITS = {Mode.INDEXED: 1, Mode.ABSOLUTE: 1, Mode.INDIRECT: 2, Mode.INCREMENT: 3}
_FROM_NEXT_WORD = (0, 3)  # @pc+
_JUMP_OFFSET_MASK = 0x3FF
_LOADS_OF_ADDRESSES, _STORE_OF_ADDRESS = {Mode.INDIRECT: 0x00, Mode.INCREMENT: 0x10, Mode.INDEXED: 0x30}, 0x70


def encode(code: list[Instruction]) -> list[int | Symbol]:
    """Its words, with symbols where the linker puts addresses."""
    ends = list(accumulate(size(instruction) // 2 for instruction in code))
    labels = isa.label_places(code)
    words: list[int | Symbol] = []
    for instruction, end in zip(code, ends, strict=True):
        operation, source, destination = instruction.operation, instruction.source, instruction.destination
        opcode = operation.opcode | instruction.byte << 6
        match operation.format:
            case Format.DOUBLE:
                from_register, from_mode, from_extra = _fields(source)
                to_register, to_mode, to_extra = _fields(destination)
                opcode |= from_register << 8 | to_mode << 7 | from_mode << 4 | to_register
                words += [opcode, *from_extra, *to_extra]
            case Format.ADDRESS:
                words += _on_addresses(instruction)
            case Format.STACK if operation is isa.CALLA and isinstance(source, Symbol):
                words += [opcode, source]
            case Format.SINGLE | Format.STACK:
                register, mode, extra = _fields(source or destination)
                words += [opcode | mode << 4 | register, *extra]
            case Format.MULTIPLE if isinstance(source, Immediate):
                highest, _, _ = _fields(destination)
                first_moved = highest if operation in isa.PUSHES_OF_MANY else highest - (source.value - 1)
                words.append(opcode | source.value - 1 << 4 | first_moved)
            case Format.JUMP:
                words.append(opcode | ends[labels[source]] - end & _JUMP_OFFSET_MASK)
    return words


def _on_addresses(instruction: Instruction) -> list[int | Symbol]:
    """A symbol's top four bits stand in the opcode, and are left zero here."""
    opcode, source, destination = instruction.operation.opcode, instruction.source, instruction.destination
    (from_register, _, from_extra), (to_register, _, to_extra) = _fields(source), _fields(destination)
    if isinstance(source, Immediate | Symbol):
        return [opcode - 0x40 | to_register, source if isinstance(source, Symbol) else source.value]
    if isinstance(source, Memory):
        opcode = _LOADS_OF_ADDRESSES[source.mode]
    elif isinstance(destination, Memory):
        opcode = _STORE_OF_ADDRESS
    return [opcode | from_register << 8 | to_register, *from_extra, *to_extra]


def _fields(operand: Operand | None) -> tuple[int, int, list[int | Symbol]]:
    """The register, the addressing bits, and any extra word."""
    match operand:
        case Register(number=int(number)):
            return number, 0, []
        case Immediate(value) if value in isa.GENERATED_CONSTANTS:
            return *isa.GENERATED_CONSTANTS[value], []
        case Immediate(value):
            return *_FROM_NEXT_WORD, [value]
        case Symbol():
            return *_FROM_NEXT_WORD, [operand]
        case Memory(mode, Register(number=int(base)), offset, table=table):
            has_offset = mode in (Mode.INDEXED, Mode.ABSOLUTE)
            return base, _MODE_BITS[mode], [table or offset & isa.WORD_MASK] if has_offset else []
    raise ValueError(f"{operand} has not been through the passes")


def fingerprint(words: Iterable[int | Symbol]) -> str:
    """The same wherever the routine is linked."""
    parts = (word.name.encode() if isinstance(word, Symbol) else struct.pack("<H", word) for word in words)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:32]


def links(words: list[int | Symbol]) -> Links:
    """The word offsets at which each symbol's address stands."""
    offsets: Links = {}
    for offset, word in enumerate(words):
        if isinstance(word, Symbol):
            offsets.setdefault(word.name, []).append(offset)
    return offsets


def unlinked(machine_code: bytes, offsets: Links, addresses: Addresses) -> list[int | Symbol]:
    """The words of a linked routine, with a symbol again wherever its address stands as it should."""
    linked = halfwords(machine_code)
    words: list[int | Symbol] = list(linked)
    for name in offsets.keys() & addresses.keys():
        top, bottom = divmod(addresses[name], 1 << isa.WORD_BITS)
        for offset in (offset for offset in offsets[name] if linked[offset : offset + 1] == [bottom]):
            words[offset] = Symbol(name)
            if top:  # CALLA has these bits at the bottom of its opcode, and the others in its second digit
                opcode = linked[offset - 1]
                words[offset - 1] = opcode ^ (top if opcode & ~0xF == isa.CALLA.opcode else top << 8)
    return words
