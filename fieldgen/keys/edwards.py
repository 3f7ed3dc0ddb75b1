"""The public keys of RFC 7748 and RFC 8032."""

import hashlib

from fieldgen.keys.points import BADLY_ENCODED, NOT_IN_GROUP
from fieldgen.plan.curves.model import edwards_curve
from fieldgen.sets import ParameterSet, PrimeField
from fieldgen.sets.group import Affine, as_cubic, edwards_point
from fieldgen.support.errors import BadInput

_SIGN_BIT = 255  # of an encoded point of Ed25519


class EdwardsKeys:
    """It computes on the equivalent cubic, whose x is the Montgomery curve's u times a - d."""

    def __init__(self, parameters: ParameterSet) -> None:
        assert isinstance(parameters.field, PrimeField)
        self._prime = p = parameters.field.prime
        self._curve = curve = edwards_curve(parameters, p)
        self._cubic, self._generator = as_cubic(parameters.field, curve)
        self._scale, self._cofactor = self._cubic.element(curve.a - curve.d), curve.cofactor

    def xdh_public(self, secret: bytes) -> bytes:
        x, _ = self._multiple(secret)
        return int((x / self._scale).c0).to_bytes(len(secret), "little")

    def eddsa_public(self, seed: bytes) -> bytes:
        x, y = edwards_point(self._curve, self._multiple(hashlib.sha512(seed).digest()[: len(seed)]))
        return int(y.c0 | x.c0 % 2 << _SIGN_BIT).to_bytes(len(seed), "little")

    def require_eddsa_public(self, public: bytes) -> None:
        """As a verifier does, it refuses only what is off the curve or has a small order."""
        cubic, y = self._cubic, int.from_bytes(public, "little") % (1 << _SIGN_BIT)
        if y >= self._prime:
            raise BadInput(BADLY_ENCODED)
        points = [] if y == 1 else cubic.points_with((1 + y) * self._scale / cubic.element(1 - y))
        if not points or cubic.annihilates(self._cofactor, points[0]):
            raise BadInput(NOT_IN_GROUP)

    def _multiple(self, secret: bytes) -> Affine:
        """Clamping sets the top bit, and clears the low bits that the cofactor's power of two spans."""
        top, low_bits = 1 << self._prime.bit_length() - 1, (self._cofactor & -self._cofactor) - 1
        clamped = top | int.from_bytes(secret, "little") & (top - 1) & ~low_bits
        if not (point := self._cubic.multiply(clamped, self._generator)) or not point[0]:
            raise BadInput("the secret key is a multiple of the curve's order")
        return point
