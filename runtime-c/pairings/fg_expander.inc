/* Hashing to field elements, by RFC 9380's expand_message_xmd with SHA-256, one block at a time. It also has the
 * small helpers that both groups use.
 *
 * Needs the constant DRAWN_CHUNK_WEIGHT, in a prime field.
 * Gives the type `expander`, `expand`, draw_blocks, fe_draw, fe_is_large and secret_sqrt.
 */
#ifndef FG_EXPANDER_INC
#define FG_EXPANDER_INC

#include "fg_elements.inc"
#include "fg_sha256.h"

#define BLOCK_BYTES FG_SHA256_BYTES
#define BLOCKS_FOR(bits) (((bits) + 128 + 255) / 256) /* 128 more bits make the bias negligible */
#define MOST_BLOCKS 255

/* The start and the end of an array, as two arguments: of one in RAM, and of a constant. */
#define ELEMENTS(array) (array), (array) + FG_COUNT(array)
#define CONSTANTS(array) FG_ROM(array), FG_ROM_END(array)
#define digit_at(address) ((int8_t)fg_rom_byte(address))

typedef fg_status root_function(fg_stack *stack, fe *r, const fe *a);

/* The square root in constant time, as a root_function. */
static FG_NOINLINE fg_status secret_sqrt(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    return fe_sqrt(r, a);
}

typedef struct {
    uint8_t first[BLOCK_BYTES], block[BLOCK_BYTES], counter, tag_length;
    const uint8_t *tag;
} expander;

static FG_NOINLINE void finish_block(fg_stack *stack, uint8_t *out, fg_sha256_context *context, const expander *source)
{
    fg_mark(stack);
    fg_sha2_absorb(stack, FG_SHA2_256, context->words, &source->counter, 1);
    fg_sha2_absorb(stack, FG_SHA2_256, context->words, source->tag, source->tag_length);
    fg_sha2_absorb(stack, FG_SHA2_256, context->words, &source->tag_length, 1);
    fg_sha2_finish(stack, FG_SHA2_256, context->words, out);
}

/* Starts to expand a message into so many blocks, which draw_blocks then hands out. */
static FG_NOINLINE fg_status expand(fg_stack *stack, expander *source, unsigned blocks, const fg_piece *message,
                                    const fg_piece *tag)
{
    fg_mark(stack);
    fg_sha256_context context;
    const uint8_t announced[] = {(uint8_t)(blocks >> 3), (uint8_t)(blocks << 5)};
    if (tag->length == 0 || tag->length > 255)
        return FG_ERROR_LENGTH;
    fg_wipe(source, sizeof *source);
    source->tag = tag->bytes;
    source->tag_length = (uint8_t)tag->length;
    fg_sha2_start(FG_SHA2_256, context.words);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, source->block, BLOCK_BYTES);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, source->block, BLOCK_BYTES);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, message->bytes, message->length);
    fg_sha2_absorb(stack, FG_SHA2_256, context.words, announced, sizeof announced);
    finish_block(stack, source->first, &context, source);
    return FG_OK;
}

static FG_NOINLINE void draw_blocks(fg_stack *stack, uint8_t *out, unsigned blocks, expander *source)
{
    fg_mark(stack);
    fg_sha256_context context;
    for (; blocks; blocks--, out += BLOCK_BYTES) {
#if defined(__clang__) /* At -O3 on the AVR it would keep each byte's address in the frame, past the stated bound. */
#pragma clang loop unroll(disable)
#endif
        for (unsigned i = 0; i < BLOCK_BYTES; i++)
            source->block[i] ^= source->first[i];
        source->counter++;
        fg_sha2_start(FG_SHA2_256, context.words);
        fg_sha2_absorb(stack, FG_SHA2_256, context.words, source->block, BLOCK_BYTES);
        finish_block(stack, source->block, &context, source);
        fg_copy(out, source->block, BLOCK_BYTES);
    }
}

/* r = the next blocks as a number, modulo the field's size. Returns their first bit, which may choose a sign. */
static FG_NOINLINE int fe_draw(fg_stack *stack, fe *r, expander *source)
{
    fg_mark(stack);
    uint8_t drawn[BLOCKS_FOR(FE_BITS) * BLOCK_BYTES];
    draw_blocks(stack, drawn, BLOCKS_FOR(FE_BITS), source);
#if SYMMETRIC
    uint8_t *last = drawn + sizeof drawn - FE_BYTES;
    *last &= 0xff >> (8 * FE_BYTES - FE_BITS);
    FG_IGNORE(fe_from_bytes(r, last));
#else
    uint8_t padded[FE_BYTES];
    fe chunk;
    FG_FETCH_BUFFER(fe);
    fg_wipe(padded, FE_BYTES);
    fe_zero(r);
    for (const uint8_t *next = drawn; next != drawn + sizeof drawn; next += DRAWN_CHUNK_BYTES) {
        fg_copy(padded + FE_BYTES - DRAWN_CHUNK_BYTES, next, DRAWN_CHUNK_BYTES);
        FG_IGNORE(fe_from_bytes(&chunk, padded));
        fe_mul(r, r, FG_FETCH(DRAWN_CHUNK_WEIGHT));
        fe_add(r, r, &chunk);
    }
#endif
    return drawn[0] >> 7;
}
#define fe_draw(...) fe_draw(stack, __VA_ARGS__)

/* Whether a is over half of p. Just then its double is reduced by p, and so is odd. */
static FG_NOINLINE int fe_is_large(fg_stack *stack, const fe *a)
{
    fg_mark(stack);
    fe twice;
    fe_add(&twice, a, a);
    return fe_low_bit(&twice);
}
#define fe_is_large(...) fe_is_large(stack, __VA_ARGS__)

#endif
