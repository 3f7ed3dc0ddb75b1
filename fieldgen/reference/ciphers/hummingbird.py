"""Hummingbird-2 (Engels, Saarinen, Schweitzer and Smith, 2011)."""

import struct
from collections.abc import Sequence
from functools import cache

_MASK = 0xFFFF
_BOXES = (  # from the highest nibble down
    (7, 12, 14, 9, 2, 1, 5, 15, 11, 6, 13, 0, 4, 8, 10, 3),
    (4, 10, 1, 6, 8, 15, 7, 12, 3, 0, 14, 13, 5, 9, 11, 2),
    (2, 15, 12, 1, 5, 6, 10, 13, 14, 8, 3, 4, 0, 11, 9, 7),
    (15, 4, 5, 8, 9, 7, 2, 1, 10, 3, 0, 14, 6, 12, 13, 11),
)


def seal(key: bytes, tag_length: int, nonce: bytes, ad: bytes, text: bytes) -> bytes:
    state = State(key, nonce)
    ciphertext = _bytes([state.encrypt(word) for word in _words(text)])
    if len(text) % 2:
        ciphertext += bytes([text[-1] ^ state.encrypt(0) & 0xFF])
        state.encrypt(text[-1])  # so that the tag covers it
    for word in _words(ad):
        state.encrypt(word)
    return ciphertext + state.tag(tag_length // 2)


class State:
    def __init__(self, key: bytes, nonce: bytes) -> None:
        self._ka, self._kb, self._nonce = _words(key[:8]), _words(key[8:]), _words(nonce)
        self._low = self._high = self._nonce  # R1 to R4, and R5 to R8
        for i in range(4):
            r1, r2, r3, r4 = self._low
            t1 = _wd16(r1 + i, self._ka)
            t2 = _wd16(r2 + t1, self._kb)
            t3 = _wd16(r3 + t2, self._ka)
            t4 = _wd16(r4 + t3, self._kb)
            self._advance(_rotated(r1 + t4, 3), _rotated(r2 + t1, 15), _rotated(r3 + t2, 8), _rotated(r4 + t3, 1))

    def encrypt(self, word: int) -> int:
        r1, r2, r3, r4 = self._low
        t1 = _wd16(r1 + word, self._ka)
        t2 = _wd16(r2 + t1, _xor(self._kb, self._high))
        t3 = _wd16(r3 + t2, _xor(self._ka, self._high))
        self._advance(r1 + t3, r2 + t1, r3 + t2, r4 + r1 + t3 + t1)
        return (_wd16(r4 + t3, self._kb) + r1) & _MASK

    def tag(self, words: int) -> bytes:
        addends = [self._nonce[0] + words, *self._nonce[1:], *[0] * (words - 1)]
        return _bytes([self.encrypt(addend + self._low[0] + self._low[2]) for addend in addends][3:])

    def _advance(self, *low: int) -> None:
        self._low = [word & _MASK for word in low]
        self._high = _xor(self._high, self._low)


def _wd16(x: int, keys: Sequence[int]) -> int:
    for key in keys:
        x = _mixed(x & _MASK ^ key)
    return x


@cache
def _mixed(x: int) -> int:
    s = _BOXES[0][x >> 12] << 12 | _BOXES[1][x >> 8 & 15] << 8 | _BOXES[2][x >> 4 & 15] << 4 | _BOXES[3][x & 15]
    return s ^ _rotated(s, 6) ^ _rotated(s, 10)


def _rotated(word: int, left: int) -> int:
    return (word << left | (word & _MASK) >> 16 - left) & _MASK


def _xor(a: Sequence[int], b: Sequence[int]) -> list[int]:
    return [x ^ y for x, y in zip(a, b, strict=True)]


def _words(data: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(data) // 2}H", data))


def _bytes(words: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(words)}H", *words)
