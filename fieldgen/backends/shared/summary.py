"""What the runtime's planning needs to know about a field's assembly."""

from fieldgen.backends.base import EmittedField
from fieldgen.codegen.field_code import C, FieldCode, R
from fieldgen.interface.functions import HALF, IN_FORMULAS, bare
from fieldgen.interface.manifest import SetEntry
from fieldgen.plan.curves.stack import FieldStack

_CALLED_BY_PROTOCOLS = tuple(
    f"fe_{name}"
    for name in ("from_bytes", "to_bytes", "one", "add", "sub", "neg", "mul", "sqr", "inv", "is_zero", "cmov")
)
_UNDER_FORMULAS = ("fe_mul", "fe_sqr", "fe_add", "fe_sub", "fe_neg", "fe_is_zero")
_SHORT = (*_UNDER_FORMULAS, "fe_from_bytes", "fe_to_bytes", "fe_equal")


def emitted_field(
    code: FieldCode[C, R], entry: SetEntry, files: dict[str, str], scan_cycles: float, longest_masked: int
) -> EmittedField:
    """`scan_cycles` are for one word of a table."""
    costs, halving = entry.routines, [HALF.name] * entry.has_half
    rivals = {name: dict(routine.rivals) for name, routine in code.routines.items()}
    in_formulas = (bare(function).name for function in IN_FORMULAS if bare(function).name in code.routines)
    flash = code.flash(*_CALLED_BY_PROTOCOLS, *halving, *in_formulas)
    root = max(cost.stack for name, cost in costs.items() if name in ("fe_sqrt", "fe_half_trace"))
    formula, product = (max(costs[name].stack for name in (*names, *halving)) for names in (_UNDER_FORMULAS, _SHORT))
    small_product = costs["fe_mul_small"].stack if "fe_mul_small" in costs else 0
    stack = FieldStack(formula, product, costs["fe_inv"].stack, root, small_product)
    scan_cost = scan_cycles / (costs["fe_mul"].cost or 1)
    return EmittedField(code.representation, entry, files, rivals, stack, flash, scan_cost, longest_masked)
