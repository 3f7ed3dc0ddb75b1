/* HMAC (RFC 2104) and HKDF (RFC 5869) with SHA-256. */
#include "fg_hmac.h"

#include "fg_private.inc"
#include "fg_sha256.h"

enum { INNER_PAD = 0x36, OUTER_PAD = 0x5c };

#define DIGEST_WORDS (FG_SHA256_BYTES / FG_WORD_BYTES)
#define IN_EVERY_BYTE(byte) ((fg_word)(FG_ONES / 0xff * (byte)))

/* A context, as fg_sha2.c lays it out. Here it is aligned, so that it can be moved by words. */
typedef struct {
    fg_word state[DIGEST_WORDS], block[2 * DIGEST_WORDS];
    uint8_t bits[8], fill;
} context_parts;
typedef union {
    fg_sha256_context context;
    context_parts parts;
} aligned_context;

/* It goes by words if the addresses allow it, and those are no secret. */
static void copy_digest(void *out, const void *in)
{
    if (FG_WORD_BYTES == 1 || !FG_UNROLLS || ((uintptr_t)out | (uintptr_t)in) & (FG_WORD_BYTES - 1)) {
        fg_copy(out, in, FG_SHA256_BYTES);
    } else {
        volatile fg_word *to = out;
        for (const fg_word *from = in, *const end = from + DIGEST_WORDS; from != end;)
            FG_COPY_FOUR(to, from);
    }
}

FG_INLINE void clear_second_half(fg_word *block)
{
    if (FG_UNROLLS_MORE)
        for (volatile fg_word *word = block + DIGEST_WORDS; word != block + 2 * DIGEST_WORDS; word += 4)
            word[0] = 0, word[1] = 0, word[2] = 0, word[3] = 0;
    else
        fg_wipe(block + DIGEST_WORDS, FG_SHA256_BYTES);
}

/* The kernels leave the block as it is, so the key is written once for both pads. */
FG_NOINLINE void fg_hmac_prepare(fg_stack *stack, uint8_t *prepared, const uint8_t *key, size_t length)
{
    fg_mark(stack);
    aligned_context hash;
    fg_word *const block = hash.parts.block;
    if (FG_UNROLLS_MORE && length == FG_SHA256_BYTES) { /* as for every key of the DRBG and of HKDF's expansion */
        copy_digest(block, key);
        clear_second_half(block);
    } else {
        fg_copy(block, key, length);
        fg_wipe((uint8_t *)block + length, FG_SHA256_BLOCK_BYTES - length);
    }
    fg_word change = IN_EVERY_BYTE(INNER_PAD);
    for (const uint8_t *const end = prepared + FG_HMAC_KEY_BYTES; prepared != end; prepared += FG_SHA256_BYTES) {
        for (fg_word *word = block; word != block + 2 * DIGEST_WORDS; word += 2)
            word[0] ^= change, word[1] ^= change;
        if (FG_HAS_PROGRAM_SPACE)
            fg_sha2_start(FG_SHA2_256, hash.context.words);
        else
            copy_digest(hash.parts.state, fg_sha2_256.first_state);
        FG_YIELD();
        FG_COMPRESS(fg_kernel_sha256, FG_SHA256_STACK, hash.context.words);
        copy_digest(prepared, hash.parts.state);
        change = IN_EVERY_BYTE(INNER_PAD ^ OUTER_PAD);
    }
}

/* The outer hash takes a digest, and so may the inner one. That is one block, whose padding is always the same. */
FG_NOINLINE void fg_hmac_pieces(fg_stack *stack, uint8_t *out, const uint8_t *prepared, const fg_piece *first,
                                const fg_piece *end)
{
    fg_mark(stack);
    aligned_context hash;
    uint8_t *const block = (uint8_t *)hash.parts.block;
    const uint8_t *state = prepared;
    if (first) {
        copy_digest(hash.parts.state, state);
        fg_wipe(hash.parts.bits, sizeof hash.parts.bits);
        hash.parts.bits[sizeof hash.parts.bits - 2] = 8 * FG_SHA256_BLOCK_BYTES >> 8; /* those of the key's block */
        hash.parts.fill = 0;
        for (; first != end; first++)
            fg_sha2_absorb(stack, FG_SHA2_256, hash.context.words, first->bytes, first->length);
        fg_sha2_finish(stack, FG_SHA2_256, hash.context.words, out);
        state += FG_SHA256_BYTES;
    }
    clear_second_half(hash.parts.block);
    block[FG_SHA256_BYTES] = 0x80;
    block[FG_SHA256_BLOCK_BYTES - 2] = 8 * (FG_SHA256_BLOCK_BYTES + FG_SHA256_BYTES) >> 8; /* the length in bits */
    for (; state != prepared + FG_HMAC_KEY_BYTES; state += FG_SHA256_BYTES) {
        copy_digest(hash.parts.state, state);
        copy_digest(block, out);
        FG_YIELD();
        FG_COMPRESS(fg_kernel_sha256, FG_SHA256_STACK, hash.context.words);
        copy_digest(out, hash.parts.state);
    }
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
