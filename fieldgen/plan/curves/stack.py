"""Bounds on the stack that the runtime's functions take, from the arrays that their C declares.

Headers state them, and `fieldgen test` fails if one is too low. What is cleared does not depend on them: that is
measured as the code runs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.plan.formulas.allocation import allocate

_SHA256_CONTEXT, _SHA512_CONTEXT, _DRBG, _HMAC_KEY = 106, 202, 98, 64
_ELEMENT_IN_SLACK = 32  # bytes; up to here, the frames that inlining spares make up for it


class FieldStack(NamedTuple):
    formula: int  # what a point formula calls
    product: int  # or a conversion
    inversion: int
    root: int
    small_product: int


NO_FIELD = FieldStack(0, 0, 0, 0, 0)


@dataclass(frozen=True)
class Frames:
    frame: int  # what a C function takes besides its arrays
    marked: int  # what is cleared below each, whatever it calls
    assembled: Mapping[str, int]  # the formulas in assembly, whose depths are known

    def call(self, *callees: int, arrays: int = 0) -> int:
        return self.frame + arrays + max(self.marked, *callees)


@dataclass(frozen=True)
class HashStack:
    frame: int  # what a C function takes besides its arrays, without optimisation
    sha256_kernel: int
    sha512_kernel: int
    leaf: int  # a bound on C that has no array, with the like that it calls, and on a scan in assembly
    fetches_constants: bool = False  # into a frame, before they are used

    def room(self, size: int) -> int:
        return size * self.fetches_constants

    @property
    def sha256(self) -> int:
        return self.sha256_kernel + 3 * self.frame

    @property
    def sha512(self) -> int:
        return self.sha512_kernel + 3 * self.frame

    @property
    def drbg(self) -> int:
        return self.sha256 + _SHA256_CONTEXT + 32 + 5 * self.frame

    @property
    def hmac(self) -> int:
        """HKDF and the DRBG included."""
        return self.drbg + _HMAC_KEY + self.frame


def depths(
    plan: Multiplication, field: FieldStack, order: FieldStack, hashes: HashStack, frames: Frames
) -> dict[str, int]:
    """By kind of operation."""
    coordinates, frame, word = plan.model.coordinates, hashes.frame, plan.layout.word_bits // 8
    element, scalar = plan.layout.words * word, plan.order_words * word
    point, affine = coordinates.point.elements * element, coordinates.affine.elements * element
    entries, parts, recoded = 1 << plan.budget.window_bits - 1, plan.parts.count, plan.scalar_words * word + 4
    is_sec1 = "x_residual" in coordinates

    call = frames.call

    def formula(name: str) -> int:
        if name in frames.assembled:
            return frames.assembled[name]
        room = hashes.room(element * bool(coordinates[name].constants))
        callee = max(field.formula, field.small_product * bool(coordinates[name].small_factors))
        return call(callee, arrays=allocate(coordinates[name]).frame_elements * element + room)

    double, add, inversion = formula("point_double"), formula("point_add"), max(field.inversion, formula("normalise"))
    reduce = call(call(order.product, arrays=2 * scalar + hashes.room(scalar)), arrays=max(scalar, element))
    recoding = 4 * scalar + hashes.room(3 * scalar + 4 * word) if plan.split else recoded + hashes.room(recoded)
    in_base_tau = 2 * plan.half_words * word * bool(plan.model.tau)
    recode = call(call(order.product, arrays=recoding), arrays=recoded + in_base_tau + frame * bool(plan.split))
    complete = max(add, call(double, arrays=point))
    if not coordinates.mends_sums:
        complete = formula("add_complete") if plan.model.is_jacobian else add
    add_secret = call(complete)
    comb = call(add_secret, recode, arrays=recoded + affine)
    checking = call(formula("point_residual" if coordinates.is_complete else "curve_residual"), arrays=element)
    past_slack = max(element - _ELEMENT_IN_SLACK, 0)
    multiple = point + past_slack  # with the check's residual, if that is inlined
    generator = call(comb, call(inversion), checking, arrays=multiple)

    others = (entries - 1 + coordinates.holds_slopes) * element
    add_any = call(formula("point_sum") if coordinates.holds_slopes else add, double)
    projective = call(add_any, arrays=point * (1 + coordinates.holds_slopes))
    table = call(projective, call(inversion, arrays=others), arrays=others + hashes.room(4 * entries))  # the recipes
    if plan.model.is_jacobian:
        table = call(call(double, inversion), arrays=others + point)
    narrowest = min(plan.generator_width, plan.budget.window_bits + 1)
    stream = frame + (plan.half_words * word if plan.split else recoded)
    if plan.model.tau:
        stream = frame + 2 * (plan.sparse_positions // narrowest + 2)
    streams = call(call(add, double), arrays=affine)
    opening = call(recode if plan.split else order.product, arrays=scalar + recoded)
    comparing = call(field.product, formula("x_residual"), arrays=2 * element + 2) if is_sec1 else 0
    both = call(call(streams, opening, arrays=2 * parts * stream), comparing, call(inversion), arrays=point)
    if plan.model.is_jacobian:
        solving = call(field.root, formula("curve_residual"))
    else:
        solving = call(call(field.root, inversion, arrays=2 * element + hashes.room(element)), arrays=2 * element)
    read = call(
        call(call(solving, arrays=element + past_slack), call(call(add, double), arrays=point + hashes.room(recoded)))
    )

    windows = call(
        call(add_secret, arrays=affine), recode, call(inversion), checking, arrays=plan.windows[0] * parts + multiple
    )
    secret = call(table, windows)
    if plan.uses_ladder:
        secret = call(formula("ladder_step"), inversion, arrays=recoded + 4 * element)
    if coordinates.is_complete:
        hashed = call(call(hashes.sha512, reduce, arrays=128), arrays=_SHA512_CONTEXT + 64)
        return {
            "keygen": call(generator, arrays=element),
            "xdh": call(secret, arrays=2 * element + hashes.room(element)),
            "signing": call(generator, hashed, arrays=8 * element),
            "verifying": call(call(table, both, read, hashed, arrays=entries * affine + 4 * element), arrays=300),
        }
    digest = call(call(order.product, arrays=scalar + hashes.room(scalar)), arrays=scalar)
    challenge = call(hashes.sha256, digest, field.product, arrays=_SHA256_CONTEXT + max(2 * element + 2, 32))
    nonces = call(hashes.drbg, order.product, arrays=2 * scalar + 38)
    solve = call(order.inversion, challenge, reduce, arrays=2 * scalar + element)
    short = call(streams, arrays=stream)
    peer = call(short, read, call(add_any, arrays=point), arrays=scalar + recoded + affine + point)
    pair = call(
        call(add_secret, arrays=affine),
        recode,
        call(reduce, arrays=2 * scalar),
        call(inversion),
        arrays=2 * plan.windows[0] * parts + 2 * scalar + multiple,
    )
    if plan.model.is_jacobian:
        mqv = call(table + others + element, read, pair, arrays=entries * affine + element)
    else:
        projective_first = coordinates.holds_slopes and not plan.uses_ladder
        mqv = call(table, peer, windows if projective_first else secret, arrays=element)
    inlined = 2 * past_slack * plan.model.is_jacobian  # -O3 takes in the key's reading
    verifier = entries * affine + 3 * scalar + inlined
    return {
        "reading": call(read, arrays=affine + element),
        "keygen": call(call(generator, arrays=scalar + affine)),
        "signing": call(generator, nonces, call(solve), arrays=4 * scalar + affine + _DRBG + 8),
        "verifying": call(table, both, read, order.inversion, challenge, arrays=verifier),
        "ecdh": call(secret, read, arrays=affine * (1 if plan.uses_ladder else entries)),
        "mqv": call(call(call(mqv, arrays=entries * affine), arrays=scalar)),
    }
