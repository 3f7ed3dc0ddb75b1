/* G2, the points of order n on the twist over Fp2.
 *
 * Needs the point formulas over Fp2, and the constants PSI and PARAMETER_DIGITS.
 * Gives `psi`, twist_to_affine, and fg_group.inc's functions with twist_ before their names.
 */
#ifndef FG_TWIST_INC
#define FG_TWIST_INC

#include "fg_g1.inc"
#include "fg_quadratic.inc"

#define G2_BYTES (!ZCASH + 4 * FE_BYTES)

static FG_NOINLINE int twist_to_affine(fg_stack *stack, twist_affine *r, twist_point *p)
{
    fg_mark(stack);
    fe2_copy(&r->x, &p->x);
    fe2_copy(&r->y, &p->y);
    fe2_inv(&p->z, &p->z);
    twist_normalise(r, &p->z);
    return !fe2_is_zero(&p->z);
}

FG_HELPER int twist_is_on_curve(fg_stack *stack, const twist_affine *p)
{
    fg_mark(stack);
    fe2 residual;
    twist_curve_residual(&residual, p);
    return fe2_is_zero(&residual);
}

#define G(name) twist_##name
#define E(name) fe2_##name
#define ELEMENT fe2
#define DEGREE 2
#include "fg_group.inc"

/* The Frobenius map, carried over to the twist. On G2 it multiplies by p. */
static FG_NOINLINE void psi(fg_stack *stack, fe2 *x, fe2 *y)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fe2);
    fe2_conjugate(x, x);
    fe2_mul(x, x, FG_FETCH(PSI[0]));
    fe2_conjugate(y, y);
    fe2_mul(y, y, FG_FETCH(PSI[1]));
}

static FG_NOINLINE void psi_then_add(fg_stack *stack, twist_point *sum, const twist_affine *term)
{
    fg_mark(stack);
    psi(stack, &sum->x, &sum->y);
    fe2_conjugate(&sum->z, &sum->z);
    twist_add_complete(sum, term);
}

/* Multiplies by a polynomial in psi that is a multiple of the cofactor. The only long multiplications are then by
 * the curve's parameter x. */
static FG_NOINLINE int twist_clear_cofactor(fg_stack *stack, twist_affine *p)
{
    fg_mark(stack);
    twist_affine once;
    twist_point sum;
    if (!twist_multiply_digits(stack, &once, p, CONSTANTS(PARAMETER_DIGITS)))
        return 0;
    twist_point_lift(&sum, p);
#if BN /* psi^3 + x psi^2 + 3 x psi + x (Fuentes-Castaneda, Knapp and Rodriguez-Henriquez 2011) */
    psi_then_add(stack, &sum, &once);
    psi_then_add(stack, &sum, &once);
    twist_add_complete(&sum, &once);
    twist_add_complete(&sum, &once);
    psi_then_add(stack, &sum, &once);
#else /* 2 psi^2 + (x - 1) psi + x^2 - x - 1 (Budroni and Pintore 2017) */
    twist_point_double(&sum);
    twist_negate_if(p, 1);
    psi_then_add(stack, &sum, p);
    twist_add_complete(&sum, &once);
    psi_then_add(stack, &sum, p);
    twist_add_signed(stack, &sum, &once, 1);
    twist_multiply_digits(stack, &once, &once, CONSTANTS(PARAMETER_DIGITS));
    twist_add_complete(&sum, &once);
#endif
    return twist_to_affine(stack, p, &sum);
}

#endif
