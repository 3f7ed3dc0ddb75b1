/* Numbers modulo the order n. Outside the type `scalar` they are SCALAR_BYTES big-endian bytes.
 *
 * Needs the functions of the field modulo n, and the constants CHUNK_WEIGHT and LEADING_BIT.
 * Gives read_scalar, reduce, reduce_short, drop_spare_bits and digest_to_scalar.
 */
#ifndef FG_SCALARS_INC
#define FG_SCALARS_INC

#define SPARE_BITS (8 * SCALAR_BYTES - SCALAR_BITS)

/* Returns whether the number is from 1 to n - 1. One that is too large is read as zero. */
FG_HELPER int read_scalar(fg_stack *stack, scalar *r, const uint8_t *bytes)
{
    fg_mark(stack);
    FG_YIELD();
    FG_IGNORE(scalar_from_bytes(r, bytes));
    return !scalar_is_zero(r);
}

/* r = a big-endian number of any length, modulo n. It is read in chunks that are too short to reach n. */
FG_HELPER void reduce(fg_stack *stack, scalar *r, const uint8_t *bytes, size_t length)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(scalar);
    uint8_t padded[SCALAR_BYTES];
    scalar chunk;
    size_t taken = length;
    while (taken > SCALAR_BYTES - 1)
        taken -= fg_opaque(SCALAR_BYTES - 1); /* or clang would call its division and multiplication */
    for (scalar *into = r; length; into = &chunk, taken = SCALAR_BYTES - 1) {
        fg_wipe(padded, SCALAR_BYTES - taken);
        fg_copy(padded + SCALAR_BYTES - taken, bytes, taken);
        FG_IGNORE(scalar_from_bytes(into, padded));
        if (into != r) {
            scalar_mul(r, r, FG_FETCH(CHUNK_WEIGHT));
            scalar_add(r, r, &chunk);
        }
        bytes += taken;
        length -= taken;
    }
}

/* As `reduce`, in a third of the time, for a number with no more bits than n. It overwrites the bytes. */
FG_HELPER void reduce_short(fg_stack *stack, scalar *r, uint8_t *bytes)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(scalar);
    scalar more;
    int leading = bytes[0] & 0x80 >> SPARE_BITS;
    bytes[0] &= 0x7f >> SPARE_BITS;
    FG_IGNORE(scalar_from_bytes(r, bytes));
    scalar_add(&more, r, FG_FETCH(LEADING_BIT));
    scalar_cmov(r, &more, leading);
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
    size_t missing = length < SCALAR_BYTES ? SCALAR_BYTES - length : 0;
    fg_wipe(leftmost, missing);
    fg_copy(leftmost + missing, digest, SCALAR_BYTES - missing);
    if (!missing)
        drop_spare_bits(leftmost);
    reduce_short(stack, r, leftmost);
}

#endif
