"""What a pairing adds to a set's C source."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from fieldgen.emitter.runtime.constants import braced, numbers, struct
from fieldgen.emitter.runtime.design import Design
from fieldgen.emitter.runtime.formulas import FormulaInC, typedef
from fieldgen.emitter.runtime.macros import Macro
from fieldgen.emitter.runtime.outline import Unit
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.pairings import pairing_sizes
from fieldgen.plan.curves.kernels import Kernel, Scan
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.types import FE2, FE6, WIDE2, WIDE6, Type
from fieldgen.plan.layout import Layout
from fieldgen.plan.pairings import cubic, eta, tower, windows
from fieldgen.plan.pairings.generators import pairing_of_generators
from fieldgen.plan.pairings.model import Ate, Eta, pairing_encoding, signed_digits
from fieldgen.sets.algebra import Element
from fieldgen.support.rendering import render

# In products: what a compressed squaring saves, and what decompressing takes besides its inversion.
_COMPRESSION_SAVING, _DECOMPRESSION = 7.5, 25
_DEAREST_QUICK_ROOT = 3  # in squarings, which is what a root saves in the loop of eta_T


@dataclass(frozen=True)
class PairingSource:
    design: Design
    model: Ate | Eta
    plan: Multiplication  # G1's, whose parts of a scalar serve G2 too
    twist_teeth: int  # if an operation needs the comb

    @property
    def layout(self) -> Layout:
        return self.plan.layout

    @property
    def includes(self) -> list[str]:
        """The files that its formulas need."""
        return ["fg_quadratic.inc"] if isinstance(self.model, Ate) else []

    @property
    def kernels(self) -> dict[str, Kernel]:
        """Those that the C may call."""
        words, in_flash = 4 * self.layout.words, self.design.target.runtime_plan.has_program_space
        return {
            "scan_multiples": Scan(windows.ENTRIES, words),
            "scan_twist_comb": Scan(1 << self.twist_teeth - 1, words, in_flash=in_flash),
        }

    @property
    def formulas(self) -> list[Formula]:
        return [*self.model.formulas, *(self.model.twist_formulas if isinstance(self.model, Ate) else ())]

    @property
    def types(self) -> list[Type]:
        """Those of the set's header, and those that this source defines."""
        of_header = [FE2, tower.TWIST.affine, tower.GT] if isinstance(self.model, Ate) else [eta.GT]
        return [*of_header, *self._own_types]

    @property
    def _own_types(self) -> list[Type]:
        return [tower.TWIST.point, FE6, cubic.FE12, tower.LINE] if isinstance(self.model, Ate) else [windows.TABLED]

    @property
    def methods(self) -> dict[str, str]:
        model = self.model
        if isinstance(model, Eta):
            return {"the pairing": "eta_T, which is broken"}
        digits = signed_digits(model.loop)
        steps = f"{len(digits) - 1} doublings and {sum(map(abs, digits)) - 1} additions"
        return {"the pairing": f"optimal ate, with {steps}" + (", and lazy reduction" if model.is_lazy else "")}

    def text(self, unit: Unit) -> str:
        design, model = self.design, self.model
        in_c = (formula for formula in model.formulas if formula.name not in design.assembled)
        quadratic = model.quadratic_formulas if isinstance(model, Ate) else []
        return render(
            "pairing.c",
            name=design.parameters.name,
            types=[*map(typedef, self._own_types)],
            wide_types=[typedef(WIDE2), typedef(WIDE6)] if isinstance(model, Ate) and model.is_lazy else [],
            constants=self._constants(unit.needs),
            quadratic=[*map(FormulaInC, quadratic)],
            formulas=[FormulaInC(formula) for formula in self.formulas if formula not in quadratic],
            assembled=design.assembled,
            leaves=design.calls.leaves(design.field.entry, in_c),
        )

    @property
    def _columns(self) -> int:
        return -(-self.plan.part_bits // self.twist_teeth)

    @property
    def _chunk_bytes(self) -> int:
        """A power of two, so that it divides a block, and too short to reach p."""
        return min(1 << (self.layout.byte_length - 1).bit_length() - 1, 32)

    def _cost(self, routine: Function, unit: Function) -> float:
        """What is not counted is taken for a power."""
        costs = {name: each.cost for name, each in self.design.field.entry.routines.items() if each.cost}
        return costs[routine.name] / costs[unit.name] if costs else 1.5 * self.design.parameters.field.bits

    @property
    def macros(self) -> dict[str, Macro]:
        model, encoding = self.model, pairing_encoding(self.design.parameters)
        assert encoding
        sizes = pairing_sizes(encoding, self.layout.byte_length, model.curve.order.bit_length())
        ate = model if isinstance(model, Ate) else None
        macros = {
            "SYMMETRIC": Macro(not ate, "whether the pairing is eta_T, whose G2 is G1, rather than ate"),
            "BN": Macro(bool(ate and ate.pairing.family == "bn"), "whether the curve is of the BN family"),
            "ZCASH": Macro(encoding == "zcash", "whether points are encoded as Zcash does, rather than SEC 1"),
            "SWU": Macro(bool(ate and ate.pairing.maps), "whether hashing uses the SWU map, rather than trying each x"),
            "BLS_SECRET_BYTES": Macro(sizes["BLS_SECRET"], "the bytes of a BLS secret key"),
        }
        if isinstance(model, Eta):
            has_quick_roots = self._cost(fn.BINARY_SQRT, fn.SQR) <= _DEAREST_QUICK_ROOT
            return macros | {
                "ETA_SIGN": Macro(model.sign, "the sign in the order 2^m + 1 +- 2^((m + 1)/2)", "({})"),
                "QUICK_ROOTS": Macro(has_quick_roots, "whether square roots are cheap enough for the Miller loop"),
                "SHORT_ENTRIES": Macro(windows.ENTRIES, "the entries of the table for a short secret"),
            }
        shortest_run = int((self._cost(fn.INV, fn.MUL) + _DECOMPRESSION) / _COMPRESSION_SAVING) + 1
        for index, place in enumerate(tower.LINE_PLACES[model.pairing.twist]):
            macros[f"LINE_PLACE_{index}"] = Macro(place, f"where a line's coefficient {index} stands in a gt")
        return macros | {
            "LOOP_SHOWS_SUBGROUP": Macro(model.loop_shows_subgroup, "whether the Miller loop alone tests for G2"),
            "SHORTEST_COMPRESSED_RUN": Macro(shortest_run, "the fewest compressed squarings that repay an inversion"),
            "DRAWN_CHUNK_BYTES": Macro(self._chunk_bytes, "the bytes of a hash that are reduced at a time"),
            "TWIST_TEETH": Macro(lambda: self.twist_teeth, "the bits of a scalar that pick an entry of G2's comb"),
            "TWIST_COLUMNS": Macro(lambda: self._columns, "the entries that are added from it, for each part"),
        }

    def _constants(self, needed: Collection[str]) -> dict[str, str]:
        model, curve = self.model, self.model.curve
        cofactor = 1 - model.pairing.parameter if isinstance(model, Ate) and curve.cofactor > 1 else curve.cofactor
        digits = {"COFACTOR": cofactor, "ORDER": curve.order}
        found = {}
        if isinstance(model, Ate):
            digits |= {"PARAMETER": model.pairing.parameter, "LOOP": model.loop}
            found = self._ate_constants(model, has_comb="TWIST_COMB" in needed)
        found |= {f"int8_t {name}_DIGITS[]": numbers(signed_digits(value)) for name, value in digits.items()}
        if "bls-verify" in self.design.operations:
            generator = [*chain(*model.pairing.g2_generator)] if isinstance(model, Ate) else curve.generator
            found["NAME(g2) G2_GENERATOR"] = self._over_g2s_field(generator)
        if "zss-verify" in self.design.operations:
            found["gt PAIRING_OF_GENERATORS"] = braced(
                [self._over_g2s_field(pairing_of_generators(self.design.parameters))]
            )
        return found

    def _ate_constants(self, model: Ate, *, has_comb: bool) -> dict[str, str]:
        p, pairing, one = model.prime, model.pairing, model.element(1)
        elements = {
            "HALF": (p + 1) // 2,
            "INVERSE_NONRESIDUE": pow(pairing.fp2_nonresidue, -1, p),
            "DRAWN_CHUNK_WEIGHT": 256**self._chunk_bytes,
            **model.formula_constants,
        }
        if has_comb and (eigenvalue := self.plan.model.eigenvalue):
            elements["TWIST_BETA"] = model.cube_root_for(eigenvalue)
        found = {f"fe {name}": self._struct([value]) for name, value in elements.items()}
        found["fe PRIME"] = struct(self.layout, p)
        found |= {"fe2 FE2_ONE": self._struct(one.pair), "fe2 TWIST_B": self._struct(pairing.twist_b)}
        found |= {"fe2 FROBENIUS[]": self._array(model.frobenius, 2), "fe2 PSI[]": self._array(model.psi, 2)}
        found["fe SIXTH_ROOTS[]"] = self._array(model.sixth_roots, 1)
        if has_comb:
            entries = model.comb(self.twist_teeth, self._columns)
            found["twist_affine TWIST_COMB[]"] = braced(self._array(entry or (), 2) for entry in entries)
        for degree, curve in enumerate(pairing.maps, 1):
            start = "fe " if degree == 1 else "fe2 twist_"
            a, b, z, scale = (model.element(*value) for value in (curve.a, curve.b, curve.z, curve.scale))
            values = {"A": a, "B": b, "Z": z, "SCALE": scale, "USUAL_X": -1 * b / a, "RARE_X": b / (z * a)}
            found |= {f"{start}SWU_{name}": self._struct(value.pair[:degree]) for name, value in values.items()}
            for name, polynomial in (("NUMERATOR", curve.numerator), ("KERNEL", curve.kernel)):
                found[f"{start}{name}[]"] = self._array((model.element(*c) for c in reversed(polynomial)), degree)
        return found

    def _struct(self, halves: Sequence[int]) -> str:
        parts = [struct(self.layout, self.layout.stored(half)) for half in halves]
        return braced(parts) if len(parts) > 1 else parts[0]

    def _array(self, elements: Iterable[Element], degree: int) -> str:
        return braced(self._struct(element.pair[:degree]) for element in elements)

    def _over_g2s_field(self, values: Sequence[int]) -> str:
        degree = 2 if isinstance(self.model, Ate) else 1
        return braced(self._struct(values[start : start + degree]) for start in range(0, len(values), degree))
