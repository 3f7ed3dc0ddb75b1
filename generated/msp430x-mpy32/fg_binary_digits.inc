/* Recodes a public scalar into few nonzero digits in base 2.
 *
 * A term is one such digit with its position, which counts from 1: digit + POSITION_UNIT * position. A stream hands
 * out a scalar's terms from the highest down.
 *
 * Needs SPARSE_POSITIONS and POSITION_UNIT.
 * Gives the type `stream`, recode_sparse, top_term and next_term.
 */
#ifndef FG_BINARY_DIGITS_INC
#define FG_BINARY_DIGITS_INC

#include "fg_points.inc"

#define PART_BYTES ((SPARSE_POSITIONS + 7) / 8)
#define BELOW_BITS 16 /* the zeros below the lowest bit */

/* The terms of one signed part of a scalar. They are as few as a width-w NAF's, but are found from the top, so none
 * is stored (Okeya, Schmidt-Samoa, Spahn and Takagi 2004). */
typedef struct {
    const affine *table;
    unsigned term;        /* the highest that is left, or 0 */
    unsigned width, half; /* w, and 2^(w - 1) */
    unsigned sign;        /* all ones if the last bit that was read is 1 */
    unsigned lowest;      /* the lowest bit of the next window, counted from the end of `bytes` */
    uint8_t bytes[1 + PART_BYTES + BELOW_BITS / 8]; /* big-endian, between zeros that a window may overlap */
} stream;

#define top_term(s) ((s)->term)

/* Since k = 2 k - k, each bit can be replaced by its lower neighbour minus itself. A window of these differences
 * makes one term. It starts at the first that is not zero, and their sum is half the signed number of their bits,
 * rounded up. A window has at most 9 bits, so two bytes hold it. */
static void next_term(stream *s)
{
    unsigned bits, size, lowest = s->lowest + 1;
    s->term = 0;
    do {
        if (--lowest + s->width < BELOW_BITS)
            return;
        const uint8_t *const byte = s->bytes + sizeof s->bytes - 1 - lowest / 8;
        bits = ((unsigned)byte[-1] << 8 | byte[0]) >> lowest % 8;
        size = bits ^ s->sign;
    } while (!(size & s->half));
    s->lowest = lowest - s->width;
    for (size = (size & (2 * s->half - 1)) + 1; !(size & 2u); size >>= 1)
        lowest++;
    s->term = (lowest + 2 - BELOW_BITS) * POSITION_UNIT + (size >> 1) - 1 - s->sign;
    s->sign = FG_MASK(unsigned, bits & 1u);
}

FG_INLINE void recode_sparse(fg_stack *stack, stream *s, const fg_word *part, unsigned width)
{
    (void)stack; /* Only base tau needs a kernel. */
    s->bytes[0] = s->bytes[PART_BYTES + 1] = s->bytes[PART_BYTES + 2] = 0;
    fg_integer_store(s->bytes + 1, PART_BYTES, part);
    s->width = width;
    s->half = 1u << (width - 1);
    s->sign = FG_MASK(unsigned, s->bytes[1] >> 7);
    s->lowest = BELOW_BITS + SPARSE_POSITIONS - 1 - width;
    next_term(s);
}

#endif
