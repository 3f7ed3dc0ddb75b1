"""The numeric macros of a curve's source that follow from its parameters."""

from collections.abc import Collection
from math import gcd, isqrt

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.digits import SHORT_ENTRIES, WIDEST_DIGIT
from fieldgen.proof.constants.recoding import check_sparse, check_windows, counts
from fieldgen.proof.constants.tau import tau_of
from fieldgen.proof.verdicts import Refuted
from fieldgen.reference.curves import Binary, Edwards, Supersingular
from fieldgen.reference.pairings.groups import BLOCK_BYTES
from fieldgen.reference.pairings.pairing import Ate, Eta

_SMALL_COFACTOR = 8
_LINE_PLACES = {False: (0, 3, 4), True: (4, 1, 0)}  # of the terms in y, in x and in neither, for a D and an M twist


def checked_macros(file: CurveFile, pairing: Ate | Eta | None, switches: Collection[str]) -> str:
    """The file has only the macros that its operations need. #if takes an absent one for 0, and C refuses any other."""
    facts = _of_curve(file) | (_of_pairing(file, pairing) if pairing else {})
    for name, wanted in facts.items():
        if wanted and name in switches and name not in file.source.macros:
            raise Refuted(f"{name} is missing, and must be {wanted:d}")
        if name in file.source.macros and (found := file.number(name, range(-1, 1 << 16))) != wanted:
            raise Refuted(f"{name} is {found}, and must be {wanted:d}")
    for name, is_allowed in _shortcuts(file, pairing).items():
        if file.is_set(name) and not is_allowed:
            raise Refuted(f"{name} is set, but that does not hold for this curve")
    _check_tau(file)
    if "SCALAR_WORDS" in file.source.macros:
        words = file.number("SCALAR_WORDS", counts(file))
        if file.word_bits * words < facts["LADDER_BITS"]:
            raise Refuted(f"SCALAR_WORDS is {words}, which is too few for a secret")
    if "WINDOWS" in file.source.macros:
        check_windows(file)
    if "SPARSE_POSITIONS" in file.source.macros:
        check_sparse(file)
    if "DRAWN_CHUNK_BYTES" in file.source.macros:
        chunk = file.number("DRAWN_CHUNK_BYTES", range(1, BLOCK_BYTES + 1))
        if BLOCK_BYTES % chunk or 256**chunk > file.curve.field_size:
            raise Refuted(f"DRAWN_CHUNK_BYTES is {chunk}, and must divide a digest and be too short to reach p")
    return "the sizes, the cofactor and the other facts of the curve"


def _of_curve(file: CurveFile) -> dict[str, int]:
    curve, stated = file.curve, file.stated
    is_edwards, order, cofactor = isinstance(curve, Edwards), stated.order, curve.cofactor
    multiplier_bits = file.field_bits if is_edwards else file.order_bits
    found = {
        "FE_BITS": file.field_bits,
        "FE_BYTES": curve.field_bytes,
        "BINARY_FIELD": isinstance(curve, Binary),
        "SCALAR_BITS": file.order_bits,
        "SCALAR_BYTES": -(-file.order_bits // 8),
        "CLAMPS_SCALARS": is_edwards,
        "MULTIPLIER_BYTES": -(-multiplier_bits // 8),
        "LADDER_BITS": multiplier_bits,
        "PRIME_ORDER": cofactor == 1,
        "SMALL_COFACTOR": cofactor <= _SMALL_COFACTOR,
        "COFACTOR_TWOS": (cofactor & -cofactor).bit_length() - 1,
        "HALVINGS": cofactor // 2 if isinstance(curve, Binary) and cofactor in (2, 4) else 0,
        "JACOBIAN": stated.coordinates == "jacobian",
        "LAMBDA_COORDINATES": stated.coordinates == "lambda",
        "COMPLETE_ADDITION": is_edwards,
        "A_IS_ZERO": curve.a == 0,
        "PARTS": 2 if file.is_set("GLV") else 1,
        "HAS_SCALARS": order is not None,
        "SCALAR_EXCESS": (order.storage.bound - 1) // curve.order if order else 0,
    }
    return found | ({"LOW_S": stated.low_s} if "ecdsa-sign" in stated.operations else {})


def _of_pairing(file: CurveFile, pairing: Ate | Eta) -> dict[str, int]:
    curve = file.curve
    found: dict[str, int] = {
        "SYMMETRIC": isinstance(pairing, Eta),
        "BN": isinstance(pairing, Ate) and pairing.is_bn,
        "ZCASH": file.stated.encoding == "zcash",
        "SWU": isinstance(pairing, Ate) and bool(pairing.g1.isogenous),
        "BLS_SECRET_BYTES": file.entry.protocol_sizes["BLS_SECRET"],
    }
    if isinstance(pairing, Eta):
        sign = 1 if curve.order * curve.cofactor > curve.field_size else -1
        return found | {"ETA_SIGN": sign, "SHORT_ENTRIES": SHORT_ENTRIES}
    return found | {f"LINE_PLACE_{index}": place for index, place in enumerate(_LINE_PLACES[pairing.is_m_twist])}


def _shortcuts(file: CurveFile, pairing: Ate | Eta | None) -> dict[str, bool]:
    """The switches that may always be clear, and whether each may be set."""
    curve = file.curve
    return {
        "GLV": file.stated.coordinates == "jacobian" and not (curve.a and curve.b),
        "BY_SECOND_TRACE": isinstance(curve, Binary) and (curve.a, curve.cofactor, file.field_bits % 2) == (0, 4, 1),
        "NEXT_POSITION_KEEPS_Z": bool(tau_of(file)) or isinstance(curve, Supersingular),
        "LOOP_SHOWS_SUBGROUP": isinstance(pairing, Ate) and _loop_shows_subgroup(file, pairing),
    }


def _loop_shows_subgroup(file: CurveFile, pairing: Ate) -> bool:
    """The loop tests whether a polynomial in psi takes a point to infinity, where psi^2 = t psi - p.

    The order of such a point divides the polynomial's norm, so that must share no factor with G2's cofactor.
    """
    curve, x, p = file.curve, pairing.x, file.curve.modulus
    t = p + 1 - curve.order * curve.cofactor
    # These are x - psi, and 6 x + 2 + psi - psi^2 + psi^3, as a + b psi.
    a, b = (6 * x + 2 + p - t * p, 1 - t + t * t - p) if pairing.is_bn else (x, -1)
    # The two sextic twists have these sizes (Hess, Smart and Vercauteren 2006), and n divides that of G2's.
    f = isqrt(max(4 * p - t * t, 0) // 3)
    sizes = [p * p + 1 - (t * t - 2 * p + sign * 3 * t * f) // 2 for sign in (1, -1)]
    cofactors = [size // curve.order for size in sizes if size % curve.order == 0]
    return len(cofactors) == 1 and gcd(a * a + a * b * t + b * b * p, cofactors[0]) == 1


def _check_tau(file: CurveFile) -> None:
    if not (tau := tau_of(file)):
        return
    if not tau.divides(WIDEST_DIGIT, (file.source.numbers["TAU_RESIDUE"], -1)):
        raise Refuted(f"TAU_RESIDUE is not tau modulo tau^{WIDEST_DIGIT}")
    if "tau_step" in file.source.macros:
        wanted = f"tau_{'plus' if tau.mu > 0 else 'minus'}_{file.number('HALF_WORDS', counts(file))}"
        if file.kernel("tau_step") != wanted:
            raise Refuted(f"tau_step does not call fg_kernel_{wanted}")
