"""The numbers of AES-128 (FIPS 197), and the kernels that runtime-c/ciphers/fg_blocks.inc declares."""

from dataclasses import dataclass

from fieldgen.interface.functions import Extent, Function, Kind, Role

ROUNDS, BLOCK_BYTES, ROWS, COLUMNS = 10, 16, 4, 4
REDUCTION = 0x1B  # x^8 in the field
ROUND_CONSTANT_AFTER_LAST = 0x6C

_BLOCK, _SCHEDULE = Extent(BLOCK_BYTES // 2, "halfwords"), Extent((ROUNDS + 1) * BLOCK_BYTES // 2, "halfwords")
_EXTENTS = {"out": _BLOCK, "in": _BLOCK, "schedule": _SCHEDULE, "inverse": _SCHEDULE, "key": Extent(16, "bytes")}
_BLOCKS = {"out": Kind.STATE, "in": Kind.TABLE}


def _kernel(name: str, parameters: dict[str, Kind], formula: str) -> Function:
    return Function(
        f"aes_{name}", parameters, formula, extents={name: _EXTENTS[name] for name in parameters}, role=Role.KERNEL
    )


EXPAND = _kernel("expand", {"schedule": Kind.STATE, "key": Kind.BYTES_IN}, "Makes the 11 round keys.")
INVERT = _kernel("invert", {"inverse": Kind.STATE, "schedule": Kind.TABLE}, "Makes those for decryption.")
ENCRYPT = _kernel("encrypt", _BLOCKS | {"schedule": Kind.TABLE}, "Encrypts a block. out may be in.")
DECRYPT = _kernel("decrypt", _BLOCKS | {"inverse": Kind.TABLE}, "Decrypts a block. out may be in.")


def product(x: int, y: int) -> int:
    total = 0
    for bit in reversed(range(8)):
        total = (total << 1 & 0xFF) ^ REDUCTION * (total >> 7) ^ x * (y >> bit & 1)
    return total


def _sbox() -> bytes:
    powers = [1]
    while len(powers) < 255:
        powers.append(product(powers[-1], 3))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    sums = (x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4 for _, x in sorted(inverses.items()))
    return bytes((x ^ x >> 8 ^ 0x63) & 0xFF for x in sums)


@dataclass(frozen=True)
class Direction:
    function: Function
    name: str  # the prefix of its tables' names
    sbox: bytes
    mix: tuple[int, ...]  # the first column of MixColumns' matrix
    shift: int  # how many columns ShiftRows moves row 1 by

    def source(self, column: int, row: int) -> int:
        """The column from which ShiftRows brings that byte."""
        return (column + self.shift * row) % COLUMNS


FORWARD = Direction(ENCRYPT, "kernel_aes_forward", _sbox(), (2, 1, 1, 3), 1)
BACKWARD = Direction(DECRYPT, "kernel_aes_backward", bytes(map(FORWARD.sbox.index, range(256))), (14, 9, 13, 11), -1)
