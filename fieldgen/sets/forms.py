"""The forms that a curve may take, and the coefficients of each."""

from collections.abc import Callable, Collection

from fieldgen.sets.schema import CurveBlock
from fieldgen.support.yamlfile import Scalar

PRIME_EQUATIONS = {
    "weierstrass": "y^2 = x^3 + a*x + b",
    "montgomery": "b*y^2 = x^3 + a*x^2 + x",
    "edwards": "a*x^2 + y^2 = 1 + d*x^2*y^2",
}
BINARY_EQUATIONS = {
    "binary": "y^2 + x*y = x^3 + a*x^2 + b",
    "supersingular": "y^2 + y = x^3 + a*x + b",
}
EQUATIONS = PRIME_EQUATIONS | BINARY_EQUATIONS


def read_form(block: CurveBlock, suitable: Collection[str]) -> str:
    form = block.form.text.lower()
    if form in EQUATIONS and form not in suitable:
        kind, key = ("prime", "prime") if form in PRIME_EQUATIONS else ("binary", "polynomial")
        raise block.form.error(
            f"the form {form}, {EQUATIONS[form]}, needs a {kind} field; "
            f"give field.{key}, or use one of: {', '.join(suitable)}"
        )
    return block.form.choice(suitable)


def read_coefficients(block: CurveBlock, form: str, element: Callable[[Scalar], int]) -> tuple[int, int]:
    name, second, foreign = ("d", block.d, block.b) if form == "edwards" else ("b", block.b, block.d)
    if foreign:
        raise foreign.error(f"the curve {EQUATIONS[form]} has no such coefficient; give a and {name}")
    if not block.a or not (second or form == "montgomery"):
        raise block.error(f"curve has no {name if block.a else 'a'}, which {EQUATIONS[form]} needs; add it")
    return element(block.a), element(second) if second else 1
