"""What a random source may give to a function that draws a secret below n. Each is the bytes that it has."""

from collections.abc import Iterator

from fieldgen.checks.protocol_trial import Inputs
from fieldgen.reference.schemes import MOST_CANDIDATES

_FITS_EVERY_MACHINE = 1200


def hard_sources(secret: bytes, order: int) -> Iterator[Inputs]:
    """Random sources that fail, or whose first candidates must be rejected. `secret` is a valid candidate."""
    size = len(secret)
    stuck = bytes(min((MOST_CANDIDATES + 1) * size, _FITS_EVERY_MACHINE))
    yield from [(None,), (b"",), (secret[:-1],), (stuck,), (bytes(size) + secret,), (b"\xff" * size + secret,)]
    # The bits above the order's length are dropped, and no others.
    spare = max(8 * size - order.bit_length(), 0)
    for first in (0xFF00 >> spare & 0xFF | 1 >> spare, min(order - 1, 256**size - 1) >> 8 * size - 8):
        yield (bytes([first]) + bytes(size - 2) + b"\1",)


def long_sources(secret: bytes) -> Iterator[Inputs]:
    """The last candidate that may be taken, and the first that may not."""
    return ((bytes(len(secret) * failures) + secret,) for failures in (MOST_CANDIDATES - 1, MOST_CANDIDATES))
