"""The multiplier's unsigned modes, for the interpreter and the prover. What TI leaves undefined is a fault."""

from fieldgen.backends.msp430 import multiplier as ports
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS, WORD_MASK, Word
from fieldgen.support.errors import MachineFault

_ACCUMULATING = {port for operand in ports.ACCUMULATE.values() for port in operand}
_LOW_HALF = {high: low for low, high in (ports.MULTIPLY[2], ports.ACCUMULATE[2], ports.START[2])}


class MultiplierModel:
    """Its values may be terms, so it never compares them."""

    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self.reset()

    def reset(self) -> None:
        """Leaves the multiplier as a routine finds it: idle, and with nothing in it to rely on."""
        self._clock = ports.Clock(self._chip)
        self._last_written: Word | None = None
        self._first = self._low_half = self._result = self._carry = 0
        self._first_words = self._result_words = 0
        self._accumulates = False
        self._has_clear_modes = not self._chip.clears_modes  # for certain

    def is_idle(self, cycle: int) -> bool:
        return cycle >= self._clock.idle_from and self._last_written is not ports.OP2L

    def read(self, port: Word, cycle: int) -> int:
        if port not in ports.RESULT_INDEX:
            raise MachineFault(f"{port.name} is read, but holds no result")
        if cycle < self._clock.readable_from(port) or self._last_written is ports.OP2L:
            raise MachineFault(f"{port.name} is read before it is ready")
        index = 0 if port is ports.SUMEXT else ports.RESULT_INDEX[port]
        if index >= self._result_words:
            raise MachineFault(f"{port.name} is read, but no product has set it")
        return self._carry if port is ports.SUMEXT else self._result >> index * WORD_BITS & WORD_MASK

    def write(self, port: Word, value: int, cycle: int) -> None:
        if port in ports.RESULT_INDEX:
            raise MachineFault(f"{port.name} is written, which erratum MPY2 forbids")
        if cycle < self._clock.writable_from(port) or (self._last_written is ports.OP2L and port is not ports.OP2H):
            raise MachineFault(f"{port.name} is written while the multiplier is busy")
        if port is ports.CONTROL:  # which also holds the carry, and the first operand's width and mode
            self.reset()
            self._has_clear_modes = isinstance(value, int) and not value & ports.MODE_BITS
            return
        if not self._has_clear_modes:
            raise MachineFault(f"{port.name} is written while the mode bits of {ports.CONTROL.name} may be set")
        if port in _LOW_HALF:
            if self._last_written is not _LOW_HALF[port]:
                raise MachineFault(f"{port.name} is written, but not straight after {_LOW_HALF[port].name}")
            value = self._low_half + (value << WORD_BITS)
        self._clock.write(port, cycle)
        self._last_written, self._low_half = port, value
        if port in ports.FIRST_OPERAND_WORDS:
            self._first, self._first_words = value, ports.FIRST_OPERAND_WORDS[port]
            self._accumulates = port in _ACCUMULATING
        elif port is not ports.OP2L:
            self._multiply(value, 4 if port is ports.OP2H else 2 * self._first_words)

    def _multiply(self, second: int, words: int) -> None:
        if not self._first_words:
            raise MachineFault("a product is started with no first operand")
        if self._accumulates and self._result_words < words:
            raise MachineFault("a product is added to result registers that no product has set")
        mask = (1 << words * WORD_BITS) - 1
        total = self._first * second + (self._result & mask if self._accumulates else 0)
        self._carry, self._result, self._result_words = total >> words * WORD_BITS, total & mask, words
