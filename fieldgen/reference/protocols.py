"""The reference for a manifest's set, and the answer that it gives for each protocol function."""

from collections.abc import Callable
from typing import Any

from fieldgen.interface import pairings, protocols
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import SetEntry
from fieldgen.reference.curves import Curve, Edwards, curve_from
from fieldgen.reference.pairings.schemes import Pairings
from fieldgen.reference.schemes import Rfc7748And8032, Scheme, Sec1

_ANSWERS: dict[Function, Callable[..., Any]] = {
    protocols.KEYGEN: Sec1.keygen,
    protocols.PUBLIC_KEY: Sec1.public_key,
    protocols.CHECK: Sec1.public_key_check,
    protocols.COMPRESS: Sec1.public_key_compress,
    protocols.DECOMPRESS: Sec1.public_key_decompress,
    protocols.ECDH: Sec1.ecdh,
    protocols.MQV: Sec1.mqv_agree,
    protocols.ECDSA_SIGN: Sec1.ecdsa_sign,
    protocols.ECDSA_VERIFY: Sec1.ecdsa_verify,
    protocols.TO_DER: Sec1.signature_to_der,
    protocols.FROM_DER: Sec1.signature_from_der,
    protocols.ECSS_SIGN: Sec1.ecss_sign,
    protocols.ECSS_VERIFY: Sec1.ecss_verify,
    protocols.XDH_KEYGEN: Rfc7748And8032.xdh_keygen,
    protocols.XDH_PUBLIC_KEY: Rfc7748And8032.xdh_public_key,
    protocols.XDH: Rfc7748And8032.xdh,
    protocols.EDDSA_KEYGEN: Rfc7748And8032.eddsa_keygen,
    protocols.EDDSA_PUBLIC_KEY: Rfc7748And8032.eddsa_public_key,
    protocols.EDDSA_SIGN: Rfc7748And8032.eddsa_sign,
    protocols.EDDSA_VERIFY: Rfc7748And8032.eddsa_verify,
    pairings.G1.from_bytes: lambda scheme, point: scheme.g1.plain(scheme.g1.decode(point)),
    pairings.G2.from_bytes: lambda scheme, point: scheme.g2.plain(scheme.g2.decode(point)),
    pairings.G1.to_bytes: lambda scheme, p: scheme.g1.encode(scheme.g1.from_plain(p)),
    pairings.G2.to_bytes: lambda scheme, p: scheme.g2.encode(scheme.g2.from_plain(p)),
    pairings.G1.compress: lambda scheme, p: scheme.g1.encode(scheme.g1.from_plain(p), compressed=True),
    pairings.G2.compress: lambda scheme, p: scheme.g2.encode(scheme.g2.from_plain(p), compressed=True),
    pairings.G1.hash: lambda scheme, message, tag: scheme.g1.plain(scheme.g1.hash(message, tag)),
    pairings.G2.hash: lambda scheme, message, tag: scheme.g2.plain(scheme.g2.hash(message, tag)),
    pairings.PAIRING: Pairings.pairing,
    pairings.GT_TO_BYTES: lambda _, e: e,
    pairings.SOK: Pairings.sok_agree,
    pairings.ZSS.keygen: lambda scheme, rng: scheme.keygen(scheme.sizes["ZSS_SECRET"], rng),
    pairings.BLS.keygen: lambda scheme, rng: scheme.keygen(scheme.sizes["BLS_SECRET"], rng),
    pairings.ZSS.public_key: Pairings.public_key,
    pairings.BLS.public_key: Pairings.public_key,
    pairings.ZSS.sign: Pairings.zss_sign,
    pairings.BLS.sign: Pairings.bls_sign,
    pairings.ZSS.verify: Pairings.zss_verify,
    pairings.BLS.verify: Pairings.bls_verify,
}


def answer(scheme: Scheme, function: Function, *inputs: bytes | None) -> Any:
    """The function's output, a tuple if it has several, or None. Any status but FG_OK is raised as a `Failure`."""
    return _ANSWERS[function](scheme, *inputs)


def curve_of(entry: SetEntry) -> Curve:
    assert entry.curve
    return curve_from(entry.kind, entry.storage.modulus, entry.curve.numbers)


def scheme_of(entry: SetEntry) -> Scheme:
    """For the protocols that need no pairing."""
    assert entry.curve
    curve = curve_of(entry)
    return Rfc7748And8032(curve) if isinstance(curve, Edwards) else Sec1(curve, low_s=entry.curve.low_s)


def pairings_of(entry: SetEntry) -> Pairings:
    assert entry.curve and entry.curve.encoding
    numbers = {name: [int(value, 16) for value in values] for name, values in entry.curve.pairing.items()}
    return Pairings(curve_of(entry), entry.curve.encoding, numbers)


def reference_for(entry: SetEntry, function: Function) -> Scheme:
    return pairings_of(entry) if function in pairings.FUNCTIONS else scheme_of(entry)
