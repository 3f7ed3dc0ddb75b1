/* Checks and conversions of public keys. Every operation that reads such a key offers them.
 *
 * Needs the type `affine`.
 * Gives public_key_check, public_key_compress and public_key_decompress.
 */
#ifndef FG_PUBLIC_KEYS_INC
#define FG_PUBLIC_KEYS_INC

#include "fg_encoding.inc"

fg_status NAME(public_key_check)(const uint8_t *pub, size_t pub_length)
{
    FG_NO_STACK(stack);
    affine p;
    return read_point(stack, &p, pub, pub_length);
}

fg_status NAME(public_key_compress)(uint8_t *out, const uint8_t *pub, size_t pub_length)
{
    FG_NO_STACK(stack);
    affine p;
    fg_status status = read_point(stack, &p, pub, pub_length);
    if (status == FG_OK) {
        out[0] = (uint8_t)(COMPRESSED + y_bit(stack, &p));
        fe_to_bytes(out + 1, &p.x);
    }
    return fg_zero_on_failure(status, out, COMPRESSED_BYTES);
}

fg_status NAME(public_key_decompress)(uint8_t *out, const uint8_t *pub, size_t pub_length)
{
    FG_NO_STACK(stack);
    affine p;
    fg_status status = read_point(stack, &p, pub, pub_length);
    if (status == FG_OK)
        write_point(stack, out, &p);
    return fg_zero_on_failure(status, out, PUBLIC_BYTES);
}

#endif
