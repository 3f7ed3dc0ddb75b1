"""Finds a set by its bundled name, an alias or a path."""

import os
import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from fieldgen.sets.model import CipherSet, ParameterSet
from fieldgen.sets.reader import read_any
from fieldgen.sets.schema import SetFile
from fieldgen.support.errors import BadInput
from fieldgen.support.locations import PARAMS
from fieldgen.support.yamlfile import excerpt

BUNDLED = (
    *("secp160r1", "secp160k1", "secp192r1", "secp224r1", "secp256r1", "secp256k1", "secp384r1", "brainpoolp256r1"),
    *("k163", "b163", "k233", "b233", "b251", "k283", "b283", "k571", "b571"),
    *("curve25519", "mote159", "mote191", "lite223"),
    *("bn158", "bn254", "alt_bn128", "bls12_381"),
    *("ss271", "ss271t", "ss353", "ss353a"),
)
CIPHERS = ("aes_ctr", "aes_ccm", "aes_gcm", "aes_sgcm", "aes_ocb3", "hummingbird2")
DEFAULT_SETS = ("secp256r1", "secp256k1", "curve25519", "k283", "bn254")


def load_set(reference: str, base: Path = Path()) -> ParameterSet:
    """As `load_any`, where a cipher will not do."""
    if isinstance(found := load_any(reference, base), CipherSet):
        raise BadInput(f"{found.name} is a cipher; give a field or a curve")
    return found


def load_cipher(reference: str) -> CipherSet:
    if not isinstance(found := load_any(reference), CipherSet):
        raise BadInput(f"{found.name} is no cipher")
    return found


def load_any(reference: str, base: Path = Path()) -> ParameterSet | CipherSet:
    """The bundled set of that name or alias, or else the file at that path, relative to `base`."""
    if name := _bundled_name(reference):
        return _load_bundled(name)
    path = base / reference
    is_path = path.suffix.lower() in (".yaml", ".yml") or "/" in reference or os.sep in reference
    if is_path or os.path.isfile(path):  # noqa: PTH113  (Path's raises on a long name)
        return read_any(path)
    index = _index()
    close = dict.fromkeys(index[key] for key in get_close_matches(_key(reference), index))
    way_out = (
        f"did you mean {' or '.join(close)}?"
        if close
        else f"give a YAML file or one of: {', '.join(BUNDLED + CIPHERS)}"
    )
    raise BadInput(f"unknown set '{excerpt(reference)}': no bundled set or file has this name; {way_out}")


def is_bundled(reference: str) -> bool:
    return _bundled_name(reference) is not None


def bundled_sets() -> list[ParameterSet]:
    return [load_set(name) for name in BUNDLED]


@cache
def _load_bundled(name: str) -> ParameterSet | CipherSet:
    return read_any(PARAMS / f"{name}.yaml")


def _bundled_name(reference: str) -> str | None:
    return reference if reference in BUNDLED + CIPHERS else _index().get(_key(reference))


def _key(name: str) -> str:
    """P-256, p256 and P_256 are one name."""
    return re.sub("[-_]", "", name.lower())


@cache
def _index() -> dict[str, str]:
    """Every name and alias. This reads the files but checks none of their mathematics."""
    index: dict[str, str] = {}
    for name in BUNDLED + CIPHERS:
        aliases = SetFile.read(PARAMS / f"{name}.yaml").aliases or ()
        index |= {_key(name): name} | {_key(alias.text): name for alias in aliases}
    return index
