"""A set's name becomes part of C symbols and file names, so not every name will do."""

import re
from collections.abc import Iterable
from pathlib import Path

from fieldgen.sets.model import CipherSet, ParameterSet
from fieldgen.sets.tokens import NAME
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import Place, Scalar, excerpt

MAX_LENGTH = 48

# What follows fg_ in the symbols and files that all sets share.
RESERVED = frozenset(
    (
        *("aes", "drbg", "hkdf", "hkdf_sha256", "hmac", "hmac_sha256", "sha256", "sha384", "sha512"),
        *("error", "must_use", "ok", "rng", "status", "wipe"),
        *("pm", "pm_mul", "pm_sqr", "loop_mul", "loop_sqr"),
    )
)


def read_name(given: Scalar | None, path: Path) -> str:
    name = given.text if given else path.stem
    if not re.fullmatch(NAME, name):
        cause = f"the name must be a C identifier (ASCII letters, digits and _, no digit first), not '{excerpt(name)}'"
    elif len(name) > MAX_LENGTH:
        cause = f"the name is longer than {MAX_LENGTH} characters"
    elif name.lower() in RESERVED:
        cause = f"the name {name} would clash with the shared fg_{name.lower()} symbols"
    else:
        return name
    if given:
        raise given.place.error(f"{cause}; choose another")
    raise Place(path, 1).error(f"{cause}; it comes from the file's name, so add a line such as 'name: my_field'")


def read_alias(given: Scalar) -> str:
    if not re.fullmatch(rf"[A-Za-z0-9_.+-]{{1,{MAX_LENGTH}}}", given.text):
        raise given.error(
            f"'{excerpt(given.text)}' cannot be an alias; use up to {MAX_LENGTH} ASCII letters, digits and _ . + -"
        )
    return given.text


def check_distinct(sets: Iterable[ParameterSet | CipherSet]) -> None:
    """Refuses different sets whose macros, or files on a case-blind file system, would coincide."""
    seen: dict[str, ParameterSet | CipherSet] = {}
    for current in sets:
        earlier = seen.setdefault(current.name.lower(), current)
        if earlier.name != current.name:
            clash = f"the names {earlier.name} and {current.name} differ only in case"
        elif earlier != current:
            clash = f"two different sets are named {current.name}"
        else:
            continue
        raise BadInput(f"{clash}; give one of them another name: in its parameter file")
