"""What the MSP430's cycles are spent on."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fieldgen.backends.accounts import Account, Charge, Executed
from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Instruction, Memory, Mode
from fieldgen.backends.msp430.timing import SOURCE_CYCLES, cycles

_CHEAPEST_READ = SOURCE_CYCLES[Mode.INDIRECT]
_CHEAPEST_WRITE = Instruction(isa.MOV, isa.REGISTERS[4], Memory(Mode.ABSOLUTE, isa.SR))
_SHIFTS = (isa.RRC, isa.RRA, isa.SWPB, isa.SXT)


def charges(chip: Chip, trace: Sequence[Executed], is_binary: bool) -> Iterator[Charge]:
    """The floor is the multiplier's accesses replayed alone, each at its cheapest and as soon as it is allowed.

    So it includes waits, and other work that is done during those costs nothing.
    """
    clock, now, write = multiplier.Clock(chip), 0, cycles(_CHEAPEST_WRITE, chip.core)
    others = Counter[Account]()  # since the last product began
    for instruction, _, reads_table, ports in trace:
        reads = [port for port in ports if port in multiplier.RESULT_INDEX]
        # An instruction that both reads and writes is fetched only once.
        accesses = {port: _CHEAPEST_READ if port in reads else write - len(reads) for port in ports}
        lookup = _CHEAPEST_READ if reads_table else 0
        yield Account.TABLES, lookup
        least = sum(accesses.values()) + lookup
        others.update(_beyond(least, instruction, cycles(instruction, chip.core)))
        for port, cost in accesses.items():
            wait = max(0, (clock.readable_from if port in reads else clock.writable_from)(port) - now - cost)
            now += cost + wait
            yield Account.PRODUCTS, cost + wait
            _hide(others, wait)
            if port not in reads:
                clock.write(port, now)
            if port in (multiplier.OP2, multiplier.OP2L):
                yield from others.items()
                others.clear()
    yield from others.items()


def _hide(others: Counter[Account], wait: int) -> None:
    """NOPs are the first to lie in a wait, and then what it took to fetch the operands."""
    for account in (Account.WAITS, Account.MEMORY, *others):
        hidden = min(wait, others[account])
        others[account] -= hidden
        wait -= hidden


def _beyond(least: int, instruction: Instruction, total: int) -> dict[Account, int]:
    """The cycles that are not the floor's. An operation takes one, and its operands in memory the rest."""
    account = _account(instruction)
    in_memory = isinstance(instruction.source, Memory) or isinstance(instruction.destination, Memory)
    if account is Account.CONTROL or not in_memory:
        return {account: total - least}
    if least or account is Account.MOVES:
        return {Account.MEMORY: total - least}
    return {account: 1, Account.MEMORY: total - 1}


def _account(instruction: Instruction) -> Account:
    operation, source, destination = instruction.operation, instruction.source, instruction.destination
    if destination is isa.CG:
        return Account.WAITS
    if not operation.compute or destination in (isa.PC, isa.SP, isa.SR) or source == isa.next_at(isa.SP):
        return Account.CONTROL
    if operation in _SHIFTS or (operation in (isa.ADD, isa.ADDC) and source == destination):
        return Account.SHIFTS
    return Account.MOVES if operation in (isa.MOV, isa.MOVA) else Account.ARITHMETIC
