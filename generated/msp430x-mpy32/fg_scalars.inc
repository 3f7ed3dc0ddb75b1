/* Numbers modulo the order n. Outside the type `scalar` they are SCALAR_BYTES big-endian bytes.
 *
 * A scalar's words hold the number itself, since each conversion to or from Montgomery's form would cost a product.
 * So with that form's radix R, scalar_mul gives a b / R and scalar_inv gives R^2 / a, and callers make up for that.
 * For other forms R is 1.
 *
 * Needs the functions of the field modulo n, and the constants ORDER, RADIX and CHUNK_WEIGHT. The last two are in the
 * field's form, so scalar_mul multiplies by just them.
 * Gives read_scalar, write_scalar, multiply_scalars, divide_by_radix, reduce, reduce_short,
 * drop_spare_bits and digest_to_scalar.
 */
#ifndef FG_SCALARS_INC
#define FG_SCALARS_INC

#define SPARE_BITS (8 * SCALAR_BYTES - SCALAR_BITS)

/* Subtracts n, unless r is below it. Returns whether it was. */
FG_HELPER int reduce_once(fg_stack *stack, scalar *r)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fg_word[SCALAR_WORDS]);
    const fg_word *order = FG_FETCH(ORDER);
    const unsigned words = SCALAR_WORDS < FG_COUNT(r->words) ? SCALAR_WORDS : FG_COUNT(r->words);
    const fg_word is_below = fg_integer_add(r->words, order, words, FG_ONES, FG_ONES) ^ 1u;
    fg_integer_add(r->words, order, words, FG_MASK(fg_word, is_below), 0);
    return (int)is_below;
}

/* r = a number with no more bits than n, modulo n. For any number, it returns whether that was below n. */
static FG_NOINLINE int reduce_short(fg_stack *stack, scalar *r, const uint8_t *bytes, size_t length)
{
    fg_mark(stack);
    FG_YIELD();
    fg_integer_load(r->words, FG_COUNT(r->words), bytes, length);
    return reduce_once(stack, r);
}

/* Returns whether the number is from 1 to n - 1. */
static FG_NOINLINE int read_scalar(fg_stack *stack, scalar *r, const uint8_t *bytes)
{
    fg_mark(stack);
    const int is_below = reduce_short(stack, r, bytes, SCALAR_BYTES);
    return is_below & (scalar_is_zero(r) ^ 1); /* a negation might branch, and tell the two failures apart */
}

/* It also reduces `a` fully. */
FG_INLINE void write_scalar(fg_stack *stack, uint8_t *bytes, scalar *a)
{
    for (unsigned i = 0; i != SCALAR_EXCESS; i++)
        reduce_once(stack, a);
    fg_integer_store(bytes, SCALAR_BYTES, a->words);
}

/* r = a b. */
FG_HELPER void multiply_scalars(fg_stack *stack, scalar *r, const scalar *a, const scalar *b)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(scalar);
    scalar_mul(r, a, b);
    scalar_mul(r, r, FG_FETCH(RADIX));
}

/* r = a / R. The reduction alone would be quicker, but beside an unrolled product it takes a kilobyte more. */
static FG_NOINLINE void divide_by_radix(fg_stack *stack, scalar *r, const scalar *a)
{
    fg_mark(stack);
    scalar one;
    fg_wipe(&one, sizeof one);
    one.words[0] = 1;
    scalar_mul(r, a, &one);
}

/* r = a big-endian number of any length, modulo n. It is read in chunks that are too short to reach n. */
FG_HELPER void reduce(fg_stack *stack, scalar *r, const uint8_t *bytes, size_t length)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(scalar);
    scalar chunk;
    size_t taken = length;
    while (taken > SCALAR_BYTES - 1)
        taken -= fg_opaque(SCALAR_BYTES - 1); /* or clang would call its division and multiplication */
    for (scalar *into = r; length; into = &chunk, taken = SCALAR_BYTES - 1) {
        fg_integer_load(into->words, FG_COUNT(into->words), bytes, taken);
        if (into != r) {
            scalar_mul(r, r, FG_FETCH(CHUNK_WEIGHT));
            scalar_add(r, r, &chunk);
        }
        bytes += taken;
        length -= taken;
    }
}

/* Keeps as many of the leftmost bits as n has: RFC 6979's bits2int. */
FG_HELPER void drop_spare_bits(uint8_t *bytes)
{
    for (unsigned i = SCALAR_BYTES; SPARE_BITS && i--;)
        bytes[i] = (uint8_t)(((i ? (unsigned)bytes[i - 1] << 8 : 0) | bytes[i]) >> SPARE_BITS);
}

/* r = the leftmost bits of a digest, modulo n, as ECDSA takes them. */
FG_HELPER void digest_to_scalar(fg_stack *stack, scalar *r, const uint8_t *digest, size_t length)
{
    fg_mark(stack);
    uint8_t leftmost[SCALAR_BYTES];
    if (length >= SCALAR_BYTES) {
        length = SCALAR_BYTES;
        if (SPARE_BITS) {
            fg_copy(leftmost, digest, SCALAR_BYTES);
            drop_spare_bits(leftmost);
            digest = leftmost;
        }
    }
    reduce_short(stack, r, digest, length);
}

#endif
