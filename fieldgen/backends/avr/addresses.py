"""Follows symbolic addresses through the bytes that hold them, so that an access knows its region."""

from collections.abc import Sequence
from typing import NamedTuple

from fieldgen.machine.terms import Field, Sum, Term, Value, bounds, field


class Part(NamedTuple):
    """A byte that equals `field(address, 8 * position, 8)`. The address's higher bytes may be any."""

    address: Value
    position: int


class Addresses:
    """All that it records are identities between terms, so none is ever outdated."""

    def __init__(self) -> None:
        self._bytes: dict[Part, Value] = {}
        self.parts: dict[Value, Part] = {}
        self._carries: dict[tuple[Value, int, int], tuple[Value, Value]] = {}  # out of an address plus a distance

    def byte(self, address: Value, position: int) -> Value:
        if (found := self._bytes.get(part := Part(address, position))) is None:
            found = self._bytes[part] = field(address, 8 * position, 8)
            if isinstance(found, Term):
                self.parts[found] = part
        return found

    def whole(self, held: Sequence[Value]) -> Value | None:
        """The address that these bytes make, lowest first, modulo their weight. None if they are not known to."""
        parts = [self.parts.get(byte) for byte in held]
        if (top := parts[-1]) is None:
            return None
        for position, part in enumerate(parts):
            if part is None or part.position != position or not _agree(part.address, top.address, position + 1):
                return None
        return _nearest(top.address, len(held))

    def moved(self, part: Part, sign: int, amount: Value, carry: Value, carry_out: Value) -> Value:
        """Adds the amount and the carry to a byte of an address, or subtracts them, and follows the result."""
        address, position = part
        distance = (amount + carry) * 256**position
        if (lower := self._carries.get((carry, sign, position))) and _agree(lower[0], address, position):
            distance = lower[1] + amount * 256**position
        if isinstance(carry_out, Term):
            self._carries[carry_out, sign, position + 1] = address, distance
        return self.byte(_nearest(address + distance * sign, max(position + 1, 2)), position)


def rejoined(offset: Value) -> Value:
    """Puts the bytes of a product together again, since the whole has a narrower range than the sum of its bytes."""
    for low, factor in offset.parts if isinstance(offset, Sum) else ():
        if isinstance(low, Field) and low.start == 0 and low.width:
            whole = offset + (low.base - low - (field(low.base, low.width) << low.width)) * factor
            if _spread(whole) < _spread(offset):
                offset = whole
    return offset


def _spread(value: Value) -> int:
    low, high = bounds(value)
    return high - low


def _agree(x: Value, y: Value, length: int) -> bool:
    """Whether two addresses are known to be equal in that many low bytes."""
    difference = 0 if x is y else x - y
    if isinstance(difference, Sum):
        return not any(number % 256**length for number in (difference.constant, *(f for _, f in difference.parts)))
    return isinstance(difference, int) and not difference % 256**length


def _nearest(address: Value, length: int) -> Value:
    """SUBI and SBCI add by subtracting a large number, so this finds the shortest offset with the same low bytes."""
    weight = 256**length
    excess = (address.constant + weight // 2) // weight * weight if isinstance(address, Sum) else 0
    return address - excess if excess else address
