"""Estimates the cost of the best known attack on a curve's discrete logarithms."""

from collections.abc import Iterator
from math import log, log2

import gmpy2

from fieldgen.sets.model import Curve, Security, WeierstrassCurve

_MAX_EMBEDDING_DEGREE = 100  # beyond it, the extension field is never the easier way
_SMALL_FACTOR = 2**18


def assess(curve: Curve, p: int) -> Security:
    attacks = list(_attacks(curve.order, p))
    if not isinstance(curve, WeierstrassCurve):
        attacks += _twist_attacks(2 * (p + 1) - curve.order * curve.cofactor, p)
    return min(attacks, key=lambda attack: (attack.bits, not attack.broken))


def assess_binary(curve: Curve, m: int) -> Security:
    if degree := _embedding_degree(curve.order, 2**m):
        # Barbulescu, Gaudry, Joux and Thomé 2014
        reason = f"quasi-polynomial logarithms in a binary field of {degree * m} bits, with embedding degree {degree}"
        return Security(0, reason, broken=True)
    if not gmpy2.is_prime(m):
        # Gaudry, Hess and Smart 2002. The cost is that of the weakest isogenous curve, which is too hard to find here.
        return Security(0, f"Weil descent, which the composite degree {m} leaves open", broken=True)
    rho = _rho(curve.order)
    if curve.form == "binary" and curve.b == 1:
        # A Koblitz curve, whatever a is: the walk runs on orbits of m points (Wiener and Zuccherato 1998).
        return Security(int(curve.order.bit_length() - log2(m)) // 2, f"{rho.reason}, sped up by the Frobenius map")
    return rho


def _rho(order: int) -> Security:
    return Security(order.bit_length() // 2, f"Pollard's rho in a group of {order.bit_length()} bits")


def _embedding_degree(order: int, size: int) -> int | None:
    return next((k for k in range(1, _MAX_EMBEDDING_DEGREE + 1) if pow(size, k, order) == 1), None)


def _attacks(order: int, p: int) -> Iterator[Security]:
    yield _rho(order)
    if order == p:
        yield Security(0, "Smart's attack on an anomalous curve", broken=True)
    if degree := _embedding_degree(order, p):
        size = degree * p.bit_length()
        yield Security(
            _sieve_bits(size, degree),
            f"the number field sieve in a field of {size} bits, with embedding degree {degree}",
        )


def _sieve_bits(size: int, degree: int) -> int:
    """The sieve costs exp(c * (ln q)^(1/3) * (ln ln q)^(2/3)) in a field of q elements, up to a constant factor."""
    ln_q = size * log(2)
    growth = ln_q ** (1 / 3) * log(ln_q) ** (2 / 3)
    if degree <= 2:
        # The general sieve, scaled to the customary 80 bits for a field of 1024.
        return max(0, round((1.923 * growth - 4.69) / log(2)))
    # The tower sieve (Kim and Barbulescu 2016), fitted to the accepted 100 bits for BN-254 and 126 for BLS12-381.
    return max(0, round(2.82 * growth - 40.5))


def _twist_attacks(points: int, p: int) -> Iterator[Security]:
    """An x-only ladder also accepts the points of the quadratic twist, so a peer may choose to attack there."""
    small_primes, rest = gmpy2.primorial(_SMALL_FACTOR), points
    while (common := int(gmpy2.gcd(rest, small_primes))) > 1:
        rest //= common
    if gmpy2.is_prime(rest):
        yield from (Security(attack.bits, f"{attack.reason}, on the twist") for attack in _attacks(rest, p))
    else:
        # Factoring could take hours, so take what remains for two primes of equal size.
        yield Security(rest.bit_length() // 4, "small subgroups of the twist, whose order is far from prime")
