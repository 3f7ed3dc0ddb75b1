"""Which steps become fused routines or loose sums, and that the results stay the same."""

from dataclasses import replace
from random import Random

import pytest

from fieldgen.interface.storage import PrimeStorage
from fieldgen.plan.curves import formulas
from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.formulas.bounds import checked_bounds
from fieldgen.plan.formulas.form import FormulaError, Place
from fieldgen.plan.formulas.fusing import PATTERNS, fused
from fieldgen.plan.formulas.loosening import LOOSE_SUM, with_loose_sums
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.separating import SEPARATE_PRODUCT, with_separate_products
from fieldgen.plan.formulas.text import parse
from fieldgen.plan.formulas.types import FE, SMALL
from fieldgen.plan.pairings.quadratic import Quadratic
from fieldgen.plan.representation import LazyMontgomery
from fieldgen.reference.fields import expect

P = 2**61 - 1
STORAGE = PrimeStorage(P, 8, P, 0)
FUSING = [pattern.method for pattern in PATTERNS]


def results(formula):
    """By the reference, which knows what each of the field's routines computes."""
    values = {value: Random(value.source.name).randrange(2, P) for value in formula.uses if value.source}
    for step in formula.steps:
        operands = [values[operand] for operand in step.operands]
        outputs = operands if step.operation is Operation.COPY else expect(STORAGE, step.method.function, *operands)
        values.update(zip(step.results, outputs.values() if isinstance(outputs, dict) else outputs, strict=True))
    return {place: values[value] for place, value in formula.results.items()}


def operations(text, fused_cost=1):
    formula = parse("f", "", {"r": FE, "s": FE, "a": FE, "b": FE, "k": SMALL}, text)
    rewritten = fused(formula, lambda method: fused_cost if method in FUSING else 10)
    assert results(rewritten) == results(formula)
    return [step.operation.name for step in rewritten.steps]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("t = a * k; r = b + t", ["MUL_SMALL_ADD"]),
        ("r = a * k; s = b + r", ["MUL_SMALL", "ADD"]),  # The product is a result too.
        ("t = a * k; r = t + t", ["MUL_SMALL", "TWICE"]),
        ("r = 2 * (b + a) + a", ["THRICE_PLUS"]),
        ("r = a + 2 * (a - b)", ["THRICE_MINUS"]),
        ("r = a + 2 * (b - a)", ["SUB", "TWICE", "ADD"]),
        ("t = a + b; s = t^2; r = a + 2 * t", ["ADD", "SQR", "TWICE", "ADD"]),  # The sum is needed apart.
    ],
)
def test_what_is_fused(text, wanted):
    assert operations(text) == wanted


@pytest.mark.parametrize("cost", [None, 20])
def test_a_routine_that_is_missing_or_no_quicker_is_not_used(cost):
    assert operations("t = a * k; r = b + t", cost) == ["MUL_SMALL", "ADD"]


@pytest.mark.parametrize("method", FUSING, ids=lambda method: method.name)
def test_the_point_formulas_keep_their_results(method):
    systems = formulas.jacobian(P - 3, P), formulas.edwards(a_is_minus_one=True, a24=(121666, 1))
    costs = dict.fromkeys(FUSING) | {method: 1}
    for formula in (formula for system in systems for formula in system.formulas):
        assert results(fused(formula, lambda other: costs.get(other, 10))) == results(formula)


def tower_formula(name):
    return next(f for f in Quadratic(P, P - 1, is_lazy=True).formulas((1, 1), (3, 3)) if f.name == name)


@pytest.mark.parametrize(("name", "count"), [("wide2_mul", 1), ("wide2_sqr", 2), ("fe2_add", 0), ("fe2_prepare", 0)])
def test_only_a_sum_that_products_take_is_loose(name, count):
    loosened = with_loose_sums(formula := tower_formula(name))
    assert [step.method for step in loosened.steps].count(LOOSE_SUM) == count
    assert results(loosened) == results(formula)


@pytest.mark.parametrize(("name", "count"), [("wide2_mul", 2), ("wide2_mul_prepared", 2), ("wide2_sqr", 0)])
def test_both_differences_of_a_product_in_fp2_are_fused(name, count):
    rewritten = fused(formula := with_loose_sums(tower_formula(name)), lambda method: 1 if method in FUSING else 10)
    assert [step.operation for step in rewritten.steps].count(Operation.MUL_SUB) == count
    assert results(rewritten) == results(formula)


@pytest.mark.parametrize("system", [formulas.jacobian(P - 3, P), formulas.edwards(a_is_minus_one=True, a24=(7, 1))])
def test_separate_products_lie_apart_from_their_factors_and_take_no_copy(system):
    count = 0
    for formula in system.formulas:
        statements = allocate(separated := with_separate_products(formula)).statements
        assert results(separated) == results(formula) and len(statements) <= len(allocate(formula).statements)
        for product in (statement for statement in statements if statement.method == SEPARATE_PRODUCT):
            factors = [factor for factor in product.operands if isinstance(factor, Place)]
            assert not any(formula.may_overlap(*product.results, factor) for factor in factors)
            count += 1
    assert count > 10


def test_a_product_has_one_loose_factor_at_most():
    formula = parse("f", "", dict.fromkeys("rabc", FE), "r = (a + b) * (a + c) + a * b", is_lazy=True)
    assert [step.method for step in with_loose_sums(formula).steps].count(LOOSE_SUM) == 1


def test_plain_sums_need_three_spare_bits():
    roomy, tight = LazyMontgomery(P, 32), LazyMontgomery(2**61 + 15, 32)
    assert roomy.takes_plain_sums and not tight.takes_plain_sums
    for field in (roomy, tight):
        checked_bounds(with_loose_sums(tower_formula("wide2_sqr")), field)


def test_two_loose_factors_are_too_many():
    formula = parse("f", "", dict.fromkeys("rab", FE), "r = (a + b) * (a + a) + a * b", is_lazy=True)
    steps = (
        replace(step, method=LOOSE_SUM) if step.method == Method(FE, Operation.ADD) else step for step in formula.steps
    )
    with pytest.raises(FormulaError, match="wide_mul may be too large"):
        checked_bounds(replace(formula, steps=tuple(steps)), LazyMontgomery(P, 32))
