"""A set's shape: all that decides how long its C is, besides its operations and the compiler."""

from pydantic import BaseModel

from fieldgen.backends.base import Target
from fieldgen.emitter.runtime.cipher import EmittedCipher
from fieldgen.emitter.runtime.design import Design
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.pairings.model import Ate, Eta
from fieldgen.sets import BinaryCurve, SupersingularCurve

# The constants whose length fitting chooses. They are counted exactly, and so are left out of what is measured.
TABLES = ("COMB", "GENERATOR_TABLE", "TWIST_COMB", "RECIPES", "TAU_DIGITS", "TAU_GENERATOR_DIGITS")
WHOLE = "all"  # a cipher's one operation


class Shape(BaseModel, frozen=True):
    form: str  # of the curve, or the cipher's mode
    traits: tuple[str, ...]  # the features that bring code of their own
    element_bytes: int = 0
    steps: tuple[int, int] = (0, 0)  # the calls that C makes in the point formulas, and in a pairing's


def curve_shape(design: Design, plan: Multiplication) -> Shape:
    model, curve, pairing = plan.model, plan.model.parameters.curve, design.pairing
    if model.is_jacobian:
        form, traits = "weierstrass", {"glv": model.has_glv, "cofactor": model.cofactor > 1}
    elif isinstance(curve, BinaryCurve):
        subgroup = (
            "second trace" if plan.second_trace else {2: "halving", 4: "halvings"}.get(model.cofactor, "cofactor")
        )
        form, traits = "binary", {"tau" if model.tau else "ladder": True, subgroup: True}
        traits |= {"even degree": model.parameters.field.bits % 2 == 0, "slopes": model.coordinates.holds_slopes}
    elif isinstance(curve, SupersingularCurve):
        form, traits = "supersingular", {"cofactor": model.cofactor > 1}
    else:
        form, traits = "edwards", {}
    traits["clears the stack"] = design.has_secrets
    traits["low s"] = model.parameters.low_s and "ecdsa-sign" in design.operations
    if isinstance(pairing, Ate):
        traits |= {pairing.pairing.family: True, "lazy": pairing.is_lazy, "swu": bool(pairing.pairing.maps)}
        traits["subgroup of the twist"] = not pairing.loop_shows_subgroup
    if isinstance(pairing, Eta):
        traits["short secrets" if pairing.has_short_secrets else "long secrets"] = True
    traits["formulas in assembly" if design.formula_programs else "formulas in C"] = True
    assembled = {program.function.stem for program in design.pairing_programs}
    of_pairing = [formula for formula in pairing.formulas if formula.name not in assembled] if pairing else []
    return Shape(
        form=form,
        traits=tuple(name for name, holds in traits.items() if holds),
        element_bytes=plan.layout.words * plan.layout.word_bits // 8,
        steps=(_calls(design.formulas_in_c), _calls(of_pairing)),
    )


def _calls(formulas: list[Formula]) -> int:
    return sum(len(allocate(formula).statements) for formula in formulas)


def cipher_shape(cipher: EmittedCipher, target: Target, goal: Goal) -> Shape:
    """Each trait names one of some alternatives, so that only a sample of the same shape covers it."""
    traits = [
        goal,
        "accelerator" if cipher.entry.is_accelerated else "portable" if cipher.primitive.is_in_c else "assembly",
    ]
    if cipher.field and cipher.field.entry.kind == "binary":
        traits.append("indexed" if target.runtime_plan.indexes_constants else "not indexed")
    return Shape(form=cipher.entry.mode, traits=tuple(traits))
