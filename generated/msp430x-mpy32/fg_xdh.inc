/* X25519 (RFC 7748) and its analogues. Public keys are computed on the Edwards curve, where a comb is quicker than
 * the ladder.
 *
 * Needs the constant TOP_BIT_WEIGHT.
 * Gives xdh_keygen, xdh_public_key and `xdh`.
 */
#ifndef FG_XDH_INC
#define FG_XDH_INC

#include "fg_clamp.inc"
#include "fg_comb.inc"
#include "fg_ladder.inc"
#include "fg_points.inc"

FG_INLINE fg_status write_coordinate(fg_stack *stack, uint8_t *out, const fe *u)
{
    write_element(stack, out, u);
    return fe_is_zero(u) ? FG_ERROR_POINT : FG_OK;
}

static FG_NOINLINE fg_status derive_coordinate(fg_stack *stack, uint8_t *pub, const uint8_t *secret)
{
    fg_mark(stack);
    uint8_t k[FE_BYTES];
    point p;
    clamp(k, secret);
    multiply_generator(stack, &p, k);
    if (!is_on_curve(stack, &p))
        return FG_ERROR_FAULT;
    fe_sub(&p.x, &p.z, &p.y);
    fe_inv(&p.x, &p.x);
    fe_add(&p.y, &p.z, &p.y);
    fe_mul(&p.x, &p.x, &p.y);
    return write_coordinate(stack, pub, &p.x);
}

fg_status NAME(xdh_public_key)(uint8_t *pub, const uint8_t *secret)
{
    FG_STACK(stack);
    fg_status status = derive_coordinate(stack, pub, secret);
    fg_scrub(stack);
    return fg_zero_on_failure(status, pub, FE_BYTES);
}

fg_status NAME(xdh_keygen)(uint8_t *secret, uint8_t *pub, const fg_rng *rng)
{
    FG_STACK(stack);
    fg_mark(stack); /* for a draw that fails halfway */
    fg_status status = fg_draw(rng, secret, FE_BYTES);
    if (status == FG_OK)
        status = derive_coordinate(stack, pub, secret);
    fg_scrub(stack);
    return fg_zero_on_failure(fg_zero_on_failure(status, secret, FE_BYTES), pub, FE_BYTES);
}

static FG_NOINLINE fg_status multiply_coordinate(fg_stack *stack, uint8_t *shared, const uint8_t *secret,
                                                 const uint8_t *peer)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fe);
    uint8_t bytes[FE_BYTES];
    fe u;
    fg_reverse(bytes, peer, FE_BYTES);
    bytes[0] &= TOP_BIT - 1; /* what is left is below p */
    FG_IGNORE(fe_from_bytes(&u, bytes));
    if (peer[FE_BYTES - 1] & TOP_BIT)
        fe_add(&u, &u, FG_FETCH(TOP_BIT_WEIGHT));
    clamp(bytes, secret);
    ladder(stack, &u, bytes);
    return write_coordinate(stack, shared, &u);
}

fg_status NAME(xdh)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer)
{
    FG_STACK(stack);
    fg_status status = multiply_coordinate(stack, shared, secret, peer);
    fg_scrub(stack);
    return status;
}

#endif
