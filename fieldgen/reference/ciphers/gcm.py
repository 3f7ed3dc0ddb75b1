"""GCM (SP 800-38D), and SGCM, which differs only in the field of its hash."""

from typing import Literal

from fieldgen.reference.ciphers.aes import BLOCK, Aes, blocks, counter_mode
from fieldgen.reference.integers import repeated

SOPHIE_GERMAIN_PRIME = 2**128 + 12451


class Gcm:
    """An element's top bit is its constant coefficient."""

    _order, _one, _added_to_hash_key = 2**128, 2**127, 0
    _byte_order: Literal["big", "little"] = "big"

    def seal(self, key: bytes, tag_length: int, nonce: bytes, ad: bytes, text: bytes) -> bytes:
        aes = Aes(key)
        h = self._hash_key(aes)
        first = int.from_bytes(nonce + b"\0\0\0\1" if len(nonce) == 12 else self._hash(h, b"", nonce))
        ciphertext = counter_mode(aes, first >> 32 << 32 | (first + 1) % 2**32, text, 32)
        return ciphertext + counter_mode(aes, first, self._hash(h, ad, ciphertext)[:tag_length])

    def nonce_that_hashes_to(self, key: bytes, element: int) -> bytes:
        """The nonce has one block. It lets a test choose the first counter."""
        inverse = repeated(self._multiply, self._one, self._hash_key(Aes(key)), self._order - 2)
        before_lengths = self._subtract(self._multiply(element, inverse), self.element((8 * BLOCK).to_bytes(BLOCK)))
        return self._block(self._multiply(before_lengths, inverse))

    def element(self, block: bytes) -> int:
        return int.from_bytes(block, self._byte_order)

    def _block(self, element: int) -> bytes:
        return (element % 2**128).to_bytes(BLOCK, self._byte_order)

    def _hash_key(self, aes: Aes) -> int:
        return self.element(aes(0).to_bytes(BLOCK)) + self._added_to_hash_key

    def _hash(self, h: int, first: bytes, second: bytes) -> bytes:
        y = 0
        for block in (*blocks(first), *blocks(second), (8 * len(first)).to_bytes(8) + (8 * len(second)).to_bytes(8)):
            y = self._multiply(self._add(y, self.element(block)), h)
        return self._block(y)

    def _add(self, a: int, b: int) -> int:
        return a ^ b

    _subtract = _add

    def _multiply(self, a: int, b: int) -> int:
        product = 0
        for bit in f"{a:0128b}":
            if bit == "1":
                product ^= b
            b = b >> 1 ^ 0xE1 << 120 if b & 1 else b >> 1
        return product


class _Sgcm(Gcm):
    _order, _one, _added_to_hash_key = SOPHIE_GERMAIN_PRIME, 1, 2
    _byte_order = "little"

    def _add(self, a: int, b: int) -> int:
        return (a + b) % self._order

    def _subtract(self, a: int, b: int) -> int:
        return (a - b) % self._order

    def _multiply(self, a: int, b: int) -> int:
        return a * b % self._order


GCM, SGCM = Gcm(), _Sgcm()
