/* The MQV primitive of SEC 1, section 3.4. Below, avf(P) is the associate value of a point: the lower half of its x,
 * with a one above it.
 *
 * Needs the constant COFACTOR.
 * Gives mqv_agree.
 */
#ifndef FG_MQV_INC
#define FG_MQV_INC

#include "fg_public_keys.inc"
#include "fg_scalars.inc"
#if USES_LADDER
#include "fg_ladder.inc"
#else
#include "fg_window.inc"
#endif
#if !JACOBIAN
#include "fg_interleave.inc"
#endif

#define HALF_BITS ((SCALAR_BITS + 1) / 2)
#define ASSOCIATE_BYTES (HALF_BITS / 8 + 1)

/* avf(P) = (x modulo 2^HALF_BITS) + 2^HALF_BITS, for an encoded point. */
static FG_NOINLINE void associate_value(fg_stack *stack, uint8_t *out, const uint8_t *encoded)
{
    fg_mark(stack);
    fg_copy(out, encoded + 1 + FE_BYTES - ASSOCIATE_BYTES, ASSOCIATE_BYTES);
    out[0] = (uint8_t)((out[0] & ((1u << HALF_BITS % 8) - 1)) | 1u << HALF_BITS % 8);
}

static FG_NOINLINE void times_associate_value(fg_stack *stack, scalar *k, const uint8_t *encoded)
{
    fg_mark(stack);
    uint8_t bytes[ASSOCIATE_BYTES];
    scalar weight;
    associate_value(stack, bytes, encoded);
    digest_to_scalar(stack, &weight, bytes, sizeof bytes);
    multiply_scalars(stack, k, k, &weight);
}

/* k = cofactor * (ephemeral secret + avf(ephemeral public key) * static secret). */
static FG_NOINLINE fg_status own_multiplier(fg_stack *stack, uint8_t *k, const uint8_t *secret,
                                            const uint8_t *ephemeral_secret, const uint8_t *ephemeral_pub)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(scalar);
    scalar d, e;
    affine own;
    if (!read_scalar(stack, &d, secret) || !read_scalar(stack, &e, ephemeral_secret))
        return FG_ERROR_SECRET;
    times_associate_value(stack, &d, ephemeral_pub);
    scalar_add(&d, &d, &e);
    if (!PRIME_ORDER)
        scalar_mul(&d, &d, FG_FETCH(COFACTOR));
    write_scalar(stack, k, &d);
    return read_curve_point(stack, &own, ephemeral_pub, PUBLIC_BYTES);
}

/* multiply_peer replaces the table's first entry, the peer's static key Q, by k (R + avf(R) Q). R is the peer's
 * ephemeral key. */
#if JACOBIAN
#define MQV_ENTRIES (2 * TABLE_ENTRIES)

/* Complete additions are cheap here, so k R and (k avf(R)) Q share their doublings. */
static FG_NOINLINE fg_status multiply_pair(fg_stack *stack, affine *tables, const fe *shared_z, const uint8_t *k,
                                           const uint8_t *ephemeral)
{
    fg_mark(stack);
    uint8_t digits[2 * DIGITS], bytes[SCALAR_BYTES];
    scalar weighted;
    point sum;
    read_scalar(stack, &weighted, k);
    times_associate_value(stack, &weighted, ephemeral);
    write_scalar(stack, bytes, &weighted);
    recode_regular(stack, digits, bytes);
    recode_regular(stack, digits + DIGITS, k);
    add_windows(stack, &sum, tables, tables + MQV_ENTRIES, digits);
    if (A_IS_ZERO)
        fe_mul(&sum.z, &sum.z, shared_z);
    return to_checked_affine(stack, tables, &sum);
}

FG_INLINE fg_status multiply_peer(fg_stack *stack, affine *tables, const uint8_t *k, const uint8_t *ephemeral,
                                  size_t length)
{
    fe shared_z;
    fg_status status = read_point(stack, tables + TABLE_ENTRIES, ephemeral, length);
    if (status != FG_OK)
        return status;
    fill_tables(stack, tables, &shared_z);
    return multiply_pair(stack, tables, &shared_z, k, ephemeral);
}
#else
#define MQV_ENTRIES TABLE_ENTRIES

/* Replaces the table's first entry by the X and Y of R + avf(R) Q, and leaves its Z in `z`. */
static FG_NOINLINE fg_status add_peer_keys(fg_stack *stack, affine *table, fe *z, const uint8_t *ephemeral,
                                           size_t length)
{
    fg_mark(stack);
    uint8_t bytes[ASSOCIATE_BYTES];
    fg_word weight[SPARSE_WORDS];
    affine r;
    point sum;
    fg_status status = read_point(stack, &r, ephemeral, length);
    if (status != FG_OK)
        return status;
    associate_value(stack, bytes, ephemeral);
    fg_integer_load(weight, SPARSE_WORDS, bytes, sizeof bytes);
    multiply_short(stack, &sum, weight, table);
    add_given(stack, &sum, &r);
    store_projective(table, z, &sum);
    return fe_is_zero(z) ? FG_ERROR_POINT : FG_OK;
}

FG_INLINE fg_status multiply_peer(fg_stack *stack, affine *table, const uint8_t *k, const uint8_t *ephemeral,
                                  size_t length)
{
    fe z;
    fill_table(stack, table);
    fg_status status = add_peer_keys(stack, table, &z, ephemeral, length);
    if (status != FG_OK)
        return status;
#if LAMBDA_COORDINATES && !USES_LADDER /* Such a table can start from a projective point, which saves an inversion. */
    fill_table_at(stack, table, &z);
    return multiply_table(stack, table, k);
#else
    fe_inv(&z, &z);
    normalise(table, &z);
    entry_leave(table);
    return multiply_secret(stack, table, k);
#endif
}
#endif

/* `peers` holds the peer's static key, and then its ephemeral one. */
static FG_NOINLINE fg_status agree(fg_stack *stack, uint8_t *shared, const uint8_t *k, const fg_piece *peers)
{
    fg_mark(stack);
    affine table[MQV_ENTRIES];
    fg_status status = read_point(stack, table, peers[0].bytes, peers[0].length);
    if (status != FG_OK)
        return status;
    status = multiply_peer(stack, table, k, peers[1].bytes, peers[1].length);
    fe_to_bytes(shared, &table->x);
    return status;
}

static FG_NOINLINE fg_status agree_on_secrets(fg_stack *stack, uint8_t *shared, const uint8_t *secret,
                                              const uint8_t *ephemeral_secret, const uint8_t *ephemeral_pub,
                                              const fg_piece *peers)
{
    fg_mark(stack);
    uint8_t k[SCALAR_BYTES];
    const fg_status status = own_multiplier(stack, k, secret, ephemeral_secret, ephemeral_pub);
    return status == FG_OK ? agree(stack, shared, k, peers) : status;
}

fg_status NAME(mqv_agree)(uint8_t *shared, const uint8_t *secret, const uint8_t *ephemeral_secret,
                          const uint8_t *ephemeral_pub, const uint8_t *peer, size_t peer_length,
                          const uint8_t *peer_ephemeral, size_t peer_ephemeral_length)
{
    FG_STACK(stack);
    const fg_piece peers[2] = {{peer, peer_length}, {peer_ephemeral, peer_ephemeral_length}};
    const fg_status status = agree_on_secrets(stack, shared, secret, ephemeral_secret, ephemeral_pub, peers);
    fg_scrub(stack);
    return fg_zero_on_failure(status, shared, FE_BYTES);
}

#endif
