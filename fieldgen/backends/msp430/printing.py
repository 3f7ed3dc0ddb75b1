"""Instructions as GNU assembly text."""

from collections.abc import Iterator

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.encoding import encode
from fieldgen.backends.msp430.isa import Format, Immediate, Instruction, Label, Memory, Mode, Operand, Register, Symbol
from fieldgen.backends.msp430.multiplier import PORTS
from fieldgen.backends.shared.labels import LocalLabels
from fieldgen.interface.certificates import RESULT, comment
from fieldgen.interface.functions import symbol_name

_SPECIAL_NAMES = {isa.PC: "pc", isa.SP: "sp", isa.SR: "sr"}
_COMMENT_COLUMN = 35

# TI's emulated instructions, by the operation and the constant that they stand for.
_WITH_CONSTANT = {(isa.MOV, 0): "clr", (isa.ADDC, 0): "adc", (isa.SUBC, 0): "sbc", (isa.XOR, isa.WORD_MASK): "inv"}
_WITH_ITSELF = {isa.ADD: "rla", isa.ADDC: "rlc"}


def listing(code: list[Instruction], prefix: str, *, for_clang: bool = False) -> Iterator[str]:
    """`prefix` starts the names of the set's symbols."""
    labels = LocalLabels(isa.label_places(code))
    announced = set()
    for index, instruction in enumerate(code):
        if instruction.phase and instruction.phase not in announced:
            announced.add(instruction.phase)
            yield f"    /* {instruction.phase.comment} */"
        if isinstance(label := instruction.source, Label):
            mnemonic = instruction.operation.mnemonic
            yield f"    {mnemonic:<8}{labels.reference(label, index)}" if mnemonic else labels.definition(label)
            continue
        mnemonic, operands = _spelling(instruction)
        line = f"    {mnemonic:<8}{', '.join(_operand(operand, prefix) for operand in operands)}".rstrip()
        words = (isa.word_of(operand) for operand in operands if operand.mode is not Mode.ABSOLUTE)
        remarks = [word.name for word in words if word]
        if instruction.claim and isinstance(instruction.destination, Register):
            remarks.append(comment([(instruction.destination.name, instruction.claim)]))
        elif instruction.claim and instruction.operation.writes_flags:
            remarks.append(comment([(RESULT, instruction.claim)]))
        names = ", ".join(remarks)
        if for_clang and _is_unknown_to_llvm(instruction):
            line, names = _as_words(instruction), " ; ".join(filter(None, (" ".join(line.split()), names)))
        yield f"{line:<{_COMMENT_COLUMN}} ; {names}" if names else line


def _is_unknown_to_llvm(instruction: Instruction) -> bool:
    """It has nothing of the MSP430X, no MOV from @rN+ to memory, and no PUSH from memory."""
    source, destination = instruction.source, instruction.destination
    is_streamed = source is not None and source.mode is Mode.INCREMENT and isinstance(destination, Memory)
    if instruction.operation is isa.PUSH:
        return isinstance(source, Memory)
    return instruction.operation.format is Format.MULTIPLE or (instruction.operation is isa.MOV and is_streamed)


def _as_words(instruction: Instruction) -> str:
    return f"    {'.word':<8}{', '.join(f'{word:#06x}' for word in encode([instruction]))}"


def _spelling(instruction: Instruction) -> tuple[str, list[Operand]]:
    operation, source, destination = instruction.operation, instruction.source, instruction.destination
    suffix = ".b" if instruction.byte else ""
    if destination is isa.PC:
        return "reta" if operation is isa.MOVA else "ret", []
    if destination is isa.CG:
        return "nop", []
    if destination is isa.SR and operation is isa.BIC:
        return "dint", []
    if destination is not None and source is destination and operation in _WITH_ITSELF:
        return _WITH_ITSELF[operation] + suffix, [destination]
    if destination is not None and operation.format is Format.DOUBLE and not instruction.byte:
        if isinstance(source, Immediate) and (operation, source.value) in _WITH_CONSTANT:
            return _WITH_CONSTANT[operation, source.value], [destination]
        if isinstance(source, Memory) and source.base is isa.SP and source.mode is Mode.INCREMENT:
            return "pop", [destination]
    operands: list[Operand] = [operand for operand in (source, destination) if operand is not None]
    return operation.mnemonic + suffix, operands


def _operand(operand: Operand, prefix: str) -> str:
    match operand:
        case Register(number=int()):
            return _SPECIAL_NAMES.get(operand, operand.name)
        case Immediate(value, name):
            return f"#{name or (-1 if value == isa.WORD_MASK else value if value < 0x100 else f'0x{value:04x}')}"
        case Symbol(name):
            return f"#{symbol_name(prefix, name)}"
        case Memory(base=base, table=Symbol(name)):
            return f"{symbol_name(prefix, name)}({_operand(base, prefix)})"
        case Memory(Mode.ABSOLUTE, word=word) if word and word.buffer is PORTS:
            return f"&{word.name}"
        case Memory(Mode.INDEXED, base, offset):
            return f"{offset}({_operand(base, prefix)})"
        case Memory(mode, base):
            return f"@{_operand(base, prefix)}{'+' if mode is Mode.INCREMENT else ''}"
    raise ValueError(f"{operand} has not been through the passes")
