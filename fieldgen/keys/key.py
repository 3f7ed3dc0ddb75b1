"""A key, in the bytes that the C interface takes."""

import secrets
from dataclasses import dataclass
from typing import Literal, Self

from fieldgen.emitter.runtime.curve import supported_operations
from fieldgen.emitter.runtime.numbers import curve_numbers, pairing_reference
from fieldgen.interface.functions import Status
from fieldgen.interface.protocols import sizes
from fieldgen.reference.curves import curve_from
from fieldgen.reference.pairings.schemes import Pairings
from fieldgen.reference.schemes import MOST_CANDIDATES, Failure, Scheme, Sec1, scheme_for
from fieldgen.sets import ParameterSet, PrimeField
from fieldgen.support.errors import BadInput

KeyKind = Literal["sec1", "xdh", "eddsa", "bls", "zss"]

_MADE_BY: dict[KeyKind, str] = {
    "sec1": "keygen",
    "xdh": "xdh",
    "eddsa": "eddsa-sign",
    "bls": "bls-sign",
    "zss": "zss-sign",
}
_IN_G2 = ("bls", "zss")
_CAUSES = {
    Status.SECRET: "the secret key is 0, or not below the curve's order",
    Status.POINT: "the public key is not a point of the curve, or its order is wrong",
}


@dataclass(frozen=True)
class Key:
    parameters: ParameterSet
    kind: KeyKind
    public: bytes  # uncompressed
    secret: bytes | None

    @classmethod
    def new(cls, parameters: ParameterSet, kind: KeyKind) -> Self:
        randomness = secrets.token_bytes(MOST_CANDIDATES * key_sizes(parameters, kind)["SECRET"])
        secret, public = getattr(_scheme(parameters, kind), _function(kind, "keygen"))(randomness)
        return cls(parameters, kind, public, secret)

    @classmethod
    def checked(cls, parameters: ParameterSet, kind: KeyKind, public: bytes | None, secret: bytes | None) -> Self:
        """From either half, or from both if they belong together."""
        lengths, scheme = key_sizes(parameters, kind), _scheme(parameters, kind)
        if secret is not None and len(secret) != lengths["SECRET"]:
            raise BadInput(f"the secret key has {len(secret)} bytes; one for {parameters.name} has {lengths['SECRET']}")
        if public is not None and len(public) not in (lengths["PUBLIC"], lengths.get("COMPRESSED")):
            raise BadInput(f"the public key has {len(public)} bytes; one for {parameters.name} has {lengths['PUBLIC']}")
        try:
            if public and isinstance(scheme, Pairings):
                public = scheme.g2.encode(scheme.g2.decode(public))
            elif public and isinstance(scheme, Sec1):
                public = scheme.public_key_decompress(public)
            elif public and isinstance(scheme, Scheme) and kind == "eddsa":
                scheme.decode(public)
            derived = getattr(scheme, _function(kind, "public_key"))(secret) if secret else public
        except Failure as failure:
            cause = _CAUSES.get(failure.status, "the public key is not encoded as its standard says")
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
    if kind in _IN_G2:
        found = pairing_reference(parameters).sizes
        return {"SECRET": found[f"{kind.upper()}_SECRET"], "PUBLIC": found["G2"], "COMPRESSED": found["G2_COMPRESSED"]}
    return sizes(supported_operations(parameters), -(-parameters.field.bits // 8), parameters.curve.order.bit_length())


def _function(kind: KeyKind, name: str) -> str:
    return name if kind == "sec1" else f"{kind}_{name}"


def _scheme(parameters: ParameterSet, kind: KeyKind) -> Scheme | Pairings:
    if kind in _IN_G2:
        return pairing_reference(parameters)
    field, numbers = parameters.field, curve_numbers(parameters)
    if isinstance(field, PrimeField):
        return scheme_for(curve_from("prime", field.prime, numbers))
    return scheme_for(curve_from("binary", field.polynomial, numbers))
