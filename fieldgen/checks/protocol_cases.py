"""Inputs for the protocol functions: usual ones, and those on which libraries have gone wrong."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from random import Random

from fieldgen.checks import effort
from fieldgen.checks.buffers import DoesNotFit
from fieldgen.checks.machine import Machine, Outcome
from fieldgen.checks.pairings.cases import PairingCases
from fieldgen.checks.protocol_trial import BACKGROUNDS, Inputs, Protocols, ProtocolTrial
from fieldgen.checks.random_sources import hard_sources, long_sources
from fieldgen.checks.signature_cases import ecdsa_signatures, ecss_signatures, eddsa_signatures
from fieldgen.checks.strays import points_from, small_order_points
from fieldgen.interface import protocols as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import SetEntry
from fieldgen.reference.curves import Point
from fieldgen.reference.pairings.schemes import Pairings
from fieldgen.reference.protocols import reference_for
from fieldgen.reference.schemes import HEDGE_BYTES, Rfc7748And8032, Scheme, Sec1

_DIGEST_BYTES, _HALF_OF_LONG_DER = 32, 62
_SIGNING = {fn.ECDSA_VERIFY: Sec1.ecdsa_sign, fn.ECSS_VERIFY: Sec1.ecss_sign}


def run_protocol_cases(machine: Machine, entry: SetEntry, function: Function, seed: int, cases: int) -> list[Outcome]:
    """Tries all the hard inputs, and as many usual ones as the first one's cost allows. Raises if one fails."""
    assert entry.curve
    in_pieces, label = function in fn.IN_PIECES, f"{seed} {entry.name} {function.name}"
    model, scheme = fn.EDDSA_VERIFY if in_pieces else function, reference_for(entry, function)
    inputs = protocol_cases(scheme, model, Random(label), [int(k, 16) for k in entry.curve.exceptional_secrets])
    trial = ProtocolTrial(Protocols(machine, entry.protocol_sizes, in_pieces, entry.storage), scheme, model, label)
    drawn = [inputs.usual() for _ in range(effort.protocol_cases(cases))]
    hard = () if function in fn.IN_PIECES[:-1] else inputs.hard()  # the last piece's check runs all three
    first = trial.run(drawn[0])
    usual = drawn[1 : effort.protocol_cases(cases, first.cycles or first.instructions)]
    outcomes = [first, *map(trial.run, (*usual, *hard)), *(trial.run(drawn[0], each) for each in BACKGROUNDS)]
    for case in inputs.large():
        with suppress(DoesNotFit):
            outcomes.append(trial.run(case))
    return outcomes


def protocol_cases(
    scheme: Scheme, function: Function, random: Random, exceptional: Sequence[int] = ()
) -> "Sec1Cases | EdwardsCases | PairingCases":
    """The `exceptional` secrets are hard for the tables that were emitted."""
    if isinstance(scheme, Pairings):
        return PairingCases(scheme, function, random, exceptional)
    if isinstance(scheme, Sec1):
        return Sec1Cases(scheme, function, random, exceptional)
    assert isinstance(scheme, Rfc7748And8032)
    return EdwardsCases(scheme, function, random)


@dataclass
class Sec1Cases:
    """The public inputs stay the same, where the secrets' traces are to be compared."""

    scheme: Sec1
    function: Function
    random: Random
    exceptional: Sequence[int] = ()

    def usual(self) -> Inputs:
        return self._with_secret(self._secret())

    def hard(self) -> Iterator[Inputs]:
        function, scheme, n = self.function, self.scheme, self.scheme.curve.order
        usual = self.usual()
        if "secret" in function.parameters:
            # At the ends of the range, a last addition meets P + P or P - P.
            valid = (1, 2, 3, n - 3, n - 2, n - 1, n // 2, 1 << n.bit_length() - 1)
            invalid = (0, n, 256**scheme.scalar_bytes - 1)
            yield from (self._with_secret(scheme.scalar(secret)) for secret in (*valid, *invalid))
        if function in (fn.PUBLIC_KEY, fn.ECDH):
            yield from (self._with_secret(scheme.scalar(k % n)) for k in self.exceptional)
        match function:
            case fn.KEYGEN:
                yield from hard_sources(self._secret(), n)
            case fn.CHECK | fn.COMPRESS | fn.DECOMPRESS:
                yield from ((key,) for key in self._keys())
            case fn.ECDH:
                yield from ((usual[0], key) for key in self._keys())
                yield from (self._with_secret(scheme.scalar(2 * digit)) for digit in range(3, 16, 2))  # P + P again
            case fn.MQV:
                yield from self._hard_agreements(usual)
            case fn.ECDSA_SIGN | fn.ECSS_SIGN:
                yield from ((usual[0], digest, None) for digest in self._digests())
                for length in (HEDGE_BYTES, HEDGE_BYTES, HEDGE_BYTES, HEDGE_BYTES - 1, HEDGE_BYTES - 1, 0):
                    yield self._secret(), self._digest, self.random.randbytes(length)
            case fn.ECDSA_VERIFY | fn.ECSS_VERIFY:
                yield from self._hard_signatures()
            case fn.TO_DER:
                yield from ((sig,) for sig in self._pairs())
            case fn.FROM_DER:
                yield from self._hard_der()

    def large(self) -> Iterator[Inputs]:
        """The hard inputs that a small machine has no room for."""
        return long_sources(self._secret()) if self.function is fn.KEYGEN else iter(())

    def _with_secret(self, secret: bytes) -> Inputs:
        scheme = self.scheme
        match self.function:
            case fn.KEYGEN | fn.PUBLIC_KEY:
                return (secret,)
            case fn.ECDH:
                return secret, self._peers[0]
            case fn.MQV:
                return secret, self._ephemeral, *self._peers[::-1]
            case fn.ECDSA_SIGN | fn.ECSS_SIGN:
                return secret, self._digest, None
            case fn.ECDSA_VERIFY | fn.ECSS_VERIFY:
                return self._signed(secret, self.random.randbytes(_DIGEST_BYTES))
            case fn.TO_DER:
                return (secret + self._secret(),)
            case fn.FROM_DER:
                return (scheme.signature_to_der(secret + self._secret()),)
        return (scheme.encode(self._point(), compressed=self.function is fn.DECOMPRESS),)

    def _secret(self) -> bytes:
        return self.scheme.scalar(self.random.randrange(1, self.scheme.curve.order))

    def _point(self) -> Point:
        return self.scheme.curve.times_generator(int.from_bytes(self._secret()))

    @cached_property
    def _digest(self) -> bytes:
        return self.random.randbytes(_DIGEST_BYTES)

    @cached_property
    def _ephemeral(self) -> bytes:
        return self._secret()

    @cached_property
    def _peers(self) -> list[bytes]:
        """A peer's two public keys, and then this side's ephemeral one."""
        return [self.scheme.public_key(secret) for secret in (self._secret(), self._secret(), self._ephemeral)]

    def _signed(self, secret: bytes, digest: bytes) -> tuple[bytes, bytes, bytes]:
        return _SIGNING[self.function](self.scheme, secret, digest, None), self.scheme.public_key(secret), digest

    def _digests(self) -> list[bytes]:
        size, n = self.scheme.scalar_bytes, self.scheme.curve.order
        reducing_to_zero = (n << -n.bit_length() % 8).to_bytes(size)
        return [*map(self.random.randbytes, (0, 1, size - 1, size, size + 1, 100)), b"\xff" * size, reducing_to_zero]

    def _keys(self) -> Iterator[bytes]:
        """Two valid public keys, and then every kind of invalid one."""
        scheme, curve, size = self.scheme, self.scheme.curve, self.scheme.curve.field_bytes
        good = scheme.encode(point := self._point())
        yield from (scheme.encode(p, compressed=True) for p in (point, curve.negate(point)))
        yield from (b"", b"\0", good[1:], good + b"\0", good[: 1 + size], b"\2" + good[1:], b"\6" + good[1:])
        yield from (bytes([prefix]) + good[1:] for prefix in (0, 3, 5, 7, 0x84))
        yield from (bytes([prefix]) + good[1 : 1 + size] for prefix in (0, 1, 6, 0x82))
        yield from (good[:-1] + bytes([good[-1] ^ 1]), b"\4" + bytes(2 * size), b"\2" + bytes(size))
        yield b"\3" + next(x for x in count(1) if not curve.decompress(x, 1)).to_bytes(size)
        x, y = next(points_from(curve, count(1)))
        if x + curve.field_size < 256**size:
            unreduced = (x + curve.field_size).to_bytes(size)
            yield from (b"\4" + unreduced + y.to_bytes(size), b"\2" + unreduced)
        yield good[: 1 + size] + b"\xff" * size
        small = small_order_points(curve)
        for stray in dict.fromkeys(small[:1] + small[-1:]):  # a trace can tell a point from its negative
            yield from map(scheme.encode, (stray, mixed := curve.add(point, stray), curve.negate(mixed)))

    def _hard_agreements(self, usual: Inputs) -> Iterator[Inputs]:
        scheme, curve, n = self.scheme, self.scheme.curve, self.scheme.curve.order
        secret, ephemeral, own, peer, theirs = usual
        assert own and theirs and ephemeral
        for key in islice(self._keys(), 0, None, 3):
            yield from [(secret, ephemeral, own, key, theirs), (secret, ephemeral, own, peer, key)]
        yield from [(secret, scheme.scalar(n), own, peer, theirs), (secret, ephemeral, own[:-1] + b"\1", peer, theirs)]
        for sign in (1, -1):  # the peer's two terms are equal or cancel
            point = scheme.decode(theirs)
            static = curve.multiply(sign * pow(scheme.bar(point), -1, n) % n, point)
            yield secret, ephemeral, own, scheme.encode(static), theirs
        weight = pow(scheme.bar(scheme.decode(own)), -1, n)
        cancelling = scheme.scalar(-int.from_bytes(ephemeral) * weight % n)  # it makes the multiplier 0
        yield cancelling, ephemeral, own, peer, theirs
        # With the multiplier 1 both of its multiples start with the same digits, so related keys meet at once.
        unit = scheme.scalar((pow(curve.cofactor, -1, n) - int.from_bytes(ephemeral)) * weight % n)
        for static in (point, curve.negate(point)):
            yield unit, ephemeral, own, scheme.encode(static), theirs

    def _hard_signatures(self) -> Iterator[Inputs]:
        scheme, n, size = self.scheme, self.scheme.curve.order, self.scheme.scalar_bytes
        sig, pub, digest = self._signed(self._secret(), self._digest)
        yield from (self._signed(self._secret(), other) for other in self._digests()[1:])
        yield from (self._signed(scheme.scalar(secret), digest) for secret in (1, n - 1))
        yield from ((sig, key, digest) for key in self._keys())
        yield from [(sig, scheme.public_key_compress(pub), digest), (sig, pub, b""), (sig, pub, digest[::-1])]
        first, second = sig[:size], sig[size:]
        for half in (0, n, n - int.from_bytes(second), int.from_bytes(first) + n, int.from_bytes(second) + n):
            if half < 256**size:
                yield from [(first + scheme.scalar(half), pub, digest), (scheme.scalar(half) + second, pub, digest)]
        yield from ((scheme.scalar(half) * 2, key, bytes(size)) for half in (0, n) for key in (pub, pub[1:]))
        if self.function is fn.ECDSA_VERIFY:
            yield from ecdsa_signatures(scheme, self.random)
        else:
            yield from ecss_signatures(scheme, digest, self.random)

    def _pairs(self) -> list[bytes]:
        top = 256**self.scheme.scalar_bytes
        values = (0, 1, 0x7F, 0x80, top // 512 - 1, top // 512, top // 2 - 1, top // 2, top - 1)
        pairs = [*zip(values * 2, values + values[::-1], strict=True)]
        if top >= 256**_HALF_OF_LONG_DER:  # contents of 127 and 128 bytes, between which the length takes its long form
            pairs += [(256**_HALF_OF_LONG_DER // 4, 256 ** (_HALF_OF_LONG_DER - less) // 4) for less in (1, 0)]
        return [self.scheme.scalar(r) + self.scheme.scalar(s) for r, s in pairs]

    def _hard_der(self) -> Iterator[Inputs]:
        encodings = [self.scheme.signature_to_der(sig) for sig in self._pairs()]
        yield from ((der,) for der in encodings)
        yield from ((der[:1] + der[2:],) for der in encodings if der[1] == 0x81)
        for der in encodings[::4]:
            yield from ((der[:length],) for length in range(len(der)))
            yield from [(der + b"\0",), (der[:1] + b"\x81" + der[1:],)]
            yield from ((der[:at] + bytes([der[at] ^ bit]) + der[at + 1 :],) for at in range(8) for bit in (1, 0x80))
        too_long = b"\2" + bytes([self.scheme.scalar_bytes + 1, 1]) + bytes(self.scheme.scalar_bytes)
        for first in (b"\2\2\0\1", b"\2\0", b"\2\1\x80", b"\2\x81\1\1", b"\2\1\1\2\1\1", too_long):
            yield (b"\x30" + bytes([len(first) + 3]) + first + b"\2\1\1",)


@dataclass
class EdwardsCases:
    scheme: Rfc7748And8032
    function: Function
    random: Random

    def usual(self) -> Inputs:
        return self._with_secret(self._secret())

    def hard(self) -> Iterator[Inputs]:
        scheme, size, p = self.scheme, self.scheme.curve.field_bytes, self.scheme.curve.modulus
        yield from map(self._with_secret, (bytes(size), b"\xff" * size))
        least, cofactor = scheme.clamp(bytes(size)), scheme.curve.cofactor
        cancelling = least + -least % (scheme.curve.order * (cofactor & -cofactor))
        if cancelling < 2 * least and self.function in (fn.XDH_KEYGEN, fn.XDH_PUBLIC_KEY, fn.XDH):  # n divides it
            yield self._with_secret(scheme.element(cancelling))
        match self.function:
            case fn.XDH_KEYGEN | fn.EDDSA_KEYGEN:
                yield from [(None,), (b"",), (self._secret()[:-1],), (self._secret()[:-1],)]
            case fn.XDH:  # of small order, on the twist, not reduced, and with bits to be masked
                top = 1 << p.bit_length()
                peers = (0, 1, p - 1, p, p + 1, 2, 3, top // 2, top - 1, 256**size - 1, (top + 2) % 256**size)
                yield from ((self._secret(), scheme.element(u)) for u in peers)
            case fn.EDDSA_SIGN:
                yield from ((self._secret(), self.random.randbytes(length)) for length in (0, 47, 48, 64, 96, 300))
            case fn.EDDSA_VERIFY:
                yield from self._hard_signatures()

    def large(self) -> Iterator[Inputs]:
        return iter(())

    def _secret(self) -> bytes:
        return self.random.randbytes(self.scheme.curve.field_bytes)

    @cached_property
    def _public(self) -> bytes:
        """A peer's value, or a message."""
        return self.scheme.xdh_public_key(self._secret())

    def _with_secret(self, secret: bytes) -> Inputs:
        if self.function is fn.EDDSA_VERIFY:
            return self.scheme.eddsa_sign(secret, self._public), self.scheme.eddsa_public_key(secret), self._public
        return (secret, self._public) if self.function in (fn.XDH, fn.EDDSA_SIGN) else (secret,)

    def _hard_signatures(self) -> Iterator[Inputs]:
        sig, pub, message = self.usual()
        assert sig and message
        yield from [(sig, pub, message[:-1]), (bytes([sig[0] ^ 1]) + sig[1:], pub, message)]
        for other in (b"", self.random.randbytes(300)):
            yield self.scheme.eddsa_sign(seed := self._secret(), other), self.scheme.eddsa_public_key(seed), other
        yield from eddsa_signatures(self.scheme, message, self.random)
