/* The little that scalars need beyond arithmetic modulo the group order. */
#include "fg_private.inc"

#include "fg_carries.inc"

void fg_integer_load(fg_word *r, unsigned words, const uint8_t *big_endian, size_t length)
{
    for (; words; words--) {
        fg_word word = 0;
        for (unsigned shift = 0; shift < FG_WORD_BITS && length; shift += 8)
            word |= (fg_word)((fg_word)big_endian[--length] << shift);
        *r++ = word;
    }
}

void fg_integer_add(fg_word *r, const fg_word *a, unsigned words, fg_word negative)
{
    for (fg_word carry = negative & 1u; words; words--, r++)
        *r = fg_add_words(*r, *a++ ^ negative, &carry);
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
