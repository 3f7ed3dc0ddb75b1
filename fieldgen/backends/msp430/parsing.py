"""Reads `.S` files back into instructions.

What it accepts means exactly what cpp, GNU as and ld make of it, and costs what `timing` says. The rest is a fault.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Format, Instruction, Label, Memory, Mode, Operation, Register, Symbol
from fieldgen.backends.msp430.timing import size
from fieldgen.backends.shared.reading import Assembly, Reader
from fieldgen.backends.shared.source import Dialect, Refused, parts_of

# Most of GCC's predefined macros start with an underscore.
NAME = r"(?!(?:(?i:r\d+|pc|sp|sr)|MSP430|NO_TRAMPOLINES)\b)(?:[A-Za-z]|\.L)\w*"
_DIALECT = Dialect(NAME, r"[A-Za-z][\w\s.,#&@()+\-*/<>|~^%$!]*", ".rodata", ".word", isa.WORD_BITS)

_OPERATIONS = {
    operation.mnemonic.removesuffix(".w"): operation
    for operation in vars(isa).values()
    if isinstance(operation, Operation) and operation is not isa.LABEL
}
_SYNONYMS = {"jz": "jeq", "jnz": "jne", "jlo": "jnc", "jhs": "jc"}

# TI's emulated instructions.
_WITH_SOURCE = {
    "clr": (isa.MOV, "#0"),
    "adc": (isa.ADDC, "#0"),
    "sbc": (isa.SUBC, "#0"),
    "inv": (isa.XOR, "#-1"),
    "inc": (isa.ADD, "#1"),
    "incd": (isa.ADD, "#2"),
    "dec": (isa.SUB, "#1"),
    "decd": (isa.SUB, "#2"),
    "tst": (isa.CMP, "#0"),
    "pop": (isa.MOV, "@sp+"),
}
_WITH_ITSELF = {"rla": isa.ADD, "rlc": isa.ADDC}
_WITHOUT_OPERANDS = {
    "ret": isa.ret(),
    "reta": isa.ret(far=True),
    "nop": isa.nop(),
    "dint": Instruction(isa.BIC, isa.constant(isa.INTERRUPTS_ENABLED), isa.SR),
    "eint": Instruction(isa.BIS, isa.constant(isa.INTERRUPTS_ENABLED), isa.SR),
    "clrc": Instruction(isa.BIC, isa.constant(isa.CARRY_FLAG), isa.SR),
    "setc": Instruction(isa.BIS, isa.constant(isa.CARRY_FLAG), isa.SR),
}

_REGISTERS = {register.name: register for register in isa.REGISTERS} | {"sp": isa.SP, "sr": isa.SR}
_FIRST_GENERAL_REGISTER = 4
_NO_POINTERS = (0, 2, 3)  # after which @rN+ is a constant
_PUSH_ABSOLUTE = isa.PUSH.opcode | 0x12
_JUMP_REACH = range(-1024, 1024)  # in bytes, from the end of the jump
_INDEXED = re.compile(r"(.+)\((\w+)\)")


def parse(chip: Chip, sources: Sequence[Path]) -> Assembly[Instruction]:
    return _Reader.read(chip, sources, _DIALECT, chip.yield_hook)


class _Reader(Reader[Chip, Instruction]):
    def _code(self, statements: list[tuple[int, str]]) -> list[Instruction]:
        parsed = self._each(statements, lambda: Instruction(isa.LABEL, Label()))
        code = [Instruction(i.operation, i.source, i.destination, byte=i.byte) for i in parsed]  # jumps change below
        jumps = [index for index, instruction in enumerate(code) if instruction.operation in isa.CONDITIONS]
        ends = list(accumulate(map(size, code))) if jumps else []
        for jump, target in self._targets(statements, jumps):
            if ends[target] - ends[jump] not in _JUMP_REACH:
                raise Refused("the label is out of a jump's reach")
            code[jump].source = code[target].source
        return code

    def _parse(self, statement: str) -> Instruction:
        written, operands = parts_of(statement)
        if written == ".word":
            return self._parse(self._spelled_out(*operands))
        instruction = self._by_mnemonic(written, operands)
        is_far, source = instruction.operation.bits > isa.WORD_BITS, instruction.source
        if is_far and not self._chip.abi.is_large:
            raise Refused(f"unsupported instruction `{written}` in the small memory model")
        sides = (source, instruction.destination)
        has_address = isinstance(source, Symbol) or any(isinstance(side, Memory) and side.table for side in sides)
        if self._chip.abi.is_large and not is_far and (has_address or instruction.destination is isa.PC):
            raise Refused(f"`{written}` cannot reach above 64 KiB, as the large memory model needs")
        return instruction

    def _spelled_out(self, first: str = "", *extra: str) -> str:
        """The instructions that are written as words for LLVM's assembler."""
        opcode, *offset = (self._file.number(word, self._line) & isa.WORD_MASK for word in (first, *extra))
        source, count, register = opcode >> 8 & 0xF, (opcode >> 4 & 0xF) + 1, opcode & 0xF
        if opcode & 0xFF00 == isa.PUSHM.opcode and not offset:
            return f"pushm.w #{count}, r{register}"
        if opcode & 0xFF00 == isa.POPM.opcode and not offset:
            return f"popm.w #{count}, r{register + count - 1}"
        if opcode == _PUSH_ABSOLUTE and len(offset) == 1:
            return f"push &{offset[0]}"
        if opcode & 0xF0B0 == 0x40B0 and source not in _NO_POINTERS and len(offset) == 1:
            signed = offset[0] - 2 * (offset[0] & isa.SIGN_BIT)
            destination = f"&{offset[0]}" if register == isa.SR.number else f"{signed}(r{register})"
            return f"{'mov.b' if opcode & 0x40 else 'mov'} @r{source}+, {destination}"
        raise Refused("data in code")

    def _by_mnemonic(self, written: str, operands: list[str]) -> Instruction:
        byte = written.lower().endswith(".b")
        mnemonic = written.lower().removesuffix(".b" if byte else ".w")
        operation = _OPERATIONS.get(_SYNONYMS.get(mnemonic, mnemonic))
        if mnemonic in _WITH_SOURCE:
            operation, implied = _WITH_SOURCE[mnemonic]
            operands.insert(0, implied)
        elif mnemonic in _WITH_ITSELF:
            operation, operands = _WITH_ITSELF[mnemonic], operands * 2
        elif mnemonic in _WITHOUT_OPERANDS and not byte:
            if operands:
                raise Refused(f"`{written}` takes no operands")
            return _WITHOUT_OPERANDS[mnemonic]
        if operation is None or (byte and operation not in (isa.MOV, isa.ADD, isa.XOR)):
            raise Refused(f"unsupported instruction `{written}`")

        match operation.format, operands:
            case Format.DOUBLE, [source, destination]:
                return self._double(operation, source, destination, byte, with_itself=mnemonic in _WITH_ITSELF)
            case Format.ADDRESS, [source, destination]:
                return _on_addresses(self._double(operation, source, destination, byte, with_itself=False))
            case Format.SINGLE, [destination]:
                location = self._location(destination)
                if location.mode in (Mode.INDIRECT, Mode.INCREMENT):
                    raise Refused(f"`{written}` on @rN, @rN+ or 0(rN), which assembles as @rN, is not supported")
                if isinstance(location, Memory) and location.table:
                    raise Refused(f"`{written}` would write to a constant")
                return Instruction(operation, None, location)
            case Format.STACK, [source] if operation in isa.CALLS:
                if not (source.startswith("#") and self._is_symbol(source[1:])):
                    raise Refused(f"only `{operation.mnemonic} #symbol` is supported")
                return Instruction(operation, self._address(source[1:], called=True))
            case Format.STACK, [source] if source.startswith("&"):
                return Instruction(operation, self._location(source))
            case Format.STACK, [source]:
                if (register := _register(source)) is isa.SP:
                    raise Refused("a push of sp is not supported")
                return Instruction(operation, register)
            case Format.MULTIPLE, [count, highest] if count.startswith("#"):
                if not self._chip.extended:
                    raise Refused(f"`{written}` needs the MSP430X CPU")
                register = _register(highest)
                available = isa.REGISTERS.index(register) + 1 - _FIRST_GENERAL_REGISTER
                if (number := self._file.number(count[1:], self._line, 1)) > available:
                    raise Refused(f"`{written}` may only cover r4 to r15")
                return Instruction(operation, isa.constant(number), register)
            case Format.JUMP, [_]:
                return Instruction(operation)
        raise Refused(f"wrong operands for `{written}`")

    def _double(self, operation: Operation, first: str, second: str, byte: bool, *, with_itself: bool) -> Instruction:
        source = self._immediate(first[1:]) if first.startswith("#") else self._location(first)
        destination = source if with_itself and isinstance(source, Register | Memory) else self._location(second)
        if isinstance(destination, Memory) and destination.mode is Mode.INCREMENT:
            raise Refused(f"`{second}` cannot be a destination")
        if isinstance(destination, Memory) and destination.mode is Mode.INDIRECT:
            destination = isa.at(destination.base)  # as gas does
        if byte and any(operand in (isa.SP, isa.SR, isa.next_at(isa.SP)) for operand in (source, destination)):
            raise Refused("a byte operation on sp, sr or @sp+ is not supported")
        if byte and first.startswith("#"):
            self._file.number(first[1:], self._line, -0x80, 0xFF)
        return Instruction(operation, source, destination, byte=byte)

    def _immediate(self, text: str) -> isa.Immediate | Symbol:
        return self._address(text) if self._is_symbol(text) else isa.constant(self._file.number(text, self._line))

    def _location(self, text: str) -> Register | Memory:
        if text.startswith("&"):
            return Memory(Mode.ABSOLUTE, isa.SR, self._file.number(text[1:], self._line, 0))
        if text.startswith("@"):
            return Memory(Mode.INCREMENT if text.endswith("+") else Mode.INDIRECT, _base(text[1:].removesuffix("+")))
        if not (indexed := _INDEXED.fullmatch(text)):
            return _register(text)
        index, base = indexed[1], _base(indexed[2])
        if self._is_symbol(index):
            return Memory(Mode.INDEXED, base, table=self._address(index))
        offset = self._file.number(index, self._line, highest=isa.SIGN_BIT - 1)
        return Memory(Mode.INDEXED if offset else Mode.INDIRECT, base, offset)  # gas shortens 0(rN) where it can

    def _is_symbol(self, text: str) -> bool:
        return self._symbols.is_symbol(text, self._file)

    def _address(self, name: str, *, called: bool = False) -> Symbol:
        return Symbol(self._symbol(name, called=called))


def _on_addresses(instruction: Instruction) -> Instruction:
    """Only MOVA reaches memory, and here only the stack."""
    source, destination = sides = instruction.source, instruction.destination
    in_memory = [side for side in sides if isinstance(side, Memory)]
    has_register = isinstance(source, Register) or isinstance(destination, Register)
    is_move = instruction.operation is isa.MOVA and all(side.base is isa.SP for side in in_memory)
    if (in_memory and not (is_move and has_register)) or isa.SR in sides or source == isa.next_at(isa.SP):
        raise Refused(f"`{instruction.operation.mnemonic}` with these operands is not supported")
    if isinstance(source, isa.Immediate) and source.value >= isa.SIGN_BIT:
        raise Refused(f"`{instruction.operation.mnemonic}` is supported for constants from 0 to 32767")
    return instruction


def _register(text: str) -> Register:
    register = _REGISTERS.get(text.lower())
    if register is None or register in (isa.PC, isa.CG):
        raise Refused(f"unsupported operand `{text}`")
    return register


def _base(text: str) -> Register:
    if (register := _register(text)) is isa.SR:
        raise Refused("sr cannot be a pointer")
    return register
