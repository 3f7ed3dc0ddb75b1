"""How much flash a set's tables get. For speed, they get what a small part has left once the code is linked."""

from dataclasses import dataclass

from fieldgen.backends.base import Family, RuntimePlan
from fieldgen.emitter.runtime.design import Design
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.multiplication import Budget

_CURVE_FLASH = 32 * 1024
_PAIRING_FLASH = (42 * 1024, 48_000)  # The second is the fallback: an F5529's flash below 64 KiB.
_MOST_TABLE_BYTES, _TABLE_BYTES_IF_NONE_FIT = 10240, 3456
_QUICK_SCAN_WEIGHT = 1.6  # or else some combs would take twice the flash, to save a twentieth of the time
_TWIST_TEETH = {"speed": 5, "size": 3}
_LONGEST_FOR_ALL_TEETH = 32  # bytes; past this, one tooth fewer keeps ZSS within 48 KB


@dataclass(frozen=True)
class Tables:
    design: Design
    goal: Goal

    @property
    def budget(self) -> Budget:
        runtime = self._runtime
        weight = _QUICK_SCAN_WEIGHT if runtime.stores_coefficients else 1
        if self.goal == "size":
            return Budget(runtime.compact_table_bytes, generator_share=1 / 6, window_bits=3, scan_weight=weight)
        if runtime.table_bytes:
            return Budget(runtime.table_bytes, runtime.generator_share, 4, runtime.longest_scan, weight)
        tables = self._left(_CURVE_FLASH, self._family) or _TABLE_BYTES_IF_NONE_FIT
        if left := self._left_by_pairing:  # a supersingular curve has no other protocols
            tables = min(tables, left - self.twist_bytes(self.twist_teeth)) if self._is_prime else left
        return Budget(min(tables, _MOST_TABLE_BYTES), runtime.generator_share, window_bits=4)

    @property
    def twist_teeth(self) -> int:
        """The teeth of the comb for G2's generator."""
        teeth = _TWIST_TEETH[self.goal] - (self.design.field.representation.byte_length > _LONGEST_FOR_ALL_TEETH)
        while teeth > 2 and 0 < self._left_by_pairing < 2 * self.twist_bytes(teeth):
            teeth -= 1
        return teeth

    @property
    def _runtime(self) -> RuntimePlan:
        return self.design.target.runtime_plan

    @property
    def _is_prime(self) -> bool:
        return self.design.field.entry.kind == "prime"

    @property
    def _family(self) -> Family:
        if self.design.model.has_glv:
            return "glv"
        if self._is_prime:
            return "weierstrass" if self.design.model.is_jacobian else "edwards"
        return "koblitz" if self.design.model.tau else "binary"

    @property
    def _left_by_pairing(self) -> int:
        left = (self._left(flash, "ate" if self._is_prime else "eta") for flash in _PAIRING_FLASH)
        return next(filter(None, left), 0) if self.design.pairing else 0

    def _left(self, flash: int, family: Family) -> int:
        """What the code and the fields leave of `flash`, or 0 if that is not known or too little for a table."""
        if not (code := self._runtime.code_flash.get(family)):
            return 0
        field, order = self.design.field, self.design.order
        flash -= code.fixed + code.per_element_byte * field.entry.element_bytes
        left = flash - field.flash - (order.flash if order else 0)
        return left if left >= self._runtime.fewest_table_bytes else 0

    def twist_bytes(self, teeth: int) -> int:
        return 4 * self.design.field.entry.element_bytes << teeth - 1
