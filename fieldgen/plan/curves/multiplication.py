"""The choices for one curve's scalar multiplications, and their tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from fieldgen.plan.curves.digits import Recipe, binary_recipes
from fieldgen.plan.curves.lattice import Split, Vector, Whole, risky_steps
from fieldgen.plan.curves.model import Model
from fieldgen.plan.curves.traces import BitProducts, second_trace
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.sets.group import Affine

_LEAST_GAIN_PER_BYTE = 0.01 / 1024
_JACOBIAN_COMPLETION = 2  # the extra cost of a complete addition, in products
_BINARY_SQUARING = 0.15  # in products
_BIT_PRODUCTS_PER_SQUARING = 2  # so many products of two bits take no longer than one squaring
_WIDEST_DIGIT = 9
_SPARE_BITS, _MOST_EXTRA_POSITIONS = 7, 24
_TERM_BITS = 16  # a term of a sparse recoding packs its position, its index and its sign into these


class Budget(NamedTuple):
    table_bytes: int  # for the comb, and for the public multiples of the generator
    generator_share: float  # the largest share of those bytes that the generator's multiples may take
    window_bits: int  # a table on the stack has 2^(this - 1) entries
    longest_scan: int = 4096  # in bytes
    scan_weight: float = 1  # above 1, a comb's tables stay shorter than is quickest
    # These two, if given, take the place of what the bytes would allow.
    comb: "Comb | None" = None
    generator_width: int = 0


class Comb(NamedTuple):
    """The shape of a comb for a fixed base. Each column adds one entry of each table, which covers `teeth` bits."""

    tables: int
    teeth: int
    columns: int

    @property
    def bits(self) -> int:
        return self.tables * self.teeth * self.columns

    @property
    def entries(self) -> int:
        """The length of each table. The top tooth's sign is applied afterwards, which halves it."""
        return 1 << self.teeth - 1

    def signs(self, index: int) -> list[int]:
        return [1 if (index | self.entries) >> tooth & 1 else -1 for tooth in range(self.teeth)]


@dataclass(frozen=True)
class Multiplication:
    model: Model
    layout: Layout
    budget: Budget
    order_words: int  # per element of the order's field
    scan_cost: float  # of reading one word of a table, in products

    @property
    def entry_words(self) -> int:
        return self.model.coordinates.affine.elements * self.layout.words

    @property
    def entry_bytes(self) -> int:
        return self.entry_words * self.layout.word_bits // 8

    @cached_property
    def split(self) -> Split | None:
        """For tau, its halves stand for k0 - k1 tau, and the comb's length says which parity k1 needs."""
        if self._lattice and self.model.tau:
            return replace(self._lattice, second_parity=1 - self.comb.bits % 2)
        return self._lattice

    @cached_property
    def _lattice(self) -> Split | None:
        if (eigenvalue := self.model.eigenvalue) is None:
            return None
        shift = self.order_words * self.layout.word_bits
        return Split.of(self.model.order, -eigenvalue if self.model.tau else eigenvalue, shift)

    @property
    def parts(self) -> Whole | Split:
        """What a scalar is cut into for recodings in base 2: two halves with GLV, and otherwise the whole."""
        return self._lattice if self._lattice and self.model.has_glv else Whole(self.model.order)

    @cached_property
    def part_bits(self) -> int:
        """How many digits of 1 or -1 a part takes. A clamped scalar is as long as the field."""
        if self.model.tau:
            return self.model.tau.signed_positions(self._tau_radius)
        if self.model.coordinates.is_complete:
            return max(self.parts.bits, self.model.parameters.field.bits)
        return self.parts.bits

    @property
    def combs(self) -> list[Comb]:
        shapes = (Comb(t, w, -(-self.part_bits // (t * w))) for t, w in product(range(1, 9), range(2, 9)))
        return [comb for comb in shapes if self._avoids_infinity(comb)]

    @cached_property
    def comb(self) -> Comb:
        """The quickest that fits the budget, or else the smallest."""
        if self.budget.comb:
            return self.budget.comb
        shared = self._width_within(int(self.budget.table_bytes * self.budget.generator_share))
        budget = self.budget.table_bytes - (self.entry_bytes << shared - 2)
        longest = self.budget.longest_scan if self.scan_cost else budget

        def rank(comb: Comb) -> tuple[int, float]:
            size = comb.entries * self.entry_bytes
            return max(comb.tables * size - budget, size - longest, 0), self._cost(comb)

        return min(self.combs, key=rank)

    def risky_columns(self, comb: Comb) -> int:
        """How many of the last columns can meet an exception of the addition, and so need a complete one."""
        if tau := self.model.tau:
            return tau.risky_columns(self._tau_radius, comb.tables * comb.teeth, comb.columns, self.model.order)
        rows = sum(1 << row * comb.columns for row in range(comb.tables * comb.teeth))
        return 0 if self.model.coordinates.is_complete else risky_steps(self.parts, comb.columns, 1, rows)

    def comb_entries(self) -> list[list[int]]:
        comb, model, group = self.comb, self.model, self.model.group
        teeth = [group.generator]
        while len(teeth) < comb.tables * comb.teeth:
            last = teeth[-1]
            teeth.append(model.mapped(last, comb.columns) if model.tau else group.multiple(1 << comb.columns, last))
        tables = (teeth[first : first + comb.teeth] for first in range(0, len(teeth), comb.teeth))
        return [model.entry(point) for table in tables for point in group.curve.comb_table(table)]

    @cached_property
    def windows(self) -> tuple[int, int]:
        """The number of windows, and how many of the last ones can meet an exception of the addition."""
        tau, bits = self.model.tau, self.budget.window_bits
        if tau:
            radii = tau.regular_radii(self._tau_radius, bits + 1)
            return len(radii), tau.risky_windows(radii, bits + 1, self.model.order)
        count = -(-self.parts.bits // bits)
        return count, risky_steps(self.parts, count, bits, 1)

    @cached_property
    def second_trace(self) -> list[BitProducts]:
        """The terms of the second trace, if it tests for the subgroup more quickly than a half-trace does."""
        field = self.layout
        if not (self.model.tau and self.model.cofactor == 4 and isinstance(field, Polynomials)):
            return []
        runs = second_trace(field.exponents)
        return runs if sum(run.length for run in runs) <= _BIT_PRODUCTS_PER_SQUARING * field.degree else []

    @property
    def recipes(self) -> list[Recipe]:
        tau, bits = self.model.tau, self.budget.window_bits
        return tau.recipes(bits + 1) if tau else binary_recipes(1 << bits - 1)

    @property
    def generator_width(self) -> int:
        """The width of the generator's digits in public sums. Their table gets the bytes that the comb leaves."""
        left = self.budget.table_bytes - self.comb.tables * self.comb.entries * self.entry_bytes
        return self.budget.generator_width or self._width_within(left)

    @property
    def widest_digit(self) -> int:
        positions = self.model.parameters.field.bits + _MOST_EXTRA_POSITIONS
        return min(_WIDEST_DIGIT, _TERM_BITS + 1 - positions.bit_length(), self.model.order.bit_length() - 1)

    @property
    def position_unit(self) -> int:
        """A term is its position times this unit, plus its digit. So the unit exceeds every digit."""
        unit = 1 << max(self.generator_width - 1, self.budget.window_bits)
        assert (self.sparse_positions + 1) * unit < 1 << _TERM_BITS
        return unit

    def digits(self, width: int) -> list[Vector]:
        return self.model.tau.digits(width) if self.model.tau else [(u, 0) for u in range(1, 1 << width - 1, 2)]

    def generator_entries(self) -> list[list[int]]:
        model, curve, digits = self.model, self.model.group.curve, self.digits(self.generator_width)
        multiples: dict[int, Affine | None] = {0: None}
        for k in range(1, max(abs(k) for digit in digits for k in digit) + 1):
            multiples[k] = curve.add(multiples[k - 1], model.group.generator)
            multiples[-k] = curve.negate(multiples[k])
        terms = ((multiples[a], multiples[b]) for a, b in digits)
        return [model.entry(curve.add(first, second and model.mapped(second))) for first, second in terms]

    @cached_property
    def sparse_positions(self) -> int:
        """Bounds the length of a sparse recoding, also for MQV's half-length multiplier, which is not split."""
        tau, short_bits = self.model.tau, (self.model.order.bit_length() + 1) // 2 + 1
        if tau:
            radius = max(self._tau_radius, 2.0**short_bits)
            return max(tau.sparse_positions(radius, w) for w in (self.generator_width, self.budget.window_bits + 1))
        return max(self.parts.bits, short_bits) + 1

    @property
    def half_words(self) -> int:
        if not self._lattice:
            return 0
        return self.words_for(self.sparse_positions // 2 if self.model.tau else self._longest_recoding)

    @property
    def scalar_words(self) -> int:
        return self.words_for(max(self._longest_recoding, self.model.order.bit_length()))

    @cached_property
    def _tau_radius(self) -> float:
        assert self.model.tau and self._lattice
        return self.model.tau.radius(self._lattice)

    @property
    def _longest_recoding(self) -> int:
        return max(self.comb.bits, self.part_bits, self.sparse_positions)

    def _width_within(self, table_bytes: int) -> int:
        return min(max(table_bytes // self.entry_bytes, 1).bit_length() + 1, self.widest_digit)

    def words_for(self, bits: int) -> int:
        """With room for a sign, and for a last digit to be read."""
        return (bits + _SPARE_BITS) // self.layout.word_bits + 1

    def _cost(self, comb: Comb) -> float:
        squaring = _BINARY_SQUARING if isinstance(self.layout, Polynomials) else 1
        double, add = (self.model.coordinates[name].weight(squaring) for name in ("point_double", "point_add"))
        per_column = self.parts.count * comb.tables
        scan = self.budget.scan_weight * self.scan_cost * comb.entries * self.entry_words
        additions = per_column * comb.columns * (add + scan)
        completion = _JACOBIAN_COMPLETION if self.model.is_jacobian else double
        step = self.model.coordinates["frobenius"].weight(squaring) if self.model.tau else double
        products = additions + step * comb.columns + completion * per_column * self.risky_columns(comb)
        return products * (1 + _LEAST_GAIN_PER_BYTE * comb.tables * comb.entries * self.entry_bytes)

    def _avoids_infinity(self, comb: Comb) -> bool:
        apart = pow(self.model.radix, comb.columns, self.model.order)
        sums = (sum(s * apart**i for i, s in enumerate(comb.signs(index))) for index in range(comb.entries))
        return all(total % self.model.order for total in sums)
