/* OCB3 (RFC 7253).
 *
 * Needs TAG_LENGTHS, for fg_aead.inc.
 * Gives `prepare`, `work` and mode_key, from which fg_aead.inc makes the public functions.
 */
#ifndef FG_OCB_INC
#define FG_OCB_INC

#include "fg_aes.inc"
#include "fg_aead.inc"

#define KEPT_LEVELS 8u /* L_0 to L_7; one block in 256 needs a higher one */

struct mode_key {
    fg_word tag_length;
    aes_key aes;
    fg_block star, dollar, levels[KEPT_LEVELS];
#if !FG_AES_ACCELERATOR
    aes_key inverse;
#endif
};
ASSERT_KEY_FITS

#if FG_AES_ACCELERATOR
#define aes_decrypt(key, block) (FG_YIELD(), fg_accelerator_run(block, block, (key)->aes.blocks, FG_AES_DECRYPTS))
#else
#define aes_decrypt(key, block) (FG_YIELD(), FG_PRIMITIVE(fg_kernel_aes_decrypt, block, block, (key)->inverse.blocks))
#endif

/* While the first offset is computed, `block` and the first half of `sum` hold what the RFC calls Stretch. */
typedef struct {
    fg_block offset, block, sum;
} pass;

/* r = the 16 bytes that start that many bits into these 17. */
#define SHIFT_LEFT(r, in, bits)                                                     \
    do {                                                                            \
        unsigned shifted = (unsigned)*in++ << (bits);                               \
        for (uint8_t *to = (r)->bytes; to != (r)->bytes + FG_BLOCK_BYTES; to += 2) { \
            const unsigned second = (unsigned)*in++ << (bits);                      \
            to[0] = (uint8_t)(shifted | second >> 8);                               \
            shifted = (unsigned)*in++ << (bits);                                    \
            to[1] = (uint8_t)(second | shifted >> 8);                               \
        }                                                                           \
    } while (0)

/* Most small cores shift by a constant much sooner than by a variable, so each count has its own code. */
static FG_NOINLINE void shift_left(fg_block *r, const uint8_t *in, unsigned bits)
{
    switch (FG_FOR_SIZE || FG_WORD_BYTES > 2 ? 8 : bits) {
    case 0: fg_copy_short(r->bytes, in, FG_BLOCK_BYTES); break;
    case 1: SHIFT_LEFT(r, in, 1); break;
    case 2: SHIFT_LEFT(r, in, 2); break;
    case 3: SHIFT_LEFT(r, in, 3); break;
    case 4: SHIFT_LEFT(r, in, 4); break;
    case 5: SHIFT_LEFT(r, in, 5); break;
    case 6: SHIFT_LEFT(r, in, 6); break;
    case 7: SHIFT_LEFT(r, in, 7); break;
    default: SHIFT_LEFT(r, in, bits);
    }
}

/* r = 2 a in OCB's field, which the RFC calls double(). */
static FG_NOINLINE void twice(fg_block *r, const fg_block *a)
{
    unsigned carry = FG_MASK(uint8_t, a->bytes[0] >> 7) & 0x87u;
    for (unsigned i = FG_BLOCK_BYTES; i--; carry >>= 8) {
        carry ^= (unsigned)a->bytes[i] << 1;
        r->bytes[i] = (uint8_t)carry;
    }
}

static FG_NOINLINE void prepare(fg_stack *stack, mode_key *key, const uint8_t *bytes)
{
    fg_mark(stack);
    aes_expand(&key->aes, bytes);
#if !FG_AES_ACCELERATOR
    FG_PRIMITIVE(fg_kernel_aes_invert, key->inverse.blocks, key->aes.blocks);
#endif
    aes_encrypt(&key->aes, &key->star, &key->star);
    aes_release();
    twice(&key->dollar, &key->star);
    twice(key->levels, &key->dollar);
    for (fg_block *level = key->levels + 1; level != key->levels + KEPT_LEVELS; level++)
        twice(level, level - 1);
}

/* Moves the offset on to the block with that number, which counts from 1. */
static void advance(fg_block *offset, const mode_key *key, size_t number, fg_block *scratch)
{
    const fg_block *level = key->levels;
    for (; !(number & 1u) && level != key->levels + KEPT_LEVELS - 1; number >>= 1)
        level++;
    for (; !(number & 1u); number >>= 1, level = scratch)
        twice(scratch, level);
    fg_block_add(offset, level);
}

static void absorb_padded(fg_block *sum, const uint8_t *in, size_t length)
{
    fg_block_absorb(sum, in, length);
    sum->bytes[length] ^= 0x80;
}

/* Adds the hash of the associated data to the sum. */
FG_HELPER void add_hash(fg_stack *stack, pass *p, const mode_key *key, const uint8_t *ad, size_t length)
{
    fg_mark(stack);
    fg_block_clear(&p->offset);
    for (size_t number = 1, count; length; number++, length -= count, ad += count) {
        count = FG_AT_MOST_A_BLOCK(length);
        if (count == FG_BLOCK_BYTES) {
            advance(&p->offset, key, number, &p->block);
            fg_block_xor(p->block.bytes, ad, &p->offset, count);
        } else {
            fg_block_xor(p->block.bytes, key->star.bytes, &p->offset, FG_BLOCK_BYTES);
            absorb_padded(&p->block, ad, count);
        }
        aes_encrypt(&key->aes, &p->block, &p->block);
        fg_block_add(&p->sum, &p->block);
    }
}

FG_INLINE void first_offset(fg_stack *stack, pass *p, const request *r)
{
    uint8_t *const stretch = (uint8_t *)p + offsetof(pass, block), *const nonce = stretch + FG_BLOCK_BYTES - r->nonce_length;
    const unsigned bottom = r->nonce[r->nonce_length - 1] & 0x3fu;
    fg_block_clear(&p->block);
    fg_copy_short(nonce, r->nonce, r->nonce_length);
    nonce[-1] = 1;
    stretch[0] |= (uint8_t)(r->tag_length << 4);
    stretch[FG_BLOCK_BYTES - 1] &= 0xc0;
    aes_encrypt(&r->key->aes, &p->block, &p->block);
    for (unsigned i = 0; i <= bottom / 8; i++)
        p->sum.bytes[i] = stretch[i] ^ stretch[i + 1];
    shift_left(&p->offset, stretch + bottom / 8, bottom % 8);
    fg_block_clear(&p->sum);
}

/* Also adds the plaintext to the sum. */
FG_INLINE void crypt_block(fg_stack *stack, pass *p, const mode_key *key, uint8_t *out, const uint8_t *in,
                           int is_opening)
{
#if AES_OVERLAPS_WORK
    if (CAN_OVERLAP(out, in, FG_BLOCK_BYTES)) { /* A ciphertext goes into the spare block, where it does no harm. */
        FG_YIELD();
        fg_accelerator_ocb(out, in, &p->offset, is_opening ? &p->block : &p->sum, key->aes.blocks,
                           is_opening ? FG_AES_DECRYPTS : FG_AES_ENCRYPTS);
    } else
#endif
    {
        fg_block_xor(p->block.bytes, in, &p->offset, FG_BLOCK_BYTES);
        if (is_opening) {
            aes_decrypt(key, &p->block);
        } else {
            fg_block_absorb(&p->sum, in, FG_BLOCK_BYTES);
            aes_encrypt(&key->aes, &p->block, &p->block);
        }
        fg_block_xor(out, p->offset.bytes, &p->block, FG_BLOCK_BYTES);
    }
    if (is_opening)
        fg_block_absorb(&p->sum, out, FG_BLOCK_BYTES);
}

static FG_NOINLINE fg_status work(fg_stack *stack, const request *r)
{
    fg_mark(stack);
    const mode_key *key = r->key;
    const uint8_t *in = r->in;
    uint8_t *out = r->out;
    size_t length = r->length;
    pass p;
    if (r->nonce_length - 1 >= FG_BLOCK_BYTES - 1)
        return FG_ERROR_LENGTH;
    first_offset(stack, &p, r);

    for (size_t number = 1; length >= FG_BLOCK_BYTES; number++) {
        advance(&p.offset, key, number, &p.block);
        crypt_block(stack, &p, key, out, in, r->is_opening);
        length -= FG_BLOCK_BYTES, in += FG_BLOCK_BYTES, out += FG_BLOCK_BYTES;
    }
    if (length) {
        fg_block_add(&p.offset, &key->star);
        aes_encrypt(&key->aes, &p.block, &p.offset);
        if (!r->is_opening)
            absorb_padded(&p.sum, in, length);
        fg_block_xor(out, in, &p.block, length);
        if (r->is_opening)
            absorb_padded(&p.sum, out, length);
    }
    fg_block_add(&p.sum, &p.offset);
    fg_block_add(&p.sum, &key->dollar);
    aes_encrypt(&key->aes, &p.sum, &p.sum);
    if (r->ad_length)
        add_hash(stack, &p, key, r->ad, r->ad_length);
    aes_release();
    return write_or_check_tag(r, &p.sum);
}

#endif
