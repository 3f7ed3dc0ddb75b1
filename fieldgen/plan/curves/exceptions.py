"""The secrets whose last addition meets P + P or infinity. Tests need them, since no random secret is one.

If the last entry that is added is e times the point, such a secret is 2 e or e. So for each entry those two secrets
are recoded, to see whether they do end with that entry.
"""

from collections.abc import Iterator
from itertools import islice, product

from fieldgen.plan.curves.lattice import Vector
from fieldgen.plan.curves.multiplication import Multiplication


def exceptional_secrets(plan: Multiplication, *, has_windows: bool) -> list[int]:
    """One of each kind for the comb and for the windows, where there is one."""
    if plan.model.coordinates.is_complete:
        return []
    searches = (_of_comb, _of_windows) if has_windows else (_of_comb,)
    return [k for search, times in product(searches, (2, 1)) for k in islice(search(plan, times), 1)]


def _of_comb(plan: Multiplication, times: int) -> Iterator[int]:
    model, comb = plan.model, plan.comb
    positions = range(comb.bits - comb.teeth * comb.columns, comb.bits, comb.columns)
    weights = [pow(model.radix, position, model.order) * _last_weight(plan) for position in positions]
    for signs in product((1, -1), repeat=comb.teeth):
        k = times * sum(sign * weight for sign, weight in zip(signs, weights, strict=True)) % model.order
        digits = _signs(plan, k)
        if k and signs == tuple(digits[position] for position in positions):
            yield k


def _of_windows(plan: Multiplication, times: int) -> Iterator[int]:
    model, top = plan.model, 1 << plan.budget.window_bits
    for digit, sign in product(range(1, top, 2), (1, -1)):
        a, b = model.tau.digits(plan.budget.window_bits + 1)[digit // 2] if model.tau else (digit, 0)
        k = times * sign * (a + b * (model.eigenvalue or 0)) * _last_weight(plan) % model.order
        first, last = _parts(plan, k)
        if (first - last * model.tau.residue if model.tau else last) % (2 * top) - top == sign * digit:
            yield k


def _last_weight(plan: Multiplication) -> int:
    """With GLV, the last entry has gone through the endomorphism."""
    return plan.model.eigenvalue if plan.model.has_glv and plan.model.eigenvalue else 1


def _parts(plan: Multiplication, k: int) -> Vector:
    """The first and the last part of the scalar, which are the same unless it is split."""
    if plan.split:
        return plan.split.halves(k)
    odd = k if k % 2 else k - plan.model.order
    return odd, odd


def _signs(plan: Multiplication, k: int) -> list[int]:
    """The last part's digits, lowest first, as `signed_bits` finds them."""
    (a, b), length, signs = _parts(plan, k), plan.comb.bits, []
    if not (tau := plan.model.tau):
        return [2 * (b + (1 << length) >> position + 1 & 1) - 1 for position in range(length)]
    for position in range(length):
        signs.append(2 * ((a >> 1 ^ b ^ (position == length - 1)) & 1) - 1)
        half = (a - signs[-1]) // 2
        a, b = tau.mu * half - b, half
    return signs
