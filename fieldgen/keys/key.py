"""A key, in the bytes that the C interface takes."""

import secrets
from dataclasses import dataclass
from typing import Literal, Self

from fieldgen.emitter.runtime.curve import supported_operations
from fieldgen.interface.pairings import pairing_sizes
from fieldgen.interface.protocols import sizes
from fieldgen.keys.edwards import EdwardsKeys
from fieldgen.keys.points import PointFormat
from fieldgen.plan.pairings.model import pairing_encoding
from fieldgen.sets import ParameterSet
from fieldgen.sets.group import first_group, second_group
from fieldgen.support.errors import BadInput

KeyKind = Literal["sec1", "xdh", "eddsa", "bls", "zss"]

_MADE_BY: dict[KeyKind, str] = {
    "sec1": "keygen",
    "xdh": "xdh",
    "eddsa": "eddsa-sign",
    "bls": "bls-sign",
    "zss": "zss-sign",
}
_SECRET_SIZES_IN_G2: dict[KeyKind, str] = {"bls": "BLS_SECRET", "zss": "ZSS_SECRET"}


@dataclass(frozen=True)
class Key:
    parameters: ParameterSet
    kind: KeyKind
    public: bytes  # uncompressed
    secret: bytes | None

    @classmethod
    def new(cls, parameters: ParameterSet, kind: KeyKind) -> Self:
        length = key_sizes(parameters, kind)["SECRET"]
        if kind in ("xdh", "eddsa"):
            return cls.checked(parameters, kind, None, secrets.token_bytes(length))
        assert parameters.curve
        return cls.checked(parameters, kind, None, random_scalar(parameters.curve.order, length).to_bytes(length))

    @classmethod
    def checked(cls, parameters: ParameterSet, kind: KeyKind, public: bytes | None, secret: bytes | None) -> Self:
        """A key from its secret half, its public half, or both if they belong together."""
        lengths = key_sizes(parameters, kind)
        if secret is not None and len(secret) != lengths["SECRET"]:
            raise BadInput(f"the secret key has {len(secret)} bytes; one for {parameters.name} has {lengths['SECRET']}")
        if public is not None and len(public) not in (lengths["PUBLIC"], lengths.get("COMPRESSED")):
            raise BadInput(f"the public key has {len(public)} bytes; one for {parameters.name} has {lengths['PUBLIC']}")
        try:
            public = public and _checked_public(parameters, kind, public)
            derived = _derived_public(parameters, kind, secret) if secret else public
        except BadInput as cause:
            raise BadInput(f"for {parameters.name}, {cause}") from None
        if not derived or public not in (None, derived):
            raise BadInput(f"for {parameters.name}, the public key does not belong to the secret key")
        return cls(parameters, kind, derived, secret)


def kinds(parameters: ParameterSet) -> list[KeyKind]:
    supported = supported_operations(parameters)
    return [kind for kind, operation in _MADE_BY.items() if operation in supported]


def key_sizes(parameters: ParameterSet, kind: KeyKind) -> dict[str, int]:
    if kind not in kinds(parameters) or not parameters.curve:
        raise BadInput(f"{parameters.name} has no keys of the kind {kind}")
    lengths = -(-parameters.field.bits // 8), parameters.curve.order.bit_length()
    if kind in _SECRET_SIZES_IN_G2 and (encoding := pairing_encoding(parameters)):
        found = pairing_sizes(encoding, *lengths)
        return {"SECRET": found[_SECRET_SIZES_IN_G2[kind]], "PUBLIC": found["G2"], "COMPRESSED": found["G2_COMPRESSED"]}
    return sizes(supported_operations(parameters), *lengths)


def random_scalar(order: int, length: int) -> int:
    """From 1 to the order less one, and short enough for that many bytes."""
    return 1 + secrets.randbelow(min(order, 256**length) - 1)


def _derived_public(parameters: ParameterSet, kind: KeyKind, secret: bytes) -> bytes:
    if kind == "xdh":
        return EdwardsKeys(parameters).xdh_public(secret)
    if kind == "eddsa":
        return EdwardsKeys(parameters).eddsa_public(secret)
    points, scalar = _point_format(parameters, kind), int.from_bytes(secret)
    if not 0 < scalar < points.group.order:
        raise BadInput("the secret key is 0, or not below the curve's order")
    return points.encode(points.group.multiple(scalar))


def _checked_public(parameters: ParameterSet, kind: KeyKind, public: bytes) -> bytes:
    """Validates a public key, and returns it uncompressed. For xdh, any bytes are valid."""
    if kind == "eddsa":
        EdwardsKeys(parameters).require_eddsa_public(public)
    elif kind != "xdh":
        points = _point_format(parameters, kind)
        return points.encode(points.decode(public))
    return public


def _point_format(parameters: ParameterSet, kind: KeyKind) -> PointFormat:
    if kind == "sec1":
        return PointFormat(first_group(parameters))
    return PointFormat(second_group(parameters), is_zcash=pairing_encoding(parameters) == "zcash")
