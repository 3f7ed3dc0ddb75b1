/* The types of a set's constants, and what its field's functions leave open. */

/* A table's entry is an earlier one, moved up some positions, plus or minus the first. */
typedef struct { uint8_t from, positions, subtracts, is_negated; } recipe;

/* The bits low + i times the bits high - i, for each i below length. */
typedef struct { uint16_t low, high, length; } bit_products;

#ifdef ORDER_NAME
typedef struct {
    scalar reciprocal;     /* k times this is the multiple of the vector that (k, 0) holds */
    scalar sizes[2];       /* of the vector's coordinates */
    fg_word positive[2];   /* all ones for those that are */
    fg_word parity, slope; /* the quotient must be parity + slope * k modulo 2 */
} lattice_vector;
#endif

#define fe_flip(r, bit) ((r)->words[0] = (fg_word)((r)->words[0] ^ (fg_word)(bit)))
#define fe_copy(r, a) fg_copy_words(r, a, sizeof(fe))

/* Of the element's encoding. */
FG_HELPER int fe_low_bit(fg_stack *stack, const fe *a)
{
    fg_mark(stack);
    uint8_t bytes[FE_BYTES];
    fe_to_bytes(bytes, a);
    return bytes[FE_BYTES - 1] & 1;
}
#define fe_low_bit(...) fe_low_bit(stack, __VA_ARGS__)
