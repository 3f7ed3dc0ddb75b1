/* Key agreement from identities alone (Sakai, Ohgishi and Kasahara 2000). The identity that sorts first is hashed to
 * G1 and the other to G2, so each side needs one pairing (Gouvea and Lopez 2009).
 *
 * Needs SYMMETRIC, with which the order of the identities does not matter to the pairing.
 * Gives sok_agree.
 */
#ifndef FG_SOK_INC
#define FG_SOK_INC

#include "fg_bilinear.inc"

#define LONGEST_IDENTITY 0xffffu

static const uint8_t SOK_TAG[] FG_TABLE(sok_tag) = "fieldgen SOK 1";

/* Negative, 0 or positive, as strings of bytes sort. */
static int compare_identities(const fg_piece *a, const fg_piece *b)
{
    size_t i = 0;
    for (; i < a->length && i < b->length; i++)
        if (a->bytes[i] != b->bytes[i])
            return a->bytes[i] - b->bytes[i];
    return (i < a->length) - (i < b->length);
}

/* HKDF-SHA-256, whose info is both identities, each after its length in two bytes. */
static FG_NOINLINE void derive_key(fg_stack *stack, uint8_t *key, const gt *e, const fg_piece *tag, const fg_piece *low,
                                   const fg_piece *high)
{
    fg_mark(stack);
    uint8_t secret[sizeof(gt) / sizeof(fe) * FE_BYTES], prepared[FG_HMAC_KEY_BYTES];
    const uint8_t small[] = {(uint8_t)(low->length >> 8), (uint8_t)low->length, (uint8_t)(high->length >> 8),
                             (uint8_t)high->length, 1};
    const fg_piece pieces[] = {{secret, sizeof secret}, {small, 2},     {low->bytes, low->length},
                               {small + 2, 2},          {high->bytes, high->length}, {small + 4, 1}};
    write_gt(stack, secret, e);
    fg_hmac_prepare(stack, prepared, tag->bytes, tag->length);
    fg_hmac_pieces(stack, key, prepared, pieces, pieces + 1);
    fg_hmac_prepare(stack, prepared, key, FG_SHA256_BYTES);
    fg_hmac_pieces(stack, key, prepared, pieces + 1, pieces + FG_COUNT(pieces));
}

/* Returns whether the node key is valid. */
static FG_NOINLINE int pair_with_peer(fg_stack *stack, gt *e, const uint8_t *node_key, int is_in_first,
                                      const fg_piece *peer, const fg_piece *tag)
{
    fg_mark(stack);
    FG_NEVER_REACHES(multiply_by_pair); /* There is only one pair. */
    pair only;
    int is_valid;
    if (is_in_first)
        is_valid = read_g1(stack, &only.p, node_key, G1_BYTES) == FG_OK
            && twist_hash(stack, &only.q, peer, tag) == FG_OK;
    else
        is_valid = read_g2_for_pairing(stack, &only.q, node_key + G1_BYTES, G2_BYTES) == FG_OK
            && hash(stack, &only.p, peer, tag) == FG_OK;
    return is_valid && miller_product(stack, e, &only, &only + 1);
}

static FG_NOINLINE fg_status agree_sok(fg_stack *stack, uint8_t *key, const uint8_t *node_key, const fg_piece *own,
                                       const fg_piece *peer)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(SOK_TAG);
    const fg_piece tag = {FG_FETCH(SOK_TAG), sizeof SOK_TAG - 1};
    gt e;
    int order;
    if (own->length - 1 >= LONGEST_IDENTITY || peer->length - 1 >= LONGEST_IDENTITY)
        return FG_ERROR_LENGTH;
    if (!(order = compare_identities(own, peer)))
        return FG_ERROR_IDENTITY;
    if (!pair_with_peer(stack, &e, node_key, SYMMETRIC || order < 0, peer, &tag))
        return FG_ERROR_SECRET;
    final_power(stack, &e);
    derive_key(stack, key, &e, &tag, order < 0 ? own : peer, order < 0 ? peer : own);
    return FG_OK;
}

fg_status NAME(sok_agree)(uint8_t *key, const uint8_t *node_key, const uint8_t *id, size_t id_length,
                          const uint8_t *peer_id, size_t peer_id_length)
{
    FG_STACK(stack);
    const fg_piece own = {id, id_length}, peer = {peer_id, peer_id_length};
    fg_status status = agree_sok(stack, key, node_key, &own, &peer);
    fg_scrub(stack);
    return fg_zero_on_failure(status, key, FG_SHA256_BYTES);
}

#endif
