/* What portable fields of both kinds share. Elements are fully reduced, and no branch or address depends on one.
 *
 * Needs WORDS, FE_BYTES, and the constants ONE and LARGEST.
 * Gives the type `fe`, its selections and comparisons, `decode`, `encode`, fe_mul and fe_sqr.
 */
#ifndef FG_FIELD_WORDS_INC
#define FG_FIELD_WORDS_INC

typedef NAME(fe) fe;
typedef NAME(wide) wide;
typedef uint32_t fg_word;
typedef uint64_t fg_double_word;
#define FG_WORD_BYTES 4

#include "fg_carries.inc"
#include "fg_products.inc"

#define EACH_WORD(i) for (unsigned i = 0; i < WORDS; i++)

/* Returns 1 if a >= b, and otherwise 0. */
static uint32_t subtract(uint32_t *r, const uint32_t *a, const uint32_t *b)
{
    uint32_t carry = 1;
    EACH_WORD(i) r[i] = fg_add_words(a[i], ~b[i], &carry);
    return carry;
}

static void copy(fe *r, const fe *a, uint32_t mask)
{
    volatile uint32_t *words = r->words; /* or this might become a call of memcpy */
    EACH_WORD(i) words[i] = a->words[i] & mask;
}

FG_NOINLINE void MARKED(fe_zero)(fg_stack *stack, fe *r)
{
    fg_mark(stack);
    copy(r, &LARGEST, 0);
}

FG_NOINLINE void MARKED(fe_one)(fg_stack *stack, fe *r)
{
    fg_mark(stack);
    copy(r, &ONE, ~UINT32_C(0));
}

FG_HELPER fg_status decode(fg_stack *stack, fe *r, const uint8_t *in)
{
    fg_mark(stack);
    uint32_t unused[WORDS];
    fe_zero(r);
    for (unsigned i = 0; i < FE_BYTES; i++)
        r->words[i / 4] |= (uint32_t)in[FE_BYTES - 1 - i] << i % 4 * 8;
    uint32_t is_inside = FG_MASK(uint32_t, subtract(unused, LARGEST.words, r->words));
    copy(r, r, is_inside);
    return (fg_status)(~is_inside & FG_ERROR_ENCODING);
}

static void encode(uint8_t *out, const fe *a)
{
    for (unsigned i = 0; i < FE_BYTES; i++)
        out[FE_BYTES - 1 - i] = (uint8_t)(a->words[i / 4] >> i % 4 * 8);
}

FG_NOINLINE int MARKED(fe_is_zero)(fg_stack *stack, const fe *a)
{
    fg_mark(stack);
    uint32_t bits = 0;
    EACH_WORD(i) bits |= a->words[i];
    return (int)(fg_is_nonzero(FG_FOLDED(bits)) ^ 1u);
}

FG_NOINLINE int MARKED(fe_equal)(fg_stack *stack, const fe *a, const fe *b)
{
    fg_mark(stack);
    fe difference;
    fe_sub(&difference, a, b);
    return fe_is_zero(&difference);
}

FG_NOINLINE void MARKED(fe_cmov)(fg_stack *stack, fe *r, const fe *a, int flag)
{
    fg_mark(stack);
    uint32_t mask = FG_MASK(uint32_t, fg_is_nonzero((unsigned)flag));
    EACH_WORD(i) r->words[i] ^= (r->words[i] ^ a->words[i]) & mask;
}

FG_NOINLINE void MARKED(fe_cswap)(fg_stack *stack, fe *a, fe *b, int flag)
{
    fg_mark(stack);
    uint32_t mask = FG_MASK(uint32_t, fg_is_nonzero((unsigned)flag));
    EACH_WORD(i) {
        uint32_t difference = (a->words[i] ^ b->words[i]) & mask;
        a->words[i] ^= difference;
        b->words[i] ^= difference;
    }
}

FG_NOINLINE void MARKED(fe_mul)(fg_stack *stack, fe *r, const fe *a, const fe *b)
{
    fg_mark(stack);
    wide t;
    fe_mul_wide(&t, a, b);
    fe_reduce(r, &t);
}

FG_NOINLINE void MARKED(fe_sqr)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    wide t;
    fe_sqr_wide(&t, a);
    fe_reduce(r, &t);
}

FG_HELPER void square_repeatedly(fg_stack *stack, fe *r, const fe *a, unsigned times)
{
    fg_mark(stack);
    for (copy(r, a, ~UINT32_C(0)); times; times--) {
        YIELD();
        fe_sqr(r, r);
    }
}

#endif
