/* G2, the points of order n on the twist over Fp2. */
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

/* The Frobenius map, as the twist sees it. On G2 it multiplies by p. */
static FG_NOINLINE void psi(fg_stack *stack, fe2 *x, fe2 *y)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(PSI[0]);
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

/* By a polynomial in psi that is a multiple of the cofactor, so that only x is ever multiplied by. */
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

#if TWIST_TEETH
/* r = k times the generator, for any secret k. As in fg_comb.inc, with one table and complete additions. */
static FG_NOINLINE void twist_multiply_generator(fg_stack *stack, twist_point *r, const uint8_t *k)
{
    fg_mark(stack);
    fg_word parts[PARTS * PART_WORDS];
    twist_affine entry;
#if GLV
    FG_FETCH_BUFFER(fe);
#endif
    signed_bits(stack, parts, k, TWIST_TEETH * TWIST_COLUMNS);
    for (unsigned column = TWIST_COLUMNS; column; column--) {
        if (column != TWIST_COLUMNS)
            twist_point_double(r);
        for (const fg_word *part = parts; part != parts + PARTS * PART_WORDS; part += PART_WORDS) {
            const unsigned top = column + (TWIST_TEETH - 1) * TWIST_COLUMNS;
            const unsigned digit = signed_digit(fg_integer_bits(part, top, TWIST_COLUMNS, TWIST_TEETH), TWIST_TEETH);
            scan_twist_comb(&entry, FG_ROM(TWIST_COMB), (int)(digit >> 1));
            twist_negate_if(&entry, (int)(digit & 1u));
#if GLV
            if (part != parts)
                fe2_scale(&entry.x, &entry.x, FG_FETCH(TWIST_BETA));
#endif
            if (column == TWIST_COLUMNS && part == parts)
                twist_point_lift(r, &entry);
            else
                twist_add_complete(r, &entry);
        }
    }
}
#endif
