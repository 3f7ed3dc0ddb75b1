"""AES-128 (FIPS 197). Only encryption: whatever opens a message is checked on what the reference sealed."""

import struct

BLOCK = 16


def _times_x(byte: int) -> int:
    return byte << 1 ^ 0x11B * (byte >> 7)


def _substitution() -> list[int]:
    powers = [1]  # of x + 1, which generates the field
    for _ in range(254):
        powers.append(powers[-1] ^ _times_x(powers[-1]))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = (b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4 for _, b in sorted(inverses.items()))
    return [(bits ^ bits >> 8 ^ 0x63) & 0xFF for bits in spread]


def _mixed(row: int, byte: int) -> int:
    """What a byte in that row adds to its column in MixColumns."""
    column = [_times_x(byte), byte, byte, _times_x(byte) ^ byte]
    return int.from_bytes(bytes(column[(index - row) % 4] for index in range(4)))


_S = _substitution()
_SHIFT_ROWS = [(index + 4 * (index % 4)) % BLOCK for index in range(BLOCK)]
# For each byte of the state, what each of its values adds to the state after a round.
_ROUND = [[_mixed(to % 4, byte) << 32 * (3 - to // 4) for byte in _S] for to in map(_SHIFT_ROWS.index, range(BLOCK))]


class Aes:
    """A block is a big-endian integer."""

    def __init__(self, key: bytes) -> None:
        words, constant = list(struct.unpack(">4I", key)), 1
        while len(words) < 44:
            word = words[-1]
            if len(words) % 4 == 0:
                a, b, c, d = (_S[byte] for byte in word.to_bytes(4))
                word, constant = int.from_bytes(bytes([b ^ constant, c, d, a])), _times_x(constant)
            words.append(words[-4] ^ word)
        self._keys = [int.from_bytes(struct.pack(">4I", *words[at : at + 4])) for at in range(0, 44, 4)]

    def __call__(self, block: int) -> int:
        state = (block ^ self._keys[0]).to_bytes(BLOCK)
        for total in self._keys[1:-1]:
            for table, byte in zip(_ROUND, state, strict=True):
                total ^= table[byte]
            state = total.to_bytes(BLOCK)
        return int.from_bytes(bytes(_S[state[index]] for index in _SHIFT_ROWS)) ^ self._keys[-1]


def blocks(data: bytes) -> list[bytes]:
    """The last is padded with zeros."""
    return [data[at : at + BLOCK].ljust(BLOCK, b"\0") for at in range(0, len(data), BLOCK)]


def counter_mode(aes: Aes, counter: int, text: bytes, counting_bits: int = 128) -> bytes:
    """Only the low bits count, and they wrap."""
    period = 1 << counting_bits
    fixed = counter - counter % period
    mixed = (int.from_bytes(block) ^ aes(fixed + (counter + i) % period) for i, block in enumerate(blocks(text)))
    return b"".join(block.to_bytes(BLOCK) for block in mixed)[: len(text)]
