/* Sums of words, with no branch on a carry.
 *
 * Needs fg_word, fg_double_word and FG_WORD_BYTES.
 * Gives fg_add_words.
 */
#ifndef FG_CARRIES_INC
#define FG_CARRIES_INC

#include "fg_masks.inc"

/* For other CPUs, such as the MSP430, compilers find the carries in a 64-bit sum by comparing and branching. */
#if FG_WORD_BYTES < 4 || defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(__aarch64__) \
    || defined(_M_ARM64) || defined(__arm__) || defined(__riscv)
#define FG_ADDS_DOUBLE_WORDS 1
#else
#define FG_ADDS_DOUBLE_WORDS 0
#endif

/* a + b + the carry, which is 0 or 1, and is replaced by the one that comes out. */
FG_INLINE fg_word fg_add_words(fg_word a, fg_word b, fg_word *carry)
{
#if !FG_ADDS_DOUBLE_WORDS
    const uint32_t low = (a & 0xffffu) + (b & 0xffffu) + fg_opaque((unsigned)*carry);
    const uint32_t high = (a >> 16) + (b >> 16) + (low >> 16);
    *carry = high >> 16;
    return (low & 0xffffu) | high << 16;
#elif defined(__MSP430__) /* where GCC would shift in a loop */
    const union { fg_double_word both; fg_word words[2]; } sum = {(fg_double_word)a + b + *carry};
    *carry = sum.words[1];
    return sum.words[0];
#else
    const fg_double_word sum = (fg_double_word)((fg_double_word)a + b + *carry);
    *carry = (fg_word)(sum >> 8 * FG_WORD_BYTES);
    return (fg_word)sum;
#endif
}

#endif
