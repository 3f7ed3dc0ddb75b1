/* Key pairs for SEC 1's schemes, by rejection sampling.
 *
 * Needs SCALAR_BYTES.
 * Gives `keygen` and public_key.
 */
#ifndef FG_KEYGEN_INC
#define FG_KEYGEN_INC

#include "fg_encoding.inc"
#include "fg_generator.inc"
#include "fg_scalars.inc"

/* At most half of all candidates are out of range, so a source that fails this often is broken. */
#define MOST_CANDIDATES 128

static FG_NOINLINE fg_status derive_public_key(fg_stack *stack, uint8_t *pub, const uint8_t *secret)
{
    fg_mark(stack);
    scalar d;
    affine q;
    if (!read_scalar(stack, &d, secret))
        return FG_ERROR_SECRET;
    if (!generator_multiple(stack, &q, secret))
        return FG_ERROR_FAULT;
    write_point(stack, pub, &q);
    return FG_OK;
}

fg_status NAME(public_key)(uint8_t *pub, const uint8_t *secret)
{
    FG_STACK(stack);
    fg_status status = derive_public_key(stack, pub, secret);
    fg_scrub(stack);
    return fg_zero_on_failure(status, pub, PUBLIC_BYTES);
}

static FG_NOINLINE fg_status draw_key(fg_stack *stack, uint8_t *secret, uint8_t *pub, const fg_rng *rng)
{
    fg_mark(stack);
    for (unsigned tries = 0; tries < MOST_CANDIDATES && fg_draw(rng, secret, SCALAR_BYTES) == FG_OK; tries++) {
        secret[0] &= 0xff >> SPARE_BITS;
        const fg_status status = derive_public_key(stack, pub, secret);
        if (status != FG_ERROR_SECRET)
            return status;
    }
    return FG_ERROR_RANDOM;
}

fg_status NAME(keygen)(uint8_t *secret, uint8_t *pub, const fg_rng *rng)
{
    FG_STACK(stack);
    fg_status status = draw_key(stack, secret, pub, rng);
    fg_scrub(stack);
    return fg_zero_on_failure(fg_zero_on_failure(status, secret, SCALAR_BYTES), pub, PUBLIC_BYTES);
}

#endif
