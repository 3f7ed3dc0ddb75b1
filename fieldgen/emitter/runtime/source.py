"""A set's C source: its constants, formulas and tables, and then the runtime's bodies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from gmpy2 import bit_scan1

from fieldgen.backends.base import EmittedField, RuntimePlan
from fieldgen.emitter.runtime.bodies import bodies
from fieldgen.emitter.runtime.calls import Call, Calls
from fieldgen.emitter.runtime.constants import comb_table, constants, generator_table
from fieldgen.emitter.runtime.formulas import FormulaInC, typedef
from fieldgen.interface.functions import HALF
from fieldgen.interface.protocols import OPERATIONS, PAIRING_OPERATIONS
from fieldgen.plan.curves.coordinates import XZ
from fieldgen.plan.curves.kernels import Kernel, Scan, TauStep
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.sets import BinaryField, SupersingularCurve
from fieldgen.support.rendering import Template

_SMALL_COFACTOR = 8


@dataclass(frozen=True)
class CurveSource:
    plan: Multiplication
    operations: Collection[str]
    field: EmittedField
    order: EmittedField | None  # the field modulo n, if an operation needs it
    runtime: RuntimePlan
    calls: Calls
    assembled: Mapping[str, Call]  # the formulas that are in assembly

    @cached_property
    def bodies(self) -> list[str]:
        return bodies(self.plan, self.operations)

    @cached_property
    def is_verifying(self) -> bool:
        return any(name.endswith("verify") and name not in PAIRING_OPERATIONS for name in self.operations)

    @property
    def kernels(self) -> dict[str, Kernel]:
        """By their names in the bodies."""
        plan, entries, tau = self.plan, 1 << self.plan.budget.window_bits - 1, self.plan.model.tau
        comb = Scan(plan.comb.entries, plan.entry_words, self._stores_differences, self.runtime.has_program_space)
        by_body: dict[str, dict[str, Kernel]] = {
            "comb": {"scan_comb": comb},
            "window": {"scan_table": Scan(entries, plan.entry_words)},
        }
        if tau:
            by_body["window"]["scan_digits"] = Scan(entries, 2, in_flash=comb.in_flash)
        if self._picks_in_c:
            by_body.clear()
        if tau:
            by_body["tau_steps"] = {"tau_step": TauStep(plan.half_words, tau.mu)}
        return {name: kernel for body in self.bodies for name, kernel in by_body.get(body, {}).items()}

    def template(self, more_methods: Mapping[str, str], pairing: str) -> Template:
        """`pairing` is the C that follows the curve's."""
        plan, model = self.plan, self.plan.model
        return Template(
            "curve.c",
            name=model.parameters.name,
            order=self.order and self.order.entry.name,
            methods={**self.methods, **more_methods},
            has_pairing=any(name in PAIRING_OPERATIONS for name in self.operations),
            pairing=pairing,
            marked=self.calls.marked,
            macros=self._macros(),
            field_calls=self._field_calls(),
            assembled=self.assembled,
            leaves=self.calls.leaves(self.field.entry, model.coordinates.formulas),
            point=typedef(model.coordinates.point),
            affine=typedef(model.coordinates.affine),
            xz=typedef(XZ),
            has_glv=model.has_glv,
            constants=constants(plan, self.order.representation if self.order else None, self.bodies),
            formulas=[*map(FormulaInC, model.coordinates.formulas)],
            of_differences=self._stores_differences,
            comb=comb_table(plan, of_differences=self._stores_differences) if "comb" in self.bodies else None,
            generator_table=generator_table(plan) if self.is_verifying else None,
            kernels=self.calls.of_kernels(self.kernels, plan.layout.word_bits // 8),
            bodies=self.bodies,
        )

    @property
    def methods(self) -> dict[str, str]:
        plan, model, (tables, teeth, columns) = self.plan, self.plan.model, self.plan.comb
        base, glv, bits = "tau" if model.tau else "2", ", with GLV" * model.has_glv, plan.budget.window_bits
        in_tau = ", in base tau" * bool(model.tau)
        found = {
            "comb": ("secret k G", f"a signed comb: {tables} x {teeth} teeth, {columns} columns{glv}{in_tau}"),
            "ladder": ("secret k P", "a ladder on x alone"),
            "window": ("secret k P", f"windows of {bits} odd signed digits in base {base}{glv}"),
            "interleave": ("public sums", f"interleaved sparse digits in base {base}, of width {bits + 1}{glv}"),
        }
        return {"points": model.coordinates.description} | dict(found[body] for body in found if body in self.bodies)

    @property
    def _picks_in_c(self) -> bool:
        return not self.plan.scan_cost and not self.runtime.has_program_space

    @property
    def _stores_differences(self) -> bool:
        return self.runtime.stores_differences and not self._picks_in_c

    def _field_calls(self) -> list[Call]:
        entry = self.field.entry
        of_order = self.calls.of_field(self.order.entry, "scalar") if self.order else []
        return self.calls.of_field(entry, more=[HALF] if entry.has_half else []) + of_order

    def _macros(self) -> dict[str, object]:
        plan, model = self.plan, self.plan.model
        field, order_bits = model.parameters.field, model.order.bit_length()
        is_edwards, order_bytes = model.coordinates.is_complete, -(-order_bits // 8)
        windows, risky_windows = plan.windows if "window" in self.bodies else (0, 0)
        macros: dict[str, object] = {
            "FE_BITS": field.bits,
            "FE_BYTES": plan.layout.byte_length,
            "SCALAR_BITS": order_bits,
            "SCALAR_BYTES": order_bytes,
            "MULTIPLIER_BYTES": plan.layout.byte_length if is_edwards else order_bytes,
            "SCALAR_WORDS": plan.scalar_words,
            "HALF_WORDS": plan.half_words,
            "PRIME_ORDER": int(model.cofactor == 1),
            "HALVINGS": {2: 1, 4: 2}.get(model.cofactor, 0) * isinstance(field, BinaryField),
            "SMALL_COFACTOR": int(model.cofactor <= _SMALL_COFACTOR),
            "JACOBIAN": int(model.is_jacobian),
            "COMPLETES_BY_DOUBLING": int(model.coordinates.mends_sums),
            "COMPLETE_ADDITION": int(is_edwards),
            "LAMBDA_COORDINATES": int(model.coordinates.holds_slopes),
            "INDEXES_TABLES": int(self._picks_in_c),
            "GLV": int(model.has_glv),
            "TAU_RESIDUE": model.tau.residue if model.tau else 0,
            "PARTS": plan.parts.count,
            "WINDOWS": windows,
            "GENERATOR_WIDTH": plan.generator_width * self.is_verifying,
        }
        digits: dict[str, object] = {"WINDOW_BITS": plan.budget.window_bits, "SPARSE_POSITIONS": plan.sparse_positions}
        digits["POSITION_UNIT"] = f"{plan.position_unit}u"
        by_body: dict[str, dict[str, object]] = {
            "comb": {f"COMB_{name.upper()}": value for name, value in plan.comb._asdict().items()}
            | {"COMB_RISKY_COLUMNS": plan.risky_columns(plan.comb)},
            "window": {"RISKY_WINDOWS": risky_windows},
            "ladder": {"LADDER_BITS": field.bits if is_edwards else order_bits},
            "clamp": {"COFACTOR_TWOS": bit_scan1(model.cofactor)},
            "binary_digits": digits,
            "tau_digits": digits,
            "co_z_table": {"A_IS_ZERO": int(not model.constants.get("CURVE_A"))},
            "table": {
                "NEXT_POSITION_KEEPS_Z": int(bool(model.tau) or isinstance(model.parameters.curve, SupersingularCurve))
            },
            "ecdsa": {"LOW_S": int(model.parameters.low_s)},
            "binary_curve": {"BY_SECOND_TRACE": int(bool(plan.second_trace))},
        }
        for body in self.bodies:
            macros |= by_body.get(body, {})
        macros |= {name: f"UINT32_C({model.constants[name]})" for name in model.coordinates.small_factors}
        return macros | {
            f"WITH_{name.upper().replace('-', '_')}": int(name in self.operations)
            for name in OPERATIONS
            if name.partition("-")[0] in self.bodies and "-" in name
        }
