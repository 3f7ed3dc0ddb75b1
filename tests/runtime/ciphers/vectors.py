"""Reads the NIST CAVP and RFC vectors of the package cryptography_vectors."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cryptography_vectors

from fieldgen.interface.ciphers import Message

_DIRECTORY = Path(cryptography_vectors.__file__).parent / "ciphers" / "AES"
_FIELD = re.compile(r"(\w+) *= *(\w*)|^(FAIL)", re.MULTILINE)


class Vector(NamedTuple):
    message: Message
    sealed: bytes
    is_genuine: bool = True  # if not, the message's text is zeros


def _records(pattern):
    """A value holds until it is given again, as a file's headings need."""
    for path in sorted(_DIRECTORY.glob(pattern)):
        values = {}
        for paragraph in re.sub("#.*", "", path.read_text()).split("\n\n"):
            given = {(name or flag).lower(): value for name, value, flag in _FIELD.findall(paragraph)}
            values |= given
            if "count" in given:
                yield values | {"is_genuine": "fail" not in given and given.get("result") != "Fail"}


def _bytes(record, *names):
    return (bytes.fromhex(record[name]) for name in names)


def _ctr():
    for record in _records("CTR/aes-128-ctr.txt"):
        key, nonce, text, sealed = _bytes(record, "key", "iv", "plaintext", "ciphertext")
        yield Vector(Message(key, 0, nonce, b"", text), sealed)


def _ccm():
    for record in _records("CCM/*128.rsp"):
        key, nonce, ad, text, sealed = _bytes(record, "key", "nonce", "adata", "payload", "ct")
        ad_length, length, tag_length = (int(record[name]) for name in ("alen", "plen", "tlen"))
        text = text[:length] if record["is_genuine"] else bytes(length)
        yield Vector(Message(key, tag_length, nonce, ad[:ad_length], text), sealed, record["is_genuine"])


def _gcm():
    for record in _records("GCM/*128.rsp"):
        key, nonce, ad, text, ciphertext, tag = _bytes(record, "key", "iv", "aad", "pt", "ct", "tag")
        text = text if record["is_genuine"] else bytes(len(ciphertext))
        yield Vector(Message(key, len(tag), nonce, ad, text), ciphertext + tag, record["is_genuine"])


def _ocb():
    for record in _records("OCB3/*.txt"):
        key, nonce, ad, text, sealed = _bytes(record, "key", "nonce", "aad", "plaintext", "ciphertext")
        yield Vector(Message(key, len(sealed) - len(text), nonce, ad, text), sealed)


@cache
def vectors(cipher):
    return list({"aes_ctr": _ctr, "aes_ccm": _ccm, "aes_gcm": _gcm, "aes_ocb3": _ocb}[cipher]())
