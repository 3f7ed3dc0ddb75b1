/* Recodes a secret scalar in base tau, the Frobenius map of a Koblitz curve (Solinas 2000). A number r0 - r1 tau is
 * stored as two integers of HALF_WORDS words.
 *
 * Needs the kernel tau_step, which subtracts a digit and divides by tau.
 * Gives signed_bits, in base tau.
 */
#ifndef FG_TAU_STEPS_INC
#define FG_TAU_STEPS_INC

#include "fg_split.inc"

/* As in fg_signed_bits.inc: bits 1 to `length` are the signs of as many terms +tau^i or -tau^i. Each sign leaves an odd
 * quotient, and the parity that the split gives r1 makes the last quotient 1 or -1. */
FG_HELPER void signed_bits(fg_stack *stack, fg_word *signs, const uint8_t *bytes, unsigned length)
{
    fg_mark(stack);
    fg_word r[2 * HALF_WORDS], place = 1;
    split(stack, r, bytes);
    for (*signs = 0; length--;) {
        FG_YIELD();
        const unsigned is_plus = (unsigned)(r[0] >> 1 ^ r[HALF_WORDS] ^ !length) & 1u;
        if (!(place = (fg_word)(place << 1))) {
            place = 1;
            *++signs = 0;
        }
        *signs |= (fg_word)(place & FG_MASK(fg_word, is_plus));
        tau_step(r, ~FG_MASK(int, is_plus) | 1, 0);
    }
}

#endif
