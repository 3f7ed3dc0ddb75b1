/* Masks for constant-time selection.
 *
 * A compiler that knows a value to be 0 or 1 may turn arithmetic on it into a choice, and the choice into a branch.
 * So masks are made only here, from a value that has passed through a barrier, and of which the compiler knows
 * nothing.
 *
 * Needs nothing.
 * Gives fg_opaque, FG_HIDE_ORIGIN, FG_MASK, fg_is_nonzero and FG_INLINE.
 */
#ifndef FG_MASKS_INC
#define FG_MASKS_INC

#include <limits.h>
#include <stdint.h>

/* TI's compiler and version 5 of Arm's may define __GNUC__, but do not take its assembly. */
#if defined(__clang__) || (defined(__GNUC__) && !defined(__TI_COMPILER_VERSION__) && !defined(__CC_ARM))
#define FG_HAS_GNU_ASSEMBLY 1
#define FG_INLINE static __inline__ __attribute__((always_inline, unused))
#else
#define FG_HAS_GNU_ASSEMBLY 0
#define FG_INLINE static inline
#endif

/* The same value, but the compiler cannot tell what it might be. */
FG_INLINE unsigned fg_opaque(unsigned value)
{
#if FG_HAS_GNU_ASSEMBLY
    __asm__ __volatile__("" : "+r"(value));
    return value;
#else
    volatile unsigned stored = value;
    return stored;
#endif
}

#if FG_HAS_GNU_ASSEMBLY
/* Keeps a pointer as it is, but the compiler forgets how it was made. */
#define FG_HIDE_ORIGIN(pointer) __asm__("" : "+r"(pointer))
#endif

/* All ones if the bit is 1, and zero if it is 0. */
#define FG_MASK(type, bit) ((type)((type)0 - (type)fg_opaque((unsigned)(bit))))

/* Folds a word into an unsigned int, which may be half as long. The result is zero just if the word is. */
#define FG_FOLDED(word) ((unsigned)(sizeof(word) > sizeof(unsigned) ? (word) | (word) >> 8 >> 8 : (word)))

/* The top bit of an unsigned int. */
#define FG_SIGN_BIT(value) ((value) >> (CHAR_BIT * sizeof(unsigned) - 1))

/* 1 unless the value is 0, and then 0. */
FG_INLINE unsigned fg_is_nonzero(unsigned value)
{
    return FG_SIGN_BIT(value | fg_opaque(0u - value));
}

#endif
