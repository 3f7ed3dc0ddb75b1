/* Hummingbird-2 (Engels, Saarinen, Schweitzer and Smith, RFIDSec 2011).
 *
 * Needs TAG_LENGTHS, for fg_aead.inc.
 * Gives init_with_ad; and `prepare`, `work` and mode_key, from which fg_aead.inc makes the other public functions.
 */
#ifndef FG_HUMMINGBIRD2_INC
#define FG_HUMMINGBIRD2_INC

#include "fg_aead.inc"
#include "fg_hummingbird2_kernels.inc"

#define NONCE_BYTES 8u

/* A key is aligned for words only, which may be too little for a size_t. */
typedef union {
    size_t value;
    fg_word words[(sizeof(size_t) + FG_WORD_BYTES - 1) / FG_WORD_BYTES];
} length_in_words;

struct mode_key {
    fg_word tag_length;
    fg_word ad_length[sizeof(length_in_words) / FG_WORD_BYTES];
    fg_hb2_schedule schedule;
};
ASSERT_KEY_FITS

static FG_NOINLINE void prepare(fg_stack *stack, mode_key *key, const uint8_t *bytes)
{
    fg_mark(stack);
    for (unsigned i = 0; i < 8; i++, bytes += 2) {
        const uint16_t word = FG_HB2_LOAD((const volatile uint8_t *)bytes); /* or it might become memcpy */
        key->schedule.forward[i] = word;
        if (!FG_FOR_SIZE)
            key->schedule.backward[7 - i] = i % 4 ? FG_HB2_UNDIFFUSED(word) : word;
    }
}

fg_status NAME(init_with_ad)(NAME(key) *key, const uint8_t *bytes, size_t key_length, size_t tag_length,
                             size_t ad_length)
{
    const fg_status status = NAME(init)(key, bytes, key_length, ad_length % 2 ? 0 : tag_length); /* 0 fails */
    if (status == FG_OK)
        fg_copy(((mode_key *)(void *)key)->ad_length, &ad_length, sizeof ad_length);
    return status;
}

static size_t fixed_ad_length(const mode_key *key)
{
    length_in_words length;
    for (unsigned i = 0; i < FG_COUNT(length.words); i++)
        length.words[i] = ((const volatile fg_word *)key->ad_length)[i];
    return length.value;
}

/* A last byte takes the key stream of a zero word. Its plaintext then goes in too, so that the tag covers it. */
FG_INLINE uint8_t crypt_fragment(fg_stack *stack, fg_hb2_state *state, const fg_hb2_schedule *key, uint8_t in,
                                 int is_opening)
{
    const uint8_t out = (uint8_t)(in ^ FG_PRIMITIVE(fg_kernel_hummingbird2_encrypt_word, state, key, 0));
    FG_PRIMITIVE(fg_kernel_hummingbird2_encrypt_word, state, key, is_opening ? out : in);
    return out;
}

static FG_NOINLINE fg_status work(fg_stack *stack, const request *r)
{
    fg_mark(stack);
    const fg_hb2_schedule *key = &r->key->schedule;
    const uint8_t *in = r->nonce;
    uint8_t *out = r->out;
    size_t length = r->length;
    fg_hb2_state state;
    fg_block block;
    if (r->nonce_length != NONCE_BYTES || r->ad_length != fixed_ad_length(r->key))
        return FG_ERROR_LENGTH;

    for (volatile uint16_t *word = state.nonce; word != state.nonce + FG_COUNT(state.nonce); in += 2)
        *word++ = FG_HB2_LOAD(in);
    state.tag_words = (uint16_t)(r->tag_length / 2);
    FG_PRIMITIVE(fg_kernel_hummingbird2_start, &state, key);

    in = r->in;
#if !FG_FOR_SIZE
    for (; length >= FG_BLOCK_BYTES; length -= FG_BLOCK_BYTES, in += FG_BLOCK_BYTES, out += FG_BLOCK_BYTES) {
        const uint8_t *from = in;
        uint8_t *to = out;
        FG_YIELD();
        if (!FG_IS_ALIGNED((uintptr_t)in | (uintptr_t)out)) {
            fg_copy(&block, in, FG_BLOCK_BYTES);
            from = to = block.bytes;
        }
        if (r->is_opening)
            FG_PRIMITIVE(fg_kernel_hummingbird2_decrypt_block, &state, key, to, from);
        else
            FG_PRIMITIVE(fg_kernel_hummingbird2_encrypt_block, &state, key, to, from);
        if (to != out)
            fg_copy(out, to, FG_BLOCK_BYTES);
    }
#endif
    for (; length >= 2; length -= 2, in += 2, out += 2) {
        uint16_t word = FG_HB2_LOAD(in);
        FG_YIELD();
        word = r->is_opening ? FG_PRIMITIVE(fg_kernel_hummingbird2_decrypt_word, &state, key, word)
                             : FG_PRIMITIVE(fg_kernel_hummingbird2_encrypt_word, &state, key, word);
        FG_HB2_STORE(out, word);
    }
    if (length)
        *out = crypt_fragment(stack, &state, key, *in, r->is_opening);

    for (in = r->ad, length = r->ad_length; length; length -= 2, in += 2) {
        FG_YIELD();
        FG_PRIMITIVE(fg_kernel_hummingbird2_encrypt_word, &state, key, FG_HB2_LOAD(in));
    }
    FG_YIELD();
    FG_PRIMITIVE(fg_kernel_hummingbird2_tag, &state, key, &block);
    return write_or_check_tag(r, &block);
}

#endif
