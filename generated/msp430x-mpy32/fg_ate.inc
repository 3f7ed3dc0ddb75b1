/* The optimal ate pairing (Vercauteren 2010). No branch depends on a point, so both may be secret.
 *
 * Needs the formulas of the tower and of the Miller loop, and the constants LOOP_DIGITS and PARAMETER_DIGITS.
 * Gives the type `pair`, miller_product, final_power, read_g2, write_gt, gt_one and gt_equal.
 */
#ifndef FG_ATE_INC
#define FG_ATE_INC

#include "fg_twist.inc"

typedef struct {
    affine p;
    twist_affine q;
    twist_point multiple;
} pair;

#define gt_copy(r, a) fg_copy_words(r, a, sizeof(gt))
#define gt_multiply(f, g) fe12_multiply((fe12 *)(f), (const fe12 *)(g))
#define gt_square(f) fe12_square((fe12 *)(f))
#define EACH_PAIR(each) for (pair *each = first; each != end; each++)

FG_HELPER void gt_one(fg_stack *stack, gt *f)
{
    fg_mark(stack);
    fg_wipe(f, sizeof *f);
    fe2_one(f->c);
}

FG_HELPER int gt_equal(fg_stack *stack, const gt *f, const gt *g)
{
    fg_mark(stack);
    int equal = 1;
    for (const fe2 *a = f->c, *b = g->c; a != f->c + FG_COUNT(f->c); a++, b++)
        equal &= fe2_equal(a, b);
    return equal;
}

static FG_NOINLINE void write_gt(fg_stack *stack, uint8_t *out, const gt *f)
{
    fg_mark(stack);
    for (const fe2 *c = f->c; c != f->c + FG_COUNT(f->c); c++, out += 2 * FE_BYTES) {
        FG_YIELD();
        fe_to_bytes(out, &c->c0);
        fe_to_bytes(out + FE_BYTES, &c->c1);
    }
}

FG_HELPER void gt_from_line(gt *f, const line *l)
{
    fg_wipe(f, sizeof *f);
    fe2_copy(&f->c[LINE_PLACE_0], &l->c[0]);
    fe2_copy(&f->c[LINE_PLACE_1], &l->c[1]);
    fe2_copy(&f->c[LINE_PLACE_2], &l->c[2]);
}

/* One step of the Miller loop: adds `term` to the pair's multiple, or doubles it if `term` is NULL. The first step's
 * line sets f, and the others multiply it. */
static FG_NOINLINE void step(fg_stack *stack, gt *f, pair *each, const twist_affine *term, int is_first)
{
    fg_mark(stack);
    line l;
    if (term)
        add_step(&l, &each->multiple, term, &each->p);
    else
        double_step(&l, &each->multiple, &each->p);
    if (f && is_first)
        gt_from_line(f, &l);
    else if (f)
        gt_multiply_line(f, &l);
}

/* Takes the last steps, and returns whether q lies in G2. For such a point the multiple must now be a known image
 * under psi. Any exceptional addition on the way has left z = 0. */
static FG_NOINLINE int finish_loop(fg_stack *stack, gt *f, pair *each)
{
    fg_mark(stack);
    twist_affine *q = &each->q;
    twist_point *t = &each->multiple;
#if !LOOP_SHOWS_SUBGROUP
    twist_affine multiple;
    if (twist_multiply_digits(stack, &multiple, q, CONSTANTS(ORDER_DIGITS)))
        return 0;
#endif
    psi(stack, &q->x, &q->y);
#if BN
    step(stack, f, each, q, 0);
    psi(stack, &q->x, &q->y);
    twist_negate_if(q, 1);
    step(stack, f, each, q, 0);
    psi(stack, &q->x, &q->y);
#else
    (void)f;
#endif
    fe2_mul(&q->x, &q->x, &t->z);
    fe2_mul(&q->y, &q->y, &t->z);
    return fe2_equal(&q->x, &t->x) & fe2_equal(&q->y, &t->y) & !fe2_is_zero(&t->z);
}

/* The Miller loop over all pairs, which it overwrites. final_power then turns f into the product of their pairings.
 * That power takes the most stack, so callers return from the frame that holds the pairs first. Returns whether each
 * q lies in G2; with a NULL f it does only that. */
static FG_NOINLINE int miller_product(fg_stack *stack, gt *f, pair *first, pair *end)
{
    fg_mark(stack);
    twist_affine term;
    int are_in_g2 = 1;
    for (unsigned place = 0; place < FG_COUNT(LOOP_DIGITS); place++) {
        const int digit = digit_at(FG_ROM(LOOP_DIGITS) + place);
        if (f && place > 1)
            gt_square(f);
        EACH_PAIR(each) {
            if (digit) {
                fg_copy_words(&term, &each->q, sizeof term);
                twist_negate_if(&term, digit < 0);
            }
            if (place == 0) {
                twist_point_lift(&each->multiple, &term);
                fe_neg(&term.x.c0, &each->p.x); /* the steps take -3 x */
                fe_sub(&term.x.c0, &term.x.c0, &each->p.x);
                fe_sub(&each->p.x, &term.x.c0, &each->p.x);
                continue;
            }
            step(stack, f, each, NULL, place == 1 && each == first);
            if (digit)
                step(stack, f, each, &term, 0);
        }
    }
    EACH_PAIR(each) are_in_g2 &= finish_loop(stack, f, each);
    return are_in_g2;
}

/* Squares f so many times, in the cyclotomic subgroup. Compressed squarings save a third, but end with an inversion,
 * so only long runs use them. */
static FG_NOINLINE void square_repeatedly(fg_stack *stack, gt *f, unsigned count)
{
    fg_mark(stack);
    const int is_compressed = count >= SHORTEST_COMPRESSED_RUN;
    for (; count; count--) {
        square_compressed(f);
        if (!is_compressed)
            square_the_rest(f);
    }
    if (is_compressed)
        decompress(f);
}

/* f = f / g in the cyclotomic subgroup, where the conjugate is the inverse. */
static FG_NOINLINE void gt_divide(fg_stack *stack, gt *f, gt *g)
{
    fg_mark(stack);
    gt_conjugate(g);
    gt_multiply(f, g);
    gt_conjugate(g);
}

/* r = f^x for the curve's parameter x, from its lowest digit up. */
static FG_NOINLINE void gt_power(fg_stack *stack, gt *r, const gt *f)
{
    fg_mark(stack);
    gt power;
    unsigned gap = 0;
    int has_started = 0;
    gt_copy(&power, f);
    for (fg_rom at = FG_ROM_END(PARAMETER_DIGITS); at != FG_ROM(PARAMETER_DIGITS); gap++) {
        const int digit = digit_at(--at);
        if (!digit)
            continue;
        square_repeatedly(stack, &power, gap);
        if (!has_started) {
            gt_copy(r, &power);
            if (digit < 0)
                gt_conjugate(r);
        } else if (digit < 0) {
            gt_divide(stack, r, &power);
        } else {
            gt_multiply(r, &power);
        }
        gap = 0;
        has_started = 1;
    }
}

static FG_NOINLINE void final_power(fg_stack *stack, gt *f)
{
    fg_mark(stack);
    gt a, b;
    /* By (p^6 - 1)(p^2 + 1), into the cyclotomic subgroup. */
    fe12_over_conjugate((fe12 *)f);
    gt_conjugate(f);
    gt_copy(&a, f);
    gt_frobenius_twice(&a);
    gt_multiply(f, &a);
#if BN
    /* Then by (12 x^3 + 6 x^2 + 6 x)(1 + p)(1 + p^2) + 6 x^2 + 1 - 2 x p - (2 x + 1) p^3
     * (Fuentes-Castaneda, Knapp and Rodriguez-Henriquez 2011). */
    gt_power(stack, &b, f);
    square_repeatedly(stack, &b, 1);
    gt_copy(&a, &b);
    gt_multiply(&a, f);
    gt_frobenius_twice(&a);
    gt_multiply(&a, &b);
    gt_frobenius(&a);
    gt_divide(stack, f, &a);
    gt_copy(&a, &b);
    square_repeatedly(stack, &a, 1);
    gt_multiply(&a, &b);
    gt_power(stack, &b, &a);
    gt_multiply(f, &b);
    gt_multiply(&a, &b);
    square_repeatedly(stack, &b, 1);
    gt_power(stack, &b, &b);
    gt_multiply(&a, &b);
    gt_copy(&b, &a);
    gt_frobenius(&b);
    gt_multiply(&a, &b);
    gt_copy(&b, &a);
    gt_frobenius_twice(&b);
    gt_multiply(&b, &a);
#else
    /* Then by (x - 1)^2 (x + p)(x^2 + p^2 - 1) + 3 (Hayashida, Hayasaka and Teruya 2020). */
    gt_power(stack, &b, f);
    gt_divide(stack, &b, f);
    gt_power(stack, &a, &b);
    gt_divide(stack, &a, &b);
    gt_power(stack, &b, &a);
    gt_frobenius(&a);
    gt_multiply(&a, &b);
    gt_power(stack, &b, &a);
    gt_power(stack, &b, &b);
    gt_divide(stack, &b, &a);
    gt_frobenius_twice(&a);
    gt_multiply(&b, &a);
    gt_multiply(&b, f);
    square_repeatedly(stack, f, 1);
#endif
    gt_multiply(f, &b);
}

/* The Miller loop checks the subgroup anyway, so a point that goes into one need only be decoded. */
#define read_g2_for_pairing twist_decode

static FG_NOINLINE fg_status read_g2(fg_stack *stack, twist_affine *q, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    pair only;
    fg_status status = twist_decode(stack, q, in, length);
    if (status != FG_OK)
        return status;
    fg_wipe(&only.p, sizeof only.p);
    fg_copy_words(&only.q, q, sizeof *q);
    return miller_product(stack, NULL, &only, &only + 1) ? FG_OK : FG_ERROR_POINT;
}

#endif
