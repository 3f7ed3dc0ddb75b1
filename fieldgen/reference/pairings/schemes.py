"""What each pairing function must give. A struct is given as its numbers, one after the other, in bytes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from math import isqrt

from fieldgen.interface.functions import Status
from fieldgen.interface.pairings import Encoding, pairing_sizes
from fieldgen.reference.curves import Curve, Supersingular
from fieldgen.reference.hashes import hkdf
from fieldgen.reference.pairings.groups import Group, Point, blocks_for, expand
from fieldgen.reference.pairings.pairing import Ate, Eta
from fieldgen.reference.schemes import Failure, Scheme, require

SOK_TAG, LONGEST_IDENTITY = b"fieldgen SOK 1", 0xFFFF


class Pairings(Scheme):
    def __init__(self, curve: Curve, encoding: Encoding, numbers: Mapping[str, Sequence[int]]) -> None:
        super().__init__(curve)
        is_zcash = encoding == "zcash"
        self.pair = Eta(curve) if isinstance(curve, Supersingular) else Ate(curve, numbers, is_zcash=is_zcash)
        self.g1: Group = self.pair.g1
        self.g2: Group = self.pair.g2
        self.order, self.sizes = curve.order, pairing_sizes(encoding, curve.field_bytes, curve.order.bit_length())

    @lru_cache(maxsize=64)  # noqa: B019  (it is slow, and the same values come again and again)
    def pairing(self, p: bytes, q: bytes) -> bytes:
        numbers = self.pair(self.g1.from_plain(p), self.g2.from_plain(q))
        return b"".join(number.to_bytes(self.g1.field_bytes) for number in numbers)

    def cofactor(self, group: Group) -> int:
        """G2's follows from the two sextic twists' traces (Hess, Smart and Vercauteren 2006)."""
        if group is self.g1:
            return self.curve.cofactor
        p = self.curve.modulus
        t = p + 1 - self.order * self.curve.cofactor
        f = isqrt((4 * p - t * t) // 3)
        sizes = (p * p + 1 - (t * t - 2 * p + sign * 3 * t * f) // 2 for sign in (1, -1))
        return next(size // self.order for size in sizes if size % self.order == 0)

    def keygen(self, size: int, rng: bytes | None) -> tuple[bytes, bytes]:
        return (secret := self._sample_secret(size, rng)), self.public_key(secret)

    def public_key(self, secret: bytes) -> bytes:
        return self.g2.encode(self.g2.multiply(self._secret(secret), self.g2.generator))

    def node_key(self, master: int, identity: bytes) -> bytes:
        groups = (self.g1,) if self.g1 is self.g2 else (self.g1, self.g2)
        return b"".join(group.encode(group.multiply(master, group.hash(identity, SOK_TAG))) for group in groups)

    def sok_agree(self, node_key: bytes, own: bytes, peer: bytes) -> bytes:
        require(all(0 < len(identity) <= LONGEST_IDENTITY for identity in (own, peer)), Status.LENGTH)
        require(own != peer, Status.IDENTITY)
        try:
            if own < peer or self.g1 is self.g2:
                points = self.g1.decode(node_key[: self.sizes["G1"]]), self.g2.hash(peer, SOK_TAG)
            else:
                points = self.g1.hash(peer, SOK_TAG), self.g2.decode(node_key[self.sizes["G1"] :])
        except Failure:
            raise Failure(Status.SECRET) from None
        names = b"".join(len(identity).to_bytes(2) + identity for identity in sorted((own, peer)))
        return hkdf(self._pairing(*points), SOK_TAG, names, self.sizes["SOK_KEY"])

    def zss_sign(self, secret: bytes, message: bytes, tag: bytes) -> bytes:
        divisor = self.zss_hash(message, tag) + self._secret(secret)
        require(divisor % self.order, Status.POINT)
        return self.g1.encode(self.g1.multiply(pow(divisor, -1, self.order), self.g1.generator), compressed=True)

    def zss_verify(self, sig: bytes, pub: bytes, message: bytes, tag: bytes) -> None:
        g1, g2, hashed = self.g1, self.g2, self.zss_hash(message, tag)
        signature = g1.decode(sig)
        total = g2.add(g2.multiply(hashed, g2.generator), g2.decode(pub))
        require(total, Status.SIGNATURE)
        require(self._pairing(signature, total) == self._pairing(g1.generator, g2.generator), Status.SIGNATURE)

    def zss_hash(self, message: bytes, tag: bytes) -> int:
        blocks = blocks_for(self.order.bit_length())
        return int.from_bytes(b"".join(islice(expand(message, tag, blocks), blocks))) % self.order

    def bls_sign(self, secret: bytes, message: bytes, tag: bytes) -> bytes:
        hashed = self.g1.hash(message, tag)
        return self.g1.encode(self.g1.multiply(self._secret(secret), hashed), compressed=True)

    def bls_verify(self, sig: bytes, pub: bytes, message: bytes, tag: bytes) -> None:
        hashed, signature, key = self.g1.hash(message, tag), self.g1.decode(sig), self.g2.decode(pub)
        require(self._pairing(signature, self.g2.generator) == self._pairing(hashed, key), Status.SIGNATURE)

    def _pairing(self, p: Point, q: Point) -> bytes:
        return self.pairing(self.g1.plain(p), self.g2.plain(q))
