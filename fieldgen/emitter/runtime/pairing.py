"""What a pairing adds to a set's C source."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from fieldgen.backends.base import RuntimePlan
from fieldgen.emitter.runtime.calls import Call, Calls
from fieldgen.emitter.runtime.constants import braced, numbers, struct
from fieldgen.emitter.runtime.formulas import FormulaInC, typedef
from fieldgen.interface.manifest import SetEntry
from fieldgen.interface.pairings import Encoding, pairing_sizes
from fieldgen.interface.protocols import PAIRING_OPERATIONS
from fieldgen.plan.curves.kernels import Kernel, Scan
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.plan.formulas.types import FE6, WIDE2, WIDE6
from fieldgen.plan.layout import Layout
from fieldgen.plan.pairings import cubic, tower, windows
from fieldgen.plan.pairings.generators import pairing_of_generators
from fieldgen.plan.pairings.model import Ate, Eta, signed_digits
from fieldgen.sets.algebra import Element
from fieldgen.support.rendering import render

# In products: what a compressed squaring saves, and what decompressing takes besides its inversion.
_COMPRESSION_SAVING, _DECOMPRESSION = 7.5, 25
_DEAREST_QUICK_ROOT = 3  # in squarings, which is what a root saves in the loop of eta_T


@dataclass(frozen=True)
class PairingSource:
    name: str
    model: Ate | Eta
    encoding: Encoding
    plan: Multiplication  # G1's, whose parts of a scalar serve G2 too
    operations: Collection[str]
    twist_teeth: int  # if an operation needs the comb
    costs: Mapping[str, int]  # of the field's routines, where the target counts them
    runtime: RuntimePlan
    entry: SetEntry
    calls: Calls
    assembled: Mapping[str, Call]  # the routines that are in assembly

    @property
    def layout(self) -> Layout:
        return self.plan.layout

    @cached_property
    def bodies(self) -> list[str]:
        schemes = {name.partition("-")[0] for name in self.operations}
        keys = ["g2_keys"] * any(name in self.operations for name in ("zss-sign", "bls-sign"))
        kind = ["twist", "ate"] if isinstance(self.model, Ate) else ["eta", *["relative_comb"] * self._has_comb]
        return ["g1", *kind, *keys, *(body for body in ("pairing", "sok", "zss", "bls") if body in schemes)]

    @property
    def files(self) -> list[str]:
        of_kind = ["roots", "quadratic"] if isinstance(self.model, Ate) else ["short_secret"] * self._has_short_secret
        return ["expander", "group", *of_kind, *self.bodies]

    @property
    def kernels(self) -> dict[str, Kernel]:
        words, in_flash = 4 * self.layout.words, self.runtime.has_program_space
        if self._has_short_secret:
            return {"scan_multiples": Scan(windows.ENTRIES, words)}
        return {"scan_twist_comb": Scan(1 << self._teeth - 1, words, in_flash=in_flash)} if self._teeth else {}

    @property
    def methods(self) -> dict[str, str]:
        model = self.model
        if isinstance(model, Eta):
            return {"the pairing": "eta_T, which is broken"}
        digits = signed_digits(model.loop)
        steps = f"{len(digits) - 1} doublings and {sum(map(abs, digits)) - 1} additions"
        return {"the pairing": f"optimal ate, with {steps}" + ", and lazy reduction" * model.is_lazy}

    def text(self) -> str:
        model = self.model
        if isinstance(model, Ate):
            types = [tower.TWIST.point, FE6, cubic.FE12, tower.LINE]
            quadratic, twist = model.quadratic_formulas, model.twist_formulas
        else:
            types, quadratic, twist = [windows.TABLED], [], []
        return render(
            "pairing.c",
            name=self.name,
            types=[*map(typedef, types)],
            wide_types=[typedef(WIDE2), typedef(WIDE6)] if isinstance(model, Ate) and model.is_lazy else [],
            macros=self._macros(),
            constants=self._constants(),
            kernels=self.calls.of_kernels(self.kernels, self.layout.word_bits // 8),
            quadratic=[*map(FormulaInC, quadratic)],
            formulas=[FormulaInC(formula) for formula in (*model.formulas, *twist) if formula not in quadratic],
            assembled=self.assembled,
            leaves=self.calls.leaves(self.entry, (each for each in model.formulas if each.name not in self.assembled)),
            bodies=self.bodies,
        )

    @property
    def _has_short_secret(self) -> bool:
        return "bls-sign" in self.operations and isinstance(self.model, Eta) and self.model.has_short_secrets

    @property
    def _has_comb(self) -> bool:
        return any(name in self.operations for name in ("zss-sign", "zss-verify", "bls-sign"))

    @property
    def _teeth(self) -> int:
        return self.twist_teeth if self._has_comb and isinstance(self.model, Ate) else 0

    @property
    def _columns(self) -> int:
        return -(-self.plan.part_bits // self._teeth) if self._teeth else 0

    @property
    def _chunk_bytes(self) -> int:
        """A power of two, so that it divides a block, and too short to reach p."""
        return min(1 << (self.layout.byte_length - 1).bit_length() - 1, 32)

    def _cost(self, routine: str, unit: str) -> float:
        """What is not counted is taken for a power."""
        return self.costs[routine] / self.costs[unit] if self.costs else 1.5 * self.plan.model.parameters.field.bits

    def _macros(self) -> dict[str, object]:
        model = self.model
        macros: dict[str, object] = {
            "SYMMETRIC": int(isinstance(model, Eta)),
            "ZCASH": int(self.encoding == "zcash"),
            "BN": int(isinstance(model, Ate) and model.pairing.family == "bn"),
            "SWU": int(isinstance(model, Ate) and bool(model.pairing.maps)),
            "BLS_SECRET_BYTES": pairing_sizes(self.encoding, self.layout.byte_length, model.curve.order.bit_length())[
                "BLS_SECRET"
            ],
        }
        if isinstance(model, Eta):
            macros["ETA_SIGN"] = f"({model.sign})"
            macros["SHORT_ENTRIES"] = windows.ENTRIES
            macros["QUICK_ROOTS"] = int(self._cost("fe_sqrt", "fe_sqr") <= _DEAREST_QUICK_ROOT)
        else:
            macros |= {
                "LOOP_SHOWS_SUBGROUP": int(model.loop_shows_subgroup),
                "SHORTEST_COMPRESSED_RUN": int((self._cost("fe_inv", "fe_mul") + _DECOMPRESSION) / _COMPRESSION_SAVING)
                + 1,
                "DRAWN_CHUNK_BYTES": self._chunk_bytes,
                **{f"LINE_PLACE_{index}": place for index, place in enumerate(tower.LINE_PLACES[model.pairing.twist])},
                "TWIST_TEETH": self._teeth,
                "TWIST_COLUMNS": self._columns,
            }
        halves = (name for name in PAIRING_OPERATIONS if "-" in name)
        return macros | {f"WITH_{name.upper().replace('-', '_')}": int(name in self.operations) for name in halves}

    def _constants(self) -> dict[str, str]:
        model, curve = self.model, self.model.curve
        cofactor = 1 - model.pairing.parameter if isinstance(model, Ate) and curve.cofactor > 1 else curve.cofactor
        digits = {"COFACTOR": cofactor, "ORDER": curve.order}
        found = {}
        if isinstance(model, Ate):
            digits |= {"PARAMETER": model.pairing.parameter, "LOOP": model.loop}
            found = self._ate_constants(model)
        found |= {f"int8_t {name}_DIGITS[]": numbers(signed_digits(value)) for name, value in digits.items()}
        if "bls-verify" in self.operations:
            generator = [*chain(*model.pairing.g2_generator)] if isinstance(model, Ate) else curve.generator
            found["NAME(g2) G2_GENERATOR"] = self._over_g2s_field(generator)
        if "zss-verify" in self.operations:
            found["gt PAIRING_OF_GENERATORS"] = braced(
                [self._over_g2s_field(pairing_of_generators(self.plan.model.parameters))]
            )
        return found

    def _ate_constants(self, model: Ate) -> dict[str, str]:
        p, pairing, one = model.prime, model.pairing, model.element(1)
        elements = {
            "HALF": (p + 1) // 2,
            "INVERSE_NONRESIDUE": pow(pairing.fp2_nonresidue, -1, p),
            "DRAWN_CHUNK_WEIGHT": 256**self._chunk_bytes,
            **model.formula_constants,
        }
        if self._teeth and (eigenvalue := self.plan.model.eigenvalue):
            elements["TWIST_BETA"] = model.cube_root_for(eigenvalue)
        found = {f"fe {name}": self._struct([value]) for name, value in elements.items()}
        found["fe PRIME"] = struct(self.layout, p)
        found |= {"fe2 FE2_ONE": self._struct(one.pair), "fe2 TWIST_B": self._struct(pairing.twist_b)}
        found |= {"fe2 FROBENIUS[]": self._array(model.frobenius, 2), "fe2 PSI[]": self._array(model.psi, 2)}
        found["fe SIXTH_ROOTS[]"] = self._array(model.sixth_roots, 1)
        if self._teeth:
            entries = model.comb(self._teeth, self._columns)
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
