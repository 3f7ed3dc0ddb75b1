"""The constants of a curve's equation, of its field and of its order."""

from functools import partial

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.values import Specification, Value
from fieldgen.proof.verdicts import Refuted
from fieldgen.reference.curves import Edwards


def specifications(file: CurveFile) -> dict[str, Specification]:
    curve, element = file.curve, partial(file.field.constant, "fe")
    found = {
        "FE_ONE": element("1", lambda: 1),
        "ORDER": Specification("fg_word[]", "the order n", partial(_check_order, file)),
        "PADDED_ORDER": Specification("uint8_t[]", "n, big-endian", partial(_check_padded_order, file)),
    }
    if file.entry.kind == "prime":
        found["HALF"] = element("1/2", lambda: (curve.modulus + 1) // 2)
    if isinstance(curve, Edwards):
        scaled = "" if file.x_scale == 1 else ", over the square of the manifest's x_scale"
        found |= {
            "CURVE_A": element(f"the curve's a{scaled}", lambda: file.scaled(curve.a)),
            "CURVE_D": element(f"the curve's d{scaled}", lambda: file.scaled(curve.b)),
            "A24": element("(A + 2)/4", lambda: ladder_constant(curve)),
            "TOP_BIT_WEIGHT": element(f"2^{file.field_bits - 1}", lambda: 1 << file.field_bits - 1),
        }
    else:
        found["CURVE_A"] = element("the curve's a", lambda: curve.a)
        found["CURVE_B"] = element("the curve's b", lambda: curve.b)
    if order := file.stated.order:
        scalar, n, chunk_bytes = partial(file.scalars.constant, "scalar"), curve.order, (file.order_bits - 1) // 8
        found |= {
            "CHUNK_WEIGHT": scalar(f"256^{chunk_bytes} modulo n", lambda: pow(256, chunk_bytes, n)),
            "RADIX": scalar(f"2^{order.radix_bits} modulo n", lambda: pow(2, order.radix_bits, n)),
            "COFACTOR": scalar("the cofactor modulo n", lambda: curve.cofactor % n),
        }
    return found


def ladder_constant(curve: Edwards) -> int:
    return (curve.montgomery_a + 2) * pow(4, -1, curve.modulus) % curve.modulus


def small_ladder_constant(file: CurveFile, curve: Edwards) -> str:
    """Says what A24 is as a macro. The ladder's formula must take it with that sign, and on that side."""
    factor, p, exact = file.number("A24", range(1, 1 << 32)), curve.modulus, ladder_constant(curve)
    meanings = {
        "(A + 2)/4": factor - exact,
        "-(A + 2)/4": factor + exact,
        "4/(A + 2)": factor * exact - 1,
        "-4/(A + 2)": factor * exact + 1,
    }
    for meaning, difference in meanings.items():
        if difference % p == 0:
            return meaning
    raise Refuted(f"A24 is {factor}, which is not (A + 2)/4 or its inverse, with either sign")


def _check_order(file: CurveFile, value: Value) -> None:
    count = file.source.numbers.get("SCALAR_WORDS")
    value.require(file.field.joined(value.numbers(range(1 << file.word_bits), count)) == file.curve.order, "the order")


def _check_padded_order(file: CurveFile, value: Value) -> None:
    digits = value.numbers(range(256), 2 + file.curve.field_bytes)
    value.require(int.from_bytes(digits) == file.curve.order, "the order")
