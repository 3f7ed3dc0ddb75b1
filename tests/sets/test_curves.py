import pytest

from fieldgen.sets import load_set

ED25519 = """
field: {prime: 2^255 - 19}
curve:
  form: edwards
  a: p - 1
  d: -121665/121666
  generator: {x: 0x216936D3CD6E53FEC0A4E231FDD6DC5C692CC7609525A7B2C9562D608F25D51A, y: 4/5}
  order: 2^252 + 27742317777372353535851937790883648493
"""
ED25519_GENERATOR = "{x: 0x216936D3CD6E53FEC0A4E231FDD6DC5C692CC7609525A7B2C9562D608F25D51A, y: 4/5}"

# (2, 3) has order 6 on y^2 = x^3 + 1, which has p + 1 points when p = 2 mod 3. Its double is (0, 1).
TINY_SUBGROUP = """
field: {prime: 2^32 - 5}
curve: {form: weierstrass, a: 0, b: 1, generator: {x: 0, y: 1}, order: 3, cofactor: %s}
"""


def test_edwards_form_with_derived_cofactor(load):
    loaded = load(ED25519)
    assert loaded.curve == loaded.edwards.curve == load_set("curve25519").edwards.curve
    assert (loaded.curve.form, loaded.edwards.signature) == ("edwards", None)
    assert load(ED25519 + "edwards: {signature: Ed25519}").edwards.signature == "ed25519"


def test_montgomery_coefficients_as_rfc_7748_writes_them(load, edited):
    assert load(edited("curve25519", "  a: 486662\n  b: 1\n", "  A: 486662\n")) == load_set("curve25519")


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("secp256k1", "weierstrass", "weierstrauss", "did you mean weierstrass?"),
        ("secp256k1", "weierstrass", "binary", "needs a binary field; give field.polynomial"),
        ("secp256k1", "weierstrass", "supersingular", "needs a binary field; give field.polynomial"),
        ("secp256k1", "  a: 0\n", "", "curve has no a"),
        ("secp256k1", "  b: 7\n", "", "curve has no b"),
        ("secp256k1", "b: 7", "d: 7", "no such coefficient"),
        ("secp256k1", "b: 7", "b: 0", "singular"),
        ("secp256k1", "a: 0\n  b: 7", "a: -3\n  b: 2", "singular"),
        ("secp256k1", "b: 7", "b: p + 7", "not below the prime"),
        ("secp256k1", "b: 7", "b: 7/p", "multiple of the prime"),
        ("secp256k1", "b: 7", "b: 6", "line 9: the generator is not on the curve"),
        ("secp256k1", "order: ", "order: 1 + ", "order is not prime"),
        ("secp256k1", "order: ", "order: 2 * ", "too large for any curve"),
        ("secp256k1", "order: ", "order: p # ", "not the order of the generator"),
        ("secp256k1", "cofactor: 1", "cofactor: 2", "it must be 1"),
        ("secp256k1", "provenance:", "edwards: {a: 1}\nprovenance:", "needs a curve in montgomery or edwards form"),
        ("curve25519", "a: 486662", "a: -2", "singular"),
        ("curve25519", "x: 9", "x: 8", "not on the curve b*y^2"),
        ("curve25519", "cofactor: 8", "cofactor: 4", "it must be 8"),
        ("curve25519", "  a: -1\n", "", "needs a, d and generator"),
        ("curve25519", "d: -121665", "d: 121665", "not equivalent"),
        ("curve25519", "a: -1\n  d: -121665", "a: -2\n  d: -2*121665", "not equivalent"),  # its twist
        ("curve25519", "y: 4/5", "y: 3/5", "not on the curve a*x^2"),
        ("curve25519", "y: 4/5", "y: -4/5", "not the image of the Montgomery generator"),
        ("curve25519", "signature: ed25519", "signature: ed448", "ed448 is unknown"),
        ("mote159", "provenance:", "  signature: ed25519\nprovenance:", "needs a 255-bit field"),
    ],
)
def test_one_mistake_in_a_good_file(refusal, edited, name, old, new, words):
    assert words in refusal(edited(name, old, new))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("-121665/121666", "-1", "singular"),
        (ED25519_GENERATOR, "{x: 0, y: 1}", "neutral element"),
        (ED25519_GENERATOR, "{x: 0, y: -1}", "not the order of the generator"),
        ("y: 4/5", "y: -4/5", "not the order of the generator"),
        ("curve:", "edwards: {a: -1}\ncurve:", "in Edwards form already"),
    ],
)
def test_mistakes_in_edwards_form(refusal, old, new, words):
    assert words in refusal(ED25519.replace(old, new))


def test_a_cofactor_that_hasse_leaves_open_is_tried_on_points(load, refusal):
    assert load(TINY_SUBGROUP % "(p + 1)/3").curve.cofactor == (2**32 - 4) // 3
    assert "does not have order * cofactor points" in refusal(TINY_SUBGROUP % "(p + 4)/3")
    assert "too small to imply one" in refusal(TINY_SUBGROUP % "~")
