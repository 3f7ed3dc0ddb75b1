/* G1, the points of order n over the field itself.
 *
 * Needs the constants COFACTOR_DIGITS and ORDER_DIGITS, or for BLS12 PARAMETER_DIGITS.
 * Gives read_g1, and fg_group.inc's functions under their plain names.
 */
#ifndef FG_G1_INC
#define FG_G1_INC

#include "fg_expander.inc"
#include "fg_points.inc"
#if !SYMMETRIC
#include "fg_roots.inc"
#endif

enum { ZCASH_COMPRESSED = 0x80, ZCASH_INFINITE = 0x40, ZCASH_LARGE = 0x20 };

#if SYMMETRIC
#define public_sqrt secret_sqrt
#endif

#define G(name) name
#define E(name) fe_##name
#define ELEMENT fe
#define DEGREE 1
#include "fg_group.inc"

#define G1_BYTES (!ZCASH + 2 * FE_BYTES)
#define SIGNATURE_BYTES (!ZCASH + FE_BYTES)

static FG_NOINLINE int clear_cofactor(fg_stack *stack, affine *p)
{
    fg_mark(stack);
    return PRIME_ORDER || multiply_digits(stack, p, p, CONSTANTS(COFACTOR_DIGITS));
}

static FG_NOINLINE int is_in_g1(fg_stack *stack, const affine *p)
{
    fg_mark(stack);
    affine multiple;
#if SYMMETRIC || BN
    return PRIME_ORDER || !multiply_digits(stack, &multiple, p, CONSTANTS(ORDER_DIGITS));
#else
    /* If x^2 P has -P's y and another x, then x^2 plus a cube root of unity, whose norm is n, takes P to infinity. */
    if (!multiply_digits(stack, &multiple, p, CONSTANTS(PARAMETER_DIGITS))
        || !multiply_digits(stack, &multiple, &multiple, CONSTANTS(PARAMETER_DIGITS)))
        return 0;
    negate_if(&multiple, 1);
    return fe_equal(&multiple.y, &p->y) && !fe_equal(&multiple.x, &p->x);
#endif
}

static FG_NOINLINE fg_status read_g1(fg_stack *stack, affine *p, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    fg_status status = decode(stack, p, in, length);
    return status == FG_OK && !is_in_g1(stack, p) ? FG_ERROR_POINT : status;
}

#endif
