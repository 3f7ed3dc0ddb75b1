"""The towers against polynomial rings, and the pairings' steps against the affine group laws.

Each formula runs through all the levels below it, down to the base field. What divides is tried on numbers.
"""

from functools import reduce
from random import Random
from types import SimpleNamespace

import pytest
from sympy import GF, ring

from fieldgen.plan.formulas.evaluation import Evaluator
from fieldgen.plan.pairings import cubic, eta, relative, tower, windows
from fieldgen.plan.pairings.model import pairing_model
from fieldgen.plan.pairings.quadratic import Quadratic
from fieldgen.sets import load_set
from fieldgen.sets.binary_algebra import BinaryElement, Residues

P, THREE_B = 1000003, (6, 300)
POWERS_OF_W = (0, 2, 4, 1, 3, 5)  # in the order of an element's coefficients
NONRESIDUES = [(-1, (1, 1)), (-2, (0, 1)), (-5, (2, 1)), (1000, (700, 3))]


class Tower:
    """Fp[u, w] / (u^2 - beta, w^6 - xi), with as many symbols as are asked for, beside the formulas for it."""

    def __init__(self, formulas, constants, p, beta, xi, symbols=0):
        self.ring, self.w, self.u, *self._symbols = ring(f"w u s:{symbols}" if symbols else "w u", GF(p))
        self.xi = self.fp2(xi)
        self._relations = [self.w**6 - self.xi, self.u**2 - beta]
        self._formulas, self._evaluator = {f.name: f for f in formulas}, Evaluator(self.ring.one, constants, formulas)

    def run(self, name, **arguments):
        return SimpleNamespace(**self._evaluator.run(self._formulas[name], **arguments))

    def pairs(self, count):
        return tuple((self._symbols.pop(), self._symbols.pop()) for _ in range(count))

    def fp2(self, pair):
        return pair[0] + pair[1] * self.u

    def value(self, pairs, powers=POWERS_OF_W):
        return sum(self.fp2(pair) * self.w**power for pair, power in zip(pairs, powers, strict=False))

    def reduced(self, polynomial):
        return self.ring(polynomial).rem(self._relations)

    def equal(self, one, other):
        return not self.reduced(one - other)

    def power(self, base, exponent):
        result = self.ring(1)
        for bit in f"{exponent:b}":
            result = self.reduced(result * result * (base if bit == "1" else 1))
        return result

    def coefficients(self, polynomial):
        found = self.reduced(polynomial)
        return tuple(tuple(self.ring(found.get((power, half), 0)) for half in (0, 1)) for power in POWERS_OF_W)


def symbolic(beta, xi, *, is_lazy, reduces_early=False, twist="D", has_half=False):
    field = Quadratic(P, beta % P, is_lazy, has_half)
    formulas = [
        *field.formulas(xi, THREE_B),
        *cubic.formulas(is_lazy=is_lazy, reduces_early=reduces_early),
        *tower.formulas(twist, is_lazy=is_lazy, has_quick_squares=beta == -1),
    ]
    return Tower(formulas, field.constants, P, beta, xi, symbols=24)


@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize(("beta", "xi"), NONRESIDUES)
def test_fp2(beta, xi, is_lazy):
    is_lazy = is_lazy and beta < 0  # Wide values are multiplied only by additions.
    t = symbolic(beta, xi, is_lazy=is_lazy, has_half=is_lazy)
    a, b = t.pairs(2)
    x, y, prepared = t.fp2(a), t.fp2(b), t.run("fe2_prepare", a=b).r
    for_both = {"add": x + y, "sub": x - y, "xi": x * t.xi, "mul": x * y, "mul_prepared": x * y, "sqr": x * x}
    wanted = {f"{type}_{name}": value for type in ("fe2", "wide2")[: 1 + is_lazy] for name, value in for_both.items()}
    wanted |= {"fe2_neg": -x, "fe2_conjugate": t.fp2((a[0], -a[1])), "fe2_three_b": x * t.fp2(THREE_B)}
    for name, value in wanted.items():
        assert t.equal(t.fp2(t.run(name, a=a, b=b, c=prepared).r), value), name
    assert t.equal(2 * t.fp2(t.run("fe2_half", a=a).r), x)
    assert t.equal(t.fp2(t.run("fe2_scale", a=a, b=b[0]).r), x * b[0])
    assert t.equal(t.run("fe2_norm", a=a).r[0], x * wanted["fe2_conjugate"])


@pytest.mark.parametrize(("is_lazy", "reduces_early"), [(False, False), (True, False), (True, True)])
def test_dense_products_in_fp12(is_lazy, reduces_early):
    t = symbolic(-2, (0, 1), is_lazy=is_lazy, reduces_early=reduces_early)
    f, g = t.pairs(6), t.pairs(6)
    halves = {"f": (f[:3], f[3:]), "g": (g[:3], g[3:])}
    assert t.equal(t.value(sum(t.run("fe12_multiply", **halves).f, ())), t.value(f) * t.value(g))
    assert t.equal(t.value(sum(t.run("fe12_square", f=halves["f"]).f, ())), t.value(f) ** 2)


@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize("twist", "DM")
def test_the_product_by_a_line(twist, is_lazy):
    t = symbolic(-1, (1, 1), is_lazy=is_lazy, twist=twist)
    f, line = t.pairs(6), t.pairs(3)
    sparse = t.value(line, [POWERS_OF_W[place] for place in tower.LINE_PLACES[twist]])
    assert t.equal(t.value(t.run("gt_multiply_line", f=f, l=line).f), t.value(f) * sparse)


@pytest.mark.parametrize("name", ["bn158", "bls12_381"])
def test_inverses_powers_and_cyclotomic_squares(name):
    model, random = pairing_model(load_set(name), is_lazy=True), Random(1)
    p, pairing = model.prime, model.pairing
    constants = {"FE2_ONE": (1, 0), **model.formula_constants}
    constants |= {f"FROBENIUS[{index}]": factor.pair for index, factor in enumerate(model.frobenius)}
    constants |= {f"SIXTH_ROOTS[{index}]": root.c0 for index, root in enumerate(model.sixth_roots)}
    t = Tower(model.formulas, constants, p, pairing.fp2_nonresidue, pairing.fp6_nonresidue)
    f = tuple((t.ring(random.randrange(p)), t.ring(random.randrange(p))) for _ in range(6))

    def after(*names, f):
        return reduce(lambda f, name: t.run(name, f=f).f, names, f)

    assert t.equal(t.fp2(t.run("fe2_inv", a=f[0]).r) * t.fp2(f[0]), 1)
    assert t.equal(t.value(t.run("fe6_inv", a=f[:3]).r) * t.value(f[:3]), 1)
    assert t.equal(t.value(after("gt_frobenius", f=f)), t.power(t.value(f), p))
    assert after("gt_frobenius_twice", f=f) == after("gt_frobenius", "gt_frobenius", f=f)
    assert after("gt_conjugate", f=f) == after(*["gt_frobenius_twice"] * 3, f=f)
    unitary = sum(after("fe12_over_conjugate", f=(f[:3], f[3:])), ())
    assert t.equal(t.value(unitary) * t.value(after("gt_conjugate", f=f)), t.value(f))

    cyclotomic = t.coefficients(t.value(unitary) * t.value(after("gt_frobenius_twice", f=unitary)))
    for rest in ("square_the_rest", "decompress"):
        assert t.equal(t.value(after("square_compressed", rest, f=cyclotomic)), t.value(cyclotomic) ** 2)
    one = t.coefficients(1)
    assert after("decompress", f=one) == one


@pytest.mark.parametrize("is_lazy", [False, True])
def test_the_steps_of_the_ate_loop(is_lazy):
    """They never look inside an element of Fp2, so coordinates from Fp show all that they do."""
    t = symbolic(-1, (1, 1), is_lazy=is_lazy)
    (x, y), (z, x2), (y2, _), p = t.pairs(4)
    point = tuple((coordinate, 0) for coordinate in (x * z, y * z, z))

    def check(step, other_x, rise, run, holds):
        (new_x, new_y, new_z), line = map(t.fp2, step.t), [*map(t.fp2, step.l)]
        x3 = rise**2 - (x + other_x) * run**2
        assert new_z and holds(new_x * run**2 - x3 * new_z)
        assert holds(new_y * run**3 - (rise * (x * run**2 - x3) - y * run**3) * new_z)
        textbook = run * p[1], rise * p[0] * pow(3, -1, P), rise * x - run * y
        assert line[0] and all(holds(line[0] * textbook[i] - line[i] * textbook[0]) for i in (1, 2))

    check(t.run("add_step", t=point, q=((x2, 0), (y2, 0)), p=p), x2, y - y2, x - x2, lambda zero: t.equal(zero, 0))
    # The curve's equation, 3 (y^2 - x^3) = 3 b, can be solved for u. What is left of it is that u^2 = -1.
    u = (3 * (y**2 - x**3) - THREE_B[0]) * pow(THREE_B[1], -1, P)
    doubled = t.run("double_step", t=point, p=p)
    check(doubled, x, 3 * x**2, 2 * y, lambda zero: not zero.compose(t.u, u).rem(u**2 + 1))


def test_the_extension_of_a_binary_field():
    field, t, s, *symbols = ring("t s c:8", GF(2))
    f, g, relations = symbols[:4], symbols[4:], [t**2 + t + s, s**2 + s + 1]
    evaluator = Evaluator(field.one, {})

    def value(c, s=s, t=t):
        return field(c[0] + c[1] * s + c[2] * t + c[3] * s * t).rem(relations)

    def after(name, degree=7):
        (formula,) = (formula for formula in eta.formulas(degree) if formula.name == name)
        return value(evaluator.run(formula, f=f, g=g)["f"])

    def conjugate(squarings):
        images = (reduce(lambda x, _: (x * x).rem(relations), range(squarings), root) for root in (s, t))
        return value(f, *images)

    assert after("gt_multiply") == (value(f) * value(g)).rem(relations)
    assert after("gt_square") == (value(f) ** 2).rem(relations)
    for degree in (5, 7):
        assert after("gt_frobenius", degree) == conjugate(degree)
        assert after("gt_conjugate", degree) == conjugate(2 * degree)


class SmallBinaryField:
    """GF(2^17), with the affine law of y^2 + y = x^3 + x."""

    def run(self, formula, **arguments):
        """The formula runs on the generator's own elements, and takes and gives numbers."""
        one = BinaryElement(1, Residues(0x20009))

        def each(convert, value):
            if isinstance(value, tuple):
                return tuple(each(convert, member) for member in value)
            return None if value is None else convert(value)

        found = Evaluator(one, {}).run(formula, **{name: each(one.sibling, x) for name, x in arguments.items()})
        return {name: each(lambda element: element.numbers[0], value) for name, value in found.items()}

    def mul(self, a, b):
        product = 0
        for bit in f"{b:b}":
            product = product << 1 ^ (a if bit == "1" else 0)
            product = min(product, product ^ 0x20009)
        return product

    def invert(self, a):
        return self.mul(*[reduce(lambda x, _: self.mul(self.mul(x, x), a), range(15), a)] * 2)

    def sum(self, p, q):
        slope = self.mul(p[0], p[0]) ^ 1 if p == q else self.mul(p[1] ^ q[1], self.invert(p[0] ^ q[0]))
        x = self.mul(slope, slope) ^ p[0] ^ q[0]
        return x, self.mul(slope, x ^ p[0]) ^ p[1] ^ 1

    def multiples(self, count):
        """Of one point, by their factors. The half-trace solves for its y."""
        for x in range(1000, 2000):
            y = right = self.mul(self.mul(x, x) ^ 1, x)
            for _ in range(8):
                y = self.mul(*[self.mul(y, y)] * 2) ^ right
            if self.mul(y, y) ^ y == right:
                break
        found = {1: (x, y)}
        for factor in range(2, count + 1):
            found[factor] = self.sum(found[factor - 1], found[1])
        return found


def test_sums_relative_to_a_tangent():
    field = SmallBinaryField()
    points, formulas = field.multiples(12), {formula.name: formula for formula in relative.formulas()}

    def run(name, result, **arguments):
        return field.run(formulas[name], **arguments)[result]

    def minus(factor):
        return points[factor][0], points[factor][1] ^ 1

    five = run("start_relative", "r", base=points[2], q=points[3])
    twelve = run("add_relative", "r", p=five, base=minus(3), q=points[7])
    assert run("relative_to_affine", "base", p=five, base=minus(3)) == points[5]
    assert run("relative_to_affine", "base", p=twelve, base=minus(7)) == points[12]
    x, y, z = run("relative_to_point", "r", p=twelve, base=minus(7))
    assert z and (x, y) == (field.mul(points[12][0], z), field.mul(points[12][1], field.mul(z, z)))


def test_the_table_of_odd_multiples():
    field = SmallBinaryField()
    points = field.multiples(16)
    x, y = points[1]
    given = {"table": (((x, None), None),), "y_sum": field.mul(y, y) ^ y}
    table = field.run(windows.table_formula(), **given)["table"]
    found = [table[0][1], *(plain for plain, _ in table[1:])]
    assert found == [(points[factor][0], points[factor][1] ^ y) for factor in (16, *range(3, 16, 2))]
