"""The hardware multiplier's registers, and when each may be touched (SLAU049F chapter 7, SLAU367P chapter 5)."""

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import SR, Buffer, Memory, Mode, Word

PORTS = Buffer("multiplier")


def _ports(offset: int, *names: str) -> tuple[Word, ...]:
    return tuple(Word(PORTS, offset // 2 + index, name) for index, name in enumerate(names))


# Keyed by the operand's length in words, low word first.
MULTIPLY = {1: _ports(0x00, "MPY"), 2: _ports(0x10, "MPY32L", "MPY32H")}
ACCUMULATE = {1: _ports(0x04, "MAC"), 2: _ports(0x18, "MAC32L", "MAC32H")}
START = {1: _ports(0x08, "OP2"), 2: _ports(0x20, "OP2L", "OP2H")}
# Keyed by the length of the longer operand.
RESULT = {1: _ports(0x0A, "RESLO", "RESHI"), 2: _ports(0x24, "RES0", "RES1", "RES2", "RES3")}
(SUMEXT,) = _ports(0x0E, "SUMEXT")
(CONTROL,) = _ports(0x2C, "MPY32CTL0")
MODE_BITS = 0x030C  # in MPY32CTL0: MPYFRAC, MPYSAT, MPYDLYWRTEN and MPYDLY32
(OP2,), (OP2L, OP2H) = START.values()

FIRST_OPERAND_WORDS = {
    port: index + 1 for table in (MULTIPLY, ACCUMULATE) for ports in table.values() for index, port in enumerate(ports)
}
RESULT_INDEX = {port: index for ports in RESULT.values() for index, port in enumerate(ports)} | {SUMEXT: 4}
BY_INDEX = {port.index: port for port in (*FIRST_OPERAND_WORDS, *RESULT_INDEX, OP2, OP2L, OP2H, CONTROL)}

# Cycles from a write until RES0 to RES3 and the carry are ready, by the first operand's words and the port written.
_MPY32_LATENCY = {
    (1, OP2): (3, 3, 4, 4, 3),
    (2, OP2): (3, 5, 6, 7, 7),
    (1, OP2L): (3, 5, 6, 7, 7),
    (1, OP2H): (0, 3, 4, 4, 4),
    (2, OP2L): (3, 8, 10, 11, 11),
    (2, OP2H): (0, 3, 5, 6, 6),
}
_MPY16_LATENCY = {(1, OP2): (3, 3, 3, 3, 3)}


def address(chip: Chip, port: Word) -> int:
    return chip.multiplier_base + 2 * port.index


def absolute(chip: Chip, port: Word) -> Memory:
    return Memory(Mode.ABSOLUTE, SR, address(chip, port), port)


def ports_by_address(chip: Chip) -> dict[int, Word]:
    """The multiplier's registers that this chip has."""
    last = {0: -1, 16: SUMEXT.index, 32: max(BY_INDEX)}[chip.multiplier_bits]
    return {address(chip, port): port for port in BY_INDEX.values() if port.index <= last}


class Clock:
    """Applies the safe rule: no register but OP2H is touched before TI's table says that it is ready.

    Code that keeps it is right, and takes the same time, whether or not the chip would have held the access back.
    """

    def __init__(self, chip: Chip) -> None:
        self._latency = _MPY32_LATENCY if chip.multiplier_bits == 32 else _MPY16_LATENCY
        self._first_words = 1
        self._ready = [0] * 5
        self.idle_from = 0

    def readable_from(self, port: Word) -> int:
        return self._ready[RESULT_INDEX[port]]

    def writable_from(self, port: Word) -> int:
        return 0 if port is OP2H else self.idle_from

    def write(self, port: Word, cycle: int) -> None:
        """Note a write that lands at `cycle`."""
        if port in FIRST_OPERAND_WORDS:
            self._first_words = FIRST_OPERAND_WORDS[port]
            return
        ready = [cycle + latency for latency in self._latency[self._first_words, port]]
        if port is OP2H:
            ready = list(map(max, ready, self._ready))
        self._ready = ready
        self.idle_from = max(ready)
