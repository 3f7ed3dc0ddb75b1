/* The public functions of any authenticated mode.
 *
 * Needs the mode to define `prepare`, `work`, and a struct mode_key that starts with tag_length.
 * Gives `init`, `seal` and `open`; and for the mode, the type `request` and write_or_check_tag.
 */
#ifndef FG_AEAD_INC
#define FG_AEAD_INC

#include "fg_blocks.inc"
#include "fg_scrub.inc"

typedef struct mode_key mode_key;

/* One call of seal or open. `length` is that of the text, without the tag. */
typedef struct {
    const mode_key *key;
    uint8_t *out;
    const uint8_t *nonce, *ad, *in;
    size_t nonce_length, ad_length, length, tag_length;
    int is_opening;
} request;

static FG_NOINLINE void prepare(fg_stack *stack, mode_key *key, const uint8_t *bytes);
/* Seals or opens. It either refuses the lengths, or ends in write_or_check_tag. */
static FG_NOINLINE fg_status work(fg_stack *stack, const request *r);

#define ASSERT_KEY_FITS typedef char key_fits[sizeof(mode_key) <= sizeof(NAME(key)) ? 1 : -1];

static fg_status write_or_check_tag(const request *r, const fg_block *tag)
{
    uint8_t *const out = r->out;
    const size_t length = r->length;
    if (r->is_opening)
        return fg_is_tag(tag, r->in + length, r->tag_length) ? FG_OK : FG_ERROR_SIGNATURE;
    if (FG_IS_ALIGNED((uintptr_t)(out + length)) && r->tag_length == FG_BLOCK_BYTES)
        FG_EACH_WORD(((volatile fg_any_word *)(void *)(out + length))[i] = tag->words[i]);
    else
        fg_copy_short(out + length, tag->bytes, r->tag_length);
    return FG_OK;
}

/* A key whose init failed has no tag length. */
static inline fg_status run(const request *r, size_t out_length)
{
    FG_STACK(stack);
    fg_status status = r->tag_length ? work(stack, r) : FG_ERROR_LENGTH;
    scrub(stack);
    if (status != FG_OK)
        fg_wipe(r->out, out_length);
    return status;
}

fg_status NAME(init)(NAME(key) *key, const uint8_t *bytes, size_t key_length, size_t tag_length)
{
    FG_STACK(stack);
    fg_wipe(key, sizeof *key);
    if (key_length != FG_BLOCK_BYTES || tag_length - 1 >= FG_BLOCK_BYTES || !(TAG_LENGTHS >> (tag_length - 1) & 1u))
        return FG_ERROR_LENGTH;
    key->words[0] = (fg_word)tag_length;
    prepare(stack, (mode_key *)(void *)key, bytes);
    scrub(stack);
    return FG_OK;
}

fg_status NAME(seal)(const NAME(key) *key, uint8_t *out, const uint8_t *nonce, size_t nonce_length, const uint8_t *ad,
                     size_t ad_length, const uint8_t *in, size_t in_length)
{
    const size_t tag_length = (size_t)key->words[0];
    const request r = {(const void *)key, out, nonce, ad, in, nonce_length, ad_length, in_length, tag_length, 0};
    return in_length + tag_length < in_length ? FG_ERROR_LENGTH : run(&r, in_length + tag_length);
}

fg_status NAME(open)(const NAME(key) *key, uint8_t *out, const uint8_t *nonce, size_t nonce_length, const uint8_t *ad,
                     size_t ad_length, const uint8_t *in, size_t in_length)
{
    const size_t tag_length = (size_t)key->words[0], length = in_length - tag_length;
    const request r = {(const void *)key, out, nonce, ad, in, nonce_length, ad_length, length, tag_length, 1};
    /* Without a tag length, nothing says how long out is. */
    return in_length < tag_length || !tag_length ? FG_ERROR_LENGTH : run(&r, length);
}

#endif
