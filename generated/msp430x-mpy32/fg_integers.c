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
    big_endian += length;
#if FG_UNROLLS_MORE
    for (; i != (given & ~(size_t)3); i += 4, big_endian -= 4) {
        uint8_t *const word = (uint8_t *)r + i;
        word[place_of(0)] = big_endian[-1], word[place_of(1)] = big_endian[-2];
        word[place_of(2)] = big_endian[-3], word[place_of(3)] = big_endian[-4];
    }
#endif
    for (; i != given; i++)
        bytes[place_of(i)] = *--big_endian;
    for (; i != size; i++)
        bytes[place_of(i)] = 0;
}

void fg_integer_store(uint8_t *big_endian, size_t length, const fg_word *a)
{
#if FG_UNROLLS_MORE
    for (; length >= 4; length -= 4) {
        volatile uint8_t *const four = big_endian + length - 4;
        const fg_word word = *a++;
        four[3] = (uint8_t)word, four[2] = (uint8_t)(word >> 8);
        four[1] = (uint8_t)(word >> 16), four[0] = (uint8_t)(word >> 24);
    }
#endif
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

#if FG_WORD_BYTES == 2 && !FG_COMPACT
static const uint8_t BIT_MASKS[] FG_TABLE(bit_masks) = {1, 2, 4, 8, 16, 32, 64, 128};

/* On the MSP430 a shift takes a cycle for each bit, and a call if its count is not a constant. So for speed the bit is
 * masked, and carried into the next byte, where the bits are gathered. */
#define GATHERED_AT 8
static unsigned bit_of(const fg_word *a, unsigned place)
{
    const unsigned bit = ((const uint8_t *)a)[place_of(place / 8)] & BIT_MASKS[place % 8];
    return (fg_opaque(bit) + 0xff) & 0x100;
}
#else
#define GATHERED_AT 0
static unsigned bit_of(const fg_word *a, unsigned place)
{
    return fg_opaque((unsigned)(a[place / FG_WORD_BITS] >> place % FG_WORD_BITS)) & 1u;
}
#endif

unsigned fg_integer_bits(const fg_word *a, unsigned top, unsigned stride, unsigned count)
{
    unsigned bits = 0;
    for (; count; count--, top -= stride)
        bits += bits + bit_of(a, top);
    return bits >> GATHERED_AT;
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
