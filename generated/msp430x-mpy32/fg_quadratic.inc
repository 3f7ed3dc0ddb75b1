/* The functions of Fp2 that are not straight-line formulas. They are named like those of Fp, with fe2 for fe.
 *
 * Needs the formula fe2_norm, and the constants FE2_ONE, HALF and INVERSE_NONRESIDUE.
 * Gives fe2_copy, fe2_cmov, fe2_unless_zero, fe2_root, and the comparisons and conversions.
 */
#ifndef FG_QUADRATIC_INC
#define FG_QUADRATIC_INC

#include "fg_expander.inc"

#define fe2_copy(r, a) fg_copy_words(r, a, sizeof(fe2))

static FG_NOINLINE void fe2_zero(fg_stack *stack, fe2 *r)
{
    fg_mark(stack);
    fe_zero(&r->c0);
    fe_zero(&r->c1);
}
#define fe2_zero(...) fe2_zero(stack, __VA_ARGS__)

#define fe2_one(r) FG_READ_TABLE(r, FG_ROM(FE2_ONE), sizeof(fe2))

static FG_NOINLINE int fe2_is_zero(fg_stack *stack, const fe2 *a)
{
    fg_mark(stack);
    return fe_is_zero(&a->c0) & fe_is_zero(&a->c1);
}
#define fe2_is_zero(...) fe2_is_zero(stack, __VA_ARGS__)

static FG_NOINLINE int fe2_equal(fg_stack *stack, const fe2 *a, const fe2 *b)
{
    fg_mark(stack);
    return fe_equal(&a->c0, &b->c0) & fe_equal(&a->c1, &b->c1);
}
#define fe2_equal(...) fe2_equal(stack, __VA_ARGS__)

static FG_NOINLINE void fe2_cmov(fg_stack *stack, fe2 *r, const fe2 *a, int flag)
{
    fg_mark(stack);
    fe_cmov(&r->c0, &a->c0, flag);
    fe_cmov(&r->c1, &a->c1, flag);
}
#define fe2_cmov(...) fe2_cmov(stack, __VA_ARGS__)

/* r = a, or `otherwise` if the test is 0. */
static FG_NOINLINE void fe2_unless_zero(fg_stack *stack, fe2 *r, const fe2 *a, const fe2 *test, const fe2 *otherwise)
{
    fg_mark(stack);
    fe2 chosen;
    fe2_copy(&chosen, a);
    fe2_cmov(&chosen, otherwise, fe2_is_zero(test));
    fe2_copy(r, &chosen);
}
#define fe2_unless_zero(...) fe2_unless_zero(stack, __VA_ARGS__)

/* RFC 9380's sgn0. */
static FG_NOINLINE int fe2_low_bit(fg_stack *stack, const fe2 *a)
{
    fg_mark(stack);
    fe first;
    fe_copy(&first, &a->c0);
    fe_cmov(&first, &a->c1, fe_is_zero(&first));
    return fe_low_bit(&first);
}
#define fe2_low_bit(...) fe2_low_bit(stack, __VA_ARGS__)

static FG_NOINLINE int fe2_is_large(fg_stack *stack, const fe2 *a)
{
    fg_mark(stack);
    fe last;
    fe_copy(&last, &a->c1);
    fe_cmov(&last, &a->c0, fe_is_zero(&last));
    return fe_is_large(&last);
}
#define fe2_is_large(...) fe2_is_large(stack, __VA_ARGS__)

/* The first half of the root squares to either (a0 + sqrt(norm)) / 2 or (a0 - sqrt(norm)) / 2, and the other of
 * these is not a square. If a1 = 0, either a0 or a0 / u^2 is a square instead. A root that fails leaves 0, so the
 * sum of both is the one that exists. */
static FG_NOINLINE fg_status fe2_root(fg_stack *stack, fe2 *r, const fe2 *a, root_function *root)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fe);
    fe2 roots, t;
    const int is_real = fe_is_zero(&a->c1);
    fe2_norm(&t, a);
    if (root(stack, &t.c0, &t.c0) != FG_OK)
        return FG_ERROR_NO_ROOT;
    fe_add(&roots.c0, &a->c0, &t.c0);
    fe_mul(&roots.c0, &roots.c0, FG_FETCH(HALF));
    fe_sub(&roots.c1, &a->c0, &roots.c0);
    fe_copy(&t.c0, &a->c0);
    fe_mul(&t.c1, &a->c0, FG_FETCH(INVERSE_NONRESIDUE));
    fe2_cmov(&roots, &t, is_real);
    FG_IGNORE(root(stack, &roots.c0, &roots.c0));
    FG_IGNORE(root(stack, &roots.c1, &roots.c1));
    fe_add(&r->c0, &roots.c0, &roots.c1);
    fe_add(&t.c0, &r->c0, &r->c0);
    fe_inv(&t.c0, &t.c0);
    fe_mul(&r->c1, &a->c1, &t.c0);
    fe2_cmov(r, &roots, is_real);
    return FG_OK;
}
#define fe2_root(...) fe2_root(stack, __VA_ARGS__)

/* Zcash puts the second half first. */
FG_HELPER fg_status fe2_from_bytes(fg_stack *stack, fe2 *r, const uint8_t *in)
{
    fg_mark(stack);
    fg_status status = fe_from_bytes(ZCASH ? &r->c1 : &r->c0, in);
    return status == FG_OK ? fe_from_bytes(ZCASH ? &r->c0 : &r->c1, in + FE_BYTES) : status;
}
#define fe2_from_bytes(...) fe2_from_bytes(stack, __VA_ARGS__)

FG_HELPER void fe2_to_bytes(fg_stack *stack, uint8_t *out, const fe2 *a)
{
    fg_mark(stack);
    fe_to_bytes(out, ZCASH ? &a->c1 : &a->c0);
    fe_to_bytes(out + FE_BYTES, ZCASH ? &a->c0 : &a->c1);
}
#define fe2_to_bytes(...) fe2_to_bytes(stack, __VA_ARGS__)

FG_HELPER int fe2_draw(fg_stack *stack, fe2 *r, expander *source)
{
    fg_mark(stack);
    int bit = fe_draw(&r->c0, source);
    fe_draw(&r->c1, source);
    return bit;
}
#define fe2_draw(...) fe2_draw(stack, __VA_ARGS__)

#endif
