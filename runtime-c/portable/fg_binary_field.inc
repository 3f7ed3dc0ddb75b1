/* A binary field in portable C, with no tables.
 *
 * Needs DEGREE, and the constants EXPONENTS and TRACES.
 * Gives each of the field's functions, in a form that marks the stack.
 */
#ifndef FG_BINARY_FIELD_INC
#define FG_BINARY_FIELD_INC

#include "fg_field_words.inc"

#define EACH_TERM(e) for (const unsigned *e = EXPONENTS; e != EXPONENTS + sizeof EXPONENTS / sizeof *e; e++)

FG_NOINLINE fg_status MARKED(fe_from_bytes)(fg_stack *stack, fe *r, const uint8_t *in)
{
    fg_mark(stack);
    return decode(stack, r, in);
}

FG_NOINLINE void MARKED(fe_to_bytes)(fg_stack *stack, uint8_t *out, const fe *a)
{
    fg_mark(stack);
    encode(out, a);
}

FG_NOINLINE void MARKED(fe_add)(fg_stack *stack, fe *r, const fe *a, const fe *b)
{
    fg_mark(stack);
    EACH_WORD(i) r->words[i] = a->words[i] ^ b->words[i];
}

FG_NOINLINE void MARKED(fe_sub)(fg_stack *stack, fe *r, const fe *a, const fe *b)
{
    fg_mark(stack);
    fe_add(r, a, b);
}

FG_NOINLINE void MARKED(fe_neg)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    copy(r, a, ~UINT32_C(0));
}

FG_NOINLINE void MARKED(fe_mul_wide)(fg_stack *stack, wide *t, const fe *a, const fe *b)
{
    fg_mark(stack);
    volatile uint32_t *low = t->words; /* or this might become a call of memset */
    EACH_WORD(i) low[i] = 0;
    EACH_WORD(i) {
        uint32_t *row = t->words + i, carry = 0;
        factor prepared;
        prepare_factor(&prepared, b->words[i]);
        EACH_WORD(j) {
            row[j] ^= carry;
            row[j] ^= carryless_product(a->words[j], &prepared, &carry);
        }
        row[WORDS] = carry;
    }
}

/* Squares a polynomial of 16 bits, which puts a zero above each of them. */
static uint32_t spread(uint32_t half)
{
    half = (half | half << 8) & UINT32_C(0x00ff00ff);
    half = (half | half << 4) & UINT32_C(0x0f0f0f0f);
    half = (half | half << 2) & UINT32_C(0x33333333);
    return (half | half << 1) & UINT32_C(0x55555555);
}

FG_NOINLINE void MARKED(fe_sqr_wide)(fg_stack *stack, wide *t, const fe *a)
{
    fg_mark(stack);
    EACH_WORD(i) {
        t->words[2 * i] = spread(LOW_HALF(a->words[i]));
        t->words[2 * i + 1] = spread(a->words[i] >> 16);
    }
}

/* The 32 bits from `position` up, which may start below the number or end above it. */
static uint32_t bits_at(const uint32_t *words, int count, int position)
{
    const unsigned raised = (unsigned)(position + 32 * WORDS), shift = raised % 32;
    const int index = (int)(raised / 32) - WORDS;
    const uint32_t low = index >= 0 && index < count ? words[index] : 0;
    const uint32_t high = index >= -1 && index + 1 < count ? words[index + 1] : 0;
    return shift ? low >> shift | high << (32 - shift) : low;
}

/* With x the sum of the shifts down to each term, the quotient is the high part times (1 + x)(1 + x^2)(1 + x^4)... */
FG_NOINLINE void MARKED(fe_reduce)(fg_stack *stack, fe *r, wide *t)
{
    fg_mark(stack);
    uint32_t quotient[WORDS];
    EACH_WORD(i) quotient[i] = bits_at(t->words, 2 * WORDS, DEGREE + 32 * (int)i);
    for (unsigned squarings = 0; (DEGREE - EXPONENTS[0]) << squarings < DEGREE; squarings++) {
        EACH_WORD(i) {
            uint32_t word = quotient[i];
            EACH_TERM(e) if (DEGREE - *e <= (unsigned)DEGREE >> squarings)
                word ^= bits_at(quotient, WORDS, (int)(32 * i + ((DEGREE - *e) << squarings)));
            quotient[i] = word;
        }
    }
    EACH_WORD(i) {
        uint32_t word = t->words[i];
        EACH_TERM(e) word ^= bits_at(quotient, WORDS, 32 * (int)i - (int)*e);
        r->words[i] = word & LARGEST.words[i];
    }
}

/* Itoh and Tsujii (1988): `power` is a^(2^ones - 1). */
FG_NOINLINE void MARKED(fe_inv)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    fe power, shifted;
    unsigned ones = 0;
    fe_one(&power);
    for (unsigned bit = 1u << 9; bit; bit >>= 1) {
        square_repeatedly(stack, &shifted, &power, ones);
        fe_mul(&power, &power, &shifted);
        ones *= 2;
        if ((DEGREE - 1) & bit) {
            fe_sqr(&power, &power);
            fe_mul(&power, &power, a);
            ones++;
        }
    }
    fe_sqr(r, &power);
}

FG_NOINLINE fg_status MARKED(fe_sqrt)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    square_repeatedly(stack, r, a, DEGREE - 1);
    return FG_OK;
}

FG_NOINLINE int MARKED(fe_trace)(fg_stack *stack, const fe *a)
{
    fg_mark(stack);
    uint32_t bits = 0;
    EACH_WORD(i) bits ^= a->words[i] & TRACES.words[i];
    for (unsigned shift = 16; shift; shift /= 2)
        bits ^= bits >> shift;
    return (int)(bits & 1);
}

#if DEGREE % 2
FG_NOINLINE void MARKED(fe_half_trace)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    fe sum;
    fe_zero(&sum);
    for (unsigned terms = DEGREE / 2 + 1; terms--;) {
        square_repeatedly(stack, &sum, &sum, 2);
        fe_add(&sum, &sum, a);
    }
    copy(r, &sum, ~UINT32_C(0));
}
#endif

#endif
