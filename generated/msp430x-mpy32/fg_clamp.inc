/* The secrets and elements of RFC 7748 and RFC 8032, which are little-endian.
 *
 * Needs COFACTOR_TWOS.
 * Gives `clamp` and write_element.
 */
#ifndef FG_CLAMP_INC
#define FG_CLAMP_INC

#define TOP_BIT (1u << (FE_BITS - 1) % 8)

/* Makes a big-endian scalar k from a secret. Its lowest bits are cleared for the cofactor, and its top bit is set. */
FG_HELPER void clamp(uint8_t *k, const uint8_t *secret)
{
    fg_reverse(k, secret, FE_BYTES);
    for (unsigned bit = 0; bit + 1 <= COFACTOR_TWOS; bit++)
        k[FE_BYTES - 1 - bit / 8] &= (uint8_t)~(1u << bit % 8);
    k[0] = (uint8_t)((k[0] & (TOP_BIT - 1)) | TOP_BIT);
}

FG_HELPER void write_element(fg_stack *stack, uint8_t *out, const fe *a)
{
    fg_mark(stack);
    uint8_t bytes[FE_BYTES];
    fe_to_bytes(bytes, a);
    fg_reverse(out, bytes, FE_BYTES);
}

#endif
