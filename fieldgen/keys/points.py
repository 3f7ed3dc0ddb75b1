"""Points as bytes, in the form of SEC 1 or of Zcash."""

from dataclasses import dataclass

from fieldgen.sets.group import Affine, Subgroup
from fieldgen.support.errors import BadInput

BADLY_ENCODED = "the public key is not encoded as its standard says"
NOT_IN_GROUP = "the public key is not a point of the curve, or its order is wrong"

_COMPRESSED, _INFINITE, _LARGE_Y = 0x80, 0x40, 0x20  # Zcash's flags, which take the first byte's top bits
_FLAGS = _COMPRESSED | _INFINITE | _LARGE_Y


@dataclass(frozen=True)
class PointFormat:
    group: Subgroup
    is_zcash: bool = False

    def encode(self, point: Affine) -> bytes:
        """Uncompressed."""
        numbers = (number for coordinate in point for number in self._as_written(coordinate.numbers))
        body = b"".join(number.to_bytes(self._number_bytes) for number in numbers)
        return body if self.is_zcash else b"\4" + body

    def decode(self, data: bytes) -> Affine:
        """A member of the group, from either form. The data must have the length of one of them."""
        curve, size = self.group.curve, self._number_bytes
        if self.is_zcash:
            if data[0] & _INFINITE:
                raise BadInput(NOT_IN_GROUP)
            header, body = data[0] & _FLAGS, bytes([data[0] & ~_FLAGS]) + data[1:]
            uncompressed, signs = 0, {_COMPRESSED: 0, _COMPRESSED | _LARGE_Y: 1}
        else:
            header, body = data[0], data[1:]
            uncompressed, signs = 4, {2: 0, 3: 1}
        numbers = tuple(int.from_bytes(body[start : start + size]) for start in range(0, len(body), size))
        x, y = self._as_written(numbers[: curve.degree]), self._as_written(numbers[curve.degree :])
        if not (header == uncompressed if y else header in signs) or max(numbers) >= curve.field_size:
            raise BadInput(BADLY_ENCODED)
        for point in curve.points_with(curve.element(*x)):
            is_meant = point[1].numbers == y if y else self._sign(point) == signs[header]
            if is_meant and curve.annihilates(self.group.order, point):
                return point
        raise BadInput(NOT_IN_GROUP)

    @property
    def _number_bytes(self) -> int:
        return -(-(self.group.curve.field_size - 1).bit_length() // 8)

    def _as_written(self, numbers: tuple[int, ...]) -> tuple[int, ...]:
        """Zcash puts the upper half of an element of Fp2 first."""
        return numbers[::-1] if self.is_zcash else numbers

    def _sign(self, point: Affine) -> int:
        if not self.is_zcash:
            return self.group.curve.sign(point)
        leading = next(filter(None, self._as_written(point[1].numbers)), 0)
        return int(2 * leading > self.group.curve.field_size)
