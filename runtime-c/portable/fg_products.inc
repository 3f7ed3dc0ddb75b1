/* Products of words, as integers and as polynomials, in a time that does not depend on them.
 *
 * Many multipliers finish early, and a compiler's own routine for a product branches. So an instruction is used only
 * where the compiler's macros name CPUs on all of which its time is fixed.
 *
 * Needs fg_add_words.
 * Gives the type `factor`, prepare_factor, multiply_add and low_product, and the same for polynomials.
 */
#ifndef FG_PRODUCTS_INC
#define FG_PRODUCTS_INC

#include "fg_masks.inc"

#define LONG_PRODUCTS 2  /* 32 by 32 bits to 64 */
#define SHORT_PRODUCTS 1 /* 16 by 16 bits to 32 */
#define NO_PRODUCTS 0    /* shifts and masked sums */

#if defined(__x86_64__) || defined(_M_X64) || (defined(__i386__) && (defined(__i686__) || defined(__SSE2__))) \
    || defined(__aarch64__) || defined(_M_ARM64)
#define PRODUCTS LONG_PRODUCTS
#elif defined(__riscv_zkt) && (defined(__riscv_mul) || defined(__riscv_zmmul)) /* Zkt promises a fixed time */
#define PRODUCTS LONG_PRODUCTS
#elif defined(__ARM_ARCH) && __ARM_ARCH >= 6 /* before that, the ARM7's and the XScale's MUL finish early */
/* Thumb-1 has no long product. That of the Cortex-M3, which is ARMv7 without the DSP instructions, finishes early. */
#if (defined(__thumb2__) || !defined(__thumb__)) && (defined(__ARM_FEATURE_DSP) || __ARM_ARCH >= 8) \
    && (defined(__ARM_ARCH_ISA_ARM) || __ARM_ARCH_ISA_THUMB >= 2)
#define PRODUCTS LONG_PRODUCTS
#else
#define PRODUCTS SHORT_PRODUCTS
#endif
#elif defined(__AVR_HAVE_MUL__)
#define PRODUCTS SHORT_PRODUCTS
#else
#define PRODUCTS NO_PRODUCTS
#endif

#define LOW_HALF(word) ((uint32_t)(uint16_t)(word))

/* A `factor` is a word in the form that serves a whole row of products. */
#if PRODUCTS == LONG_PRODUCTS
typedef uint32_t factor;

FG_INLINE void prepare_factor(factor *b, uint32_t word)
{
    *b = word;
}

/* The low word of a b + addend + carry. The high one replaces the carry. */
FG_INLINE uint32_t multiply_add(uint32_t a, const factor *b, uint32_t addend, uint32_t *carry)
{
    const uint64_t sum = (uint64_t)a * *b + addend + *carry;
    *carry = (uint32_t)(sum >> 32);
    return (uint32_t)sum;
}

/* Returns the low word. It takes integer products of every fourth bit: a column sums at most eight, so its carries stay
 * in the gaps. */
FG_INLINE uint32_t carryless_product(uint32_t a, const factor *b, uint32_t *high)
{
#define SPACED(word, place) ((word) & UINT32_C(0x11111111) << (place) % 4)
#define TERM(i, place) ((uint64_t)SPACED(a, i) * SPACED(*b, 4 + place - i))
#define COLUMNS(place) \
    ((TERM(0, place) ^ TERM(1, place) ^ TERM(2, place) ^ TERM(3, place)) & UINT64_C(0x1111111111111111) << place)
    const uint64_t product = COLUMNS(0) | COLUMNS(1) | COLUMNS(2) | COLUMNS(3);
    *high = (uint32_t)(product >> 32);
    return (uint32_t)product;
}
#else
/* The products of a's halves by b's. */
typedef struct { uint32_t low_low, high_low, low_high, high_high; } quarters;

#if PRODUCTS == SHORT_PRODUCTS
/* The compiler must not know that these are halves, or it might join their products into a long one. */
typedef struct { unsigned low, high; } factor;

FG_INLINE void prepare_factor(factor *b, uint32_t word)
{
    b->low = fg_opaque((unsigned)LOW_HALF(word));
    b->high = fg_opaque((unsigned)(word >> 16));
}

FG_INLINE void integer_quarters(quarters *q, uint32_t a, const factor *b)
{
    const uint32_t low = LOW_HALF(a), high = a >> 16;
    q->low_low = low * b->low;
    q->high_low = high * b->low;
    q->low_high = low * b->high;
    q->high_high = high * b->high;
}

/* By integer products of every third bit. A column sums at most six, so its carries stay in the gaps. */
FG_INLINE uint32_t carryless_half_product(uint32_t a, uint32_t b)
{
#define SPACED(word, place) ((word) & UINT32_C(0x49249249) << (place) % 3)
#define TERM(i, place) (SPACED(a, i) * SPACED(b, 3 + place - i))
#define COLUMNS(place) SPACED(TERM(0, place) ^ TERM(1, place) ^ TERM(2, place), place)
    return COLUMNS(0) | COLUMNS(1) | COLUMNS(2);
}

/* Karatsuba's method gives only the sum of the middle two, which is all that counts. */
FG_INLINE void carryless_quarters(quarters *q, uint32_t a, const factor *b)
{
    q->low_low = carryless_half_product(LOW_HALF(a), b->low);
    q->high_high = carryless_half_product(a >> 16, b->high);
    q->high_low = carryless_half_product(LOW_HALF(a) ^ a >> 16, b->low ^ b->high);
    q->low_high = q->low_low ^ q->high_high;
}
#else
/* A mask for each bit. */
typedef struct { uint32_t masks[32]; } factor;

/* Where an int is short, so is the flash, and the steps stay a loop. Elsewhere the barrier keeps them in order, or the
 * compiler would work out all their terms before it sums any, and run out of registers. */
#if UINT_MAX == 0xffffu
#define EACH_OF_16(statement) for (unsigned bit = 0; bit < 16; bit++) { statement; }
#define IN_ORDER(word) (word)
#else
#define AT_BIT(index, statement) { enum { bit = index }; statement; }
#define AT_FOUR(first, s) AT_BIT(first, s) AT_BIT(first + 1, s) AT_BIT(first + 2, s) AT_BIT(first + 3, s)
#define EACH_OF_16(s) AT_FOUR(0, s) AT_FOUR(4, s) AT_FOUR(8, s) AT_FOUR(12, s)
#define IN_ORDER(word) fg_opaque(word)
#endif

static void prepare_factor(factor *b, uint32_t word)
{
    for (uint32_t *masks = b->masks; masks != b->masks + 32; masks += 16, word >>= 16) {
        unsigned half = (unsigned)word;
        EACH_OF_16(masks[bit] = FG_MASK(uint32_t, half & 1u); half >>= 1)
    }
}

#define ADD_MASKED(sum, plus, term, mask) sum = IN_ORDER(sum plus ((term) & (mask)))
#define DEFINE_QUARTERS(name, plus)                                \
    FG_INLINE void name(quarters *q, uint32_t a, const factor *b)  \
    {                                                              \
        const volatile uint32_t *masks = b->masks;                 \
        uint32_t low = LOW_HALF(a), high = a >> 16, mask;          \
        q->low_low = q->high_low = q->low_high = q->high_high = 0; \
        EACH_OF_16(mask = masks[bit];                              \
                   ADD_MASKED(q->low_low, plus, low, mask);        \
                   ADD_MASKED(q->high_low, plus, high, mask);      \
                   mask = masks[16 + bit];                         \
                   ADD_MASKED(q->low_high, plus, low, mask);       \
                   ADD_MASKED(q->high_high, plus, high, mask);     \
                   low <<= 1; high <<= 1)                          \
    }

DEFINE_QUARTERS(integer_quarters, +)
DEFINE_QUARTERS(carryless_quarters, ^)
#endif

/* As above. A product of halves has room for two more halves, so no sum overflows. */
FG_INLINE uint32_t multiply_add(uint32_t a, const factor *b, uint32_t addend, uint32_t *carry)
{
    quarters q;
    integer_quarters(&q, a, b);
    const uint32_t first = q.low_low + LOW_HALF(addend) + LOW_HALF(*carry);
    const uint32_t second = q.high_low + (addend >> 16) + (first >> 16);
    const uint32_t third = q.low_high + (*carry >> 16) + LOW_HALF(second);
    *carry = q.high_high + (second >> 16) + (third >> 16);
    return LOW_HALF(first) | third << 16;
}

FG_INLINE uint32_t carryless_product(uint32_t a, const factor *b, uint32_t *high)
{
    quarters q;
    carryless_quarters(&q, a, b);
    const uint32_t middle = q.high_low ^ q.low_high;
    *high = q.high_high ^ middle >> 16;
    return q.low_low ^ middle << 16;
}
#endif

/* Modulo 2^32, for a public b. */
FG_INLINE uint32_t low_product(uint32_t a, uint32_t b)
{
#if PRODUCTS == NO_PRODUCTS
    uint32_t product = 0;
    for (; b; b >>= 1, a <<= 1)
        if (fg_opaque((unsigned)b & 1u)) /* or the compiler might see a product in this */
            product += a;
    return product;
#else
    return a * b;
#endif
}

#endif
