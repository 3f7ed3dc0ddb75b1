/* Short signatures of Boneh, Lynn and Shacham (2001): the secret times the message's hash in G1.
 *
 * Needs the constant G2_GENERATOR, to verify.
 * Gives bls_keygen, bls_public_key, bls_sign and bls_verify, as they are wanted.
 */
#ifndef FG_BLS_INC
#define FG_BLS_INC

#include "fg_bilinear.inc"
#if WITH_BLS_SIGN
#include "fg_g2_keys.inc"
#endif

#if WITH_BLS_SIGN

fg_status NAME(bls_keygen)(uint8_t *secret, uint8_t *pub, const fg_rng *rng)
{
    return g2_keygen(secret, BLS_SECRET_BYTES, pub, rng);
}

fg_status NAME(bls_public_key)(uint8_t *pub, const uint8_t *secret)
{
    return g2_public_key(pub, secret, BLS_SECRET_BYTES);
}

#if BLS_SECRET_BYTES < SCALAR_BYTES
#include "fg_short_secret.inc"
#else
#include "fg_window.inc"

static FG_NOINLINE fg_status sign_bls(fg_stack *stack, uint8_t *sig, const uint8_t *secret, const fg_piece *message,
                                      const fg_piece *tag)
{
    fg_mark(stack);
    uint8_t k[SCALAR_BYTES];
    affine table[TABLE_ENTRIES];
    fg_status status = hash(stack, table, message, tag);
    if (status != FG_OK)
        return status;
    if (!read_secret(stack, k, secret, BLS_SECRET_BYTES))
        return FG_ERROR_SECRET;
    fill_table(stack, table);
    if (multiply_table(stack, table, k) != FG_OK)
        return FG_ERROR_FAULT;
    encode(stack, sig, table, 1);
    return FG_OK;
}
#endif

fg_status NAME(bls_sign)(uint8_t *sig, const uint8_t *secret, const uint8_t *message, size_t length, const uint8_t *tag,
                         size_t tag_length)
{
    FG_STACK(stack);
    const fg_piece text = {message, length}, domain = {tag, tag_length};
    fg_status status = sign_bls(stack, sig, secret, &text, &domain);
    fg_scrub(stack);
    return fg_zero_on_failure(status, sig, SIGNATURE_BYTES);
}
#endif

#if WITH_BLS_VERIFY
static FG_NOINLINE int is_one(fg_stack *stack, const gt *e)
{
    fg_mark(stack);
    gt one;
    gt_one(stack, &one);
    return gt_equal(stack, e, &one);
}

static FG_NOINLINE fg_status pair_bls(fg_stack *stack, gt *e, const uint8_t *sig, const fg_piece *pub,
                                      const fg_piece *message, const fg_piece *tag)
{
    fg_mark(stack);
    pair pairs[2];
    fg_status status = hash(stack, &pairs[0].p, message, tag);
    if (status != FG_OK || (status = read_g1(stack, &pairs[1].p, sig, SIGNATURE_BYTES)) != FG_OK
        || (status = read_g2_for_pairing(stack, &pairs[0].q, pub->bytes, pub->length)) != FG_OK)
        return status;
    negate_if(&pairs[1].p, 1);
    FG_READ_TABLE(&pairs[1].q, FG_ROM(G2_GENERATOR), sizeof G2_GENERATOR);
    return miller_product(stack, e, ELEMENTS(pairs)) ? FG_OK : FG_ERROR_POINT;
}

/* e(hash, key) e(-sig, generator) = 1, with one final power for both. */
fg_status NAME(bls_verify)(const uint8_t *sig, const uint8_t *pub, size_t pub_length, const uint8_t *message,
                           size_t length, const uint8_t *tag, size_t tag_length)
{
    FG_NO_STACK(stack);
    const fg_piece key = {pub, pub_length}, text = {message, length}, domain = {tag, tag_length};
    gt e;
    fg_status status = pair_bls(stack, &e, sig, &key, &text, &domain);
    if (status != FG_OK)
        return status;
    final_power(stack, &e);
    return is_one(stack, &e) ? FG_OK : FG_ERROR_SIGNATURE;
}
#endif

#endif
