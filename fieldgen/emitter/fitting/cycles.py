"""Estimates of what operations take, from their counts of field routines. They serve only to rank candidates."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log

from fieldgen.backends.base import EmittedField
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.multiplication import Comb, Multiplication
from fieldgen.plan.formulas.operations import Method, Operation

# These are rough, and matter only where two candidates are nearly as fast.
_CALL = 12  # cycles, with its arguments
_PER_WORD_IN_C = 8  # of a step that no routine of the field does, such as a copy
_DIGIT = 200  # to find one, and to fetch its entry
_TAU_POSITION_PER_WORD = 12
_SHA256_BLOCK = {8: 50_000, 16: 22_000, 32: 5_000}  # with the C around it, by the bits of a word
_NONCE_BLOCKS, _EDDSA_BLOCKS = 18, 8
_COMPACT_HASH = 1.2
_ATE_PER_BIT, _ETA_PER_BIT, _HASHING_PER_BIT, _TWIST_COLUMN = 45, 4, 4, 70  # in products with their sums
_SUMS_PER_PRODUCT, _LAZY_SHARE = 3, 0.85
_CURVE_AT_OS, _CIPHER_AT_OS = {8: 1.002, 16: 1.002, 32: 1.01}, 1.1  # over the same C at -O2
_COMPACT_CIPHER = 2
_SCALE = 1_000_000
UNCERTAINTY = _SCALE // 100  # of a score: a gain of under 1% may be none


def score(costs: Iterable[float]) -> int:
    """The logarithm of their geometric mean, so that the scores of sets add up. As an integer, it adds up exactly."""
    logarithms = [log(cost) for cost in costs]
    return round(_SCALE * sum(logarithms) / len(logarithms))


def level_score(level: Goal, word_bits: int) -> int:
    """What compiling its C at this level adds to a curve's score."""
    return score([_CURVE_AT_OS[word_bits]]) if level == "size" else 0


def cipher_score(goal: Goal, level: Goal) -> int:
    return score([(_COMPACT_CIPHER if goal == "size" else 1) * (_CIPHER_AT_OS if level == "size" else 1)])


def field_score(field: EmittedField) -> int:
    return score(_routine(field, function) for function in (fn.ADD, fn.MUL, fn.SQR, fn.INV))


def scan_cycles(field: EmittedField) -> float:
    """For one word of a table, with the kernels of this field's goal."""
    return field.scan_cost * (field.entry.routines[fn.MUL.name].cost or 1)


def _routine(field: EmittedField, function: Function) -> float:
    return _CALL + (field.entry.routines[function.name].cost or 0)


def _step(field: EmittedField, method: Method) -> float:
    if method.function and method.operation is not Operation.COPY:
        return _routine(field, method.function)
    return _CALL + _PER_WORD_IN_C * field.representation.words


@dataclass(frozen=True)
class Estimate:
    """For any tables of one curve, on these fields."""

    plan: Multiplication
    field: EmittedField
    order: EmittedField | None
    scan: float  # cycles for one word of a table
    kernels: Goal

    def generator(self, comb: Comb) -> float:
        """A secret multiple of it."""
        per_column = self.plan.parts.count * comb.tables
        additions = per_column * comb.columns * self._secret_addition(comb.entries)
        completions = per_column * self.plan.risky_columns(comb) * self._completion
        return additions + completions + (comb.columns - 1) * self._position + self._inversion + self._splitting

    def secret(self, plan: Multiplication, points: int = 1) -> float:
        """The sum of secret multiples of so many other points, with the windows of `plan`."""
        if plan.model.uses_ladder:
            return plan.part_bits * self._formulas["ladder_step"] + self._inversion
        bits, (windows, risky) = plan.budget.window_bits, plan.windows
        additions = (
            windows * self._secret_addition(1 << bits - 1) + (risky if points == 1 else windows) * self._completion
        )
        per_point = self._table(bits) + plan.parts.count * additions + self._splitting
        return points * per_point + (windows - 1) * bits * self._position + self._inversion

    def public(self, window_bits: int, generator_width: int) -> float:
        """u G + v P."""
        plan, bits = self.plan, self.plan.model.order.bit_length()
        additions = bits / (generator_width + 1) + bits / (window_bits + 2)
        positions = (bits if plan.model.tau else plan.parts.bits) * self._position
        return (
            self._table(window_bits)
            + positions
            + additions * (self._formulas["point_add"] + _DIGIT)
            + 2 * self._splitting
        )

    def twist(self, teeth: int) -> float:
        """A multiple of G2's generator."""
        columns = -(-self.plan.model.order.bit_length() // teeth)
        return columns * (_TWIST_COLUMN * self._product + self.scan * (4 * self.plan.layout.words << teeth - 1))

    def costs(
        self, operations: Collection[str], generator: float, secret: float, pair: float, public: float, twist: float
    ) -> list[float]:
        """One for each operation, from the results of the methods above. `pair` is `secret` for two points."""
        is_jacobian, (block, inverse, pairing, mapping) = self.plan.model.is_jacobian, self._constants
        in_g2, nonce = twist if is_jacobian else generator, _NONCE_BLOCKS * block
        by_operation = {
            "keygen": generator,
            "ecdh": secret,
            "mqv": pair if is_jacobian else secret + public / 2,
            "ecdsa-sign": generator + nonce + inverse,
            "ecdsa-verify": public + inverse,
            "ecss-sign": generator + nonce,
            "ecss-verify": public + self._inversion,
            "xdh": secret + generator,
            "eddsa-sign": 2 * generator + _EDDSA_BLOCKS * block,
            "eddsa-verify": public + mapping / 2,
            "pairing": pairing,
            "sok": pairing + mapping,
            "zss-sign": generator + inverse + in_g2 / 8,  # a key is made much less often than a signature
            "zss-verify": pairing + in_g2,
            "bls-sign": secret + mapping + in_g2 / 8,
            "bls-verify": 1.5 * pairing + mapping,
        }
        return [by_operation[name] for name in operations]

    @cached_property
    def _constants(self) -> tuple[float, float, float, float]:
        """A block of a hash, an inversion modulo the order, a pairing, and a hash to the curve."""
        model, bits = self.plan.model, self.plan.model.parameters.field.bits
        block = _SHA256_BLOCK[self.plan.layout.word_bits] * (_COMPACT_HASH if self.kernels == "size" else 1)
        inverse = _routine(self.order, fn.INV) + 8 * _routine(self.order, fn.MUL) if self.order else 0
        pairing = bits * (_ATE_PER_BIT if model.is_jacobian else _ETA_PER_BIT) * self._product
        return block, inverse, pairing, _HASHING_PER_BIT * bits * _routine(self.field, fn.SQR)

    @cached_property
    def _formulas(self) -> dict[str, float]:
        formulas = self.plan.model.coordinates.formulas
        return {f.name: _CALL + sum(_step(self.field, step.method) for step in f.steps) for f in formulas}

    @cached_property
    def _product(self) -> float:
        product = _routine(self.field, fn.MUL) * (_LAZY_SHARE if self.field.entry.is_lazy else 1)
        return product + _SUMS_PER_PRODUCT * _routine(self.field, fn.ADD)

    @property
    def _inversion(self) -> float:
        return _routine(self.field, fn.INV)

    @property
    def _splitting(self) -> float:
        """With the few other products and conversions that a scalar takes."""
        return (8 if self.plan.split else 2) * _routine(self.order, fn.MUL) if self.order else 0

    @property
    def _position(self) -> float:
        if self.plan.model.tau:
            return self._formulas["frobenius"] + _TAU_POSITION_PER_WORD * self.plan.layout.words
        return self._formulas["point_double"]

    @property
    def _completion(self) -> float:
        f = self._formulas
        return f["add_complete"] - f["point_add"] if "add_complete" in f else f["point_double"]

    def _secret_addition(self, entries: int) -> float:
        mapping = self._formulas["endomorphism"] / 2 if self.plan.model.has_glv else 0
        fetching = _DIGIT + self.scan * entries * self.plan.entry_words
        return self._formulas["point_add"] + self._formulas["negate_if"] + mapping + fetching

    def _table(self, window_bits: int) -> float:
        f, products = self._formulas, _routine(self.field, fn.MUL)
        entry = f["co_z_add"] + products if "co_z_add" in f else f["point_add"] + self._position + 3 * products
        return ((1 << window_bits - 1) - 1) * (entry + f["normalise"]) + self._position + self._inversion
