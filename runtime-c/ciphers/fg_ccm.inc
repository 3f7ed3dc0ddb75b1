/* CCM (SP 800-38C).
 *
 * Needs TAG_LENGTHS, for fg_aead.inc.
 * Gives `prepare`, `work` and mode_key, from which fg_aead.inc makes the public functions.
 */
#ifndef FG_CCM_INC
#define FG_CCM_INC

#include "fg_aes.inc"
#include "fg_aead.inc"

struct mode_key {
    fg_word tag_length;
    aes_key aes;
};
ASSERT_KEY_FITS

#define HAS_AD 0x40u
#define USUAL_NONCE_BYTES 13u

typedef struct {
    fg_block counter, mac, pad;
} blocks;

static FG_NOINLINE void prepare(fg_stack *stack, mode_key *key, const uint8_t *bytes)
{
    fg_mark(stack);
    aes_expand(&key->aes, bytes);
}

/* Adds the length of the associated data to a block, and returns how many bytes that takes. */
static size_t add_ad_length(fg_block *mac, size_t length)
{
    size_t used = 2;
    if (length >= 0xff00u) {
        const int is_huge = sizeof length > 4 && length >> 15 >> 15 >> 2 != 0;
        mac->bytes[0] ^= 0xff;
        mac->bytes[1] = (uint8_t)(mac->bytes[1] ^ (is_huge ? 0xff : 0xfe));
        used = is_huge ? 10 : 6;
    }
    fg_add_length(mac->bytes + used, length);
    return used;
}

/* Puts the nonce after a block's flags, and zeros after it. */
static void load_nonce(fg_block *block, const uint8_t *nonce, size_t length)
{
#if AES_OVERLAPS_WORK /* The accelerator is so quick that a loop here would be much of a short message's time. */
    if (length == USUAL_NONCE_BYTES) {
        volatile uint8_t *const to = block->bytes + 1;
        FG_AT(0, to[i] = nonce[i]) FG_FOUR(1, to[i] = nonce[i]) FG_FOUR(5, to[i] = nonce[i]) FG_FOUR(9, to[i] = nonce[i])
        block->pairs[FG_COUNT(block->pairs) - 1] = 0;
        return;
    }
#endif
    fg_block_clear(block);
    fg_copy_short(block->bytes + 1, nonce, length);
}

/* Sets the bytes after the nonce to zero. */
static void clear_count(fg_block *counter, size_t nonce_length)
{
    counter->pairs[FG_COUNT(counter->pairs) - 1] = 0;
    for (; nonce_length != USUAL_NONCE_BYTES; nonce_length++)
        ((volatile fg_block *)counter)->bytes[1 + nonce_length] = 0;
}

/* Starts the MAC with its first block and the associated data. It leaves the counter at 0. */
FG_INLINE void absorb_header(fg_stack *stack, blocks *b, const request *r)
{
    const aes_key *key = &r->key->aes;
    const uint8_t *ad = r->ad, flags = (uint8_t)(FG_BLOCK_BYTES - 2 - r->nonce_length);
    size_t length = r->ad_length;
    load_nonce(&b->counter, r->nonce, r->nonce_length);
    b->counter.bytes[0] = (uint8_t)((r->tag_length - 2) << 2 | flags);
    if (length)
        b->counter.bytes[0] |= HAS_AD;
    fg_add_length(b->counter.bytes + FG_BLOCK_BYTES, r->length);
    aes_encrypt(key, &b->mac, &b->counter);
    b->counter.bytes[0] = flags;
    clear_count(&b->counter, r->nonce_length);
    for (size_t used = length ? add_ad_length(&b->mac, length) : 0; length; used = 0) {
        for (; used < FG_BLOCK_BYTES && length; length--)
            b->mac.bytes[used++] ^= *ad++;
        aes_encrypt(key, &b->mac, &b->mac);
    }
}

#if AES_OVERLAPS_WORK
/* Returns how many bytes it took. A yield hook is called between any two blocks. */
static size_t crypt_whole_blocks(blocks *b, const request *r)
{
    const size_t length = r->length & ~(size_t)(FG_BLOCK_BYTES - 1), step = FG_YIELDS ? FG_BLOCK_BYTES : length;
    for (size_t done = 0; done != length; done += step) {
        FG_YIELD();
        fg_accelerator_ccm(r->out + done, r->in + done, (unsigned)(step / FG_BLOCK_BYTES), &b->counter,
                           r->key->aes.blocks, r->is_opening);
    }
    return length;
}
#endif

static FG_NOINLINE fg_status work(fg_stack *stack, const request *r)
{
    fg_mark(stack);
    const aes_key *key = &r->key->aes;
    const size_t length_bytes = FG_BLOCK_BYTES - 1 - r->nonce_length;
    size_t done = 0;
    blocks b;
    if (length_bytes - 2 > 6 || (length_bytes < sizeof r->length && r->length >> 8 * length_bytes))
        return FG_ERROR_LENGTH;
    absorb_header(stack, &b, r);
    b.counter.bytes[FG_BLOCK_BYTES - 1] = 1;
#if AES_OVERLAPS_WORK
    if (CAN_OVERLAP(r->out, r->in, r->length))
        done = crypt_whole_blocks(&b, r);
#endif
    for (size_t count; done != r->length; done += count) {
        count = FG_AT_MOST_A_BLOCK(r->length - done);
        aes_encrypt(key, &b.pad, &b.counter);
        fg_block_increment(&b.counter);
        if (!r->is_opening)
            fg_block_absorb(&b.mac, r->in + done, count);
        fg_block_xor(r->out + done, r->in + done, &b.pad, count);
        if (r->is_opening)
            fg_block_absorb(&b.mac, r->out + done, count);
        aes_encrypt(key, &b.mac, &b.mac);
    }
    clear_count(&b.counter, r->nonce_length);
    aes_xor_keystream(stack, key, b.mac.bytes, b.mac.bytes, FG_BLOCK_BYTES, &b.counter, &b.pad);
    aes_release();
    return write_or_check_tag(r, &b.mac);
}

#endif
