"""Signatures that no signer is likely to make. Each is valid, or would be if one check were missing."""

from collections.abc import Iterator
from itertools import accumulate, count, islice, repeat
from random import Random

from fieldgen.checks.protocol_trial import Inputs
from fieldgen.checks.strays import points_from, small_order_points
from fieldgen.reference.curves import Point
from fieldgen.reference.schemes import Rfc7748And8032, Sec1

_LARGEST_SEARCHED_COFACTOR, _MOST_TRIES = 16, 40
_SIGN_BIT = 255


def ecdsa_signatures(scheme: Sec1, random: Random) -> Iterator[Inputs]:
    curve, n = scheme.curve, scheme.curve.order

    def with_sum(u: int, v: int, key: Point, r: int, added_to_s: int = 0) -> Iterator[Inputs]:
        """Its verification adds u G and v times the key."""
        s = r * pow(v, -1, n) % n
        if key and max(r, s + added_to_s) < 256**scheme.scalar_bytes:
            digest = scheme.scalar(u * s % n << -n.bit_length() % 8)
            yield scheme.scalar(r) + scheme.scalar(s + added_to_s), scheme.encode(key), digest

    def with_commitment(point: Point, r: int, added_to_s: int = 0) -> Iterator[Inputs]:
        """The sum is G and the key, so it is quick."""
        return with_sum(1, 1, curve.add(point, curve.negate(curve.generator)), r, added_to_s)

    def first_in_group(xs: range) -> Iterator[tuple[int, int]]:
        tried = islice(points_from(curve, xs), _MOST_TRIES if curve.cofactor <= _LARGEST_SEARCHED_COFACTOR else 0)
        return islice((point for point in tried if curve.cofactor == 1 or not curve.multiply(n, point)), 1)

    # The two terms of the sum are equal, or cancel.
    for d, u in ((1, 1), (1, n // 3), (n - 1, n // 5), (random.randrange(1, n), n // 7)):
        doubled, key = curve.times_generator(2 * u), curve.times_generator(d)
        assert doubled
        for sign in (1, -1):
            yield from with_sum(u, sign * u * pow(d, -1, n) % n, key, doubled[0] % n)

    # x is r + n, or r + n times as much as the field has room for. It is no r itself.
    for point in (*first_in_group(range(n + 1, curve.field_size)), *first_in_group(range(curve.field_size)[::-1])):
        for r in (point[0] % n, point[0], point[0] % n ^ 1, point[0] % n ^ 1 << n.bit_length() - 2):
            yield from with_commitment(point, r)

    # r and a multiple of n give x only by wrapping around the field, its bits, its bytes or its words.
    bits = (curve.field_size - 1).bit_length()
    for point in first_in_group(range(curve.field_size)):
        for wrap in sorted({curve.field_size, *(1 << bits + -bits % unit for unit in (1, 8, 16, 32))}):
            yield from with_commitment(point, (point[0] + wrap) % n)
    for point in first_in_group(range(1, curve.field_size)):  # r and s are so small that n more fits
        for r, added_to_s in ((point[0], 0), (point[0] + n, 0), (point[0], n)):
            yield from with_commitment(point, r, added_to_s)


def ecss_signatures(scheme: Sec1, digest: bytes, random: Random) -> Iterator[Inputs]:
    """The challenge does not depend on the key, so the key can be solved for."""
    curve, n = scheme.curve, scheme.curve.order

    def solved(k: int, e: int, s: int) -> Iterator[Inputs]:
        """Its verification finds k G."""
        if e % n and (s - k) % n and max(e, s) < 256**scheme.scalar_bytes:
            key = curve.times_generator((s - k) * pow(e, -1, n))
            yield scheme.scalar(e) + scheme.scalar(s), scheme.encode(key), digest

    k, s = random.randrange(1, n), random.randrange(1, n)
    e = scheme.challenge(curve.times_generator(k), digest)
    for halves in ((e, 0), (e, n), (e, 1), (e, n + 1), (e + n, s), (e ^ 1, s), (e ^ 1 << n.bit_length() - 2, s)):
        yield from solved(k, *halves)
    yield from solved(k, e, k * pow(2, -1, n) % n)  # the two terms are equal
    e = scheme.challenge(curve.generator, digest)
    yield from solved(1, e, (e + 1) % n)  # the key is G, and all but the last digits cancel
    yield from solved(0, scheme.challenge((0, 0), digest), s)  # infinity, as an inversion of 0 leaves it


def eddsa_signatures(scheme: Rfc7748And8032, message: bytes, random: Random) -> Iterator[Inputs]:
    curve, n, p = scheme.curve, scheme.curve.order, scheme.curve.modulus
    base, small = curve.generator, small_order_points(curve)

    def number(point: Point) -> int:
        return int.from_bytes(scheme.encode(point), "little")

    def signed(commitment: int, r: int, key: Point = base, a: int = 1, added_to_s: int = 0) -> Inputs:
        """With the key a G, its verification finds r G, whatever the commitment says."""
        first, pub = scheme.element(commitment), scheme.encode(key)
        return first + scheme.element((r + scheme.hashed(first + pub + message) * a) % n + added_to_s), pub, message

    r = random.randrange(1, n)
    point = curve.times_generator(r)
    yield from (signed(number(point) ^ 1 << bit, r) for bit in (0, 7, 123, 132, _SIGN_BIT - 1, _SIGN_BIT))
    yield from (signed(number(point), r, added_to_s=more) for more in (n, 8 * n, 1 << 253, 1 << 255))
    yield from (signed(neutral, 0) for neutral in (1, p + 1, 1 | 1 << _SIGN_BIT))  # only the first is canonical

    # A verifier that multiplied by the cofactor would accept all of these. Of the mixed key's, one is valid.
    yield signed(number(curve.add(point, small[-1])), r)
    mixed = curve.add(base, small[0])
    for remainder in (0, curve.cofactor // 2):
        commitments = enumerate(map(number, accumulate(repeat(base), curve.add)), 1)
        hashed = scheme.encode(mixed) + message
        r, commitment = next(
            (r, c) for r, c in commitments if scheme.hashed(scheme.element(c) + hashed) % curve.cofactor == remainder
        )
        yield signed(commitment, r, mixed)

    # The sign bit alone in the key's last byte.
    a, key = next((a, q) for a, q in enumerate(accumulate(repeat(base), curve.add), 1) if number(q) >> 248 & 0x7F == 0)
    yield signed(number(base), 1, *((key, a) if number(key) >> _SIGN_BIT else (curve.negate(key), -a)))

    off_curve = next(y for y in count(2) if not curve.decompress(y, 0))
    unreduced = p + next(points_from(curve, count(2)))[1]
    keys = [1, p, p + 1, 1 | 1 << _SIGN_BIT, p - 1 | 1 << _SIGN_BIT, off_curve, unreduced % (1 << _SIGN_BIT)]
    keys += [number(each) for q in small for each in (q, curve.negate(q))]
    yield from ((scheme.encode(curve.neutral) + bytes(32), scheme.element(key), message) for key in keys)
