"""Instructions as GNU assembly text."""

from collections.abc import Iterator, Sequence

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.isa import AddressByte, ClaimedRegister, Indirect, Instruction, Mode, X, Y, Z
from fieldgen.backends.shared.labels import LocalLabels
from fieldgen.interface.certificates import comment
from fieldgen.interface.functions import symbol_name

POINTER_NAMES = {X: "X", Y: "Y", Z: "Z"}
WITH_ITSELF = {isa.ADD: "lsl", isa.ADC: "rol", isa.EOR: "clr", isa.AND: "tst"}


def listing(code: Sequence[Instruction], prefix: str) -> Iterator[str]:
    """`prefix` starts the names of the set's symbols."""
    labels = LocalLabels({i.first: index for index, i in enumerate(code) if i.operation is isa.LABEL})
    for index, (operation, first, second) in enumerate(code):
        if operation is isa.COMMENT:
            yield f"    /* {first} */"
        elif operation is isa.LABEL:
            yield labels.definition(first)
        elif operation.form == "L":
            yield f"    {operation.mnemonic:<8}{labels.reference(first, index)}"
        elif operation in WITH_ITSELF and first == second:
            yield _with_claim(f"    {WITH_ITSELF[operation]:<8}r{first}", code[index])
        else:
            is_displaced = any(isinstance(operand, Indirect) and operand.displacement for operand in (first, second))
            operands = (
                _operand(kind, operand, prefix) for kind, operand in zip(operation.form, (first, second), strict=False)
            )
            mnemonic = f"{operation.mnemonic}d" if is_displaced else operation.mnemonic
            yield _with_claim(f"    {mnemonic:<8}{', '.join(operands)}".rstrip(), code[index])


def _with_claim(line: str, instruction: Instruction) -> str:
    operation, first, _ = instruction
    if not isinstance(first, ClaimedRegister):
        return line
    return f"{line:<24} ; {comment([('r0' if operation is isa.MUL else f'r{first}', first.claim)])}"


def _operand(kind: str, operand: int | str | Indirect | AddressByte, prefix: str) -> str:
    match operand:
        case Indirect(pointer, displacement, mode):
            name = POINTER_NAMES[pointer]
            if displacement:
                return f"{name}+{displacement}"
            return {Mode.INCREMENT: f"{name}+", Mode.DECREMENT: f"-{name}"}.get(mode, name)
        case AddressByte(symbol, part):
            return f"{isa.ADDRESS_OPERATORS[part]}({symbol_name(prefix, symbol)})"
        case str():
            return symbol_name(prefix, operand)
    if kind in "rupw":
        return f"r{operand}"
    return isa.PORTS[operand] if kind == "A" else str(operand) if operand < 0x40 else f"{operand:#04x}"
