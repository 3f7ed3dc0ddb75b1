/* Schnorr signatures (e, s): e is SHA-256 of the uncompressed k G and the digest, and s = k + e d.
 *
 * Needs SCALAR_BYTES.
 * Gives ecss_sign and ecss_verify, as they are wanted.
 */
#ifndef FG_ECSS_INC
#define FG_ECSS_INC

#include "fg_encoding.inc"
#include "fg_scalars.inc"
#include "fg_sha256.h"
#if WITH_ECSS_SIGN
#include "fg_signing.inc"
#endif
#if WITH_ECSS_VERIFY
#include "fg_verifying.inc"
#endif

static FG_NOINLINE void challenge(fg_stack *stack, scalar *e, const affine *commitment, const uint8_t *digest,
                                  size_t digest_length)
{
    fg_mark(stack);
    uint8_t bytes[PUBLIC_BYTES > FG_SHA256_BYTES ? PUBLIC_BYTES : FG_SHA256_BYTES];
    fg_sha256_context context;
    write_point(stack, bytes, commitment);
    fg_sha2_start(FG_SHA2_256, context.words);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, bytes, PUBLIC_BYTES);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, digest, digest_length);
    fg_sha2_finish(stack, FG_SHA2_256, context.words, bytes);
    digest_to_scalar(stack, e, bytes, FG_SHA256_BYTES);
}

#if WITH_ECSS_SIGN
static const char ECSS_TAG[TAG_BYTES + 1] FG_TABLE(ecss_tag) = "ECSS";

static FG_NOINLINE void schnorr_equation(fg_stack *stack, scalar *e, scalar *proof, signer *s)
{
    fg_mark(stack);
    challenge(stack, e, &s->commitment, s->digest, s->digest_length);
    multiply_scalars(stack, proof, e, &s->d);
    scalar_add(proof, proof, &s->k);
}

fg_status NAME(ecss_sign)(uint8_t *sig, const uint8_t *secret, const uint8_t *digest, size_t digest_length,
                          const fg_rng *rng)
{
    FG_FETCH_BUFFER(ECSS_TAG);
    return sign(sig, secret, digest, digest_length, rng, FG_FETCH(ECSS_TAG), schnorr_equation);
}
#endif

#if WITH_ECSS_VERIFY
fg_status NAME(ecss_verify)(const uint8_t *sig, const uint8_t *pub, size_t pub_length, const uint8_t *digest,
                            size_t digest_length)
{
    FG_NO_STACK(stack);
    affine table[TABLE_ENTRIES];
    scalar e, s;
    fg_status status = read_signed(stack, table, &e, &s, sig, pub, pub_length, digest_length);
    if (status != FG_OK)
        return status;
    negate_if(table, 1);
    fill_table(stack, table);
    if (!sum_to_affine(stack, table, &s, &e))
        return FG_ERROR_SIGNATURE;
    challenge(stack, &s, table, digest, digest_length);
    return scalar_equal(&s, &e) ? FG_OK : FG_ERROR_SIGNATURE;
}
#endif

#endif
