"""Reads a number of bytes as people type it."""

import re
from fractions import Fraction

from fieldgen.support.errors import BadChoice
from fieldgen.support.yamlfile import excerpt

_UNITS = {"k": 1024, "m": 1024 * 1024}
_MOST_BYTES = 1 << 32
_LONGEST_TEXT = 40
_WAY_OUT = "write it as 24576, 0x6000 or 24K, where K is 1,024 bytes"


def byte_count(key: str, given: object) -> int:
    """`key` names the option, for the error messages."""
    text, name = str(given).strip(), "--" + key.replace("_", "-")
    if re.search(r"\d\s*([KM]i?b|(?i:[km]?i?bits?))$", text):
        raise BadChoice(key, f"{name} '{excerpt(text)}' looks like bits, and the limit is in bytes; {_WAY_OUT}")
    if (count := _number(text.lower()) if len(text) <= _LONGEST_TEXT else None) is None:
        raise BadChoice(key, f"{name} '{excerpt(text)}' is not a number of bytes; {_WAY_OUT}")
    if not 0 < count <= _MOST_BYTES:
        raise BadChoice(key, f"{name} {text} is {'more than any part has' if count else 'no room at all'}; {_WAY_OUT}")
    return count


def _number(text: str) -> int | None:
    """A leading zero may mean octal, and a comma before a unit may be a decimal one, so neither is read."""
    if re.fullmatch("0x[0-9a-f]+", text):
        return int(text, 16)
    if plain := re.fullmatch(r"(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[,_][0-9]{3})+) *(?:b|bytes?)?", text):
        return int(plain[1].replace(",", ""))
    if scaled := re.fullmatch(r"((?:0|[1-9][0-9]*)(?:\.[0-9]+)?) *([km])(?:i?b)?", text):
        return int(Fraction(scaled[1]) * _UNITS[scaled[2]])
    return None
