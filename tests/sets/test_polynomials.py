# ruff: noqa: RUF001
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgen.sets import BinaryField
from fieldgen.sets.polynomials import read_modulus
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import Place, Scalar
from tests.effort import counted

FIELD = "field:\n  polynomial: %s\n"


@pytest.mark.parametrize(
    "written",
    [
        "z^128 + z^7 + z^2 + z + 1",
        "1+x+x**2+x**7+x**128",
        "t¹²⁸ + t⁷ + t² + t + 1",
        "𝑧¹²⁸\xa0⊕ 𝑧⁷ ⊕ 𝑧² ⊕ 𝑧 ⊕ 1",
        "α ^ 128 + 1*α^(7) + 1α^2 + α^1 + α^0",
        "f(z) = z128 + z7 + z2 + z + 1.",
        "p (X) = X 128 + X 7 + X 2 + X + 1,",
        "$z^{128} + z^{7} + z^2 + z + 1$",
        "z^128 + z^7\n    + z^2 + z + 1",
        "[128, 7, 2, 1, 0]",
        "\n  - 0\n  - 1\n  - 2\n  - 7\n  - 128",
        "128,7,2,1,0",
        "(128, 7, 2, 1, 0)",
        "0x1 00000000 00000000 00000000 00000087",
        "|\n    01:" + "00:" * 14 + "\n    00:87",
    ],
)
def test_ways_of_writing_one_polynomial(load, written):
    field = load(FIELD % written).field
    assert field == BinaryField((128, 7, 2, 1, 0))
    assert (field.bits, field.polynomial) == (128, 2**128 + 0x87)


@pytest.mark.parametrize("exponents", [(31, 3, 0), (127, 126, 0), (640, 14, 3, 2, 0)])
def test_degrees_in_range(load, exponents):
    loaded = load(FIELD % list(exponents))
    assert (loaded.field.exponents, loaded.security) == (exponents, None)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("z^163 + z^7 + 1", "reducible"),
        ("z^62 + z^6 + 1", "reducible"),  # a square
        ("z^32 + z^4 + z", "reducible"),
        ("163", "has 1 term;"),
        ("0x0", "has 0 terms"),
        ("[163, 7, 6, 3]", "has 4 terms; give a trinomial or a pentanomial"),
        ("z^32 + z^7 + z^5 + z^3 + z^2 + z + 1", "has 7 terms"),
        ("z^233 + z^74 + z^74 + z + 1", "degree 74 is repeated"),
        ("z^233 + z^0 + 1", "degree 0 is repeated"),
        ("[233, 233, 0]", "degree 233 is repeated"),
        ("z^233 + 3z^74 + 1", "3z^74 has a coefficient other than 1"),
        ("z^233 + z^74 + 2", "coefficient other than 1"),
        ("z^233 − z^74 + 1", "minus sign"),
        ("[233, -74, 0]", "minus sign"),
        ("z^233 + x^74 + 1", "mixes the letters x and z"),
        ("z^233 + z^74 +", "a term is missing"),
        ("z^233 z^74 + 1", "is no term"),
        ("z^m + z^74 + 1", "exponents in decimal"),
        ("2^233 + 2^74 + 1", "powers of one letter"),
        ("z^30 + z + 1", "too small, with degree 30"),
        ("z^641 + z^11 + 1", "too large, with degree 641"),
        ("z^233 + z^74 + 1\n  prime: 2^127 - 1", "both a prime, at line 3, and a polynomial"),
    ],
)
def test_refused_polynomials(refusal, written, words):
    message = refusal(FIELD % written)
    assert "line 2: " in message
    assert words in message


def test_a_field_needs_a_modulus(refusal):
    assert "field has no prime or polynomial" in refusal(FIELD % "")


@pytest.mark.parametrize("digits", [8, 12, 1000, 60_000])
def test_a_huge_degree_is_refused_at_once(refusal, digits):
    text = FIELD % f"z^{'9' * digits} + z + 1"
    refusal(text)  # a process's first file also pays for imports and patterns
    with counted() as effort:
        message = refusal(text)
    assert effort.is_linear_in(text)
    assert "too large" in message
    assert len(message) < 400


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.text("019zxf+-*^()=$ :.²") | st.text())
def test_any_text_is_a_polynomial_or_refused(text):
    try:
        exponents = read_modulus(Scalar(text, Place(Path("f.yaml"), 1, "n"), {}))
    except BadInput as refusal:
        assert str(refusal).startswith("f.yaml, line 1: n: ")
    else:
        assert list(exponents) == sorted(set(exponents), reverse=True)
