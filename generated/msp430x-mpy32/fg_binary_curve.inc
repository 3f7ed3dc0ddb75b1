/* Point compression on y^2 + x y = x^3 + a x^2 + b, and tests of the subgroup that need only traces.
 *
 * Needs the formulas curve_residual and negate_if, and the field's traces.
 * Gives y_bit and solve_y as fg_weierstrass.inc does, and for a cofactor of 2 or 4 is_in_subgroup.
 */
#ifndef FG_BINARY_CURVE_INC
#define FG_BINARY_CURVE_INC

#include "fg_elements.inc"

/* Solves r^2 + r = c, if that has a solution. */
FG_HELPER void solve_quadratic(fg_stack *stack, fe *r, const fe *c)
{
    fg_mark(stack);
#if FE_BITS % 2
    fe_half_trace(r, c);
#else
    fe sum, term; /* IEEE 1363, A.4.7, with a fixed element of trace 1 */
    FG_FETCH_BUFFER(fe);
    fe_zero(r);
    fe_copy(&sum, c);
    for (unsigned i = 1; i < FE_BITS; i++) {
        fe_sqr(&sum, &sum);
        fe_mul(&term, &sum, FG_FETCH(TRACE_ONE));
        fe_sqr(r, r);
        fe_add(r, r, &term);
        fe_add(&sum, &sum, c);
    }
#endif
}

FG_INLINE int y_bit(fg_stack *stack, const affine *p)
{
    fe slope;
    fe_inv(&slope, &p->x);
    fe_mul(&slope, &slope, &p->y);
    return fe_low_bit(&slope);
}

FG_INLINE void solve_y(fg_stack *stack, affine *p, int bit)
{
    fe c, slope;
    fe_zero(&p->y);
    curve_residual(&c, p);
    fe_inv(&slope, &p->x);
    fe_sqr(&slope, &slope);
    fe_mul(&c, &c, &slope);
    solve_quadratic(stack, &slope, &c);
    fe_mul(&p->y, &slope, &p->x);
    negate_if(p, bit ^ fe_low_bit(&slope));
}

#if HALVINGS && BY_SECOND_TRACE
/* Tr(x H(x)), where H is the half-trace. H would take hundreds of squarings. But the whole is a quadratic form in
 * the bits of x, which has few terms if the modulus is sparse. */
FG_HELPER int second_trace(const fe *x)
{
    FG_FETCH_BUFFER(bit_products);
    unsigned sum = 0;
    for (fg_rom at = FG_ROM(SECOND_TRACE); at != FG_ROM_END(SECOND_TRACE); at += sizeof(bit_products)) {
        const bit_products *run = FG_FETCH_AT(at, sizeof *run);
        FG_YIELD();
        for (unsigned low = run->low, high = run->high, left = run->length; left; left--)
            sum ^= fg_integer_bits(x->words, low++, 1, 1) & fg_integer_bits(x->words, high--, 1, 1);
    }
    return (int)sum;
}

/* The test below, without its half-trace. This holds for a = 0 and cofactor 4. */
FG_INLINE int is_in_subgroup(fg_stack *stack, const affine *p)
{
    return !fe_trace(&p->x) && second_trace(&p->x) == fe_trace(&p->y);
}
#elif HALVINGS
/* With cofactor 2 or 4, the subgroup is the points that can be halved once or twice (Knudsen 1999). */
FG_INLINE int is_in_subgroup(fg_stack *stack, const affine *p)
{
    FG_FETCH_BUFFER(fe);
    fe c, slope;
    fe_add(&c, &p->x, FG_FETCH(CURVE_A));
    if (fe_trace(&c))
        return 0;
    if (HALVINGS == 1)
        return 1;
    solve_quadratic(stack, &slope, &c);
    fe_mul(&c, &slope, &p->x);
    fe_add(&c, &c, &p->y);
    return !fe_trace(&c);
}
#endif

#endif
