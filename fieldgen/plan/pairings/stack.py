"""Bounds on the stack that the pairing functions take. As in `curves.stack`, they follow the arrays in the C."""

from collections.abc import Mapping

from fieldgen.plan.curves.stack import FieldStack, Frames, HashStack
from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.pairings import windows
from fieldgen.plan.pairings.model import Ate, Eta

_EXPANDER, _SHA256_CONTEXT, _HASHED_BYTES, _HMAC_KEY = 80, 106, 96, 64


def pairing_depths(
    model: Ate | Eta,
    element: int,
    entries: int,
    field: FieldStack,
    hashes: HashStack,
    frames: Frames,
    of_curve: Mapping[str, int],
) -> dict[str, int]:
    """By kind of operation. `of_curve` has those of the curve's own protocols, whose windows have `entries`."""
    is_ate = isinstance(model, Ate)
    frame, call = frames.frame, frames.call

    # With lazy reduction, a whole product is an array and two calls. Any other function takes less, and so does a copy.
    leaf = max(field.formula - 2 * element * (isinstance(model, Ate) and model.is_lazy), frame)
    depths = {"fe_mul": field.formula, "fe_sqr": field.formula, "fe_inv": field.inversion}
    depths["fe2_unless_zero"] = call(call(field.product), arrays=2 * element)
    for formula in model.formulas:
        allocation = allocate(formula)
        callees = (depths.get(statement.method.name, leaf) for statement in allocation.statements)
        arrays = allocation.frame_elements * element + hashes.room(2 * element if formula.constants else 0)
        depths[formula.name] = frames.assembled.get(formula.name) or call(*callees, arrays=arrays)

    def hashing(size: int, product: int, inversion: int) -> int:
        """To the group whose coordinates have this size."""
        drawn = _HASHED_BYTES + 2 * element + hashes.room(element)
        expanding = call(call(call(hashes.sha256, arrays=_SHA256_CONTEXT), arrays=drawn))
        mapping = call(call(call(field.root, inversion, arrays=2 * size)), arrays=8 * size)
        adding = call(call(call(call(product, arrays=4 * size), arrays=3 * size), arrays=2 * size), call(inversion))
        return call(
            expanding, mapping, call(call(adding, arrays=3 * size), arrays=7 * size), arrays=_EXPANDER + 6 * size
        )

    twist, gt = element * (1 + is_ate), element * (12 if is_ate else 4)
    in_g1 = hashing(element, field.product, field.inversion)
    in_g2 = hashing(twist, depths["fe2_mul"], depths["fe2_inv"]) if is_ate else in_g1
    deepest = max(
        depth for name, depth in depths.items() if name.startswith(("gt_", "fe12_multiply")) and "line" not in name
    )
    if isinstance(model, Ate):
        pair = 2 * element + 5 * twist
        step = call(*(depths[name] for name in ("double_step", "add_step", "gt_multiply_line")), arrays=3 * twist)
        closing = call(step) if model.loop_shows_subgroup else call(step, in_g2, arrays=2 * twist)
        loop = both_loops = call(closing, depths["fe12_square"], arrays=2 * twist)
        squaring = call(*(depths[name] for name in ("square_compressed", "square_the_rest", "decompress")))
        final = call(call(squaring, call(deepest), arrays=gt), depths["fe12_over_conjugate"], arrays=2 * gt)
    else:
        pair = 4 * element
        steps = (depths[name] for name in ("tangent", "chord", "multiply_by_parabola"))
        loop = call(call(*steps, deepest, call(field.root), arrays=2 * element + gt))
        both_loops = call(loop, arrays=gt)
        final = call(deepest, arrays=gt)
    reading = max(in_g1, in_g2)  # a hash takes at least as much as a decoding
    deriving = call(hashes.hmac, arrays=gt + _HMAC_KEY + 8 * frame)
    multiple, zss_signing = in_g2, max(of_curve["signing"], in_g1)
    if not is_ate:  # the curve's own comb covers the recoding and the last steps
        relative = (depths[name] for name in ("add_relative", "relative_to_point"))
        multiple = call(*relative, of_curve["keygen"], arrays=11 * element)
        zss_signing = max(zss_signing, call(multiple, arrays=8 * element))
    if isinstance(model, Eta) and model.has_short_secrets:
        adding = call(depths["add_relative"], depths["start_relative"], arrays=11 * element)
        filling = call(depths["fill_multiples"], arrays=element)
        multiplying = call(filling, adding, depths["relative_to_affine"], arrays=(4 * windows.ENTRIES + 3) * element)
        signing = call(call(call(in_g1), multiplying, arrays=3 * element))
    else:
        signing = call(of_curve["ecdh"] + 5 * element, call(in_g1, arrays=(2 * entries + 1) * element))
    return {
        "points": call(call(reading, call(loop, arrays=pair))),
        "pairing": call(call(loop, arrays=pair), final),
        "sok": call(call(call(loop), reading, arrays=pair), final, deriving, arrays=gt + frame),
        "pairing_keygen": call(multiple, arrays=3 * twist),
        "zss_signing": call(zss_signing),
        "bls_signing": signing,
        "pairing_verifying": call(call(call(both_loops), reading, multiple, arrays=2 * pair), final, arrays=gt),
    }
