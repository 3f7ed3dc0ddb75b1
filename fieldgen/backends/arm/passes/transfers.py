"""Brings loads together, and makes one instruction of a run of loads or stores."""

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import SP
from fieldgen.machine.load_store import WORD_BYTES, Address, Instruction, Register, instruction

_MULTIPLE = {isa.LDR: isa.LDM, isa.STR: isa.STM, isa.VLDR: isa.VLDM, isa.VSTR: isa.VSTM}
_MOST_IN_A_LIST = 16


def with_loads_paired(code: list[Instruction]) -> list[Instruction]:
    """On the Cortex-M4 a load that follows another takes one cycle, not two. So a run moves up to the one before it."""
    result: list[Instruction] = []
    for step in code:
        place = len(result)
        while _is_plain_load(step) and place and _may_precede(step, result[place - 1]):
            place -= 1
            if result[place].operation is isa.LDR:
                place += 1
                break
        follows_a_load = place > 0 and result[place - 1].operation is isa.LDR
        result.insert(place if follows_a_load else len(result), step)
    return result


def _is_plain_load(step: Instruction) -> bool:
    return step.operation is isa.LDR and isinstance(step.operands[1].offset, int) and not step.operands[1].advances


def _may_precede(load: Instruction, other: Instruction) -> bool:
    """No kernel loads through one pointer what it has stored through another, unless it made that pointer since."""
    target, address = load.operands
    if other.operation is isa.STM:  # Its pointer may lead into the frame.
        return False
    read, written = isa.registers_of(other)
    is_stored = other.operation in isa.STORES and other.operands[1].base == address.base
    if other.operation.form in ("L", "S") or (
        is_stored and abs(other.operands[1].offset - address.offset) < WORD_BYTES
    ):
        return False
    return target not in read | written and address.base not in written


def with_runs_merged(code: list[Instruction], chip: Chip) -> list[Instruction]:
    """The pointer moves past each run, and later offsets follow it."""
    code, result = list(code), []
    index = 0
    while index < len(code):
        registers = _run_at(code, index)
        size = 4 if code[index].operation in (isa.LDR, isa.STR) else 8
        base = code[index].operands[1].base if registers else SP
        if len(registers) > 1 and _rebased(code, index + len(registers), base, size * len(registers), chip):
            result.append(instruction(_MULTIPLE[code[index].operation], base, tuple(registers)))
            index += len(registers)
        else:
            result.append(code[index])
            index += 1
    return result


def _run_at(code: list[Instruction], start: int) -> list[Register]:
    operation, operands = code[start]
    if operation not in _MULTIPLE or operands[1].base == SP:
        return []
    registers: list[Register] = []
    base, is_core = operands[1].base, operands[0].bank == "r"
    for step in code[start : start + _MOST_IN_A_LIST]:
        if step.operation is not operation or step.operands[1] != Address(base, len(registers) * (4 if is_core else 8)):
            break
        register = step.operands[0]
        gap = register.number - registers[-1].number if registers else 1
        if register == base or gap < 1 or (gap > 1 and not is_core):
            break
        registers.append(register)
    return registers


def _rebased(code: list[Instruction], start: int, base: Register, distance: int, chip: Chip) -> bool:
    """Changes the code only if all later uses of the pointer can take that."""
    changes: dict[int, list[Instruction]] = {}
    for index in range(start, len(code)):
        operation, operands = code[index]
        read, written = isa.registers_of(code[index])
        if operation.form in ("L", "S"):
            return False
        if operation is isa.ADD and operands[:2] == (base, base) and isinstance(operands[2], int):
            if (left := operands[2] - distance) < 0 or not isa.is_immediate(left, chip):
                return False
            changes[index] = [instruction(isa.ADD, base, base, left)] if left else []
            break
        if base in read:
            if operation.form[1:] != "A" or (operation in isa.STORES and operands[0] == base):
                return False
            _, offset, advances = operands[1]
            if advances or not isinstance(offset, int) or offset - distance not in isa.reach(operation, chip):
                return False
            changes[index] = [instruction(operation, operands[0], Address(base, offset - distance))]
        if base in written:
            break
    for index, steps in changes.items():
        code[index : index + 1] = steps
    return True
