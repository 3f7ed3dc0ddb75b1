"""GCM (SP 800-38D), and SGCM, which differs only in the field of its hash."""

from dataclasses import dataclass
from typing import Protocol

from fieldgen.reference.ciphers.aes import BLOCK, Aes, blocks, counter_mode

SOPHIE_GERMAIN_PRIME = 2**128 + 12451


class HashField(Protocol):
    order: int

    def element(self, block: bytes) -> int: ...

    def block(self, element: int) -> bytes: ...

    def hash_key(self, encrypted_zero: bytes) -> int: ...

    def add(self, a: int, b: int) -> int: ...

    def subtract(self, a: int, b: int) -> int: ...

    def multiply(self, a: int, b: int) -> int: ...


class _Binary:
    """The top bit is the constant coefficient."""

    order = 2**128

    def element(self, block: bytes) -> int:
        return int.from_bytes(block)

    def block(self, element: int) -> bytes:
        return element.to_bytes(BLOCK)

    def add(self, a: int, b: int) -> int:
        return a ^ b

    def hash_key(self, encrypted_zero: bytes) -> int:
        return self.element(encrypted_zero)

    subtract = add

    def multiply(self, a: int, b: int) -> int:
        product = 0
        for bit in f"{a:0128b}":
            if bit == "1":
                product ^= b
            b = b >> 1 ^ 0xE1 << 120 if b & 1 else b >> 1
        return product


class _Prime:
    order = SOPHIE_GERMAIN_PRIME

    def element(self, block: bytes) -> int:
        return int.from_bytes(block, "little")

    def block(self, element: int) -> bytes:
        return (element % 2**128).to_bytes(BLOCK, "little")

    def hash_key(self, encrypted_zero: bytes) -> int:
        return self.element(encrypted_zero) + 2

    def add(self, a: int, b: int) -> int:
        return (a + b) % self.order

    def subtract(self, a: int, b: int) -> int:
        return (a - b) % self.order

    def multiply(self, a: int, b: int) -> int:
        return a * b % self.order


@dataclass(frozen=True)
class Gcm:
    field: HashField

    def seal(self, key: bytes, tag_length: int, nonce: bytes, ad: bytes, text: bytes) -> bytes:
        aes = Aes(key)
        h = self._hash_key(aes)
        first = int.from_bytes(nonce + b"\0\0\0\1" if len(nonce) == 12 else self._hash(h, b"", nonce))
        ciphertext = counter_mode(aes, first >> 32 << 32 | (first + 1) % 2**32, text, 32)
        return ciphertext + counter_mode(aes, first, self._hash(h, ad, ciphertext)[:tag_length])

    def nonce_that_hashes_to(self, key: bytes, element: int) -> bytes:
        """Of one block. It lets a test choose the first counter."""
        field = self.field
        inverse = h = self._hash_key(Aes(key))
        for bit in f"{field.order - 2:b}"[1:]:
            inverse = field.multiply(inverse, inverse)
            inverse = field.multiply(inverse, h) if bit == "1" else inverse
        before_lengths = field.subtract(field.multiply(element, inverse), field.element((8 * BLOCK).to_bytes(BLOCK)))
        return field.block(field.multiply(before_lengths, inverse))

    def _hash_key(self, aes: Aes) -> int:
        return self.field.hash_key(aes(0).to_bytes(BLOCK))

    def _hash(self, h: int, first: bytes, second: bytes) -> bytes:
        field, y = self.field, 0
        for block in (*blocks(first), *blocks(second), (8 * len(first)).to_bytes(8) + (8 * len(second)).to_bytes(8)):
            y = field.multiply(field.add(y, field.element(block)), h)
        return field.block(y)


GCM, SGCM = Gcm(_Binary()), Gcm(_Prime())
