"""What the digits of a scalar stand for, and the recipes for a point's multiples by them."""

from functools import partial

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.tau import Number, tau_of
from fieldgen.proof.constants.values import Specification, Value
from fieldgen.proof.verdicts import NotProved, Refuted

WIDEST_DIGIT = 9  # The C reads only so many bits for one.
SHORT_ENTRIES = 8  # of the tables for G2's windows and for a short secret
_DIGITS = "for each odd digit, the least number that is congruent to it"


def specifications(file: CurveFile) -> dict[str, Specification]:
    def digits_of_generator(value: Value) -> list[Number]:
        """Without a verification the C never reads them, and no macro gives their width."""
        implied = min(max(len(value.members()).bit_length(), 2), WIDEST_DIGIT)
        return _checked(file, value, generator_width(file) if file.is_set("GENERATOR_WIDTH") else implied)

    return {
        "TAU_DIGITS": Specification("fg_signed_word[]", _DIGITS, lambda v: _checked(file, v, window_bits(file) + 1)),
        "TAU_GENERATOR_DIGITS": Specification("fg_signed_word[]", _DIGITS, digits_of_generator),
        "RECIPES": Specification("recipe[]", "each gives the multiple for its digit", partial(_check_recipes, file)),
    }


def window_bits(file: CurveFile) -> int:
    return file.number("WINDOW_BITS", range(1, WIDEST_DIGIT))


def generator_width(file: CurveFile) -> int:
    return file.number("GENERATOR_WIDTH", range(2, WIDEST_DIGIT + 1))


def digits(file: CurveFile, width: int) -> list[Number]:
    """What the C takes the digits 1, 3, 5 and so on for. In base tau, its own tables say that."""
    if not tau_of(file):
        return [(odd, 0) for odd in range(1, 1 << width - 1, 2)]
    name = "TAU_DIGITS" if width == window_bits(file) + 1 else "TAU_GENERATOR_DIGITS"
    try:
        return _checked(file, file.value(name), width)
    except Refuted:
        raise NotProved(f"it depends on {name}, which is refuted") from None


def _checked(file: CurveFile, value: Value, width: int) -> list[Number]:
    """The table holds x and y for the number x - y tau."""
    if not (tau := tau_of(file)):
        raise NotProved("TAU_RESIDUE is not set, so nothing specifies the digits in base tau")
    limit = 1 << file.word_bits - 1
    flat = value.numbers(range(1 - limit, limit), 1 << width - 1)
    found = [(x, -y) for x, y in zip(flat[::2], flat[1::2], strict=True)]
    # The norm of tau^width is 2^width, and each class modulo that has a member of no greater norm.
    small = sorted(tau.up_to(1 << width), key=tau.norm)
    for index, (a, b) in enumerate(found):
        odd = 2 * index + 1
        least = next(each for each in small if tau.divides(width, (each[0] - odd, each[1])))
        if not tau.divides(width, (a - odd, b)) or tau.norm((a, b)) != tau.norm(least):
            raise Refuted(f"{value.place}[{2 * index}] and the next are not the least number for the digit {odd}")
    return found


def _check_recipes(file: CurveFile, value: Value) -> None:
    """The C negates the entries last, so a later recipe starts from an entry as it was before that."""
    tau, (first, *wanted) = tau_of(file), digits(file, window_bits(file) + 1)
    built = [first]
    for recipe, digit in zip(value.members(len(wanted)), wanted, strict=True):
        ranges = range(len(built)), range(256), range(2), range(2)
        source, positions, subtracts, is_negated = map(Value.number, recipe.members(4), ranges)
        a, b = built[source]
        for _ in range(positions):
            a, b = tau.times_tau((a, b)) if tau else (2 * a, 2 * b)
        a += -1 if subtracts else 1
        recipe.require(digit == ((-a, -b) if is_negated else (a, b)), f"a recipe for the digit {2 * len(built) + 1}")
        built.append((a, b))
