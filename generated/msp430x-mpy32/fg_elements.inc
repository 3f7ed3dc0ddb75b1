/* The types of a set's constants, and small operations on field elements.
 *
 * Needs the types `fe` and `scalar`, and the field's functions.
 * Gives the types `recipe`, `bit_products` and `lattice_vector`, and fe_copy, fe_flip and fe_low_bit.
 */
#ifndef FG_ELEMENTS_INC
#define FG_ELEMENTS_INC

/* How to compute one entry of a table of multiples: take the earlier entry `from`, apply next_position so many
 * times, and add or subtract the first entry. */
typedef struct { uint8_t from, positions, subtracts, is_negated; } recipe;

/* A run of terms in a quadratic form: bit low + i times bit high - i, for each i below length. */
typedef struct { uint16_t low, high, length; } bit_products;

#if HAS_SCALARS
/* One vector of the lattice by which fg_split.inc halves a scalar k. */
typedef struct {
    scalar reciprocal;     /* k times this is the multiple of the vector that (k, 0) holds */
    scalar sizes[2];       /* the absolute values of its coordinates */
    fg_word positive[2];   /* all ones for each coordinate that is positive */
    fg_word parity, slope; /* the quotient must be parity + slope * k modulo 2 */
} lattice_vector;
#endif

/* Adds 0 or 1 to an element of a binary field. */
#define fe_flip(r, bit) ((r)->words[0] = (fg_word)((r)->words[0] ^ (fg_word)(bit)))
#define fe_copy(r, a) fg_copy_words(r, a, sizeof(fe))

/* The lowest bit of the element's encoding, which may differ from that of its words. */
FG_HELPER int fe_low_bit(fg_stack *stack, const fe *a)
{
    fg_mark(stack);
    uint8_t bytes[FE_BYTES];
    fe_to_bytes(bytes, a);
    return bytes[FE_BYTES - 1] & 1;
}
#define fe_low_bit(...) fe_low_bit(stack, __VA_ARGS__)

#endif
