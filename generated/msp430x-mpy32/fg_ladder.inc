/* Multiples of a public point by a secret scalar, from x alone, by the ladder of Montgomery (1987) or of Lopez and
 * Dahab (1999).
 *
 * Needs the type `xz`, the formula ladder_step or its run, and for clamped scalars ladder_double.
 * Gives `ladder`, and multiply_secret.
 */
#ifndef FG_LADDER_INC
#define FG_LADDER_INC

#include "fg_elements.inc"

#if CLAMPS_SCALARS /* Such a scalar begins with a one and ends in zeros, which need only doublings. */
#define LEADING_ONES 1
#define TRAILING_ZEROS COFACTOR_TWOS
#else
#define LEADING_ONES 0
#define TRAILING_ZEROS 0
#define ladder_double(low) ((void)0)
#endif

/* The word that starts fewer than a word's bits into `low`. */
#define bits_from(low, high, start) ((fg_word)((low) >> (start) | (high) << 1 << (FG_WORD_BITS - 1 - (start))))

/* Replaces the x of P by that of k P. For the point at infinity it leaves 0, and returns 0. */
static FG_NOINLINE int ladder(fg_stack *stack, fe *x, const uint8_t *k)
{
    fg_mark(stack);
    fg_word bits[SCALAR_WORDS];
    xz low, high;
    unsigned previous = LEADING_ONES;
    fg_integer_load(bits, SCALAR_WORDS, k, MULTIPLIER_BYTES);
    fe_one(&low.x);
    fe_zero(&low.z);
    fe_copy(&high.x, x);
    fe_one(&high.z);
    if (LEADING_ONES) {
        fg_copy_words(&low, &high, sizeof low);
        ladder_double(&low);
    }
#if HAS_LADDER_RUN
    previous = (unsigned)(bits[0] >> TRAILING_ZEROS) & 1u;
    for (fg_word *word = bits; word != bits + SCALAR_WORDS; word++) { /* A flag is a bit plus the one above it. */
        const fg_word above = word + 1 != bits + SCALAR_WORDS ? word[1] : 0;
        *word = bits_from(*word, above, TRAILING_ZEROS) ^ bits_from(*word, above, TRAILING_ZEROS + 1);
    }
    ladder_step_run(&low, &high, x, bits);
#else
    for (unsigned position = LADDER_BITS - LEADING_ONES; position-- != TRAILING_ZEROS;) {
        unsigned bit = fg_integer_bits(bits, position, 1, 1);
        ladder_step(&low, &high, x, (int)(bit ^ previous));
        previous = bit;
    }
#endif
    fe_cmov(&low.x, &high.x, (int)previous);
    fe_cmov(&low.z, &high.z, (int)previous);
    for (unsigned i = 0; i != TRAILING_ZEROS; i++)
        ladder_double(&low);
    fe_inv(&low.z, &low.z);
    fe_mul(x, &low.x, &low.z);
    return !fe_is_zero(&low.z);
}

/* As in fg_window.inc, but there is no y with which to check for a fault. */
#define AGREEMENT_ENTRIES 1
#define multiply_secret(stack, table, k) (ladder(stack, &(table)->x, k) ? FG_OK : FG_ERROR_POINT)

#endif
