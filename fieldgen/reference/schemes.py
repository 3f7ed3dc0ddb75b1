"""What each protocol function must give, by the standards' own steps."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, repeat

from fieldgen.interface.functions import Status
from fieldgen.reference.curves import Curve, Edwards, Point
from fieldgen.reference.hashes import Drbg

HEDGE_BYTES, MOST_CANDIDATES = 32, 128


class Failure(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


def require(condition: object, status: Status) -> None:
    if not condition:
        raise Failure(status)


@dataclass(eq=False)
class Scheme:
    """A family of protocols on one curve. An `rng` is None, or the bytes that it has to give."""

    curve: Curve
    candidates: int = 0  # how many rejection sampling has drawn, which is no secret

    def _sample_secret(self, size: int, rng: bytes | None) -> bytes:
        n, drawn = self.curve.order, rng or b""
        for start in islice(range(0, len(drawn) - size + 1, size), MOST_CANDIDATES):
            self.candidates += 1
            if 0 < (candidate := int.from_bytes(drawn[start : start + size]) % (1 << n.bit_length())) < n:
                return candidate.to_bytes(size)
        raise Failure(Status.RANDOM)

    def _secret(self, secret: bytes) -> int:
        require(0 < int.from_bytes(secret) < self.curve.order, Status.SECRET)
        return int.from_bytes(secret)


@dataclass
class Sec1(Scheme):
    low_s: bool = False  # whether ECDSA signs with the smaller of s and n - s

    @property
    def scalar_bytes(self) -> int:
        return -(-self.curve.order.bit_length() // 8)

    def scalar(self, value: int) -> bytes:
        return value.to_bytes(self.scalar_bytes)

    def encode(self, point: Point, *, compressed: bool = False) -> bytes:
        assert point
        x, y = (coordinate.to_bytes(self.curve.field_bytes) for coordinate in point)
        return bytes([2 + self.curve.compress(*point)[1]]) + x if compressed else b"\4" + x + y

    def decode(self, pub: bytes, *, in_subgroup: bool = True) -> Point:
        curve, size = self.curve, self.curve.field_bytes
        require(len(pub) in (1 + size, 1 + 2 * size), Status.LENGTH)
        x, y, is_compressed = int.from_bytes(pub[1 : 1 + size]), int.from_bytes(pub[1 + size :]), len(pub) == 1 + size
        require(pub[0] in ((2, 3) if is_compressed else (4,)) and max(x, y) < curve.field_size, Status.ENCODING)
        point = curve.decompress(x, pub[0] - 2) if is_compressed else (x, y)
        require(point and curve.contains(*point), Status.POINT)
        require(curve.cofactor == 1 or not in_subgroup or not curve.multiply(curve.order, point), Status.POINT)
        return point

    def leftmost(self, digest: bytes) -> int:
        return int.from_bytes(digest) >> max(8 * len(digest) - self.curve.order.bit_length(), 0)

    def keygen(self, rng: bytes | None) -> tuple[bytes, bytes]:
        return (secret := self._sample_secret(self.scalar_bytes, rng)), self.public_key(secret)

    def public_key(self, secret: bytes) -> bytes:
        return self.encode(self.curve.times_generator(self._secret(secret)))

    def public_key_check(self, pub: bytes) -> None:
        self.decode(pub)

    def public_key_compress(self, pub: bytes) -> bytes:
        return self.encode(self.decode(pub), compressed=True)

    def public_key_decompress(self, pub: bytes) -> bytes:
        return self.encode(self.decode(pub))

    def ecdh(self, secret: bytes, peer: bytes) -> bytes:
        return self._shared(self._secret(secret), self.decode(peer))

    def bar(self, point: Point) -> int:
        """The low half of x with the next bit set, which SEC 1 writes with a bar in MQV."""
        assert point
        half = 1 << (self.curve.order.bit_length() + 1) // 2
        return point[0] % half + half

    def mqv_agree(
        self, secret: bytes, ephemeral_secret: bytes, ephemeral_pub: bytes, peer: bytes, peer_ephemeral: bytes
    ) -> bytes:
        curve, d, e = self.curve, self._secret(secret), self._secret(ephemeral_secret)
        s = (e + self.bar(self.decode(ephemeral_pub, in_subgroup=False)) * d) % curve.order
        static, ephemeral = self.decode(peer), self.decode(peer_ephemeral)
        return self._shared(curve.cofactor * s, curve.add(ephemeral, curve.multiply(self.bar(ephemeral), static)))

    def ecdsa_sign(self, secret: bytes, digest: bytes, rng: bytes | None) -> bytes:
        def equation(d: int, k: int, commitment: tuple[int, int]) -> tuple[int, int]:
            n = self.curve.order
            s = (self.leftmost(digest) + commitment[0] * d) * pow(k, -1, n) % n
            return commitment[0], min(s, n - s) if self.low_s else s

        return self._sign(secret, digest, rng, lambda hedge: hedge, equation)

    def ecss_sign(self, secret: bytes, digest: bytes, rng: bytes | None) -> bytes:
        def equation(d: int, k: int, commitment: tuple[int, int]) -> tuple[int, int]:
            return (e := self.challenge(commitment, digest)), k + e * d

        return self._sign(secret, digest, rng, lambda hedge: b"ECSS" + (hedge or bytes(HEDGE_BYTES)) + digest, equation)

    def ecdsa_verify(self, sig: bytes, pub: bytes, digest: bytes) -> None:
        curve, n, (r, s, q) = self.curve, self.curve.order, self._signed(sig, pub, digest)
        w = pow(s, -1, n)
        total = curve.add(curve.times_generator(self.leftmost(digest) * w), curve.multiply(r * w % n, q))
        require(total and total[0] % n == r, Status.SIGNATURE)

    def ecss_verify(self, sig: bytes, pub: bytes, digest: bytes) -> None:
        curve, (e, s, q) = self.curve, self._signed(sig, pub, digest)
        total = curve.add(curve.times_generator(s), curve.multiply(e, curve.negate(q)))
        require(total and self.challenge(total, digest) == e, Status.SIGNATURE)

    def challenge(self, commitment: Point, digest: bytes) -> int:
        return self.leftmost(hashlib.sha256(self.encode(commitment) + digest).digest()) % self.curve.order

    def signature_to_der(self, sig: bytes) -> bytes:
        values = self._halves(sig)
        content = b"".join(bytes([2, size := v.bit_length() // 8 + 1]) + v.to_bytes(size) for v in values)
        return (b"\x30\x81" if len(content) > 127 else b"\x30") + bytes([len(content)]) + content

    def signature_from_der(self, der: bytes) -> bytes:
        """Reads loosely, and accepts only what writes back the same."""
        rest = der[3 if der[1:2] == b"\x81" else 2 :]
        split = 2 + int.from_bytes(rest[1:2])
        r, s = int.from_bytes(rest[2:split]), int.from_bytes(rest[split + 2 :])
        require(max(r, s) < 256**self.scalar_bytes, Status.ENCODING)
        require(self.signature_to_der(sig := self.scalar(r) + self.scalar(s)) == der, Status.ENCODING)
        return sig

    def _halves(self, sig: bytes) -> tuple[int, int]:
        return int.from_bytes(sig[: self.scalar_bytes]), int.from_bytes(sig[self.scalar_bytes :])

    def _shared(self, k: int, point: Point) -> bytes:
        require(product := self.curve.multiply(k, point), Status.POINT)
        return self.encode(product)[1 : 1 + self.curve.field_bytes]

    def _signed(self, sig: bytes, pub: bytes, digest: bytes) -> tuple[int, int, Point]:
        require(digest, Status.LENGTH)
        q, halves = self.decode(pub), self._halves(sig)
        require(all(0 < half < self.curve.order for half in halves), Status.SIGNATURE)
        return *halves, q

    def _sign(
        self,
        secret: bytes,
        digest: bytes,
        rng: bytes | None,
        extra: Callable[[bytes], bytes],
        equation: Callable[[int, int, tuple[int, int]], tuple[int, int]],
    ) -> bytes:
        require(digest, Status.LENGTH)
        d, n = self._secret(secret), self.curve.order
        require(rng is None or len(rng) >= HEDGE_BYTES, Status.RANDOM)
        seed = secret + self.scalar(self.leftmost(digest) % n) + extra((rng or b"")[:HEDGE_BYTES])
        nonces = map(self.leftmost, map(Drbg(seed).request, repeat(self.scalar_bytes)))
        while True:
            self.candidates += 1
            if 0 < (k := next(nonces)) < n and (commitment := self.curve.times_generator(k)):
                first, second = (half % n for half in equation(d, k, commitment))
                if first and second:
                    return self.scalar(first) + self.scalar(second)


@dataclass
class Rfc7748And8032(Scheme):
    curve: Edwards

    def element(self, value: int) -> bytes:
        return value.to_bytes(self.curve.field_bytes, "little")

    def clamp(self, secret: bytes) -> int:
        top, twos = 1 << self.curve.modulus.bit_length() - 1, self.curve.cofactor & -self.curve.cofactor
        return int.from_bytes(secret, "little") % top // twos * twos + top

    def xdh_keygen(self, rng: bytes | None) -> tuple[bytes, bytes]:
        return (secret := self._draw(rng)), self.xdh_public_key(secret)

    def xdh_public_key(self, secret: bytes) -> bytes:
        return self.xdh(secret, self.element(self.curve.u))

    def xdh(self, secret: bytes, peer: bytes) -> bytes:
        u = int.from_bytes(peer, "little") % 2 ** self.curve.modulus.bit_length()
        require(shared := self.curve.multiply_u(self.clamp(secret), u), Status.POINT)
        return self.element(shared)

    def encode(self, point: Point) -> bytes:
        assert point
        y, sign = self.curve.compress(*point)
        return self.element(y | sign << 255)

    def hashed(self, data: bytes) -> int:
        return int.from_bytes(hashlib.sha512(data).digest(), "little") % self.curve.order

    def eddsa_keygen(self, rng: bytes | None) -> tuple[bytes, bytes]:
        return (seed := self._draw(rng)), self.eddsa_public_key(seed)

    def eddsa_public_key(self, seed: bytes) -> bytes:
        return self.encode(self.curve.times_generator(self.clamp(hashlib.sha512(seed).digest()[:32])))

    def eddsa_sign(self, seed: bytes, message: bytes) -> bytes:
        expanded = hashlib.sha512(seed).digest()
        commitment = self.encode(self.curve.times_generator(r := self.hashed(expanded[32:] + message)))
        k = self.hashed(commitment + self.eddsa_public_key(seed) + message)
        return commitment + self.element((r + k * self.clamp(expanded[:32])) % self.curve.order)

    def decode(self, pub: bytes) -> Point:
        curve, (sign, y) = self.curve, divmod(int.from_bytes(pub, "little"), 2**255)
        require(y < curve.modulus, Status.ENCODING)
        require(curve.multiply(curve.cofactor, curve.decompress(y, 0) or curve.neutral) != curve.neutral, Status.POINT)
        return curve.decompress(y, sign)

    def eddsa_verify(self, sig: bytes, pub: bytes, message: bytes) -> None:
        curve, s, key = self.curve, int.from_bytes(sig[32:], "little"), self.decode(pub)
        challenge = self.hashed(sig[:32] + pub + message)
        total = curve.add(curve.times_generator(s), curve.multiply(challenge, curve.negate(key)))
        require(s < curve.order and self.encode(total) == sig[:32], Status.SIGNATURE)

    def _draw(self, rng: bytes | None) -> bytes:
        require(len(rng or b"") >= self.curve.field_bytes, Status.RANDOM)
        return (rng or b"")[: self.curve.field_bytes]
