"""Ways to cut a constant into the digits that a multiplier takes, so that few products remain."""

from typing import NamedTuple


class Digit(NamedTuple):
    """`value` at word `position`. Digits of 1 and -1 need no multiplier."""

    position: int
    value: int


Digits = tuple[Digit, ...]


def recode(constant: int, word_bits: int, limb_words: int, *, aligned: bool = True, signed: bool = False) -> Digits:
    """The nonzero digits of `constant`, lowest first.

    Unless `aligned`, a digit starts at the next nonzero word, wherever that lies.
    If `signed`, a run of all-ones limbs becomes -1 and a carry.
    """
    if constant < 0:
        positive = recode(-constant, word_bits, limb_words, aligned=aligned, signed=signed)
        return tuple(Digit(position, -value) for position, value in positive)
    limb_mask = (1 << word_bits * limb_words) - 1
    digits = []
    position = 0
    while constant:
        step = 1
        if aligned or constant % (1 << word_bits):
            step = limb_words
            value = -1 if signed and constant & limb_mask == limb_mask else constant & limb_mask
            if value:
                digits.append(Digit(position, value))
            constant -= value
        constant >>= word_bits * step
        position += step
    return tuple(digits)


def recodings(constant: int, word_bits: int, limb_words: int) -> list[Digits]:
    """The plain digits, and each other recoding that needs fewer products."""
    found: list[Digits] = []
    for signed in (False, True):
        for aligned in (True, False):
            digits = recode(constant, word_bits, limb_words, aligned=aligned, signed=signed)
            if not found or products(digits) < min(map(products, found)):
                found.append(digits)
    return found


def products(digits: Digits) -> int:
    return sum(abs(digit.value) != 1 for digit in digits)
