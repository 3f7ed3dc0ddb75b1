"""What is built on HMAC-SHA-256."""

import hmac


def hkdf(secret: bytes, salt: bytes, info: bytes, length: int) -> bytes:
    key, blocks = hmac.digest(salt, secret, "sha256"), [b""]
    for counter in range(1, -(-length // 32) + 1):
        blocks.append(hmac.digest(key, blocks[-1] + info + bytes([counter]), "sha256"))
    return b"".join(blocks)[:length]


class Drbg:
    """HMAC_DRBG with SHA-256."""

    def __init__(self, seed: bytes) -> None:
        self._key, self._value = bytes(32), b"\1" * 32
        self.mix(seed)

    def mix(self, seed: bytes) -> None:
        for marker in (b"\0", b"\1") if seed else (b"\0",):
            self._key = hmac.digest(self._key, self._value + marker + seed, "sha256")
            self._next_value()

    def request(self, length: int) -> bytes:
        out = b"".join(self._next_value() for _ in range(0, length, 32))
        self.mix(b"")
        return out[:length]

    def _next_value(self) -> bytes:
        self._value = hmac.digest(self._key, self._value, "sha256")
        return self._value
