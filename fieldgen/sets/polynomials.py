"""Reads a polynomial over GF(2), typed or pasted, as the exponents of its terms."""

import re
from itertools import pairwise

from fieldgen.sets.expression import evaluate
from fieldgen.sets.tokens import plain
from fieldgen.support.yamlfile import Scalar, excerpt

LETTER = r"[^\W\d_]"

_LABEL = re.compile(rf"^\w+ ?(\( ?{LETTER} ?\))? ?= ?")  # f(z) =
_LIST = re.compile(r"[0-9]+( [0-9]+)*")
_HEX = re.compile(r"0[xX][\w :]*|[0-9a-fA-F]+:[\w :]*|(?=.*[a-fA-F])[0-9][0-9a-fA-F ]{7,}")
# A PDF's raised digits often arrive level, as z163 or z 163, which can mean nothing else.
_TERM = re.compile(
    rf"""(?P<coefficient>[0-9]+)?
         (?:(?(coefficient)[ ]?\*?[ ]?)
            (?P<letter>{LETTER})
            (?:[ ]?(?:\^|\*\*)?[ ]?(?P<bracket>\([ ]?)?(?P<exponent>[0-9]+)(?(bracket)[ ]?\)))?
         )?""",
    re.VERBOSE,
)


def read_modulus(scalar: Scalar) -> tuple[int, ...]:
    """From a sum of powers, a list of exponents, or the bits in hex as OpenSSL prints them."""
    text = _formula(scalar)
    if _LIST.fullmatch(bare := text.strip("( )")):
        return _distinct(scalar, [_number(scalar, word) for word in bare.split()])
    if _HEX.fullmatch(text):
        bits = _number(scalar, text)
        return tuple(i for i in reversed(range(bits.bit_length())) if bits >> i & 1)
    return read_sum(scalar)


def read_sum(scalar: Scalar) -> tuple[int, ...]:
    """From a sum of powers of any one letter."""
    text = _formula(scalar)
    if "-" in text:
        raise scalar.error(
            "it holds a minus sign, but every coefficient must be 1 and no exponent negative; use + only"
        )
    letters, exponents = set(), []
    for written in map(str.strip, text.split("+")):
        if not written:
            raise scalar.error("a term is missing beside a +; add it, or remove the +")
        if not (term := _TERM.fullmatch(written)):
            raise scalar.error(
                f"'{excerpt(written)}' is no term of a polynomial; "
                "join powers of one letter with +, their exponents in decimal, as in z^233 + z^74 + 1"
            )
        if term["coefficient"] not in (None, "1"):
            raise scalar.error(
                f"the term {excerpt(written)} has a coefficient other than 1; "
                "modulo 2, leave out the even terms and write the odd ones without a coefficient"
            )
        if term["letter"]:
            letters.add(term["letter"])
        exponents.append(_number(scalar, term["exponent"] or "1") if term["letter"] else 0)
    if len(letters) > 1:
        raise scalar.error(f"it mixes the letters {excerpt(' and '.join(sorted(letters)))}; use one throughout")
    return _distinct(scalar, exponents)


def _formula(scalar: Scalar) -> str:
    """Without the label, TeX's dollars and the punctuation that come along from a sentence."""
    return _LABEL.sub("", plain(scalar.text).replace("\N{CIRCLED PLUS}", "+").lstrip("$ ").rstrip("$.,; "))


def _number(scalar: Scalar, text: str) -> int:
    return int(evaluate(Scalar(text, scalar.place, {}), {}))


def _distinct(scalar: Scalar, exponents: list[int]) -> tuple[int, ...]:
    descending = sorted(exponents, reverse=True)
    for higher, lower in pairwise(descending):
        if higher == lower:
            raise scalar.error(
                f"the term of degree {excerpt(str(higher))} is repeated, and would cancel; check the exponents"
            )
    return tuple(descending)
