"""Evaluates arithmetic exactly, over the rationals, and refuses a value before it can grow too large."""

from collections.abc import Mapping
from fractions import Fraction

from fieldgen.sets.tokens import MAX_BITS, Token, not_arithmetic, tokenize, too_large
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import Scalar, excerpt

MAX_NESTING = 32

_END = Token("")


def evaluate(scalar: Scalar, names: Mapping[str, Fraction]) -> Fraction:
    return _Parser(scalar, names).whole()


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


class _Parser:
    """Recursive descent with the precedence of mathematics: -2^2 is -4, and 2^3^2 is 2^9."""

    def __init__(self, scalar: Scalar, names: Mapping[str, Fraction]) -> None:
        self._scalar = scalar
        self._names = names
        self._tokens = [_END, *reversed(tokenize(scalar, names))]
        self._nesting = 0
        self._after_bare_exponent = False

    def whole(self) -> Fraction:
        value = self._sum()
        if self._next != _END:
            raise self._unexpected()
        return value

    def _sum(self) -> Fraction:
        value = self._product()
        while operator := self._take("+", "-"):
            term = self._product()
            value = self._bounded(value + term if operator == "+" else value - term)
        return value

    def _product(self) -> Fraction:
        value, operator = self._signed(), None
        while operator := self._take("*", "/") or self._implied_times(after_division=operator == "/"):
            factor = self._signed()
            value = self._bounded(value * (self._inverse(factor) if operator == "/" else factor))
        return value

    def _implied_times(self, after_division: bool) -> str | None:
        """Reads 36x and x(x+1) as products, but not 1/2x, 2^3x or 19 (255), which people mean in several ways."""
        is_name = self._next.text in self._names
        if not is_name and self._next.text != "(":
            return None
        match self._tokens[-3:]:
            case [Token(")"), Token(_, int()), Token("(")]:
                is_remark = True
            case _:
                is_remark = False
        if after_division or is_remark or (is_name and self._after_bare_exponent):
            raise self._scalar.error(
                f"{excerpt(self._scalar.text)} can be read in two ways; write the * and add parentheses"
            )
        return "*"

    def _signed(self) -> Fraction:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise self._scalar.error(f"nested more than {MAX_NESTING} deep; name its parts under field.where")
        sign = self._take("+", "-")
        value = self._signed() if sign else self._power()
        self._nesting -= 1
        return -value if sign == "-" else value

    def _power(self) -> Fraction:
        base = self._atom()
        self._after_bare_exponent = False
        if not self._take("^"):
            return base
        is_bare = self._next.text != "("
        exponent = self._signed()
        self._after_bare_exponent = is_bare
        if exponent.denominator != 1:
            raise self._scalar.error("an exponent is a fraction; write the root out as a number")
        if max(_bits(base) - 1, 1) * abs(exponent) > MAX_BITS:
            raise too_large(self._scalar)
        return self._bounded((self._inverse(base) if exponent < 0 else base) ** abs(exponent.numerator))

    def _atom(self) -> Fraction:
        if self._take("("):
            value = self._sum()
            if not self._take(")"):
                raise self._unexpected()
            return value
        token = self._next
        if token.value is None and token.text not in self._names:
            raise self._unexpected()
        self._tokens.pop()
        return self._names[token.text] if token.value is None else self._bounded(Fraction(token.value))

    @property
    def _next(self) -> Token:
        return self._tokens[-1]

    def _take(self, *operators: str) -> str | None:
        return self._tokens.pop().text if self._next.text in operators else None

    def _inverse(self, value: Fraction) -> Fraction:
        if not value:
            raise self._scalar.error("it divides by zero; check the divisor")
        return 1 / value

    def _bounded(self, value: Fraction) -> Fraction:
        if _bits(value) > MAX_BITS:
            raise too_large(self._scalar)
        return value

    def _unexpected(self) -> BadInput:
        cause = "it ends too early" if self._next == _END else f"'{excerpt(self._next.text)}' is out of place"
        return not_arithmetic(self._scalar, cause)
