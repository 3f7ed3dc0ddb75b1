"""What an instruction costs: cycles by the Cortex-M4's manual with no wait states, and on the other cores, one."""

from collections.abc import Iterable
from itertools import pairwise

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import PC, SP
from fieldgen.machine.load_store import COMMENT, Instruction

NOTHING = Instruction(COMMENT)
_REFILLS = {isa.BL: 1, isa.BX: 2}
_REFILL_AFTER_LOAD = 3
_SINGLE_LOADS = (isa.LDR, isa.LDRB)


def cost(step: Instruction, previous: Instruction, chip: Chip, *, jumps: bool = False) -> int:
    """`previous` was executed straight before it."""
    operation, operands = step
    if not chip.has_cycles or operation.compute or operation is isa.ADDRESS_OF:
        return isa.instruction_count(operation, chip)
    if operation.form in ("L", "S", "r"):
        return 1 + _REFILLS.get(operation, jumps)
    if operation.form[-1] == "{":
        address, cycles = {operands[0] if operation.form[0] == "!" else SP}, 1 + len(operands[-1])
        cycles += _REFILL_AFTER_LOAD * (PC in operands[-1])
    else:
        base, offset, _ = operands[1]
        address = {base, getattr(offset, "register", offset)}
        is_pipelined = previous.operation in _SINGLE_LOADS and previous.operands[0] not in address
        cycles = 1 if is_pipelined or (operation in isa.STORES and isinstance(offset, int)) else 2
    is_arithmetic = previous.operation.compute is not None and previous.operation is not isa.UNSTASH
    waits = is_arithmetic and not address.isdisjoint(isa.registers_of(previous)[1])
    return cycles + waits


def straight_cost(code: Iterable[Instruction], chip: Chip) -> int:
    """Of running each instruction once."""
    executed = [step for step in code if step.operation.mnemonic]
    return sum(cost(step, previous, chip) for previous, step in pairwise([NOTHING, *executed]))
