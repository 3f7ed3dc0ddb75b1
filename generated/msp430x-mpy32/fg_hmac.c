/* HMAC (RFC 2104) and HKDF (RFC 5869) with SHA-256. */
#include "fg_hmac.h"

#include "fg_private.inc"
#include "fg_sha256.h"

enum { INNER_PAD = 0x36, OUTER_PAD = 0x5c };

/* The key is written straight into the context's block, which follows its state. */
FG_NOINLINE void fg_hmac_prepare(fg_stack *stack, uint8_t *prepared, const uint8_t *key, size_t length)
{
    fg_mark(stack);
    fg_sha256_context context;
    volatile uint8_t *const block = (uint8_t *)&context + FG_SHA256_BYTES;
    for (uint8_t pad = INNER_PAD;; pad = OUTER_PAD, prepared += FG_SHA256_BYTES) {
        volatile uint8_t *next = block;
        for (const uint8_t *byte = key; next != block + length;)
            *next++ = *byte++ ^ pad;
        while (next != block + FG_SHA256_BLOCK_BYTES)
            *next++ = pad;
        fg_sha2_start(FG_SHA2_256, context.words);
        FG_YIELD();
        FG_COMPRESS(fg_kernel_sha256, FG_SHA256_STACK, context.words);
        fg_copy(prepared, &context, FG_SHA256_BYTES);
        if (pad == OUTER_PAD)
            return;
    }
}

FG_NOINLINE void fg_hmac_pieces(fg_stack *stack, uint8_t *out, const uint8_t *prepared, const fg_piece *first,
                                const fg_piece *end)
{
    fg_mark(stack);
    fg_sha256_context context;
    fg_sha2_resume(FG_SHA2_256, context.words, prepared);
    for (; first != end; first++)
        fg_sha2_absorb(stack, FG_SHA2_256, context.words, first->bytes, first->length);
    fg_sha2_finish(stack, FG_SHA2_256, context.words, out);
    fg_sha2_resume(FG_SHA2_256, context.words, prepared + FG_SHA256_BYTES);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, out, FG_SHA256_BYTES);
    fg_sha2_finish(stack, FG_SHA2_256, context.words, out);
}

static FG_NOINLINE void shorten_key(fg_stack *stack, uint8_t *out, const uint8_t *key, size_t length)
{
    fg_mark(stack);
    fg_sha256_context context;
    fg_sha2_start(FG_SHA2_256, context.words);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, key, length);
    fg_sha2_finish(stack, FG_SHA2_256, context.words, out);
}

static FG_NOINLINE void hmac(fg_stack *stack, uint8_t *out, const uint8_t *key, size_t key_length,
                             const uint8_t *message, size_t length)
{
    fg_mark(stack);
    uint8_t prepared[FG_HMAC_KEY_BYTES], short_key[FG_SHA256_BYTES];
    if (key_length > FG_SHA256_BLOCK_BYTES) {
        shorten_key(stack, short_key, key, key_length);
        key = short_key;
        key_length = sizeof short_key;
    }
    fg_hmac_prepare(stack, prepared, key, key_length);
    const fg_piece piece = {message, length};
    fg_hmac_pieces(stack, out, prepared, &piece, &piece + 1);
}

void fg_hmac_sha256(uint8_t *out, const uint8_t *key, size_t key_length, const uint8_t *message, size_t length)
{
    FG_STACK(stack);
    hmac(stack, out, key, key_length, message, length);
    fg_scrub(stack);
}

/* `block` holds the key at first. */
static FG_NOINLINE void expand(fg_stack *stack, uint8_t *out, size_t length, uint8_t *block, const uint8_t *info,
                               size_t info_length)
{
    fg_mark(stack);
    uint8_t prepared[FG_HMAC_KEY_BYTES], counter = 0;
    fg_hmac_prepare(stack, prepared, block, FG_SHA256_BYTES);
    while (length) {
        const fg_piece pieces[] = {{block, counter ? FG_SHA256_BYTES : 0}, {info, info_length}, {&counter, 1}};
        size_t taken = length < FG_SHA256_BYTES ? length : FG_SHA256_BYTES;
        counter++;
        fg_hmac_pieces(stack, block, prepared, pieces, pieces + FG_COUNT(pieces));
        fg_copy(out, block, taken);
        out += taken;
        length -= taken;
    }
}

fg_status fg_hkdf_sha256(uint8_t *out, size_t out_length, const uint8_t *secret, size_t secret_length,
                         const uint8_t *salt, size_t salt_length, const uint8_t *info, size_t info_length)
{
    FG_STACK(stack);
    uint8_t block[FG_SHA256_BYTES];
    if (out_length > FG_HKDF_SHA256_MAX_BYTES)
        return fg_zero_on_failure(FG_ERROR_LENGTH, out, out_length);
    hmac(stack, block, salt, salt_length, secret, secret_length);
    expand(stack, out, out_length, block, info, info_length);
    fg_wipe(block, sizeof block);
    fg_scrub(stack);
    return FG_OK;
}
