/* Short signatures of Zhang, Safavi-Naini and Susilo (2004): G / (h + secret), for the message's hash h.
 *
 * Needs the constant PAIRING_OF_GENERATORS, to verify.
 * Gives zss_keygen, zss_public_key, zss_sign and zss_verify, as they are wanted.
 */
#ifndef FG_ZSS_INC
#define FG_ZSS_INC

#include "fg_bilinear.inc"
#include "fg_scalars.inc"
#if SYMMETRIC
#include "fg_relative_comb.inc"
#else
#include "fg_twist_comb.inc"
#endif
#if WITH_ZSS_SIGN
#include "fg_g2_keys.inc"
#endif
#if WITH_ZSS_SIGN && !SYMMETRIC
#include "fg_generator.inc"
#endif

static FG_NOINLINE fg_status hash_to_scalar(fg_stack *stack, scalar *h, const fg_piece *message, const fg_piece *tag)
{
    fg_mark(stack);
    uint8_t drawn[BLOCKS_FOR(SCALAR_BITS) * BLOCK_BYTES];
    expander source;
    if (expand(stack, &source, BLOCKS_FOR(SCALAR_BITS), message, tag) != FG_OK)
        return FG_ERROR_LENGTH;
    draw_blocks(stack, drawn, BLOCKS_FOR(SCALAR_BITS), &source);
    reduce(stack, h, drawn, sizeof drawn);
    return FG_OK;
}

#if WITH_ZSS_SIGN

fg_status NAME(zss_keygen)(uint8_t *secret, uint8_t *pub, const fg_rng *rng)
{
    return g2_keygen(secret, SCALAR_BYTES, pub, rng);
}

fg_status NAME(zss_public_key)(uint8_t *pub, const uint8_t *secret)
{
    return g2_public_key(pub, secret, SCALAR_BYTES);
}

static FG_NOINLINE fg_status sign_zss(fg_stack *stack, uint8_t *sig, const uint8_t *secret, const fg_piece *message,
                                      const fg_piece *tag)
{
    fg_mark(stack);
    uint8_t k[SCALAR_BYTES];
    scalar h, d;
    affine signature;
    if (hash_to_scalar(stack, &h, message, tag) != FG_OK)
        return FG_ERROR_LENGTH;
    if (!read_scalar(stack, &d, secret))
        return FG_ERROR_SECRET;
    scalar_add(&d, &d, &h);
    if (scalar_is_zero(&d))
        return FG_ERROR_POINT;
    scalar_inv(&d, &d);
    divide_by_radix(stack, &d, &d);
    divide_by_radix(stack, &d, &d);
    write_scalar(stack, k, &d);
#if SYMMETRIC
    point sum;
    multiply_relative_comb(stack, &sum, k);
    if (to_checked_affine(stack, &signature, &sum) != FG_OK)
        return FG_ERROR_FAULT;
#else
    if (!generator_multiple(stack, &signature, k))
        return FG_ERROR_FAULT;
#endif
    encode(stack, sig, &signature, 1);
    return FG_OK;
}

fg_status NAME(zss_sign)(uint8_t *sig, const uint8_t *secret, const uint8_t *message, size_t length, const uint8_t *tag,
                         size_t tag_length)
{
    FG_STACK(stack);
    const fg_piece text = {message, length}, domain = {tag, tag_length};
    fg_status status = sign_zss(stack, sig, secret, &text, &domain);
    fg_scrub(stack);
    return fg_zero_on_failure(status, sig, SIGNATURE_BYTES);
}
#endif

#if WITH_ZSS_VERIFY
/* q = q + h times G2's generator. Returns 0 for the point at infinity. */
static FG_NOINLINE int add_multiple(fg_stack *stack, twist_affine *q, scalar *h)
{
    fg_mark(stack);
    uint8_t k[SCALAR_BYTES];
    twist_point sum;
    write_scalar(stack, k, h);
    twist_multiply_generator(stack, &sum, k);
    twist_add_complete(&sum, q);
    return twist_to_affine(stack, q, &sum);
}

static FG_NOINLINE int is_pairing_of_generators(fg_stack *stack, const gt *e)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(gt);
    return gt_equal(stack, e, FG_FETCH(PAIRING_OF_GENERATORS));
}

/* The key needs no check of its own: key + h G2 lies in G2 just if the key does, and the Miller loop shows that. */
static FG_NOINLINE fg_status pair_zss(fg_stack *stack, gt *e, const uint8_t *sig, const fg_piece *pub,
                                      const fg_piece *message, const fg_piece *tag)
{
    fg_mark(stack);
    FG_NEVER_REACHES(multiply_by_pair); /* There is only one pair. */
    pair only;
    scalar h;
    fg_status status = hash_to_scalar(stack, &h, message, tag);
    if (status != FG_OK || (status = read_g1(stack, &only.p, sig, SIGNATURE_BYTES)) != FG_OK
        || (status = read_g2_for_pairing(stack, &only.q, pub->bytes, pub->length)) != FG_OK)
        return status;
    if (!add_multiple(stack, &only.q, &h))
        return FG_ERROR_SIGNATURE;
    return miller_product(stack, e, &only, &only + 1) ? FG_OK : FG_ERROR_POINT;
}

fg_status NAME(zss_verify)(const uint8_t *sig, const uint8_t *pub, size_t pub_length, const uint8_t *message,
                           size_t length, const uint8_t *tag, size_t tag_length)
{
    FG_NO_STACK(stack);
    const fg_piece key = {pub, pub_length}, text = {message, length}, domain = {tag, tag_length};
    gt e;
    fg_status status = pair_zss(stack, &e, sig, &key, &text, &domain);
    if (status != FG_OK)
        return status;
    final_power(stack, &e);
    return is_pairing_of_generators(stack, &e) ? FG_OK : FG_ERROR_SIGNATURE;
}
#endif

#endif
