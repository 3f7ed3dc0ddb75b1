/* ECDSA (FIPS 186-4, SEC 1).
 *
 * Needs the constant PADDED_ORDER, to verify.
 * Gives ecdsa_sign and ecdsa_verify as they are wanted, signature_to_der and signature_from_der.
 */
#ifndef FG_ECDSA_INC
#define FG_ECDSA_INC

#include "fg_scalars.inc"
#if WITH_ECDSA_SIGN
#include "fg_signing.inc"
#endif
#if WITH_ECDSA_VERIFY
#include "fg_verifying.inc"
#endif

/* r = the x of p, modulo n. */
FG_HELPER void x_to_scalar(fg_stack *stack, scalar *r, const affine *p)
{
    fg_mark(stack);
    uint8_t x[FE_BYTES];
    fe_to_bytes(x, &p->x);
#if FE_BITS <= SCALAR_BITS
    reduce_short(stack, r, x, sizeof x);
#else
    reduce(stack, r, x, sizeof x);
#endif
}

#if WITH_ECDSA_SIGN
#if LOW_S
/* Replaces s by n - s if that is smaller. Since n is odd, 2 s modulo n is odd just where 2 s exceeds n. */
static FG_NOINLINE void make_s_low(fg_stack *stack, scalar *s, scalar *scratch)
{
    fg_mark(stack);
    uint8_t doubled[SCALAR_BYTES];
    scalar_add(scratch, s, s);
    write_scalar(stack, doubled, scratch);
    scalar_neg(scratch, s);
    scalar_cmov(s, scratch, doubled[SCALAR_BYTES - 1] & 1);
}
#endif

static FG_NOINLINE void ecdsa_equation(fg_stack *stack, scalar *r, scalar *proof, signer *s)
{
    fg_mark(stack);
    scalar product;
    x_to_scalar(stack, r, &s->commitment);
    scalar_mul(&product, r, &s->d);
    divide_by_radix(stack, proof, &s->z);
    scalar_add(proof, proof, &product);
    scalar_inv(&s->k, &s->k);
    scalar_mul(proof, proof, &s->k); /* (z + r d) / R times R^2 / k, divided by R */
#if LOW_S
    make_s_low(stack, proof, &s->k);
#endif
}

fg_status NAME(ecdsa_sign)(uint8_t *sig, const uint8_t *secret, const uint8_t *digest, size_t digest_length,
                           const fg_rng *rng)
{
    return sign(sig, secret, digest, digest_length, rng, NULL, ecdsa_equation);
}
#endif

#if WITH_ECDSA_VERIFY
#if SMALL_COFACTOR
/* Whether the x of p is r modulo n. An inversion would be slow, so it tries r, r + n and so on against the
 * projective point. */
static FG_NOINLINE int is_x_modulo_order(fg_stack *stack, const uint8_t *r, const point *p)
{
    fg_mark(stack);
    uint8_t x[2 + FE_BYTES]; /* as long as PADDED_ORDER, with two bytes for what carries out */
    fe residual;
    if (fe_is_zero(&p->z))
        return 0;
    fg_wipe(x, sizeof x);
    fg_copy(x + sizeof x - SCALAR_BYTES, r, SCALAR_BYTES);
    while (!(x[0] | x[1]) && fe_from_bytes(&residual, x + 2) == FG_OK) {
        x_residual(&residual, p);
        if (fe_is_zero(&residual))
            return 1;
        for (unsigned i = sizeof x, carry = 0; i--; carry = carry > 0xff) {
            carry += x[i];
            carry += fg_rom_byte(FG_ROM(PADDED_ORDER) + i);
            x[i] = (uint8_t)carry;
        }
    }
    return 0;
}
#endif

/* Whether x(u G + v P) is r modulo n. */
static FG_NOINLINE int has_x(fg_stack *stack, const uint8_t *r, scalar *u, scalar *v, affine *table)
{
    fg_mark(stack);
#if SMALL_COFACTOR
    point sum;
    multiply_both(stack, &sum, u, v, table);
    return is_x_modulo_order(stack, r, &sum);
#else
    scalar found, wanted;
    if (!sum_to_affine(stack, table, u, v))
        return 0;
    x_to_scalar(stack, &found, table);
    return read_scalar(stack, &wanted, r) && scalar_equal(&found, &wanted);
#endif
}

fg_status NAME(ecdsa_verify)(const uint8_t *sig, const uint8_t *pub, size_t pub_length, const uint8_t *digest,
                             size_t digest_length)
{
    FG_NO_STACK(stack);
    affine table[TABLE_ENTRIES];
    scalar u, v, w;
    fg_status status = read_signed(stack, table, &v, &w, sig, pub, pub_length, digest_length);
    if (status != FG_OK)
        return status;
    scalar_inv(&w, &w);
    divide_by_radix(stack, &w, &w);
    digest_to_scalar(stack, &u, digest, digest_length);
    scalar_mul(&u, &u, &w);
    scalar_mul(&v, &v, &w);
    fill_table(stack, table);
    return has_x(stack, sig, &u, &v, table) ? FG_OK : FG_ERROR_SIGNATURE;
}
#endif

size_t NAME(signature_to_der)(uint8_t *der, const uint8_t *sig)
{
    return fg_der_write(der, sig, SCALAR_BYTES);
}

fg_status NAME(signature_from_der)(uint8_t *sig, const uint8_t *der, size_t der_length)
{
    return fg_der_read(sig, SCALAR_BYTES, der, der_length);
}

#endif
