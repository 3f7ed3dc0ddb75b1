"""The C signatures and contracts of pairings and of the protocols over them."""

from typing import Literal, NamedTuple

from fieldgen.interface.functions import Function, Kind

# How points are written. The symmetric pairing has SEC 1's form too, and one group for G1 and G2.
Encoding = Literal["sec1", "zcash", "symmetric"]

SHORT_SECRET_BITS = 160
_SHORT_SECRET_MARGIN = 8  # bits of the order beyond those, so that no sum on the way meets an exception

_OUT, _IN, _SIZE = Kind.BYTES_OUT, Kind.BYTES_IN, Kind.SIZE
_TAGGED = {"message": _IN, "length": _SIZE, "tag": _IN, "tag_length": _SIZE}


class GroupFunctions(NamedTuple):
    from_bytes: Function
    to_bytes: Function
    compress: Function
    hash: Function


def _group(name: str, result: Kind, operand: Kind) -> GroupFunctions:
    group = name.upper()
    return GroupFunctions(
        Function(
            f"{name}_from_bytes",
            {"p": result, "point": _IN, "length": _SIZE},
            f"Reads a point in either form, and checks that it lies in {group} and is not the neutral element.",
            "fg_status",
        ),
        Function(
            f"{name}_to_bytes", {"out": _OUT, "p": operand}, "Writes the uncompressed form.", lengths={"out": group}
        ),
        Function(
            f"{name}_compress",
            {"out": _OUT, "p": operand},
            "Writes the compressed form.",
            lengths={"out": f"{group}_COMPRESSED"},
        ),
        Function(f"{name}_hash", {"p": result, **_TAGGED}, f"Hashes a public message to {group}.", "fg_status"),
    )


G1, G2 = _group("g1", Kind.G1_OUT, Kind.G1_IN), _group("g2", Kind.G2_OUT, Kind.G2_IN)
PAIRING = Function(
    "pairing",
    {"e": Kind.GT_OUT, "p": Kind.G1_IN, "q": Kind.G2_IN},
    "e = the pairing of p and q, each from a call that gave FG_OK.",
)
GT_TO_BYTES = Function("gt_to_bytes", {"out": _OUT, "e": Kind.GT_IN}, "Writes e's coefficients.", lengths={"out": "GT"})
SOK = Function(
    "sok_agree",
    {"key": _OUT, "node_key": _IN, "id": _IN, "id_length": _SIZE, "peer_id": _IN, "peer_id_length": _SIZE},
    "The 32-byte key that this node shares with the peer, from their identities alone. It is the same every time.",
    "fg_status",
    lengths={"key": "SOK_KEY", "node_key": "NODE_KEY"},
)


class SignatureFunctions(NamedTuple):
    keygen: Function
    public_key: Function
    sign: Function
    verify: Function


def _signatures(name: str, formula: str) -> SignatureFunctions:
    secret, public, signature = (f"{name.upper()}_{string}" for string in ("SECRET", "PUBLIC", "SIGNATURE"))

    def function(action: str, parameters: dict[str, Kind], formula: str, **lengths: str) -> Function:
        return Function(f"{name}_{action}", parameters, formula, "fg_status", lengths=lengths)

    keygen = {"secret": _OUT, "pub": _OUT, "rng": Kind.RNG}
    verify = {"sig": _IN, "pub": _IN, "pub_length": _SIZE, **_TAGGED}
    return SignatureFunctions(
        function("keygen", keygen, "Draws a secret key, and gives its public key.", secret=secret, pub=public),
        function("public_key", {"pub": _OUT, "secret": _IN}, "The secret's multiple in G2.", secret=secret, pub=public),
        function("sign", {"sig": _OUT, "secret": _IN, **_TAGGED}, formula, secret=secret, sig=signature),
        function("verify", verify, "FG_OK only if sig is valid.", sig=signature),
    )


ZSS = _signatures("zss", "sig = G / (secret + the message's hash), compressed.")
BLS = _signatures("bls", "sig = secret * the message's hash in G1, compressed. The message is taken to be public.")
FUNCTIONS = (*G1, *G2, PAIRING, GT_TO_BYTES, SOK, *ZSS, *BLS)


def has_short_secrets(encoding: Encoding, order_bits: int) -> bool:
    """Whether BLS's secrets and SOK's master secret have only 160 bits (Gouvea 2013, 5.3.3)."""
    return encoding == "symmetric" and order_bits >= SHORT_SECRET_BITS + _SHORT_SECRET_MARGIN


def pairing_sizes(encoding: Encoding, field_bytes: int, order_bits: int) -> dict[str, int]:
    prefix, degree, secret = int(encoding != "zcash"), 1 if encoding == "symmetric" else 2, -(-order_bits // 8)
    g1, g2, compressed = prefix + 2 * field_bytes, prefix + 2 * degree * field_bytes, prefix + field_bytes
    return {
        "G1": g1,
        "G1_COMPRESSED": compressed,
        "G2": g2,
        "G2_COMPRESSED": prefix + degree * field_bytes,
        "GT": (4 if encoding == "symmetric" else 12) * field_bytes,
        "NODE_KEY": g1 if encoding == "symmetric" else g1 + g2,
        "SOK_KEY": 32,
        "ZSS_SECRET": secret,
        "ZSS_PUBLIC": g2,
        "ZSS_SIGNATURE": compressed,
        "BLS_SECRET": SHORT_SECRET_BITS // 8 if has_short_secrets(encoding, order_bits) else secret,
        "BLS_PUBLIC": g2,
        "BLS_SIGNATURE": compressed,
    }
