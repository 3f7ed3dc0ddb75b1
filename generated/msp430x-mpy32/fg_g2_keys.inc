/* The keys of ZSS and BLS: a secret of `size` bytes, and its multiple of G2's generator.
 *
 * Needs SCALAR_BYTES.
 * Gives g2_keygen, g2_public_key and read_secret.
 */
#ifndef FG_G2_KEYS_INC
#define FG_G2_KEYS_INC

#include "fg_bilinear.inc"
#include "fg_scalars.inc"
#if SYMMETRIC
#include "fg_relative_comb.inc"
#else
#include "fg_twist_comb.inc"
#endif

/* At most half of all draws are out of range, so a source that fails this often is broken. */
#define MOST_DRAWS 128

/* Pads the secret to a scalar's length. Returns whether it is from 1 to n - 1. */
static FG_NOINLINE int read_secret(fg_stack *stack, uint8_t *padded, const uint8_t *secret, size_t size)
{
    fg_mark(stack);
    scalar d;
    fg_wipe(padded, SCALAR_BYTES);
    fg_copy(padded + SCALAR_BYTES - size, secret, size);
    return read_scalar(stack, &d, padded);
}

static FG_NOINLINE fg_status derive_g2_key(fg_stack *stack, uint8_t *pub, const uint8_t *secret, size_t size)
{
    fg_mark(stack);
    uint8_t padded[SCALAR_BYTES];
    twist_point multiple;
    twist_affine q;
    if (!read_secret(stack, padded, secret, size))
        return FG_ERROR_SECRET;
    twist_multiply_generator(stack, &multiple, padded);
    if (!twist_to_affine(stack, &q, &multiple) || !twist_is_on_curve(stack, &q))
        return FG_ERROR_FAULT;
    twist_encode(stack, pub, &q, 0);
    return FG_OK;
}

static FG_NOINLINE fg_status draw_g2_key(fg_stack *stack, uint8_t *secret, size_t size, uint8_t *pub, const fg_rng *rng)
{
    fg_mark(stack);
    for (unsigned tries = 0; tries < MOST_DRAWS && fg_draw(rng, secret, size) == FG_OK; tries++) {
        if (size == SCALAR_BYTES)
            secret[0] &= 0xff >> SPARE_BITS;
        const fg_status status = derive_g2_key(stack, pub, secret, size);
        if (status != FG_ERROR_SECRET)
            return status;
    }
    return FG_ERROR_RANDOM;
}

FG_HELPER fg_status g2_public_key(uint8_t *pub, const uint8_t *secret, size_t size)
{
    FG_STACK(stack);
    fg_status status = derive_g2_key(stack, pub, secret, size);
    fg_scrub(stack);
    return fg_zero_on_failure(status, pub, G2_BYTES);
}

FG_HELPER fg_status g2_keygen(uint8_t *secret, size_t size, uint8_t *pub, const fg_rng *rng)
{
    FG_STACK(stack);
    fg_status status = draw_g2_key(stack, secret, size, pub, rng);
    fg_scrub(stack);
    return fg_zero_on_failure(fg_zero_on_failure(status, secret, size), pub, G2_BYTES);
}

#endif
