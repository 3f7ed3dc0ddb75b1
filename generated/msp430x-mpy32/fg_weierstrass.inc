/* Point compression on y^2 = x^3 + a x + b (SEC 1, 2.3.3 and 2.3.4).
 *
 * Needs the formulas curve_residual and negate_if.
 * Gives y_bit and solve_y.
 */
#ifndef FG_WEIERSTRASS_INC
#define FG_WEIERSTRASS_INC

#include "fg_elements.inc"

FG_INLINE int y_bit(fg_stack *stack, const affine *p)
{
    return fe_low_bit(&p->y);
}

/* Finds the y with that lowest bit. If there is none, it leaves one that is off the curve, which the caller checks. */
FG_INLINE void solve_y(fg_stack *stack, affine *p, int bit)
{
    fe_zero(&p->y);
    curve_residual(&p->y, p);
    FG_IGNORE(fe_sqrt(&p->y, &p->y));
    negate_if(p, bit);
}

#endif
