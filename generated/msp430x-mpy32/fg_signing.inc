/* What ECDSA and ECSS share in signing: the checks, and the nonces of RFC 6979.
 *
 * Needs SCALAR_BYTES.
 * Gives the types `signer` and signing_equation, and `sign`.
 */
#ifndef FG_SIGNING_INC
#define FG_SIGNING_INC

#include "fg_drbg_steps.inc"
#include "fg_generator.inc"
#include "fg_scalars.inc"

#define HEDGE_BYTES 32 /* random bytes that join the seed of the nonces, if there is an rng */
#define TAG_BYTES 4    /* of the name by which a scheme keeps its nonces apart */

typedef struct {
    scalar d, z, k;   /* the secret key, the digest and the nonce */
    affine commitment; /* k G */
    const uint8_t *digest;
    size_t digest_length;
} signer;

/* It is copied by words if it is aligned. */
typedef union {
    fg_drbg drbg;
    fg_word alignment;
} aligned_drbg;

/* Computes the two halves of a signature. */
typedef void signing_equation(fg_stack *stack, scalar *first, scalar *second, signer *s);

/* Two schemes must never share a nonce, whatever the rng gives. So a scheme other than ECDSA adds its tag, the
 * random bytes even if they are zeros, and the whole digest. Its seed is then longer than any of ECDSA's. */
static FG_NOINLINE fg_status seed_nonces(fg_stack *stack, fg_drbg *drbg, signer *s, const uint8_t *secret,
                                         const char *tag, const fg_rng *rng)
{
    fg_mark(stack);
    uint8_t seed[2 * SCALAR_BYTES + TAG_BYTES + HEDGE_BYTES], *end = seed + 2 * SCALAR_BYTES;
    fg_copy(seed, secret, SCALAR_BYTES);
    write_scalar(stack, seed + SCALAR_BYTES, &s->z);
    if (tag) {
        fg_copy(end, tag, TAG_BYTES);
        end += TAG_BYTES;
    }
    fg_wipe(end, HEDGE_BYTES);
    if (rng && fg_draw(rng, end, HEDGE_BYTES) != FG_OK)
        return FG_ERROR_RANDOM;
    if (rng || tag)
        end += HEDGE_BYTES;
    fg_drbg_start(drbg);
    fg_drbg_mix(stack, drbg, seed, (size_t)(end - seed), s->digest, tag ? s->digest_length : 0);
    return FG_OK;
}

/* Writes the signature. Returns 0 if a half of it is zero, which calls for another nonce. */
static FG_NOINLINE int solve(fg_stack *stack, uint8_t *sig, signer *s, signing_equation *equation)
{
    fg_mark(stack);
    scalar first, second;
    equation(stack, &first, &second, s);
    write_scalar(stack, sig, &first);
    write_scalar(stack, sig + SCALAR_BYTES, &second);
    return !(scalar_is_zero(&first) | scalar_is_zero(&second));
}

static FG_NOINLINE fg_status find_signature(fg_stack *stack, uint8_t *sig, const uint8_t *secret, const uint8_t *digest,
                                            size_t digest_length, const fg_rng *rng, const char *tag,
                                            signing_equation *equation)
{
    fg_mark(stack);
    uint8_t nonce[SCALAR_BYTES];
    aligned_drbg nonces;
    signer s;
    s.digest = digest;
    s.digest_length = digest_length;
    if (digest_length == 0)
        return FG_ERROR_LENGTH;
    if (!read_scalar(stack, &s.d, secret))
        return FG_ERROR_SECRET;
    digest_to_scalar(stack, &s.z, digest, digest_length);
    if (seed_nonces(stack, &nonces.drbg, &s, secret, tag, rng) != FG_OK)
        return FG_ERROR_RANDOM;
    for (;; fg_drbg_mix(stack, &nonces.drbg, NULL, 0, NULL, 0)) {
        fg_drbg_draw(stack, &nonces.drbg, nonce, sizeof nonce);
        drop_spare_bits(nonce);
        if (!read_scalar(stack, &s.k, nonce))
            continue;
        if (!generator_multiple(stack, &s.commitment, nonce))
            return FG_ERROR_FAULT;
        if (solve(stack, sig, &s, equation))
            return FG_OK;
    }
}

static fg_status sign(uint8_t *sig, const uint8_t *secret, const uint8_t *digest, size_t digest_length,
                      const fg_rng *rng, const char *tag, signing_equation *equation)
{
    FG_STACK(stack);
    fg_status status = find_signature(stack, sig, secret, digest, digest_length, rng, tag, equation);
    fg_scrub(stack);
    return fg_zero_on_failure(status, sig, 2 * SCALAR_BYTES);
}

#endif
