/* GCM (SP 800-38D), or SGCM, which differs only in its hash.
 *
 * Needs PRIME_HASH, which chooses between them.
 * Gives `prepare`, `work` and mode_key, from which fg_aead.inc makes the public functions.
 */
#ifndef FG_GCM_INC
#define FG_GCM_INC

#include "fg_aes.inc"
#include "fg_aead.inc"
#if PRIME_HASH
#include "fg_prime_hash.inc"
#else
#include "fg_ghash.inc"
#endif

struct mode_key {
    fg_word tag_length;
    aes_key aes;
    hash_key hash;
};
ASSERT_KEY_FITS

#define USUAL_NONCE_BYTES 12u

/* Section 5.2.1.1 bounds each length. With a short tag, appendix C bounds the text and the associated data together;
 * these are the last rows of its tables, which allow the most. */
#define EXCEEDS(length, most) (SIZE_MAX > (most) && (length) > (size_t)(most))
#define TOGETHER_EXCEED(a, b, most) (SIZE_MAX > (most) && ((a) > (size_t)(most) || (b) > (size_t)(most) - (a)))
#define LONGEST_TEXT ((UINT64_C(1) << 36) - 32)
#define LONGEST_HASHED ((UINT64_C(1) << 61) - 1)

static int takes_lengths(const request *r)
{
    if (!r->nonce_length || EXCEEDS(r->nonce_length, LONGEST_HASHED))
        return 0;
    if (r->tag_length == 4)
        return !TOGETHER_EXCEED(r->length, r->ad_length, UINT32_C(1) << 10);
    if (r->tag_length == 8)
        return !TOGETHER_EXCEED(r->length, r->ad_length, UINT32_C(1) << 25);
    return !EXCEEDS(r->length, LONGEST_TEXT) && !EXCEEDS(r->ad_length, LONGEST_HASHED);
}

static FG_NOINLINE void prepare(fg_stack *stack, mode_key *key, const uint8_t *bytes)
{
    fg_mark(stack);
    fg_block secret;
    aes_expand(&key->aes, bytes);
    fg_block_clear(&secret);
    aes_encrypt(&key->aes, &secret, &secret);
    aes_release();
    hash_prepare(stack, &key->hash, &secret);
}

/* Hashes the bytes, padded with zeros to whole blocks. */
FG_INLINE void absorb(fg_stack *stack, hash_state *y, const hash_key *key, const uint8_t *in, size_t length)
{
    for (size_t count; length; length -= count, in += count) {
        count = FG_AT_MOST_A_BLOCK(length);
        FG_YIELD();
        hash_block(stack, y, key, in, count);
    }
}

static void add_bit_count(uint8_t *end, size_t length)
{
    end[-1] = (uint8_t)(length << 3);
    fg_add_length(end - 1, length >> 5);
}

FG_INLINE void absorb_lengths(fg_stack *stack, hash_state *y, const hash_key *key, fg_block *scratch, size_t first,
                              size_t second)
{
    fg_block_clear(scratch);
    add_bit_count(scratch->bytes + FG_BLOCK_BYTES / 2, first);
    add_bit_count(scratch->bytes + FG_BLOCK_BYTES, second);
    hash_block(stack, y, key, scratch->bytes, FG_BLOCK_BYTES);
}

/* After a nonce of unusual length the counter comes from the hash key, and is secret. So this adds 1 to its last
 * four bytes with no branch. */
static void increment_secret(fg_block *counter)
{
    unsigned sum = 1;
    for (uint8_t *byte = counter->bytes + FG_BLOCK_BYTES; byte != counter->bytes + USUAL_NONCE_BYTES; sum >>= 8) {
        sum = fg_opaque(sum) + *--byte;
        *byte = (uint8_t)sum;
    }
}

static void load_usual_nonce(fg_block *counter, const uint8_t *nonce)
{
    if (FG_IS_ALIGNED((uintptr_t)nonce))
        FG_EACH_WORD(((volatile fg_word *)counter->words)[i] =
                         i < USUAL_NONCE_BYTES / FG_WORD_BYTES ? FG_WORDS_AT(nonce)[i] : 0);
    else
        fg_block_load(counter, nonce, USUAL_NONCE_BYTES);
    counter->bytes[FG_BLOCK_BYTES - 1] = 1;
}

static FG_NOINLINE fg_status work(fg_stack *stack, const request *r)
{
    fg_mark(stack);
    const mode_key *key = r->key;
    const uint8_t *in = r->in;
    uint8_t *out = r->out;
    size_t length = r->length;
    fg_block mask, counter, pad;
    hash_state y;
    if (!takes_lengths(r))
        return FG_ERROR_LENGTH;
    fe_zero(&y);
    if (r->nonce_length == USUAL_NONCE_BYTES) {
        load_usual_nonce(&counter, r->nonce);
    } else {
        absorb(stack, &y, &key->hash, r->nonce, r->nonce_length);
        absorb_lengths(stack, &y, &key->hash, &pad, 0, r->nonce_length);
        fg_block_clear(&counter);
        add_hash(stack, &counter, &y);
        fe_zero(&y);
    }
    aes_encrypt(&key->aes, &mask, &counter);
    absorb(stack, &y, &key->hash, r->ad, r->ad_length);
    for (size_t count; length; length -= count, in += count, out += count) {
        count = FG_AT_MOST_A_BLOCK(length);
        r->nonce_length == USUAL_NONCE_BYTES ? fg_block_increment(&counter) : increment_secret(&counter);
        if (r->is_opening)
            hash_block(stack, &y, &key->hash, in, count);
        aes_xor_keystream(stack, &key->aes, out, in, count, &counter, &pad);
        if (!r->is_opening)
            hash_block(stack, &y, &key->hash, out, count);
    }
    aes_release();
    absorb_lengths(stack, &y, &key->hash, &pad, r->ad_length, r->length);
    add_hash(stack, &mask, &y);
    return write_or_check_tag(r, &mask);
}

#endif
