/* A prime field in portable C, in Montgomery's form.
 *
 * Needs TWOS, PLAIN_WORDS and QUOTIENT_FACTOR, and constants such as PRIME.
 * Gives each of the field's functions, in a form that marks the stack.
 */
#ifndef FG_PRIME_FIELD_INC
#define FG_PRIME_FIELD_INC

#include "fg_field_words.inc"

static const fe INTEGER_ONE = {{1}};

/* r += p, unless the bit is 1. */
static void restore_unless(fe *r, uint32_t bit)
{
    const uint32_t mask = ~FG_MASK(uint32_t, bit);
    uint32_t carry = 0;
    EACH_WORD(i) r->words[i] = fg_add_words(r->words[i], PRIME.words[i] & mask, &carry);
}

/* r = value modulo p, for a value below 2p whose top bit is `carry`. */
static void correct(fe *r, const uint32_t *value, uint32_t carry)
{
    restore_unless(r, subtract(r->words, value, PRIME.words) | carry);
}

FG_NOINLINE void MARKED(fe_add)(fg_stack *stack, fe *r, const fe *a, const fe *b)
{
    fg_mark(stack);
    uint32_t carry = 0;
    EACH_WORD(i) r->words[i] = fg_add_words(a->words[i], b->words[i], &carry);
    correct(r, r->words, carry);
}

FG_NOINLINE void MARKED(fe_sub)(fg_stack *stack, fe *r, const fe *a, const fe *b)
{
    fg_mark(stack);
    restore_unless(r, subtract(r->words, a->words, b->words));
}

FG_NOINLINE void MARKED(fe_neg)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    fe zero;
    fe_zero(&zero);
    fe_sub(r, &zero, a);
}

/* Without optimisation, a row of masked sums has too large a frame for a leaf. It then joins one that is marked. */
#if PRODUCTS == NO_PRODUCTS && !defined(__OPTIMIZE__)
#define ROW_LEAF FG_INLINE
#else
#define ROW_LEAF static
#endif

/* row += a * b, over that many words. Returns the word that carries out. */
ROW_LEAF uint32_t add_multiple(uint32_t *row, const uint32_t *a, unsigned words, uint32_t b)
{
    uint32_t carry = 0;
    factor prepared;
    prepare_factor(&prepared, b);
    for (const uint32_t *end = a + words; a != end; row++)
        *row = multiply_add(*a++, &prepared, *row, &carry);
    return carry;
}

/* The same for p, which is public. Without a multiplier, its words 0, 1 and 2^32 - 1 take none. */
ROW_LEAF uint32_t add_prime_multiple(uint32_t *row, uint32_t b)
{
    if (PRODUCTS != NO_PRODUCTS || !PLAIN_WORDS)
        return add_multiple(row, PRIME.words, WORDS, b);
    uint32_t carry = 0;
    factor prepared;
    if (PLAIN_WORDS < WORDS)
        prepare_factor(&prepared, b);
    for (const uint32_t *word = PRIME.words; word != PRIME.words + WORDS; word++, row++) {
        if (PLAIN_WORDS < WORDS && *word > 1 && *word < UINT32_MAX) {
            *row = multiply_add(*word, &prepared, *row, &carry);
            continue;
        }
        uint32_t first = 0, second = *word == UINT32_MAX;
        *row = fg_add_words(*row, carry, &first);
        if (*word)
            *row = fg_add_words(*row, *word == 1 ? b : ~b, &second);
        carry = first + second + (*word == UINT32_MAX ? b - 1 : 0);
    }
    return carry;
}

static void clear_wide(wide *t)
{
    volatile uint32_t *words = t->words; /* or this might become a call of memset */
    EACH_WORD(i) words[i] = 0;
    words[2 * WORDS - 1] = 0;
}

FG_NOINLINE void MARKED(fe_mul_wide)(fg_stack *stack, wide *t, const fe *a, const fe *b)
{
    fg_mark(stack);
    clear_wide(t);
    EACH_WORD(i) t->words[i + WORDS] = add_multiple(t->words + i, a->words, WORDS, b->words[i]);
}

/* It goes by way of an int, since a compiler for 8 bits would test the top bit of a longer word and branch. */
FG_INLINE uint32_t top_bit(uint32_t word)
{
    return fg_opaque((unsigned)(word >> 16)) >> 15;
}

/* Twice the products of different words, and then the squares. */
FG_NOINLINE void MARKED(fe_sqr_wide)(fg_stack *stack, wide *t, const fe *a)
{
    fg_mark(stack);
    uint32_t shifted_out = 0, carry = 0, *pair = t->words;
    clear_wide(t);
    for (unsigned i = 1; i < WORDS; i++)
        t->words[i + WORDS - 1] = add_multiple(t->words + 2 * i - 1, a->words + i, WORDS - i, a->words[i - 1]);
    for (const uint32_t *word = a->words; word != a->words + WORDS; word++, pair += 2) {
        const uint32_t low = pair[0], high = pair[1];
        uint32_t upper = carry;
        factor prepared;
        prepare_factor(&prepared, *word);
        pair[0] = multiply_add(*word, &prepared, low << 1 | shifted_out, &upper);
        carry = 0;
        pair[1] = fg_add_words(high << 1 | top_bit(low), upper, &carry);
        shifted_out = top_bit(high);
    }
}

FG_NOINLINE void MARKED(fe_reduce)(fg_stack *stack, fe *r, wide *t)
{
    fg_mark(stack);
    uint32_t carry = 0;
    for (uint32_t *row = t->words; row != t->words + WORDS; row++)
        row[WORDS] = fg_add_words(row[WORDS], add_prime_multiple(row, low_product(*row, QUOTIENT_FACTOR)), &carry);
    correct(r, t->words + WORDS, carry);
}

FG_NOINLINE void MARKED(fe_mul_small)(fg_stack *stack, fe *r, const fe *a, uint32_t k)
{
    fg_mark(stack);
    fe element;
    fe_zero(&element);
    element.words[0] = k;
    fe_mul(&element, &element, &RADIX_SQUARED);
    fe_mul(r, a, &element);
}

FG_NOINLINE fg_status MARKED(fe_from_bytes)(fg_stack *stack, fe *r, const uint8_t *in)
{
    fg_mark(stack);
    fg_status status = decode(stack, r, in);
    fe_mul(r, r, &RADIX_SQUARED);
    return status;
}

FG_NOINLINE void MARKED(fe_to_bytes)(fg_stack *stack, uint8_t *out, const fe *a)
{
    fg_mark(stack);
    fe value;
    fe_mul(&value, a, &INTEGER_ONE);
    encode(out, &value);
}

/* The exponent is public. */
FG_HELPER void raise_to(fg_stack *stack, fe *r, const fe *a, const fe *exponent)
{
    fg_mark(stack);
    fe power;
    fe_one(&power);
    for (unsigned bit = 8 * FE_BYTES; bit--;) {
        square_repeatedly(stack, &power, &power, 1);
        if (exponent->words[bit / 32] >> bit % 32 & 1)
            fe_mul(&power, &power, a);
    }
    copy(r, &power, ~UINT32_C(0));
}

FG_NOINLINE void MARKED(fe_inv)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    raise_to(stack, r, a, &INVERSE_EXPONENT);
}

/* Tonelli and Shanks, with every step taken: root^2 = a * error, and the error's order halves each time. */
FG_NOINLINE fg_status MARKED(fe_sqrt)(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    fe root, error, fix, test;
    raise_to(stack, &error, a, &HALF_ODD_PART);
    fe_mul(&root, &error, a);
    fe_mul(&error, &error, &root);
    copy(&fix, &ROOT_OF_UNITY, ~UINT32_C(0));
    for (unsigned squarings = TWOS - 1; squarings--;) {
        square_repeatedly(stack, &test, &error, squarings);
        int is_wrong = fe_equal(&test, &ONE) ^ 1;
        fe_mul(&test, &root, &fix);
        fe_cmov(&root, &test, is_wrong);
        fe_sqr(&fix, &fix);
        fe_mul(&test, &error, &fix);
        fe_cmov(&error, &test, is_wrong);
    }
    fe_mul(&test, &root, &INTEGER_ONE);
    fe_neg(&fix, &root);
    fe_cmov(&root, &fix, (int)(test.words[0] & 1));
    fe_sqr(&test, &root);
    uint32_t is_root = FG_MASK(uint32_t, fe_equal(&test, a));
    copy(r, &root, is_root);
    return (fg_status)(~is_root & FG_ERROR_NO_ROOT);
}

#endif
