"""The functions of a cipher: their C signatures, their contracts, and the lengths that each mode takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from fieldgen.interface.functions import Function, Kind

KEY_BYTES = BLOCK_BYTES = 16

_IN, _SIZE = Kind.BYTES_IN, Kind.SIZE
_INIT = {"key": Kind.KEY_OUT, "bytes": _IN, "key_length": _SIZE, "tag_length": _SIZE}
_START = {"key": Kind.KEY_IN, "out": Kind.BYTES_OUT, "nonce": _IN, "nonce_length": _SIZE}
_AD, _MESSAGE = {"ad": _IN, "ad_length": _SIZE}, {"in": _IN, "in_length": _SIZE}


def _function(name: str, parameters: dict[str, Kind], formula: str) -> Function:
    return Function(name, parameters, formula, "fg_status")


INIT = _function("init", _INIT, "Prepares a key of 16 bytes, and fixes the length of its tags.")
INIT_WITH_AD = _function(
    "init_with_ad",
    {**_INIT, "ad_length": _SIZE},
    "The same for messages that all have this much associated data, an even number of bytes. init allows none.",
)
SEAL = _function("seal", {**_START, **_AD, **_MESSAGE}, "out = the ciphertext and then the tag, which ad enters too.")
OPEN = _function(
    "open",
    SEAL.parameters,
    "in is a ciphertext and then its tag. out = the plaintext, or zeros and FG_ERROR_SIGNATURE if the tag is wrong.",
)
CRYPT = _function("crypt", {**_START, **_MESSAGE}, "out = in XOR the key stream, which encrypts and decrypts alike.")
SELFTEST = _function("selftest", {}, "Checks known answers both ways, at even and odd addresses. Run it on the board.")


@dataclass(frozen=True)
class Message:
    """All that decides the output of `seal`."""

    key: bytes
    tag_length: int
    nonce: bytes
    ad: bytes
    text: bytes


@dataclass(frozen=True)
class Mode:
    title: str
    nonce_lengths: Sequence[int] | None  # None for any but 0
    usual_nonce: int
    tag_lengths: Sequence[int]
    remarks: str = ""
    functions: tuple[Function, ...] = (INIT, SEAL, OPEN)


_GCM_TAGS = (4, 8, *range(12, 17))
_GCM_REMARKS = (
    "A nonce of 12 bytes is the quickest. The text and the associated data together have at most 2^10 bytes with a tag "
    "of 4, and 2^25 with a tag of 8. Short tags also limit how often a key may open: see SP 800-38D, appendix C."
)
MODES = {
    "aes-ctr": Mode(
        "AES-128 in counter mode (SP 800-38A)",
        (BLOCK_BYTES,),
        BLOCK_BYTES,
        (0,),
        "The nonce is the first counter, a big-endian number that goes up by one for each block. No counter may repeat "
        "under one key. Nothing is authenticated: whoever changes the ciphertext changes the plaintext.",
        (INIT, CRYPT),
    ),
    "aes-ccm": Mode(
        "AES-128-CCM (SP 800-38C)",
        range(7, 14),
        13,
        range(4, 17, 2),
        "With a nonce of n bytes, a message is shorter than 256^(15 - n) bytes. IEEE 802.15.4 has nonces of 13 bytes, "
        "and tags of 4, 8 or 16.",
    ),
    "aes-gcm": Mode("AES-128-GCM (SP 800-38D)", None, 12, _GCM_TAGS, _GCM_REMARKS),
    "aes-sgcm": Mode(
        "AES-128-SGCM, which is GCM with its hash modulo 2^128 + 12451", None, 12, _GCM_TAGS, _GCM_REMARKS
    ),
    "aes-ocb3": Mode("AES-128-OCB (RFC 7253)", range(1, 16), 12, range(4, 17), "A key must keep one tag length."),
    "hummingbird2": Mode(
        "Hummingbird-2",
        (8,),
        8,
        range(2, 17, 2),
        "Nothing marks where associated data begins, so its length is fixed with the key.",
        (INIT, INIT_WITH_AD, SEAL, OPEN),
    ),
}


def listed(lengths: Sequence[int] | None) -> str:
    if lengths is None:
        return "1 or more"
    if isinstance(lengths, range) and lengths.step == 1:
        return f"{lengths[0]} to {lengths[-1]}"
    return " or ".join(filter(None, (", ".join(map(str, lengths[:-1])), str(lengths[-1]))))
