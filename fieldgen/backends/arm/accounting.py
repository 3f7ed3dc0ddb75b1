"""What the Cortex-M4's cycles are spent on."""

from collections.abc import Iterator, Sequence

from fieldgen.backends.accounts import Account, Charge, Executed
from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.timing import NOTHING, cost
from fieldgen.machine.load_store import Shifted

_ACCOUNTS = {
    **dict.fromkeys(isa.PRODUCTS, Account.PRODUCTS),  # binary fields too, which use products with holes
    **dict.fromkeys((*isa.LOADS, *isa.STORES, isa.LDM, isa.STM, isa.STASH, isa.UNSTASH), Account.MEMORY),
    **dict.fromkeys((isa.MOV, isa.MOVW, isa.MOVT, isa.ADDRESS_OF), Account.MOVES),
    **dict.fromkeys((isa.PUSH, isa.POP, isa.BL, isa.BX, *isa.CONDITIONS), Account.CONTROL),
}
_PIPELINED_LOAD = 1


def charges(chip: Chip, trace: Sequence[Executed], is_binary: bool) -> Iterator[Charge]:
    previous = NOTHING
    for step, jumps, reads_table, _ in trace:
        operation, operands = step
        account = _ACCOUNTS.get(operation, Account.ARITHMETIC)
        if operation is isa.MOV and isinstance(operands[1], Shifted):
            account = Account.SHIFTS
        elif operation.compute and operands[0] == isa.SP:
            account = Account.CONTROL
        words = len(operands[-1]) if operation is isa.LDM else 1
        least = _PIPELINED_LOAD * words if reads_table else 0
        yield Account.TABLES, least
        yield account, cost(step, previous, chip, jumps=jumps) - least
        previous = step
