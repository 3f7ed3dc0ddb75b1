/* Recodes a secret scalar so that no digit is zero, and every step of a multiplication does the same work.
 *
 * An odd k with |k| < 2^L is a sum of L terms +2^i or -2^i, whose signs are bits 1 to L of k + 2^L. Without GLV, an
 * even k is first made odd by subtracting n.
 *
 * Needs the constant ORDER.
 * Gives signed_bits, in base 2.
 */
#ifndef FG_SIGNED_BITS_INC
#define FG_SIGNED_BITS_INC

#include "fg_points.inc"
#if GLV
#include "fg_split.inc"
#endif

/* Leaves k + 2^L for each of the PARTS parts, where L is `length`. */
FG_HELPER void signed_bits(fg_stack *stack, fg_word *parts, const uint8_t *bytes, unsigned length)
{
    fg_mark(stack);
#if GLV
    split(stack, parts, bytes);
#else
    FG_FETCH_BUFFER(fg_word[SCALAR_WORDS]);
    fg_integer_load(parts, SCALAR_WORDS, bytes, MULTIPLIER_BYTES);
    fg_integer_add(parts, FG_FETCH(ORDER), SCALAR_WORDS, (fg_word)~FG_MASK(fg_word, parts[0] & 1u), FG_ONES);
#endif
    for (fg_word *part = parts; part != parts + PARTS * PART_WORDS; part += PART_WORDS)
        part[length / FG_WORD_BITS] = (fg_word)(part[length / FG_WORD_BITS] ^ (fg_word)1 << length % FG_WORD_BITS);
}

#endif
