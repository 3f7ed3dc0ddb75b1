/* The additions that a straight-line formula cannot do alone, and the checks on points.
 *
 * An addition is exceptional if it meets P + P, P - P or the point at infinity, where most formulas fail. A digit
 * picks an entry of a table: it is twice the index, plus 1 if the entry is to be negated.
 *
 * Needs the types `point` and `affine`, and the point formulas.
 * Gives add_public, add_secret, add_complete, is_on_curve, to_affine, to_checked_affine, next_position and
 * signed_digit.
 */
#ifndef FG_POINTS_INC
#define FG_POINTS_INC

#include "fg_elements.inc"

/* The words of one part of a scalar, which is a half with GLV and otherwise the whole. */
#define PART_WORDS (GLV ? HALF_WORDS : SCALAR_WORDS)

/* Multiplies a point by the base in which scalars are written, which is tau or 2. */
#if TAU_RESIDUE
#define next_position frobenius
#else
#define next_position point_double
#endif

/* The same, from 1 to LONGEST_RUN times. */
#define LONGEST_RUN 8
#if HAS_POSITION_RUN && TAU_RESIDUE
#define next_positions frobenius_run
#define frobenius(p) frobenius_run(p, 1)
#elif HAS_POSITION_RUN
#define next_positions point_double_run
#define point_double(p) point_double_run(p, 1)
#endif

/* Where an address cannot leak, the field's products already index tables by secrets, so no scan is needed here. */
#if INDEXES_TABLES
#define pick(entry, table, index, bytes) \
    fg_copy_words(entry, (const uint8_t *)(table) + fg_times((unsigned)(index), bytes), bytes)
#define scan_comb(entry, table, index) pick(entry, table, index, sizeof(affine))
#define scan_table scan_comb
#define scan_digits(entry, table, index) pick(entry, table, index, 2 * FG_WORD_BYTES)
#endif

#if !LAMBDA_COORDINATES /* A table's entry is then an ordinary affine point. */
#define negate_entry_if negate_if
#define entry_leave(q) ((void)0)
#endif

#if COMPLETE_ADDITION
#define add_public(stack, p, q) point_add(p, q)
#define add_complete point_add

/* A secret multiple that faulty arithmetic has taken off the curve can give its scalar away (Biehl, Meyer and
 * Mueller 2000), so nothing that is derived from it may leave. */
FG_HELPER int is_on_curve(fg_stack *stack, const point *p)
{
    fg_mark(stack);
    fe residual;
    point_residual(&residual, p);
    return fe_is_zero(&residual) & !fe_is_zero(&p->z);
}
#else
/* p = p + q for public points, so it may branch on the exceptions. The formula turns P + P into (0, 0, 0), and P - P
 * into a true point at infinity, whose x is not 0. */
FG_HELPER void add_public(fg_stack *stack, point *p, const affine *q)
{
    fg_mark(stack);
    if (fe_is_zero(&p->z)) {
        point_lift(p, q);
        return;
    }
    point_add(p, q);
    if (fe_is_zero(&p->z) && fe_is_zero(&p->x)) {
        point_lift(p, q);
        point_double(p);
    }
}

#if LAMBDA_COORDINATES
/* As add_public, for two projective points. */
FG_HELPER void sum_public(fg_stack *stack, point *p, const point *other)
{
    fg_mark(stack);
    if (fe_is_zero(&p->z)) {
        fg_copy_words(p, other, sizeof *p);
        return;
    }
    point_sum(p, other);
    if (fe_is_zero(&p->z) && fe_is_zero(&p->x)) {
        fg_copy_words(p, other, sizeof *p);
        point_double(p);
    }
}

/* As add_public, for a q that holds x and y rather than x and lambda. */
static FG_NOINLINE void add_given(fg_stack *stack, point *p, const affine *q)
{
    fg_mark(stack);
    point entered;
    point_enter(&entered, q);
    sum_public(stack, p, &entered);
}
#else
#define add_given add_public
#endif

#if COMPLETES_BY_DOUBLING
/* Where point_add has failed, replaces its result by q or 2 q, without a branch. */
static FG_NOINLINE void select_exception(fg_stack *stack, point *p, const affine *q, int was_infinite)
{
    fg_mark(stack);
    point other;
    point_lift(&other, q);
    point_cmov(p, &other, was_infinite);
    point_double(&other);
    point_cmov(p, &other, fe_is_zero(&p->z) & fe_is_zero(&p->x));
}

/* p = p + q for any secret points, in constant time. That costs a doubling more. */
FG_INLINE void add_complete(fg_stack *stack, point *p, const affine *q)
{
    int was_infinite = fe_is_zero(&p->z);
    point_add(p, q);
    select_exception(stack, p, q, was_infinite);
}
#define add_complete(...) add_complete(stack, __VA_ARGS__)
#endif

/* r = p in affine coordinates. It overwrites the z of p, and returns 0 for the point at infinity. */
FG_HELPER int to_affine(fg_stack *stack, affine *r, point *p)
{
    fg_mark(stack);
    fe_copy(&r->x, &p->x);
    fe_copy(&r->y, &p->y);
    fe_inv(&p->z, &p->z);
    normalise(r, &p->z);
    entry_leave(r);
    return !fe_is_zero(&p->z);
}

FG_HELPER int is_on_curve(fg_stack *stack, const affine *p)
{
    fg_mark(stack);
    fe residual;
    curve_residual(&residual, p);
    FG_YIELD(); /* its last product may have used up most of a gap */
    return fe_is_zero(&residual);
}

/* As to_affine, for a secret multiple. If a fault has taken it off the curve, it must not be released. */
FG_INLINE fg_status to_checked_affine(fg_stack *stack, affine *r, point *p)
{
    if (!to_affine(stack, r, p))
        return FG_ERROR_POINT;
    return is_on_curve(stack, r) ? FG_OK : FG_ERROR_FAULT;
}
#endif

/* Only the last steps of a multiplication can be exceptional, and fieldgen works out how many. Those risky steps
 * take the slower, complete addition. */
typedef enum { FIRST_STEP, SAFE_STEP, RISKY_STEP } step_kind;

/* Adds the entry that has been fetched for a secret digit. With `is_mapped`, the endomorphism is applied to it
 * first. */
FG_INLINE void add_secret(fg_stack *stack, point *p, affine *entry, unsigned digit, int is_mapped, step_kind kind)
{
    negate_entry_if(entry, (int)(digit & 1u));
    if (GLV && is_mapped)
        endomorphism(entry);
    if (kind == FIRST_STEP)
        point_lift(p, entry);
    else if (kind == SAFE_STEP)
        point_add(p, entry);
    else
        add_complete(p, entry);
}

/* The digit for `count` bits that each stand for +1 or -1. Tables hold only the sums whose top term is positive, so
 * the others are negated entries. */
FG_HELPER unsigned signed_digit(unsigned bits, unsigned count)
{
    const unsigned top = 1u << (count - 1), is_positive = fg_opaque(bits & top) >> (count - 1);
    return ~(bits << 1 ^ FG_MASK(unsigned, is_positive)) & (2 * top - 1);
}

#endif
