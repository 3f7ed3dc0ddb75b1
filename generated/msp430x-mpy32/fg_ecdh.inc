/* Diffie-Hellman (SEC 1, 3.3.1).
 *
 * Needs USES_LADDER, which chooses the multiplication.
 * Gives `ecdh`.
 */
#ifndef FG_ECDH_INC
#define FG_ECDH_INC

#include "fg_public_keys.inc"
#include "fg_scalars.inc"
#if USES_LADDER
#include "fg_ladder.inc"
#else
#include "fg_window.inc"
#endif

/* It is not inlined, so that its scalar is off the stack before the multiplication starts. */
static FG_NOINLINE int is_secret_key(fg_stack *stack, const uint8_t *secret)
{
    fg_mark(stack);
    scalar d;
    return read_scalar(stack, &d, secret);
}

static FG_NOINLINE fg_status diffie_hellman(fg_stack *stack, uint8_t *shared, const uint8_t *secret,
                                            const uint8_t *peer, size_t peer_length)
{
    fg_mark(stack);
    affine table[AGREEMENT_ENTRIES];
    fg_status status = is_secret_key(stack, secret) ? read_point(stack, table, peer, peer_length) : FG_ERROR_SECRET;
    if (status != FG_OK)
        return status;
    if (multiply_secret(stack, table, secret) != FG_OK)
        return FG_ERROR_FAULT;
    fe_to_bytes(shared, &table->x);
    return FG_OK;
}

fg_status NAME(ecdh)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, size_t peer_length)
{
    FG_STACK(stack);
    fg_status status = diffie_hellman(stack, shared, secret, peer, peer_length);
    fg_scrub(stack);
    return fg_zero_on_failure(status, shared, FE_BYTES);
}

#endif
