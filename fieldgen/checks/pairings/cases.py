"""Inputs for the pairing functions: usual ones, and those that a careless implementation gets wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from random import Random

from gmpy2 import is_prime, remove

from fieldgen.checks.protocol_trial import Inputs
from fieldgen.checks.random_sources import hard_sources, long_sources
from fieldgen.interface import pairings as fn
from fieldgen.interface.functions import Function
from fieldgen.reference.pairings.groups import Group, Point
from fieldgen.reference.pairings.schemes import LONGEST_IDENTITY, Pairings

_TAG = b"fieldgen test"
_BAD_TAGS = (b"", bytes(256))
_SMALL_ORDERS = range(2, 1 << 14)


@dataclass
class PairingCases:
    """The public inputs stay the same, where the secrets' traces are to be compared."""

    scheme: Pairings
    function: Function
    random: Random
    exceptional: Sequence[int] = ()
    role: str | None = None  # for SOK, the group that the peer's identity is hashed to

    def usual(self) -> Inputs:
        scheme, message = self.scheme, self._message
        match self.function:
            case fn.G1.from_bytes | fn.G2.from_bytes:
                return (self._group.encode(self._point(self._group)),)
            case fn.G1.hash | fn.G2.hash:
                return self.random.randbytes(self.random.randrange(100)), _TAG
            case fn.ZSS.keygen | fn.BLS.keygen | fn.ZSS.public_key | fn.BLS.public_key:
                return (self._secret(),)
            case fn.ZSS.sign | fn.BLS.sign:
                return self._secret(), message, _TAG
            case fn.ZSS.verify | fn.BLS.verify:
                return self._signed(self._secret(), self.random.randbytes(8))
            case fn.SOK:
                low, high = b"node " + message, b"sink " + message
                return self._agreement(*((high, low) if self.role == "g1" else (low, high)))
            case fn.PAIRING:
                return tuple(group.plain(self._point(group)) for group in (scheme.g1, scheme.g2))
            case fn.GT_TO_BYTES:
                size, limit = scheme.g1.field_bytes, scheme.g1.field_size
                numbers = (self.random.randrange(limit) for _ in range(0, scheme.sizes["GT"], size))
                return (b"".join(number.to_bytes(size) for number in numbers),)
        return (self._group.plain(self._point(self._group)),)

    def hard(self) -> Iterator[Inputs]:
        scheme = self.scheme
        match self.function:
            case fn.G1.from_bytes | fn.G2.from_bytes:
                yield from ((data,) for data in self._encodings(self._group))
            case fn.G1.to_bytes | fn.G2.to_bytes | fn.G1.compress | fn.G2.compress:
                group = self._group
                for point in (group.generator, self._point(group)):  # with its negative, each has both signs
                    yield from ((group.plain(each),) for each in (point, group.negate(point)))
                assert point
                yield from ((group.plain((point[0], y)),) for y in self._edge_signs(group))
            case fn.G1.hash | fn.G2.hash:
                yield from ((b"", tag) for tag in (b"1", bytes(255), *_BAD_TAGS))
                yield from ((message, _TAG) for message in self._unlike_messages(self._group))
            case fn.ZSS.keygen | fn.BLS.keygen:
                yield from hard_sources(self._secret(), scheme.order)
            case fn.ZSS.public_key | fn.BLS.public_key:
                yield from ((secret,) for secret in self._edge_secrets())
            case fn.ZSS.sign | fn.BLS.sign:
                yield from ((secret, self._message, _TAG) for secret in self._edge_secrets())
                yield from ((self._secret(), b"", tag) for tag in (_TAG, *_BAD_TAGS))
                if self.function is fn.BLS.sign:
                    yield from ((self._secret(), message, _TAG) for message in self._unlike_messages(scheme.g1))
                if self.function is fn.ZSS.sign:  # the one secret with no signature, and those with an exceptional one
                    for divisor in (0, *(pow(k, -1, scheme.order) for k in self.exceptional if k % scheme.order)):
                        yield self._as_secret((divisor - scheme.zss_hash(b"m", _TAG)) % scheme.order), b"m", _TAG
            case fn.ZSS.verify | fn.BLS.verify:
                yield from self._hard_signatures()
            case fn.SOK:
                yield from self._hard_agreements()
            case fn.PAIRING:
                yield scheme.g1.plain(scheme.g1.generator), scheme.g2.plain(scheme.g2.generator)
            case fn.GT_TO_BYTES:
                size = scheme.g1.field_bytes
                for coefficient in (0, 1, scheme.g1.field_size - 1):
                    yield (coefficient.to_bytes(size) * (scheme.sizes["GT"] // size),)

    def large(self) -> Iterator[Inputs]:
        """The hard inputs that a small machine has no room for."""
        if self.function in (fn.ZSS.keygen, fn.BLS.keygen):
            yield from long_sources(self._secret())
        if self.function is fn.SOK:
            key = self.scheme.node_key(2, b"m")
            for identity in map(bytes, (LONGEST_IDENTITY, LONGEST_IDENTITY + 1)):
                yield from [(key, identity, b"m"), (key, b"m", identity)]

    @property
    def _group(self) -> Group:
        return self.scheme.g2 if self.function in fn.G2 else self.scheme.g1

    @cached_property
    def _message(self) -> bytes:
        return self.random.randbytes(8)

    @property
    def _secret_bytes(self) -> int:
        return self.scheme.sizes["ZSS_SECRET" if self.function in fn.ZSS else "BLS_SECRET"]

    def _as_secret(self, value: int) -> bytes:
        return value.to_bytes(self._secret_bytes)

    def _secret(self) -> bytes:
        return self._as_secret(self.random.randrange(1, min(self.scheme.order, 256**self._secret_bytes)))

    def _edge_secrets(self) -> list[bytes]:
        n, limit = self.scheme.order, 256**self._secret_bytes
        values = (1, 2, n - 2, n - 1, 0, n, limit - 2, limit - 1, *self.exceptional)
        return [self._as_secret(value) for value in values if value < limit]

    def _point(self, group: Group) -> Point:
        return group.multiply(self.random.randrange(1, group.order), group.generator)

    def _edge_signs(self, group: Group) -> list[object]:
        """Values of y on either side of where the sign changes, in each half alone. No encoder asks for the curve."""
        middle = group.field_size // 2
        places = product(range(group.degree), (middle, middle + 1))
        return [group.element([0] * at + [y] + [0] * (group.degree - 1 - at)) for at, y in places]

    def _unlike_messages(self, group: Group) -> Iterator[bytes]:
        """The first x of one's hash is taken, and its y is even. The other's is not taken, and its y is odd."""
        for wanted in (0, 1):
            messages = (b"%d" % number for number in count())
            with_first_x = (message for message in messages if group.misses_first_x(message, _TAG) == wanted)
            yield next(m for m in with_first_x if (point := group.hash(m, _TAG)) and group.parity(point[1]) == wanted)

    def _strays(self, group: Group) -> list[Point]:
        """Points of the curve outside the group, if it has any: with a part in it, with none, and of small order."""
        if (cofactor := self.scheme.cofactor(group)) == 1:
            return []
        torsion = None
        while not torsion:
            torsion = group.multiply(group.order, point := self._anywhere(group))
        strays = [point, torsion]
        for prime in [n for n in _SMALL_ORDERS if cofactor % n == 0 and is_prime(n)][:1]:
            small = None
            while not small:
                small = group.multiply(group.order * int(remove(cofactor, prime)[0]), self._anywhere(group))
            while smaller := group.multiply(prime, small):
                small = smaller
            strays.append(small)
        return strays

    def _anywhere(self, group: Group) -> Point:
        point = None
        while not point:
            point = group.with_x(group.element([self.random.randrange(group.field_size) for _ in range(group.degree)]))
        return point

    def _encodings(self, group: Group) -> Iterator[bytes]:
        point = self._point(group)
        whole, size = group.encode(point), group.field_bytes
        strays = self._strays(group)
        yield from (group.encode(group.add(point, small)) for small in strays[2:])
        for each in (point, group.negate(point), *strays):
            yield from (group.encode(each), compressed := group.encode(each, compressed=True))
        yield from (whole[:-1], whole + b"\0", b"", whole[:-1] + bytes([whole[-1] ^ 2]), bytes(len(whole)))
        for data, bit in product((whole, compressed), (0x80, 0x40, 0x20, 4, 1)):
            yield bytes([data[0] ^ bit]) + data[1:]
        yield whole[:-size] + min(group.field_size, 256**size - 1).to_bytes(size)
        for x in range(4):  # on the twist these have real coordinates, and y may be purely imaginary
            yield group.encode((group.element([x, 0][: group.degree]), point and point[1]), compressed=True)

    def _signed(self, secret: bytes, message: bytes) -> Inputs:
        sign = self.scheme.zss_sign if self.function in fn.ZSS else self.scheme.bls_sign
        return sign(secret, message, _TAG), self.scheme.public_key(secret), message, _TAG

    def _hard_signatures(self) -> Iterator[Inputs]:
        scheme, g1, g2 = self.scheme, self.scheme.g1, self.scheme.g2
        sig, pub, message, tag = self._signed(self._secret(), b"m")
        assert sig and pub
        # With the secret 1, the two Miller values of BLS cancel, and the final power starts from 1.
        yield self._signed(self._as_secret(1), b"m")
        yield sig, g2.encode(g2.decode(pub), compressed=True), message, tag
        yield from ((sig, pub, b"n", tag), (sig, pub, message, b""), (sig, pub[:-1], message, tag))
        yield g1.encode(g1.negate(g1.decode(sig)), compressed=True), pub, message, tag
        yield bytes(len(sig)), pub, message, tag
        for stray in self._strays(g1)[1:]:
            yield g1.encode(g1.add(g1.decode(sig), stray), compressed=True), pub, message, tag
        for stray in self._strays(g2)[1:]:
            yield from ((sig, g2.encode(key), message, tag) for key in (stray, g2.add(g2.decode(pub), stray)))
        if self.function is fn.ZSS.verify:  # the key and the hash's multiple are equal, or cancel
            hashed = scheme.zss_hash(b"m", _TAG)
            yield self._signed(self._as_secret(hashed), b"m")
            yield sig, g2.encode(g2.multiply(-hashed, g2.generator)), message, tag

    def _agreement(self, own: bytes, peer: bytes) -> Inputs:
        return self.scheme.node_key(int.from_bytes(self._secret()), own), own, peer

    def _hard_agreements(self) -> Iterator[Inputs]:
        scheme, size = self.scheme, self.scheme.sizes["G1"]
        for own, peer in ((b"ab", b"a"), (b"ab", b"a"), (b"a", b"a\0"), (b"a", b"a"), (b"a", b""), (b"", b"a")):
            yield self._agreement(own, peer)
        yield self._agreement(b"a" * 256, b"b" * 257)  # each length fills both of its bytes
        key = scheme.node_key(2, b"m")
        damaged = bytes(byte ^ 2 if index in (size - 1, len(key) - 1) else byte for index, byte in enumerate(key))
        yield from ((damaged, b"m", peer) for peer in (b"a", b"z"))
        for stray in self._strays(scheme.g1):
            yield scheme.g1.encode(stray) + key[size:], b"m", b"z"
        for stray in self._strays(scheme.g2) if scheme.g2 is not scheme.g1 else ():
            yield key[:size] + scheme.g2.encode(stray), b"m", b"a"
