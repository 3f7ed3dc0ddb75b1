"""The language of formulas: its text, its passes, and that an allocation computes what the formula says."""

from dataclasses import replace
from itertools import product
from random import Random

import pytest

from fieldgen.emitter.runtime.formulas import FormulaInC, typedef
from fieldgen.interface.functions import Extent, Kind
from fieldgen.plan.curves import binary_formulas, formulas
from fieldgen.plan.curves.coordinates import AFFINE, POINT
from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.formulas.bounds import checked_bounds
from fieldgen.plan.formulas.evaluation import Evaluator
from fieldgen.plan.formulas.form import Constant, FormulaError, Place
from fieldgen.plan.formulas.operations import Operation
from fieldgen.plan.formulas.programs import Lowering, signature
from fieldgen.plan.formulas.rewriting import with_shared_tables
from fieldgen.plan.formulas.text import parse
from fieldgen.plan.formulas.types import FE, FE2, FLAG, WIDE2, WIDE6
from fieldgen.plan.pairings import cubic, eta, relative, tower, windows
from fieldgen.plan.pairings.quadratic import Quadratic
from fieldgen.plan.representation import LazyMontgomery, Montgomery
from fieldgen.sets.algebra import Element

P = 2**61 - 1
ELEMENTS = dict.fromkeys(("r", "s", "a", "b", "c"), FE) | {"flag": FLAG}
CONSTANTS = {name: Constant(name, FE) for name in "KL"}


def formula_of(text, parameters=ELEMENTS, **options):
    return parse("f", "", parameters, text, CONSTANTS, **options)


def comments(formula):
    return [statement.comment for statement in allocate(formula).statements]


def assert_allocation_is_right(formula, same=()):
    """Runs the steps on values and the statements on memory, as uninterpreted functions that hash their operands.

    `same` has pairs of a written parameter and the one whose object it shares.
    """
    objects = dict(same)

    def address(place):
        return objects.get(place.variable, place.variable), place.path

    def results(method, operands):
        if method.operation is Operation.COPY:
            return operands
        return [hash((method, index, *operands)) for index in range(len(method.result_types))]

    def initial(source):
        return source if isinstance(source, Constant) else address(source)

    values = {value: initial(value.source) for value in formula.uses if value.source}
    for step in formula.steps:
        values.update(zip(step.results, results(step.method, [values[x] for x in step.operands]), strict=True))
    memory = {}
    for method, written, operands in allocate(formula).statements:
        given = [x if isinstance(x, Constant) else memory.get(address(x), initial(x)) for x in operands]
        updated = method.operation.updated_operands
        assert written[:updated] == operands[:updated]
        assert sum(isinstance(x, Constant) and not x.type.is_number for x in operands) <= 1
        if method.operation.needs_separate_result:
            assert all(address(*written) != address(x) for x in operands)
        if method.operation.destroys_operand:
            memory[address(operands[0])] = None
        memory.update(zip(map(address, written), results(method, given), strict=True))
    assert all(memory[address(place)] == values[value] for place, value in formula.results.items()), formula.name
    allowed = {*map(address, (*formula.results, *formula.scratch, *allocate(formula).temporaries))}
    assert all(at in allowed or value is None for at, value in memory.items()), formula.name


def sharings(formula):
    """Each way in which the first written parameter may be some of those that are only read."""
    output = next(name for name in formula.parameters if name in formula.written)
    whole = {name: Place(name, type) for name, type in formula.parameters.items()}
    others = [name for name in whole if name != output and formula.may_overlap(whole[output], whole[name])]
    for chosen in product((False, True), repeat=len(others)):
        yield [(name, output) for name, is_same in zip(others, chosen, strict=True) if is_same]


def bundled_formulas():
    for a, halves in product((0, P - 3, 7), (False, True)):
        yield from formulas.jacobian(a, P, halves=halves, mends_sums=halves).formulas
    for is_minus_one, a24 in product((False, True), (None, (7, 1), (-1, 7))):
        yield from formulas.edwards(a_is_minus_one=is_minus_one, a24=a24).formulas
    binary = [*binary_formulas.supersingular().formulas, *eta.formulas(7), *relative.formulas()]
    for system, a, b in product((binary_formulas.lopez_dahab, binary_formulas.lambda_coordinates), (0, 1, 7), (1, 7)):
        binary += system(a, b).formulas
    yield from (*binary, *map(with_shared_tables, binary), windows.table_formula())
    for is_lazy, other in product((False, True), repeat=2):
        for beta, xi in ((-1, (1, 1)), (-2, (0, 1)), (-5, (9, 2))):
            yield from Quadratic(P, beta % P, is_lazy, has_half=other).formulas(xi, (600, 700) if other else (6, 3))
        yield from cubic.formulas(is_lazy=is_lazy, reduces_early=other)
        yield from tower.formulas("M" if other else "D", is_lazy=is_lazy, has_quick_squares=other)


def test_the_allocation_of_every_bundled_formula():
    for formula in bundled_formulas():
        for same in sharings(formula):
            assert_allocation_is_right(formula, same)
        if formula.hints:
            assert_allocation_is_right(replace(formula, hints={}))


def random_text(random):
    names, lines = ["a", "b", "c", "r", "K", "L"], []
    for target in (*random.choices("tuvrs", k=random.randrange(8)), "r", "s"):
        x, y, z = random.choices(names, k=3)
        choices = [f"{x}", f"{x} * {y} - {z}^2", f"{x} + {y}", f"-{x} / 2", f"{x} if flag else {y}", f"3 * {x} * {y}"]
        lines.append(random.choice([*(f"{target} = {e}" for e in choices), f"{target}, w = swap({x}, {y}, flag)"]))
        names += [target, "w"] if "swap" in lines[-1] else [target]
    return "\n".join(lines)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_random_formulas_agree_with_python_wherever_their_outputs_lie(is_lazy):
    random = Random(5)
    for _ in range(300):
        text = random_text(random)
        formula = replace(formula_of(text, is_lazy=is_lazy), may_alias=True)
        given = {name: random.randrange(P) for name in "rsabcKL"} | {"flag": random.randrange(2)}
        wanted = given | {"swap": lambda x, y, flag: (y, x) if flag else (x, y)}
        exec(text.replace("^", "**").replace("/ 2", f"* {(P + 1) // 2}"), wanted)
        given |= {name: Element(given[name], 0, P) for name in "rsabcKL"}
        found = Evaluator(Element(1, 0, P), given).run(formula, **given)
        assert (found["r"].c0, found["s"].c0) == (wanted["r"] % P, wanted["s"] % P), text
        for same in ([], [("a", "r"), ("b", "s")], [("a", "s"), ("c", "s")]):
            assert_allocation_is_right(formula, [pair for pair in same if pair[1] in formula.written])


def test_a_hint_is_followed_unless_it_would_destroy_an_operand():
    formula = formula_of("r = a * b; r = r + a")
    assert comments(formula) == ["r = a * b", "r = r + a"]
    assert comments(replace(formula, may_alias=True)) == ["t0 = a * b", "r = t0 + a"]


def test_a_sum_of_products_takes_one_reduction():
    formula = formula_of("r = a*b - b*c; s = a*c", is_lazy=True)
    names = [step.method.name for step in formula.steps]
    assert names == ["wide_mul", "wide_mul", "wide_sub", "fe_mul", "fe_reduce"]
    assert allocate(formula).frame_elements == 4


def test_a_power_binds_more_tightly_than_a_sum_and_unused_steps_go():
    assert comments(formula_of("t = a * b; r = a + b^2")) == ["t0 = b^2", "r = a + t0"]


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("r = a * c; s = b * c", 1),
        ("r = a * c; s = b * c; r = r * s", 2),
        ("c = a * c; s = b * c", 0),
        ("r = a * c; r, c = swap(r, c, flag); s = b * c", 0),
    ],
)
def test_a_table_is_shared_only_while_its_factor_stands(text, tables):
    formula = with_shared_tables(formula_of(text))
    assert formula.count(Operation.TABULATE) == tables
    assert len([place for place in allocate(formula).temporaries if not place.type.elements]) == min(tables, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r = a +", "invalid syntax"),
        ("r + a", "not an assignment"),
        ("r = q", "q is not defined"),
        ("r = p.w", "p.w is not defined"),
        ("r = a^3", r"no operation such as a\^3"),
        ("r = a + flag", "flag has the type int"),
        ("r = p", "p has the type point"),
        ("r = a * flag", r"fe_mul takes \(fe, fe\), but is given \(fe, int\)"),
        ("r = a if b else c", r"fe_cmov takes \(fe, fe, int\)"),
        ("flag = is_zero(a)", "flag has the type int"),
        ("K = a", "K is a constant"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, cause):
    with pytest.raises(FormulaError, match=f"f, line 2, .*{cause}"):
        formula_of(f"s = a\n{text}", ELEMENTS | {"p": POINT})


def test_wide_sums_need_a_field_that_has_them():
    formula, plain, lazy = formula_of("r = a*b + b*c", is_lazy=True), Montgomery(P, 16), LazyMontgomery(P, 16)
    bounds = checked_bounds(formula, lazy)
    product, _, total, reduced = (bounds[step.results[0]].high for step in formula.steps)
    assert (product, total, reduced) == ((2 * P - 1) ** 2, (P << 64) - 1, 2 * P - 1)
    with pytest.raises(FormulaError, match="wide_add may be too large"):
        checked_bounds(formula, plain)


def test_declarations_and_signatures_follow_from_the_types():
    formula = formula_of("p.z = q.y if flag else p.z", {"p": POINT, "q": AFFINE, "flag": FLAG})
    assert FormulaInC(formula).parameters == "point *p, const affine *q, int flag"
    assert FormulaInC(formula).statements == [("fe_cmov(&p->z, &q->y, flag);", "p.z = q.y if flag")]
    assert signature(formula).parameters == {"p": Kind.STATE, "q": Kind.TABLE, "flag": Kind.INT}
    assert signature(formula).extents == {"p": Extent(3, "elements"), "q": Extent(2, "elements")}
    assert typedef(FE2) == "typedef struct { fe c0, c1; } fe2;"
    assert typedef(WIDE6) == "typedef struct { wide2 c[3]; } wide6;"
    assert Place("a", WIDE6).members[2].members[1].offset == 2 * WIDE2.elements + 2


def test_a_call_names_its_operands():
    formula = formula_of("t = p.z^2; t = t * p.y; p.x = t * p.x", {"p": POINT})
    lowering = Lowering(Montgomery(P, 16), {"bare_fe_mul", "bare_fe_sqr"}, 0, {})
    (program,) = lowering.point_programs([formula]).values()
    assert [call.description for call in program.calls] == ["t = p.z^2", "t = t * p.y", "p.x = t * p.x"]
    assert (program.frame_words, program.calls[0].arguments[1].offset) == (4, 8)
