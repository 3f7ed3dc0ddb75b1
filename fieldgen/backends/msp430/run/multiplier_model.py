"""The multiplier's unsigned modes, for the interpreter."""

from fieldgen.backends.msp430 import multiplier as ports
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS, WORD_MASK, Word
from fieldgen.errors import MachineFault

_ACCUMULATING = {port for operand in ports.ACCUMULATE.values() for port in operand}
_LEFT_BY_OTHERS = 0x5A5A_A5A5_5A5A_A5A5


class MultiplierModel:
    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self.reset()

    def reset(self) -> None:
        self._clock = ports.Clock(self._chip)
        self._first = self._second_low = self._result = _LEFT_BY_OTHERS
        self._carry = self._first_words = 1
        self._accumulates = True

    def read(self, port: Word, cycle: int) -> int:
        if port not in ports.RESULT_INDEX or cycle < self._clock.readable_from(port):
            raise MachineFault(f"{port.name} is read before it is ready")
        if port is ports.SUMEXT:
            return self._carry
        return self._result >> ports.RESULT_INDEX[port] * WORD_BITS & WORD_MASK

    def write(self, port: Word, value: int, cycle: int) -> None:
        if port in ports.RESULT_INDEX:
            raise MachineFault(f"{port.name} is written, which erratum MPY2 forbids")
        if cycle < self._clock.writable_from(port):
            raise MachineFault(f"{port.name} is written while the multiplier is busy")
        self._clock.write(port, cycle)
        if port in ports.FIRST_OPERAND_WORDS:
            self._first_words = ports.FIRST_OPERAND_WORDS[port]
            self._first = value if self._first_words == 1 else self._first & WORD_MASK | value << WORD_BITS
            self._accumulates = port in _ACCUMULATING
        elif port is ports.OP2L:
            self._second_low = value
        elif port is ports.OP2H:
            self._multiply(self._second_low | value << WORD_BITS, 64)
        else:
            self._multiply(value, 32 * self._first_words)

    def _multiply(self, second: int, result_bits: int) -> None:
        earlier = self._result % (1 << result_bits) if self._accumulates else 0
        self._carry, self._result = divmod(earlier + self._first * second, 1 << result_bits)
