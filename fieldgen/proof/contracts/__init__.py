"""What each routine must compute, and the argument that it does.

A contract takes a subject and a function. It raises unless the function is proved, and may return a word on how.
"""

from collections.abc import Callable

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.storage import PrimeStorage, Storage
from fieldgen.plan import limb_inversion, looped
from fieldgen.plan.double_rounds import BATCH, EXACT_ROW, MODULAR_ROW, STEPS
from fieldgen.proof.contracts import binary, divsteps, double_rounds, inversion, limb_divsteps, prime, roots, selection
from fieldgen.proof.subject import Subject

Contract = Callable[[Subject, Function], str | None]

_ANY_FIELD: dict[Function, Contract] = {
    fn.COPY: selection.copy,
    fn.CMOV: selection.conditional,
    fn.CSWAP: selection.conditional,
    looped.IS_ZERO: selection.all_words_zero,
}
_PRIME: dict[Function, Contract] = {
    **_ANY_FIELD,
    **dict.fromkeys(prime.FORMULAS, prime.arithmetic),
    fn.HALF: prime.half,
    fn.FROM_BYTES: prime.from_bytes,
    fn.IS_ZERO: prime.comparison,
    fn.EQUAL: prime.comparison,
    fn.LOW_BIT: selection.low_bit,
    fn.ROOT_RESULT: selection.root_result,
    fn.SQRT: roots.square_root,
    fn.INV: inversion.inverse,
    **dict.fromkeys((fn.GCD_STEPS, looped.GCD_STEPS, BATCH), divsteps.steps),
    **dict.fromkeys((fn.GCD_EXACT_ROW, fn.GCD_MODULAR_ROW, looped.GCD_ROW), divsteps.row),
    STEPS: double_rounds.steps,
    **dict.fromkeys((EXACT_ROW, MODULAR_ROW), double_rounds.row),
    limb_inversion.STEPS: limb_divsteps.steps,
    **dict.fromkeys((limb_inversion.EXACT_PAIR, limb_inversion.MODULAR_PAIR), limb_divsteps.pair),
}
_BINARY: dict[Function, Contract] = {
    **_ANY_FIELD,
    **dict.fromkeys(binary.FORMULAS, binary.arithmetic),
    fn.MUL: binary.product,
    fn.PREPARE: binary.table,
    fn.MUL_PREPARED: binary.product_by_table,
    fn.FROM_BYTES: selection.binary_from_bytes,
    fn.IS_ZERO: selection.comparison,
    fn.EQUAL: selection.comparison,
    fn.TRACE: binary.trace,
    fn.BINARY_SQRT: binary.square_root,
    fn.INV: binary.power,
    fn.SQUARES: binary.squares,
    fn.HALF_TRACE: binary.power,
}


def contracts(storage: Storage) -> dict[Function, Contract]:
    """The contracts of the public functions, and of the parts that longer proofs rest on."""
    return _PRIME if isinstance(storage, PrimeStorage) else _BINARY
