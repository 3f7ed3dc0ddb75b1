"""One set's curve as the manifest states it, beside the C that must agree with that."""

from dataclasses import dataclass
from functools import cached_property

from fieldgen.interface.manifest import CurveEntry, SetEntry
from fieldgen.proof.c_source import CSource
from fieldgen.proof.constants.values import Field, Value
from fieldgen.proof.verdicts import NotProved
from fieldgen.reference import polynomials
from fieldgen.reference.curves import Curve, Edwards, Point
from fieldgen.reference.protocols import curve_of


@dataclass(frozen=True)
class CurveFile:
    entry: SetEntry
    stated: CurveEntry
    source: CSource
    word_bits: int

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.entry)

    @cached_property
    def field(self) -> Field:
        return Field(self.entry.storage, self.word_bits)

    @cached_property
    def scalars(self) -> Field:
        if not self.stated.order:
            raise NotProved("the manifest has no field modulo the order")
        return Field(self.stated.order.storage, self.word_bits)

    @property
    def field_bits(self) -> int:
        return (self.curve.field_size - 1).bit_length()

    @property
    def order_bits(self) -> int:
        return self.curve.order.bit_length()

    @property
    def x_scale(self) -> int:
        return int(self.stated.x_scale, 16) % self.curve.modulus

    def scaled(self, coefficient: int) -> int:
        """An Edwards curve's a or d, as it is on the isomorphic curve that the formulas work on."""
        return coefficient * pow(self.x_scale, -2, self.curve.modulus) % self.curve.modulus

    def entry_for(self, point: Point) -> tuple[int, ...] | None:
        """What a table holds for a point. The point at infinity has no entry."""
        if point is None:
            return None
        (x, y), modulus = point, self.curve.modulus
        if self.stated.coordinates == "lambda":
            quotient = polynomials.multiply(y, polynomials.invert(x, modulus))
            return x, x ^ polynomials.remainder(quotient, modulus)
        if not isinstance(self.curve, Edwards):
            return x, y
        x, half = x * self.x_scale, (modulus + 1) // 2
        pair = ((y + x) * half, (y - x) * half) if self._working_a == modulus - 1 else (x, y)
        return tuple(each % modulus for each in (*pair, self._working_d * x * y))

    @property
    def entry_elements(self) -> int:
        return 3 if isinstance(self.curve, Edwards) else 2

    def number(self, name: str, allowed: range) -> int:
        """The value of a macro that a specification depends on."""
        if name not in self.source.numbers:
            raise NotProved(f"{name} is not defined as a number, ahead of the declarations")
        return Value(name, self.source.numbers[name]).number(allowed)

    def is_set(self, switch: str) -> bool:
        """As for #if, a macro that is not defined counts as 0."""
        if switch in self.source.macros and switch not in self.source.numbers:
            raise NotProved(f"{switch} is not defined as a number, ahead of the declarations")
        return bool(self.source.numbers.get(switch))

    def value(self, name: str) -> Value:
        """Another object, which a specification depends on."""
        if name not in self.source.objects:
            raise NotProved(f"it depends on {name}, which is missing")
        return Value(name, self.source.objects[name].value)

    def kernel(self, macro: str) -> str:
        """The kernel that a macro calls, without fg_kernel_."""
        words = self.source.macros[macro].body.split() if macro in self.source.macros else []
        kernels = [word.removeprefix("fg_kernel_") for word in words if word.startswith("fg_kernel_")]
        if len(kernels) != 1:
            raise NotProved(f"{macro} is not a macro that calls one kernel")
        return kernels[0]

    @cached_property
    def _working_a(self) -> int:
        return self.scaled(self.curve.a)

    @cached_property
    def _working_d(self) -> int:
        return self.scaled(self.curve.b)
