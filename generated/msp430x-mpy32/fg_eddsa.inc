/* Ed25519 (RFC 8032). Verification is strict about encodings and keys, and does not multiply by the cofactor.
 *
 * Needs the constants CURVE_A and CURVE_D.
 * Gives eddsa_keygen, eddsa_public_key, eddsa_sign and eddsa_verify, as they are wanted.
 */
#ifndef FG_EDDSA_INC
#define FG_EDDSA_INC

#include "fg_clamp.inc"
#include "fg_points.inc"
#include "fg_scalars.inc"
#include "fg_sha512.h"
#if WITH_EDDSA_SIGN
#include "fg_comb.inc"
#endif
#if WITH_EDDSA_VERIFY
#include "fg_interleave.inc"
#endif

#define SIGN_BIT 0x80u

static FG_NOINLINE void write_edwards(fg_stack *stack, uint8_t *out, point *p)
{
    fg_mark(stack);
    fe_inv(&p->z, &p->z);
    fe_mul(&p->x, &p->x, &p->z);
    fe_mul(&p->y, &p->y, &p->z);
    write_element(stack, out, &p->y);
    out[FE_BYTES - 1] |= (uint8_t)(FG_MASK(uint8_t, fe_low_bit(&p->x)) & SIGN_BIT);
}

/* Starts a hash with one or two encoded values. `second` may be NULL. */
FG_HELPER void start_hash(fg_stack *stack, fg_sha512_context *context, const uint8_t *first, const uint8_t *second)
{
    fg_mark(stack);
    fg_sha2_start(FG_SHA2_512, context->words);
    fg_sha2_absorb(stack, FG_SHA2_512, context->words, first, FE_BYTES);
    fg_sha2_absorb(stack, FG_SHA2_512, context->words, second, second ? FE_BYTES : 0);
}

static FG_NOINLINE void finish_hash(fg_stack *stack, scalar *r, fg_sha512_context *context)
{
    fg_mark(stack);
    uint8_t digest[FG_SHA512_BYTES], reversed[FG_SHA512_BYTES];
    fg_sha2_finish(stack, FG_SHA2_512, context->words, digest);
    fg_reverse(reversed, digest, sizeof digest);
    reduce(stack, r, reversed, sizeof reversed);
}

#if WITH_EDDSA_SIGN

static FG_NOINLINE fg_status write_multiple(fg_stack *stack, uint8_t *out, const uint8_t *k)
{
    fg_mark(stack);
    point p;
    multiply_generator(stack, &p, k);
    if (!is_on_curve(stack, &p))
        return FG_ERROR_FAULT;
    write_edwards(stack, out, &p);
    return FG_OK;
}

/* `expanded` gets the secret scalar, big-endian, and then the key for nonces. */
static FG_NOINLINE void expand_seed(fg_stack *stack, uint8_t *expanded, const uint8_t *seed)
{
    fg_mark(stack);
    uint8_t digest[FG_SHA512_BYTES];
    fg_sha512_context context;
    start_hash(stack, &context, seed, NULL);
    fg_sha2_finish(stack, FG_SHA2_512, context.words, digest);
    clamp(expanded, digest);
    fg_copy(expanded + FE_BYTES, digest + FE_BYTES, FE_BYTES);
}

static FG_NOINLINE void hash_message(fg_stack *stack, scalar *r, const uint8_t *first, const uint8_t *second,
                                     const uint8_t *message, size_t length)
{
    fg_mark(stack);
    fg_sha512_context context;
    start_hash(stack, &context, first, second);
    fg_sha2_absorb(stack, FG_SHA2_512, context.words, message, length);
    finish_hash(stack, r, &context);
}

static FG_NOINLINE fg_status derive_edwards_key(fg_stack *stack, uint8_t *pub, const uint8_t *seed)
{
    fg_mark(stack);
    uint8_t expanded[2 * FE_BYTES];
    expand_seed(stack, expanded, seed);
    return write_multiple(stack, pub, expanded);
}

fg_status NAME(eddsa_public_key)(uint8_t *pub, const uint8_t *seed)
{
    FG_STACK(stack);
    fg_status status = derive_edwards_key(stack, pub, seed);
    fg_scrub(stack);
    return fg_zero_on_failure(status, pub, FE_BYTES);
}

fg_status NAME(eddsa_keygen)(uint8_t *seed, uint8_t *pub, const fg_rng *rng)
{
    FG_STACK(stack);
    fg_mark(stack); /* for a draw that fails halfway */
    fg_status status = fg_draw(rng, seed, FE_BYTES);
    if (status == FG_OK)
        status = derive_edwards_key(stack, pub, seed);
    fg_scrub(stack);
    return fg_zero_on_failure(fg_zero_on_failure(status, seed, FE_BYTES), pub, FE_BYTES);
}

/* `sig` is written last: if it overlapped the message, two challenges could share one nonce. */
static FG_NOINLINE fg_status sign_message(fg_stack *stack, uint8_t *sig, const uint8_t *seed, const uint8_t *message,
                                          size_t length)
{
    fg_mark(stack);
    uint8_t expanded[2 * FE_BYTES], pub[FE_BYTES], commitment[FE_BYTES], bytes[SCALAR_BYTES];
    scalar nonce, challenge, secret;
    expand_seed(stack, expanded, seed);
    if (write_multiple(stack, pub, expanded) != FG_OK)
        return FG_ERROR_FAULT;
    hash_message(stack, &nonce, expanded + FE_BYTES, NULL, message, length);
    write_scalar(stack, bytes, &nonce);
    if (write_multiple(stack, commitment, bytes) != FG_OK)
        return FG_ERROR_FAULT;
    hash_message(stack, &challenge, commitment, pub, message, length);
    reduce(stack, &secret, expanded, FE_BYTES);
    multiply_scalars(stack, &secret, &secret, &challenge);
    scalar_add(&secret, &secret, &nonce);
    write_scalar(stack, bytes, &secret);
    fg_copy(sig, commitment, FE_BYTES);
    fg_reverse(sig + FE_BYTES, bytes, SCALAR_BYTES);
    return FG_OK;
}

fg_status NAME(eddsa_sign)(uint8_t *sig, const uint8_t *seed, const uint8_t *message, size_t length)
{
    FG_STACK(stack);
    fg_status status = sign_message(stack, sig, seed, message, length);
    fg_scrub(stack);
    return fg_zero_on_failure(status, sig, FE_BYTES + SCALAR_BYTES);
}
#endif

#if WITH_EDDSA_VERIFY
/* Such keys are refused, since anyone can sign for them. All zeros, as in a slot that was never filled, is one. */
static FG_NOINLINE int has_small_order(fg_stack *stack, const affine *q)
{
    fg_mark(stack);
    point p;
    point_lift(&p, q);
    for (unsigned i = 0; i < COFACTOR_TWOS; i++)
        point_double(&p);
    return fe_is_zero(&p.x);
}

/* p = minus the encoded point. */
static FG_NOINLINE fg_status read_negated(fg_stack *stack, affine *p, const uint8_t *in)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fe);
    uint8_t bytes[FE_BYTES];
    fe one, denominator;
    int is_odd = in[FE_BYTES - 1] >= SIGN_BIT;
    fg_reverse(bytes, in, FE_BYTES);
    bytes[0] &= SIGN_BIT - 1;
    if (fe_from_bytes(&p->y, bytes) != FG_OK)
        return FG_ERROR_ENCODING;
    fe_one(&one);
    fe_sqr(&p->x, &p->y);
    fe_mul(&denominator, &p->x, FG_FETCH(CURVE_D));
    fe_sub(&denominator, &denominator, FG_FETCH(CURVE_A));
    fe_inv(&denominator, &denominator);
    fe_sub(&p->x, &p->x, &one);
    fe_mul(&p->x, &p->x, &denominator);
    if (fe_sqrt(&p->x, &p->x) != FG_OK)
        return FG_ERROR_POINT;
    normalise(p, &one);
    negate_if(p, !is_odd);
    return has_small_order(stack, p) ? FG_ERROR_POINT : FG_OK;
}

/* Whether s G + challenge * (the table's point) has the expected encoding. */
static FG_NOINLINE int is_commitment(fg_stack *stack, const uint8_t *expected, scalar *s, scalar *challenge,
                                     const affine *table)
{
    fg_mark(stack);
    uint8_t found[FE_BYTES], difference = 0;
    point sum;
    multiply_both(stack, &sum, s, challenge, table);
    write_edwards(stack, found, &sum);
    for (unsigned i = 0; i < FE_BYTES; i++)
        difference |= found[i] ^ expected[i];
    return !difference;
}

static FG_NOINLINE fg_status check_equation(fg_stack *stack, const uint8_t *sig, const uint8_t *pub, scalar *challenge)
{
    fg_mark(stack);
    uint8_t bytes[SCALAR_BYTES];
    affine table[TABLE_ENTRIES];
    scalar s;
    fg_status status = read_negated(stack, table, pub);
    if (status != FG_OK)
        return status;
    fg_reverse(bytes, sig + FE_BYTES, SCALAR_BYTES);
    if (!reduce_short(stack, &s, bytes, sizeof bytes))
        return FG_ERROR_SIGNATURE;
    fill_table(stack, table);
    return is_commitment(stack, sig, &s, challenge, table) ? FG_OK : FG_ERROR_SIGNATURE;
}

void NAME(eddsa_verify_init)(NAME(eddsa_verifier) *verifier, const uint8_t *sig, const uint8_t *pub)
{
    FG_NO_STACK(stack);
    fg_copy(verifier->sig, sig, sizeof verifier->sig);
    fg_copy(verifier->pub, pub, sizeof verifier->pub);
    start_hash(stack, &verifier->hash, sig, pub);
}

void NAME(eddsa_verify_update)(NAME(eddsa_verifier) *verifier, const uint8_t *message, size_t length)
{
    FG_NO_STACK(stack);
    fg_sha2_absorb(stack, FG_SHA2_512, verifier->hash.words, message, length);
}

fg_status NAME(eddsa_verify_final)(NAME(eddsa_verifier) *verifier)
{
    FG_NO_STACK(stack);
    scalar challenge;
    finish_hash(stack, &challenge, &verifier->hash);
    return check_equation(stack, verifier->sig, verifier->pub, &challenge);
}

fg_status NAME(eddsa_verify)(const uint8_t *sig, const uint8_t *pub, const uint8_t *message, size_t length)
{
    NAME(eddsa_verifier) verifier;
    NAME(eddsa_verify_init)(&verifier, sig, pub);
    NAME(eddsa_verify_update)(&verifier, message, length);
    return NAME(eddsa_verify_final)(&verifier);
}
#endif

#endif
