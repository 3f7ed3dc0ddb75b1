/* The little that scalars need beyond arithmetic modulo the group order. */
#include "fg_private.inc"

#include "fg_carries.inc"

/* Where an integer's byte lies, counted from the lowest. Only the target c may put a word's highest byte first. */
FG_INLINE size_t place_of(size_t byte)
{
    const fg_word one = 1;
    return !FG_KERNELS_IN_C || *(const uint8_t *)&one ? byte : byte ^ (FG_WORD_BYTES - 1);
}

void fg_integer_load(fg_word *r, unsigned words, const uint8_t *big_endian, size_t length)
{
    volatile uint8_t *const bytes = (uint8_t *)r;
    const size_t size = FG_WORD_BYTES * (size_t)words, given = length < size ? length : size;
    size_t i = 0;
    for (big_endian += length; i != given; i++)
        bytes[place_of(i)] = *--big_endian;
    for (; i != size; i++)
        bytes[place_of(i)] = 0;
}

void fg_integer_store(uint8_t *big_endian, size_t length, const fg_word *a)
{
    for (size_t i = 0; length; i++)
        big_endian[--length] = ((const uint8_t *)a)[place_of(i)];
}

fg_word fg_integer_add(fg_word *r, const fg_word *a, unsigned words, fg_word mask, fg_word negative)
{
    fg_word carry = negative & 1u;
    for (; words; words--, r++)
        *r = fg_add_words(*r, (*a++ & mask) ^ negative, &carry);
    return carry;
}

/* On the MSP430 a shift takes a cycle for each bit, and a call if its count is not a constant. So for speed it
 * shifts by 8, 4, 2 and 1. */
static unsigned bit_of(fg_word word, unsigned place)
{
#if FG_WORD_BYTES == 2 && !FG_COMPACT
    if (place & 8)
        word >>= 8;
    if (place & 4)
        word = (uint8_t)word >> 4;
    if (place & 2)
        word >>= 2;
    if (place & 1)
        word >>= 1;
    return fg_opaque(word) & 1u;
#else
    return fg_opaque((unsigned)(word >> place % FG_WORD_BITS)) & 1u;
#endif
}

unsigned fg_integer_bits(const fg_word *a, unsigned top, unsigned stride, unsigned count)
{
    unsigned bits = 0;
    for (; count; count--, top -= stride)
        bits += bits + bit_of(a[top / FG_WORD_BITS], top);
    return bits;
}

unsigned fg_times(unsigned a, unsigned b)
{
    unsigned product = 0;
    for (; b; b >>= 1, a <<= 1)
        if (b & 1u)
            product += a;
    return product;
}

void fg_reverse(uint8_t *out, const uint8_t *in, size_t length)
{
    while (length)
        *out++ = in[--length];
}
