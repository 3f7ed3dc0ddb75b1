"""Splits a number or expression, typed or pasted, into integers, names and operators."""

import re
import unicodedata
from collections.abc import Collection
from itertools import groupby
from string import hexdigits
from typing import NamedTuple

from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import Scalar, excerpt

MAX_BITS = 4096  # of any value along the way
NAME = r"[A-Za-z_][A-Za-z0-9_]*"

_MIN_BARE_HEX = 8  # digits; anything shorter, such as 1e9 or 2a, has likelier meanings
_SYMBOLS = {
    **dict.fromkeys("\N{MINUS SIGN}\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}\N{EN DASH}\N{EM DASH}", "-"),
    **dict.fromkeys("\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}\N{BULLET OPERATOR}", "*"),
    **dict.fromkeys("\N{DIVISION SIGN}\N{DIVISION SLASH}\N{FRACTION SLASH}", "/"),
    **dict.fromkeys("\N{ZERO WIDTH SPACE}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}", ""),
    "\N{ASTERISK OPERATOR}": "*",
    "\N{MODIFIER LETTER CIRCUMFLEX ACCENT}": "^",
    "\N{LATIN SMALL LIGATURE FF}": "ff",
    "{": "(",
    "}": ")",
}
_LOOK_ALIKES = str.maketrans("OoIl", "0011")
_TOKEN = re.compile(
    rf"""\s*(?:
        0[xX](?P<hex>[\w\s:]*)
      | (?P<decimal>[0-9]+(?:[\s_]+[0-9]+)*)
      | (?P<name>{NAME})
      | (?P<operator>\*\*|[-+*/^()])
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    text: str
    value: int | None = None  # of a literal


def too_large(scalar: Scalar) -> BadInput:
    return scalar.error(f"{excerpt(scalar.text)} is too large (over {MAX_BITS} bits); check its exponents and length")


def not_arithmetic(scalar: Scalar, cause: str) -> BadInput:
    return scalar.error(
        f"{excerpt(scalar.text)} is not an arithmetic expression: {cause}; "
        "use whole numbers, names from field.where, + - * / ^ and parentheses"
    )


def tokenize(scalar: Scalar, names: Collection[str]) -> list[Token]:
    text = plain(scalar.text)
    # OpenSSL prints a small value twice, as in 7 (0x7).
    echo = re.fullmatch(r"([0-9]{1,20}) \(0x([0-9a-f]+)\)", text)
    if echo and int(echo[1]) == int(echo[2], 16):
        text = echo[1]
    if _is_bare_hex(scalar, text, names):
        return [_hex(scalar, text, names)]
    tokens = []
    for found in _TOKEN.finditer(text):
        word = found[0].strip()
        match found.lastgroup:
            case "hex":
                tokens.append(_hex(scalar, found["hex"], names))
            case "decimal":
                tokens.append(_decimal(scalar, word))
            case "name" if word not in names:
                raise _undefined(scalar, word, is_called=text[found.end() :].lstrip().startswith("("))
            case "stray":
                raise not_arithmetic(scalar, f"it holds {_describe(word)}")
            case _:
                tokens.append(Token("^" if word == "**" else word))
    return tokens


def plain(text: str) -> str:
    """Undoes typesetting. NFKC on the whole text would not do: it turns 2 squared into 22."""
    pieces, symbols = [], str.maketrans(_SYMBOLS)
    for style, characters in groupby(text.translate(symbols), lambda c: unicodedata.decomposition(c).partition(" ")[0]):
        run = "".join(characters)
        if style in ("<super>", "<font>", "<wide>"):
            run = unicodedata.normalize("NFKC", run)
        pieces.append(f"^({run})" if style == "<super>" else run)
    return " ".join("".join(pieces).translate(symbols).split())


def _is_bare_hex(scalar: Scalar, text: str, names: Collection[str]) -> bool:
    """Whether the text is hex without 0x, as standards and OpenSSL print it, perhaps with a mistyped digit."""
    if ":" in text and re.fullmatch(r"[\w: ]+", text) and text[:2] not in ("0x", "0X"):
        return True
    digits = re.sub("[ _]", "", text)
    if len(digits) < _MIN_BARE_HEX or not digits.isalnum() or digits[:2] in ("0x", "0X") or text in names:
        return False
    if re.fullmatch(r"0[bB][01]+|[0-9]+[eE][0-9]{1,3}", digits):
        raise scalar.error(f"{excerpt(text)} could be hex or another notation; write 0x before hex, and powers with ^")
    if (factor := text.lstrip("0123456789_ ")) in names:
        if set(factor) <= set(hexdigits):
            raise _digit_or_factor(scalar, factor)
        return False  # a product, such as 10000000x
    return bool(re.search("[a-fA-F]", digits)) and sum(c in hexdigits for c in digits) >= 0.75 * len(digits)


def _hex(scalar: Scalar, text: str, names: Collection[str]) -> Token:
    groups = re.findall("[^ :]+", text)
    if len(groups) > 1 and groups[-1] in names:
        raise _digit_or_factor(scalar, groups[-1])
    if ":" in text and any(len(group) % 2 for group in groups):
        raise scalar.error("a byte between colons lacks a digit; write two hex digits for each")
    for group in groups:
        if group[:2] in ("0x", "0X"):
            raise scalar.error("separate 0x words could be in either order; write one 0x, then the highest word first")
        for character in group:
            if character not in hexdigits + "_":
                raise _mistyped(scalar, character, group, "hex digit")
    digits = "".join(groups).replace("_", "")
    if not digits:
        raise scalar.error("0x has no digits after it; add them")
    if 4 * len(digits.lstrip("0")) > MAX_BITS:
        raise too_large(scalar)
    return Token(f"0x{digits}", int(digits, 16))


def _decimal(scalar: Scalar, text: str) -> Token:
    digits = text.replace("_", "").lstrip("0") or "0"
    if " " in text:
        raise scalar.error(f"{excerpt(text)} could be hex or decimal; write 0x before hex, and decimal without gaps")
    if text.startswith("0") and len(digits) > 1:
        raise scalar.error(
            f"{excerpt(text)} could be hex, octal or decimal; write 0x before hex, and decimal without leading zeros"
        )
    if 3 * len(digits) > MAX_BITS:
        raise too_large(scalar)
    return Token(text, int(digits))


def _undefined(scalar: Scalar, name: str, is_called: bool) -> BadInput:
    if is_called:
        return not_arithmetic(scalar, f"{excerpt(name)} is not defined, and there are no functions")
    if name.translate(_LOOK_ALIKES).isdigit():
        return _mistyped(scalar, name[0], name, "digit")
    if_hex = ", or write 0x before the number if it is hex" if set(name) <= set(hexdigits) else ""
    return scalar.error(f"{excerpt(name)} is not defined; give its value under field.where{if_hex}")


def _digit_or_factor(scalar: Scalar, name: str) -> BadInput:
    return scalar.error(f"{excerpt(name)} could be hex or a factor; write hex as 0x without gaps, or * before a factor")


def _mistyped(scalar: Scalar, character: str, word: str, expected: str) -> BadInput:
    place = scalar.locate(word)
    meant = character.translate(_LOOK_ALIKES)
    way_out = f"did you mean {meant}?" if meant != character else "retype it"
    return place.error(
        f"{place.key}: {_describe(character)} at line {place.line} is no {expected} (in {excerpt(word)}); {way_out}"
    )


def _describe(character: str) -> str:
    if character.isascii() and character.isprintable():
        return f"the letter {character}" if character.isalpha() else f"the sign '{character}'"
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
