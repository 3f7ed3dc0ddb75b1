"""The objects and the types that a curve's source must define for its operations."""

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.reference.curves import Binary, Edwards, Supersingular
from fieldgen.reference.pairings.pairing import Ate, Eta

_COMB_USERS = {"keygen", "ecdsa-sign", "ecss-sign", "xdh", "eddsa-sign", "zss-sign"}
_TWIST_COMB_USERS = {"zss-sign", "zss-verify", "bls-sign"}
_VERIFIERS = {"ecdsa-verify", "ecss-verify", "eddsa-verify"}
_OF_ATE = (
    *("HALF", "INVERSE_NONRESIDUE", "DRAWN_CHUNK_WEIGHT", "PRIME", "FE2_ONE", "TWIST_B"),
    *("FROBENIUS", "PSI", "SIXTH_ROOTS", "PARAMETER_DIGITS", "LOOP_DIGITS"),
)
_OF_SWU = ("SWU_A", "SWU_B", "SWU_Z", "SWU_SCALE", "SWU_USUAL_X", "SWU_RARE_X", "NUMERATOR", "KERNEL")


def needed_objects(file: CurveFile, pairing: Ate | Eta | None) -> list[str]:
    curve, operations = file.curve, set(file.stated.operations)
    has_glv, has_tau, verifies = file.is_set("GLV"), file.is_set("TAU_RESIDUE"), bool(operations & _VERIFIERS)
    has_comb = bool(operations & _COMB_USERS or (isinstance(pairing, Eta) and operations & _TWIST_COMB_USERS))
    has_twist_comb = isinstance(pairing, Ate) and bool(operations & _TWIST_COMB_USERS)
    has_windows = bool(operations & {"ecdh", "mqv"}) and not file.is_set("USES_LADDER")
    if "bls-sign" in operations:  # A short secret has windows of its own, with no constants.
        has_windows |= 8 * file.entry.protocol_sizes["BLS_SECRET"] >= file.order_bits
    has_sums = verifies or "mqv" in operations
    conditions = {
        ("CURVE_A", "ORDER"): True,
        ("CURVE_B",): not isinstance(curve, Edwards),
        ("CURVE_D", "HALF", "TOP_BIT_WEIGHT"): isinstance(curve, Edwards),
        ("A24",): isinstance(curve, Edwards) and "A24" not in file.source.macros,
        ("FE_ONE",): isinstance(curve, Supersingular),
        ("TRACE_ONE",): isinstance(curve, Binary) and file.field_bits % 2 == 0,
        ("SECOND_TRACE",): file.is_set("BY_SECOND_TRACE"),
        ("BETA",): has_glv,
        ("CHUNK_WEIGHT", "RADIX", "COFACTOR"): file.stated.order is not None,
        ("PADDED_ORDER",): "ecdsa-verify" in operations,
        ("LATTICE",): (has_glv or has_tau) and (has_comb or has_twist_comb or has_windows or verifies),
        ("TAU_DIGITS", "TAU_GENERATOR_DIGITS"): has_tau and (has_windows or has_sums),
        ("RECIPES",): file.stated.coordinates != "jacobian" and (has_windows or has_sums),
        ("COMB",): has_comb,
        ("GENERATOR_TABLE",): verifies,
        ("ORDER_DIGITS", "COFACTOR_DIGITS"): pairing is not None,
        _OF_ATE: isinstance(pairing, Ate),
        (*_OF_SWU, *(f"twist_{name}" for name in _OF_SWU)): isinstance(pairing, Ate) and bool(pairing.g1.isogenous),
        ("TWIST_COMB",): has_twist_comb,
        ("TWIST_BETA",): has_twist_comb and has_glv,
        ("G2_GENERATOR",): "bls-verify" in operations,
        ("PAIRING_OF_GENERATORS",): "zss-verify" in operations,
    }
    return [name for names, is_needed in conditions.items() if is_needed for name in names]


def needed_types(file: CurveFile, pairing: Ate | Eta | None) -> dict[str, str]:
    """They say which member each part of an initialiser goes to, and where the assembly finds each."""
    prefix, order = file.entry.prefix, file.stated.order
    members = "x, y, t" if isinstance(file.curve, Edwards) else "x, y"
    found = {"fe": f"{prefix}fe", "affine": f"struct {{ fe {members}; }}", "xz": "struct { fe x, z; }"}
    found["point"] = f"struct {{ fe x, y, z{', e, h' if isinstance(file.curve, Edwards) else ''}; }}"
    if order:
        found["scalar"] = f"{order.prefix}fe"
    if pairing:
        found |= {"affine": f"{prefix}g1", "gt": f"{prefix}gt"}
    if isinstance(pairing, Ate):
        found |= {"fe2": f"{prefix}fe2", "twist_affine": f"{prefix}g2", "twist_point": "struct { fe2 x, y, z; }"}
        found |= {"fe6": "struct { fe2 c[3]; }", "line": "struct { fe2 c[3]; }", "fe12": "struct { fe6 c0, c1; }"}
    # Only some operations have these, and C refuses a use without a definition.
    others = {"tabled": "struct { affine plain, image; }", "wide": f"{prefix}wide"}
    others |= {"wide2": "struct { wide c0, c1; }", "wide6": "struct { wide2 c[3]; }"}
    return found | {name: definition for name, definition in others.items() if name in file.source.types}
