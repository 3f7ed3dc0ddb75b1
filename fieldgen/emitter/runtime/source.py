"""A set's C source: its macros, constants, formulas and tables, and then the includes of its operations."""

from dataclasses import dataclass
from functools import cached_property

from fieldgen.emitter.runtime.calls import Call
from fieldgen.emitter.runtime.constants import comb_table, constants, generator_table
from fieldgen.emitter.runtime.design import Design
from fieldgen.emitter.runtime.formulas import FormulaInC, typedef
from fieldgen.emitter.runtime.macros import Macro, curve_macros, operation_macros, switches
from fieldgen.emitter.runtime.outline import CFunction, Expression, Unit, preprocess
from fieldgen.emitter.runtime.pairing import PairingSource
from fieldgen.emitter.runtime.stack import StackBounds, target_switches
from fieldgen.interface.protocols import IN_PIECES, PAIRING_OPERATIONS, VERIFICATIONS, functions_of
from fieldgen.plan.curves.coordinates import XZ
from fieldgen.plan.curves.kernels import Kernel, Preparation, Scan, TauStep
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.plan.formulas.types import FE
from fieldgen.support.rendering import Template


@dataclass(frozen=True)
class CurveSource:
    design: Design
    plan: Multiplication
    twist_teeth: int  # of the comb for G2's generator, if an operation needs one

    @cached_property
    def pairing(self) -> PairingSource | None:
        model = self.design.pairing
        return PairingSource(self.design, model, self.plan, self.twist_teeth) if model else None

    @cached_property
    def unit(self) -> Unit:
        files = ["fg_private.inc", "fg_elements.inc", *(self.pairing.includes if self.pairing else ()), *self._includes]
        return preprocess(files, target_switches(self.design.target) | switches(self.macros))

    @cached_property
    def is_verifying(self) -> bool:
        """Whether an operation sums multiples of the generator and of a key."""
        return any(name in VERIFICATIONS and name not in PAIRING_OPERATIONS for name in self.design.operations)

    @cached_property
    def macros(self) -> dict[str, Macro]:
        plan, is_verifying, order = self.plan, self.is_verifying, self.design.order
        excess = (order.representation.bound - 1) // plan.model.order if order else 0
        runs = [formula.run for formula in self.design.formulas if formula.run]
        own = {
            "HAS_SCALARS": Macro(bool(order), "whether there is a field modulo n, with the type `scalar`"),
            "SCALAR_EXCESS": Macro(excess, "how often n may have to be taken off a `scalar` to reduce it fully"),
            "INDEXES_TABLES": Macro(self._indexes_tables, "whether a secret may index a table, as no address leaks"),
            "HAS_POSITION_RUN": Macro(any(r.times == "count" for r in runs), "whether assembly repeats next_position"),
            "HAS_LADDER_RUN": Macro(any(r.flag for r in runs), "whether the ladder's loop is in assembly"),
            "PREPARES_TABLES": Macro(self._stores_coefficients, "whether scan_table needs prepare_table first"),
            "VERIFIES": Macro(is_verifying, "whether an operation needs GENERATOR_TABLE"),
            "GENERATOR_WIDTH": Macro(
                lambda: plan.generator_width if is_verifying else 0, "the width of that table's digits, or 0"
            ),
        }
        of_pairing = self.pairing.macros if self.pairing else {}
        return curve_macros(plan) | own | of_pairing | operation_macros(self.design.operations)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        """Those that the C calls, by their names there."""
        plan, entries, tau = self.plan, 1 << self.plan.budget.window_bits - 1, self.plan.model.tau
        in_flash = self.design.target.runtime_plan.has_program_space
        offered: dict[str, Kernel] = {"tau_step": TauStep(plan.half_words, tau.mu)} if tau else {}
        offered |= {
            "scan_comb": self._comb_scan,
            "prepare_table": Preparation(entries, plan.entry_words),
            "scan_table": Scan(entries, plan.entry_words, of_coefficients=self._stores_coefficients),
            "scan_digits": Scan(entries, 2, in_flash=in_flash),
            **(self.pairing.kernels if self.pairing else {}),
        }
        return {name: kernel for name, kernel in offered.items() if name in self.unit.callees}

    def function_stacks(self) -> dict[str, int]:
        design = self.design
        calls = (*design.field_calls, *design.assembled.values(), *self._kernel_calls)
        routines = {call.name: call.stack for call in calls}
        if not self.plan.model.has_glv:
            routines["endomorphism"] = 0  # The template defines it to do nothing.
        values = {name: macro.number for name, macro in self.macros.items()}
        public, marked = [function.name for function in functions_of(design.operations)], design.calls.marked
        stack = StackBounds(
            design.target, self.unit, self._outlines, routines, values, self._sizes, marked, public, design.stacks
        )
        bounds = stack.bounds()
        # The pieces of one operation are of no use apart, so each states what all of them take.
        pieces = [function.name for function in IN_PIECES if function.name in bounds]
        return bounds | {name: max(bounds[piece] for piece in pieces) for name in pieces}

    @property
    def _outlines(self) -> dict[str, CFunction]:
        """Of the formulas in C."""
        formulas = (*self.design.formulas, *(self.pairing.formulas if self.pairing else ()))
        in_c = (FormulaInC(formula) for formula in formulas if formula.name not in self.design.assembled)
        return {formula.name: formula.outline(self.unit) for formula in in_c}

    @property
    def _sizes(self) -> dict[str, Expression]:
        """Of the types that the set's header and source define."""
        coordinates, order = self.plan.model.coordinates, self.design.order
        scalar = order.entry.element_bytes if order else 0
        types = (FE, XZ, coordinates.point, coordinates.affine, *(self.pairing.types if self.pairing else ()))
        sizes = {type.name: type.elements * self.design.field.entry.element_bytes for type in types}
        verifier = ["+", self.unit.types.get("fg_sha512_context"), 3 * self.plan.layout.byte_length]
        return {**sizes, "scalar": scalar, "ORDER_NAME(wide)": 2 * scalar, "NAME(eddsa_verifier)": verifier}

    @property
    def _kernel_calls(self) -> list[Call]:
        return self.design.calls.of_kernels(self.kernels, self.plan.layout.word_bits // 8)

    @property
    def template(self) -> Template:
        plan, model, unit = self.plan, self.plan.model, self.unit
        design, coordinates = self.design, model.coordinates
        macros = {name: macro for name, macro in self.macros.items() if name in unit.needs}
        for name in coordinates.small_factors:
            macros[name] = Macro(model.constants[name], "a small factor in the formulas", "UINT32_C({})")
        return Template(
            "curve.c",
            name=model.parameters.name,
            order=design.order and design.order.entry.name,
            methods=self.methods,
            pairing=self.pairing.text(unit) if self.pairing else "",
            marked=design.calls.marked,
            macros=macros,
            field_calls=design.field_calls,
            assembled=design.assembled,
            leaves=design.calls.leaves(design.field.entry, design.formulas_in_c),
            point=typedef(coordinates.point),
            affine=typedef(coordinates.affine),
            xz=typedef(XZ),
            has_glv=model.has_glv,
            constants=constants(plan, design.order.representation if design.order else None, unit.needs),
            formulas=[*map(FormulaInC, design.formulas)],
            comb_scan=self._comb_scan,
            comb=comb_table(plan, self._comb_scan) if "COMB" in unit.needs else None,
            generator_table=generator_table(plan) if self.is_verifying else None,
            kernels=self._kernel_calls,
            includes=self._includes,
        )

    @property
    def methods(self) -> dict[str, str]:
        plan, model, (tables, teeth, columns) = self.plan, self.plan.model, self.plan.comb
        base, in_tau = ("tau", ", in base tau") if model.tau else ("2", "")
        glv, bits = ", with GLV" if model.has_glv else "", plan.budget.window_bits
        by_file = {
            "comb": ("secret k G", f"a signed comb: {tables} x {teeth} teeth, {columns} columns{glv}{in_tau}"),
            "ladder": ("secret k P", "a ladder on x alone"),
            "window": ("secret k P", f"windows of {bits} odd signed digits in base {base}{glv}"),
            "interleave": ("public sums", f"interleaved sparse digits in base {base}, of width {bits + 1}{glv}"),
        }
        used = dict(method for name, method in by_file.items() if self.unit.includes(name))
        return {"points": model.coordinates.description} | used | (self.pairing.methods if self.pairing else {})

    @property
    def _includes(self) -> list[str]:
        """A scheme's file has all its operations, and includes what they need."""
        return [*dict.fromkeys(f"fg_{name.partition('-')[0]}.inc" for name in self.design.operations)]

    @property
    def _indexes_tables(self) -> bool:
        return not self.plan.scan_cost and not self.design.target.runtime_plan.has_program_space

    @property
    def _stores_coefficients(self) -> bool:
        return self.design.target.runtime_plan.stores_coefficients and not self._indexes_tables

    @property
    def _comb_scan(self) -> Scan:
        runtime = self.design.target.runtime_plan
        return Scan(
            self.plan.comb.entries,
            self.plan.entry_words,
            of_differences=runtime.stores_differences and not self._indexes_tables,
            in_flash=runtime.has_program_space,
            of_coefficients=self._stores_coefficients,
            by_words=self._stores_coefficients,
        )
