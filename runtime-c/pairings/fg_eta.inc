/* The eta_T pairing, for which G2 is G1. It has been broken since 2013, and protects nothing.
 *
 * Needs the formulas `tangent`, `chord` and multiply_by_parabola, and those of the extension field.
 * Gives the same as fg_ate.inc, and G1's functions under the names of G2's.
 */
#ifndef FG_ETA_INC
#define FG_ETA_INC

#include "fg_g1.inc"

typedef affine twist_affine;
typedef point twist_point;
typedef struct { affine p, q; } pair;

#define G2_BYTES G1_BYTES
#define twist_encode encode
#define twist_hash hash
#define twist_add_complete add_complete
#define twist_to_affine to_affine
#define twist_is_on_curve is_on_curve
#define read_g2 read_g1
#define read_g2_for_pairing read_g1

#define HALF_DEGREE ((FE_BITS + 1) / 2)
#define gt_copy(r, a) fg_copy_words(r, a, sizeof(gt))

FG_HELPER void gt_one(fg_stack *stack, gt *f)
{
    fg_mark(stack);
    fg_wipe(f, sizeof *f);
    fe_one(f->c);
}

FG_HELPER int gt_equal(fg_stack *stack, const gt *f, const gt *g)
{
    fg_mark(stack);
    int equal = 1;
    for (const fe *a = f->c, *b = g->c; a != f->c + FG_COUNT(f->c); a++, b++)
        equal &= fe_equal(a, b);
    return equal;
}

static FG_NOINLINE void write_gt(fg_stack *stack, uint8_t *out, const gt *f)
{
    fg_mark(stack);
    for (const fe *c = f->c; c != f->c + FG_COUNT(f->c); c++, out += FE_BYTES)
        fe_to_bytes(out, c);
}

/* The curve's automorphism of order 4. With it a doubling takes only squarings, since 2 p is its image of p's fourth
 * powers. */
static FG_NOINLINE void apply_automorphism(fg_stack *stack, affine *p)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fe);
    fe_add(&p->y, &p->y, &p->x);
    fe_add(&p->x, &p->x, FG_FETCH(FE_ONE));
}

static FG_NOINLINE void square_coordinates(fg_stack *stack, affine *p, unsigned count)
{
    fg_mark(stack);
    for (; count; count--) {
        fe_sqr(&p->x, &p->x);
        fe_sqr(&p->y, &p->y);
    }
}

static FG_NOINLINE void square_point(fg_stack *stack, point *r, const point *p)
{
    fg_mark(stack);
    fe_sqr(&r->x, &p->x);
    fe_sqr(&r->y, &p->y);
    fe_sqr(&r->z, &p->z);
}

#if QUICK_ROOTS
static FG_NOINLINE void root_coordinates(fg_stack *stack, affine *p, unsigned count)
{
    fg_mark(stack);
    for (; count; count--) {
        FG_IGNORE(fe_sqrt(&p->x, &p->x));
        FG_IGNORE(fe_sqrt(&p->y, &p->y));
    }
}

/* The Miller loop over 2^HALF_DEGREE + ETA_SIGN, two bits to a step. It runs backwards, and raises each step's
 * points to the power that the step's value would get, so f is never squared. */
static FG_NOINLINE void miller_loop(fg_stack *stack, gt *f, affine *p, affine *q)
{
    fg_mark(stack);
    affine t;
    gt last;
    fg_copy_words(&t, p, sizeof t);
    for (unsigned i = HALF_DEGREE % 4; i; i--)
        apply_automorphism(stack, &t);
    square_coordinates(stack, &t, 1); /* 2^HALF_DEGREE p */
    negate_if(p, ETA_SIGN < 0);
    chord(f, &t, p, q);
    for (unsigned i = 0; i < HALF_DEGREE / 2; i++) {
        root_coordinates(stack, &t, 2);
        multiply_by_parabola(f, &t, q);
        square_coordinates(stack, q, 2);
    }
    if (HALF_DEGREE % 2) {
        root_coordinates(stack, &t, 2);
        negate_if(&t, 1);
        apply_automorphism(stack, &t);
        tangent(&last, &t, q);
        gt_multiply(f, &last);
    }
}
#else
/* The Miller loop over 2^HALF_DEGREE + ETA_SIGN, two bits to a step. */
static FG_NOINLINE void miller_loop(fg_stack *stack, gt *f, affine *p, affine *q)
{
    fg_mark(stack);
    affine t;
    gt last;
    fg_copy_words(&t, p, sizeof t);
    if (HALF_DEGREE % 2) {
        tangent(f, &t, q);
        square_coordinates(stack, &t, 2);
        apply_automorphism(stack, &t);
    } else {
        gt_one(stack, f);
    }
    for (unsigned i = 0; i < HALF_DEGREE / 2; i++) {
        gt_square(f);
        gt_square(f);
        square_coordinates(stack, &t, 2);
        negate_if(&t, 1);
        multiply_by_parabola(f, &t, q);
        square_coordinates(stack, &t, 2);
    }
    negate_if(p, ETA_SIGN < 0);
    chord(&last, &t, p, q);
    gt_multiply(f, &last);
}
#endif

static FG_NOINLINE void multiply_by_pair(fg_stack *stack, gt *f, pair *other)
{
    fg_mark(stack);
    gt value;
    miller_loop(stack, &value, &other->p, &other->q);
    gt_multiply(f, &value);
}

/* As in fg_ate.inc, but the points have been checked already. */
FG_HELPER int miller_product(fg_stack *stack, gt *f, pair *first, pair *end)
{
    fg_mark(stack);
    miller_loop(stack, f, &first->p, &first->q);
    while (++first != end)
        multiply_by_pair(stack, f, first);
    return 1;
}

/* Raises f to (2^2m - 1)(2^m + 1 - ETA_SIGN 2^HALF_DEGREE). After the first factor, the conjugate is the inverse. */
static FG_NOINLINE void final_power(fg_stack *stack, gt *f)
{
    fg_mark(stack);
    gt a;
    gt_copy(&a, f);
    gt_conjugate(f);
    gt_multiply(&a, f);
    gt_invert_norm(&a);
    gt_square(f);
    gt_multiply(f, &a);
    gt_copy(&a, f);
    gt_frobenius(&a);
    gt_multiply(&a, f);
    for (unsigned i = HALF_DEGREE % 4; i; i--)
        gt_square(f);
    for (fe *c = f->c; c != f->c + FG_COUNT(f->c); c++) /* four squarings leave s and t as they were */
        for (unsigned i = HALF_DEGREE - HALF_DEGREE % 4; i; i--)
            fe_sqr(c, c);
    if (ETA_SIGN > 0)
        gt_conjugate(f);
    gt_multiply(f, &a);
}

#endif
