# ruff: noqa: RUF001
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgen.sets.expression import evaluate
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import Place, Scalar
from tests.effort import counted

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


NAMES = {"x": Fraction(5), "a": Fraction(3)}


def value(text, names=NAMES):
    return evaluate(Scalar(text, Place(Path("f.yaml"), 1, "n"), {}), names)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**3**2", 512),
        ("2^-1", Fraction(1, 2)),
        ("10 - 3 - 2", 5),
        ("12/3/2", 2),
        ("2*-3", -6),
        ("2^{8} - 1", 255),
        ("36x^2 + 6 x", 930),
        ("2(x + 1)(x - 1)", 48),
        ("x^2(x + 1)", 150),
        ("x²a", 75),
        ("10000000x", 50000000),
        ("2¹⁰ − 1", 1023),
        ("2¹\u200b⁰", 1024),
        ("2ˣ⁻¹", 16),
        ("(x+1)² – 2³ — 1", 27),
        ("2 × 3 · 5 ⋅ 7", 210),
        ("2^8\xa0-\u202f1\u2009", 255),
        ("３𝑥＋１", 16),
        ("1_000_000", 10**6),
        ("0", 0),
        ("01", 1),
        ("7 (0x7)", 7),
        ("0XfF", 255),
        ("-0x10 + 1", -15),
        ("0x0010", 16),
        ("0xDEAD_BEEF", 0xDEADBEEF),
        ("0x1234 5678\n9ABC + 1", 0x123456789ABD),
        ("0x12:34", 0x1234),
        ("01 0000000A", 0x010000000A),
        ("deadbeef", 0xDEADBEEF),
        ("7ﬀﬀﬀ e", 0x7FFFFFFE),
        ("00:10:\n  20", 0x1020),
    ],
)
def test_readings(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1234 5678", "could be hex or decimal"),
        ("010", "could be hex, octal or decimal"),
        ("0b10101010", "could be hex or another notation"),
        ("1000000e9", "could be hex or another notation"),
        ("12345678a", "could be hex or a factor"),
        ("0x10 a", "could be hex or a factor"),
        ("0x1234 0x5678", "either order"),
        ("1:2:30", "two hex digits for each"),
        ("1/2x", "two ways"),
        ("2^3x", "two ways"),
        ("7 (0x8)", "two ways"),
        ("FF", "write 0x before the number"),
        ("1e9", "e9 is not defined"),
        ("y + 1", "y is not defined; give its value under field.where"),
        ("2^255 - l9", "the letter l at line 1 is no digit (in l9); did you mean 1?"),
        ("17O5", "the letter O at line 1 is no digit"),
        ("FFFFFFFF 0000O001", "the letter O at line 1 is no hex digit"),
        ("0x12А4", "CYRILLIC CAPITAL LETTER A"),
        ("x₂", "SUBSCRIPT TWO"),
        ("٣", "ARABIC-INDIC DIGIT THREE"),
        ("0x", "no digits"),
        ("1.000", "not an arithmetic expression"),
        ("1,000", "not an arithmetic expression"),
        ("__import__('os')", "not an arithmetic expression"),
        ("2 x 3", "'3' is out of place"),
        ("(1 + 2", "ends too early"),
        ("", "ends too early"),
        ("1/(x - 5)", "divides by zero"),
        ("0^-1", "divides by zero"),
        ("4^(1/2)", "exponent is a fraction"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(BadInput) as refusal:
        value(text)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    ["9^9^9^9", "2^-(2^99)", "(2^4000)^4000", "2^999*" * 9000, "9" * 60000, "F" * 60000, "(" * 60000, "-" * 60000],
    ids=lambda text: text[:14],
)
def test_explosions_are_refused_at_once(text):
    with pytest.raises(BadInput, match=r"too large|nested more than"), counted() as effort:
        value(text)
    assert effort.is_linear_in(text)


@seeded
@given(st.integers(0, 2**640), st.integers(1, 16), st.sampled_from([" ", "\n  ", "\xa0", "_"]), st.sampled_from("xX"))
def test_hex_in_any_groups(number, width, gap, case):
    digits = f"{number:{case}}"
    assert value(f"0{case}" + gap.join(digits[i : i + width] for i in range(0, len(digits), width)), {}) == number


@seeded
@given(st.lists(st.tuples(st.integers(-99, 99).filter(bool), st.integers(0, 40)), min_size=1))
def test_typeset_polynomials(terms):
    raised = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    text = " ".join(f"{c:+}x{str(e).translate(raised)}" for c, e in terms).replace("-", "−")
    assert value(text) == sum(c * 5**e for c, e in terms)


@seeded
@given(st.text("0129xaFO+-*/^() :_²⁻") | st.text())
def test_any_text_is_a_number_or_refused(text):
    try:
        assert isinstance(value(text), Fraction)
    except BadInput as refusal:
        assert str(refusal).startswith("f.yaml, line 1: n: ")


def test_where_names_may_come_in_any_order_and_long_chains(load):
    chain = "".join(f"    n{i}: n{i + 1}\n" for i in range(2000))
    assert load(f"field:\n  prime: 2^n0 - 1\n  where:\n{chain}    n2000: 127\n").field.prime == 2**127 - 1


@pytest.mark.parametrize(
    ("prime", "bits"), [("2^30 + 3", 31), ("2^640 - 305", 640), ("(2^79 + 1)/3", 78)], ids=["least", "most", "quotient"]
)
def test_primes_in_range(load, prime, bits):
    assert load(f"field:\n  prime: {prime}").field.bits == bits


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("prime: 2^30 - 35", "too small, with 30 bits"),
        ("prime: 2255 − 19", "check that no ^ was lost"),
        ("prime: 2^640 + 115", "too large, with 641 bits"),
        ("prime: 1 - 2^127", "negative"),
        ("prime: 3825123056546413051", "not prime"),  # passes Miller-Rabin to every base up to 23
        ("prime: 2^127/3", "not a whole number"),
        ("prime: x\n  where: {x: y + 1, y: 2x}", "in terms of itself (x -> y -> x)"),
        ("prime: x\n  where: {x: y}", "line 3: field.where.x: y is not defined"),
        ("prime: 2^127 - 1\n  where: {2x: 1}", "cannot be a name"),
        ("prime: FFFFFFFF\n    FFFFFFFF\n    FFFFFFFI", "the letter I at line 4 is no hex digit"),
    ],
)
def test_refused_fields(refusal, field, words):
    assert words in refusal(f"field:\n  {field}\n")
