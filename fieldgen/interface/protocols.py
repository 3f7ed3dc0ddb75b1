"""The operations on a curve: their names for --only, their C signatures and their contracts."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from fieldgen.interface import pairings
from fieldgen.interface.functions import Function, Kind

Family = Literal["sec1", "xdh", "eddsa", "pairing"]  # the first is for Weierstrass and binary curves

_OUT, _IN, _SIZE, _RNG = Kind.BYTES_OUT, Kind.BYTES_IN, Kind.SIZE, Kind.RNG
_KEY = {"pub": _IN, "pub_length": _SIZE}
_PEER = {"peer": _IN, "peer_length": _SIZE}
_DIGEST = {"digest": _IN, "digest_length": _SIZE}
_MESSAGE = {"message": _IN, "length": _SIZE}
_SIGN, _VERIFY = {"sig": _OUT, "secret": _IN, **_DIGEST, "rng": _RNG}, {"sig": _IN, **_KEY, **_DIGEST}
_USUAL_LENGTHS = {
    **dict.fromkeys(("secret", "seed", "ephemeral_secret"), "SECRET"),
    **dict.fromkeys(("pub", "peer", "ephemeral_pub"), "PUBLIC"),
    "shared": "SHARED",
    "sig": "SIGNATURE",
}
_NOT_A_KEY = "It is not yet a key: pass it through fg_hkdf_sha256."


def _function(name: str, parameters: dict[str, Kind], formula: str, returns: str = "fg_status", **own: str) -> Function:
    """`own` gives the lengths that are not the usual ones. The caller chooses those that a parameter states."""
    chosen = {string for string, following in pairwise(parameters) if parameters[following] is _SIZE}
    usual = {string: _USUAL_LENGTHS[string] for string in parameters.keys() & _USUAL_LENGTHS.keys() - chosen}
    return Function(name, parameters, formula, returns, lengths=usual | own)


KEYGEN = _function(
    "keygen", {"secret": _OUT, "pub": _OUT, "rng": _RNG}, "Draws a secret key, and gives its public key."
)
PUBLIC_KEY = _function("public_key", {"pub": _OUT, "secret": _IN}, "The public key of a secret from 1 to n - 1.")
CHECK = _function(
    "public_key_check", _KEY, "Whether it is a point of order n. Every reader of a key checks this itself."
)
COMPRESS = _function("public_key_compress", {"out": _OUT, **_KEY}, "Writes a key's compressed form.", out="COMPRESSED")
DECOMPRESS = _function(
    "public_key_decompress", {"out": _OUT, **_KEY}, "Writes a key's uncompressed form.", out="PUBLIC"
)
ECDH = _function(
    "ecdh", {"shared": _OUT, "secret": _IN, **_PEER}, f"The x of secret * peer, without the cofactor. {_NOT_A_KEY}"
)
MQV = _function(
    "mqv_agree",
    {"shared": _OUT, "secret": _IN, "ephemeral_secret": _IN, "ephemeral_pub": _IN}
    | {**_PEER, "peer_ephemeral": _IN, "peer_ephemeral_length": _SIZE},
    f"The shared value of ECMQV as in SEC 1. ephemeral_pub is ephemeral_secret's key, uncompressed. {_NOT_A_KEY}",
)
ECDSA_SIGN = _function(
    "ecdsa_sign",
    _SIGN,
    "sig = r, s. The nonce is RFC 6979's with HMAC-SHA-256; unless rng is NULL, 32 random bytes enter it too.",
)
ECDSA_VERIFY = _function("ecdsa_verify", _VERIFY, "FG_OK only if sig = r, s is valid.")
TO_DER = _function(
    "signature_to_der",
    {"der": _OUT, "sig": _IN},
    "Writes r, s in DER, and returns the length.",
    "size_t",
    der="DER_MAX",
)
FROM_DER = _function(
    "signature_from_der",
    {"sig": _OUT, "der": _IN, "der_length": _SIZE},
    "Reads r, s from strict DER, with nothing after.",
)
ECSS_SIGN = _function(
    "ecss_sign",
    _SIGN,
    "A Schnorr signature e, s: e is SHA-256 of the uncompressed k G and the digest, cut and reduced as ECDSA does a "
    "digest, and s = k + e * secret. rng may be NULL, as for ECDSA, with which it never shares a nonce.",
)
ECSS_VERIFY = _function("ecss_verify", _VERIFY, "FG_OK only if the Schnorr signature sig = e, s is valid.")

XDH_KEYGEN = _function("xdh_keygen", KEYGEN.parameters, "Draws a secret for xdh, and gives its public value.")
XDH_PUBLIC_KEY = _function(
    "xdh_public_key", PUBLIC_KEY.parameters, "The public value of a secret, which may be any bytes."
)
XDH = _function(
    "xdh",
    {"shared": _OUT, "secret": _IN, "peer": _IN},
    f"As in RFC 7748. Only an all-zero result fails, with FG_ERROR_POINT. shared may be either input. {_NOT_A_KEY}",
)
EDDSA_KEYGEN = _function(
    "eddsa_keygen", {"seed": _OUT, "pub": _OUT, "rng": _RNG}, "Draws a seed, and gives its public key."
)
EDDSA_PUBLIC_KEY = _function(
    "eddsa_public_key", {"pub": _OUT, "seed": _IN}, "The public key of a seed, which may be any bytes."
)
EDDSA_SIGN = _function(
    "eddsa_sign",
    {"sig": _OUT, "seed": _IN, **_MESSAGE},
    "Ed25519 as in RFC 8032. The message is read twice: if it changes meanwhile, the signature can give the seed away.",
)
EDDSA_VERIFY = _function("eddsa_verify", {"sig": _IN, "pub": _IN, **_MESSAGE}, "FG_OK only if sig is valid.")
EDDSA_INIT = _function(
    "eddsa_verify_init",
    {"verifier": Kind.VERIFIER, "sig": _IN, "pub": _IN},
    "Starts the same for a message in pieces.",
    "void",
)
EDDSA_UPDATE = Function("eddsa_verify_update", {"verifier": Kind.VERIFIER, **_MESSAGE}, "Takes the next piece.")
EDDSA_FINAL = _function("eddsa_verify_final", {"verifier": Kind.VERIFIER}, "Gives the verdict. Call it once.")

IN_PIECES = (EDDSA_INIT, EDDSA_UPDATE, EDDSA_FINAL)
_READING, _DER = (CHECK, COMPRESS, DECOMPRESS), (TO_DER, FROM_DER)


@dataclass(frozen=True)
class Operation:
    family: Family
    scheme: str  # which a signature's two operations share
    functions: tuple[Function, ...]
    is_verification: bool = False  # and so meets no secret


FIELD = "field"
OPERATIONS = {
    "keygen": Operation("sec1", "keygen", (KEYGEN, PUBLIC_KEY)),
    "ecdh": Operation("sec1", "ecdh", (*_READING, ECDH)),
    "mqv": Operation("sec1", "mqv", (*_READING, MQV)),
    "ecdsa-sign": Operation("sec1", "ecdsa", (ECDSA_SIGN, *_DER)),
    "ecdsa-verify": Operation("sec1", "ecdsa", (*_READING, ECDSA_VERIFY, *_DER), is_verification=True),
    "ecss-sign": Operation("sec1", "ecss", (ECSS_SIGN,)),
    "ecss-verify": Operation("sec1", "ecss", (*_READING, ECSS_VERIFY), is_verification=True),
    "xdh": Operation("xdh", "xdh", (XDH_KEYGEN, XDH_PUBLIC_KEY, XDH)),
    "eddsa-sign": Operation("eddsa", "eddsa", (EDDSA_KEYGEN, EDDSA_PUBLIC_KEY, EDDSA_SIGN)),
    "eddsa-verify": Operation("eddsa", "eddsa", (EDDSA_VERIFY, *IN_PIECES), is_verification=True),
    "pairing": Operation("pairing", "pairing", (*pairings.G1, *pairings.G2, pairings.PAIRING, pairings.GT_TO_BYTES)),
    "sok": Operation("pairing", "sok", (pairings.SOK,)),
    "zss-sign": Operation("pairing", "zss", (pairings.ZSS.keygen, pairings.ZSS.public_key, pairings.ZSS.sign)),
    "zss-verify": Operation("pairing", "zss", (pairings.ZSS.verify,), is_verification=True),
    "bls-sign": Operation("pairing", "bls", (pairings.BLS.keygen, pairings.BLS.public_key, pairings.BLS.sign)),
    "bls-verify": Operation("pairing", "bls", (pairings.BLS.verify,), is_verification=True),
}
PAIRING_OPERATIONS = [name for name, operation in OPERATIONS.items() if operation.family == "pairing"]
VERIFICATIONS = tuple(name for name in OPERATIONS if OPERATIONS[name].is_verification)
ALL = (FIELD, *OPERATIONS)


def _of_scheme(scheme: str) -> tuple[str, ...]:
    return tuple(name for name, operation in OPERATIONS.items() if operation.scheme == scheme)


# Other names that --only takes.
GROUPS = {
    "all": ALL,
    **{OPERATIONS[name].scheme: _of_scheme(OPERATIONS[name].scheme) for name in VERIFICATIONS},
    "public-key": ("keygen",),
    "sok-agree": ("sok",),
    "mqv-agree": ("mqv",),
    "xdh-public-key": ("xdh",),
    "eddsa-public-key": ("eddsa-sign",),
}


def functions_of(operations: Iterable[str]) -> list[Function]:
    return list(dict.fromkeys(function for name in operations for function in OPERATIONS[name].functions))


def by_image(operations: Iterable[str]) -> dict[str, list[str]]:
    """Groups the operations that a firmware would link together: those of each scheme over a pairing, and the rest."""
    images: dict[str, list[str]] = {}
    for name in operations:
        images.setdefault(OPERATIONS[name].scheme if name in PAIRING_OPERATIONS else "", []).append(name)
    return images


def sizes(operations: Iterable[str], field_bytes: int, order_bits: int) -> dict[str, int]:
    """The values of the macros FG_SET_NAME_BYTES, by NAME. Those of pairings are in `pairing_sizes`."""
    families = {OPERATIONS[name].family for name in operations} - {"pairing"}
    if not families:
        return {}
    if "sec1" not in families:
        signature = {"SIGNATURE": 2 * field_bytes} if "eddsa" in families else {}
        return dict.fromkeys(("SECRET", "PUBLIC", "SHARED"), field_bytes) | signature
    half = -(-order_bits // 8)
    content = 2 * (half + 3)
    return {
        "SECRET": half,
        "PUBLIC": 1 + 2 * field_bytes,
        "COMPRESSED": 1 + field_bytes,
        "SHARED": field_bytes,
        "SIGNATURE": 2 * half,
        "DER_MAX": content + 2 + (content >= 0x80),
    }
