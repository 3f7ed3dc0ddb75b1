/* Blocks and padding for all of SHA-2.
 *
 * A context is a state, a block of twice that size, the count of bits compressed, and how many bytes the block holds.
 */
#include "fg_private.inc"

#define COUNT_BYTES 8

#define STATE_BYTES(hash) fg_rom_byte((hash) + offsetof(fg_sha2_shape, state_bytes))
#define FILL(count) ((count)[COUNT_BYTES])

static FG_NOINLINE void count_bytes(uint8_t *count, unsigned bytes)
{
    unsigned sum = bytes << 3;
    for (uint8_t *digit = count + COUNT_BYTES; sum && digit != count; sum >>= 8) {
        sum += *--digit;
        *digit = (uint8_t)sum;
    }
}

FG_HELPER void compress(fg_stack *stack, fg_sha2 hash, uint16_t *context)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(fg_sha2_shape);
    const fg_sha2_shape *shape = FG_FETCH_AT(hash, sizeof *shape);
    FG_YIELD();
    FG_COMPRESS(shape->compress, shape->stack_bytes, context);
    FG_YIELD(); /* SHA-512 on the AVR uses up most of a gap */
}

void fg_sha2_start(fg_sha2 hash, uint16_t *context)
{
    const unsigned state_bytes = STATE_BYTES(hash);
    FG_READ_BYTES(context, hash + sizeof(fg_sha2_shape), state_bytes);
    fg_wipe((uint8_t *)context + state_bytes + 2 * state_bytes, COUNT_BYTES + 1);
}

FG_NOINLINE void fg_sha2_absorb(fg_stack *stack, fg_sha2 hash, uint16_t *context, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    const unsigned state_bytes = STATE_BYTES(hash), block_bytes = 2 * state_bytes;
    uint8_t *const count = (uint8_t *)context + state_bytes + block_bytes;
    while (length) {
        const size_t room = block_bytes - FILL(count), taken = length < room ? length : room;
        fg_copy(count - room, in, taken);
        in += taken;
        length -= taken;
        if ((FILL(count) = (uint8_t)(FILL(count) + taken)) == block_bytes) {
            FILL(count) = 0;
            compress(stack, hash, context);
            count_bytes(count, block_bytes);
        }
    }
}

FG_NOINLINE void fg_sha2_finish(fg_stack *stack, fg_sha2 hash, uint16_t *context, uint8_t *out)
{
    fg_mark(stack);
    const unsigned state_bytes = STATE_BYTES(hash), block_bytes = 2 * state_bytes, length_field = block_bytes / 8;
    uint8_t *const count = (uint8_t *)context + state_bytes + block_bytes;
    const unsigned room = block_bytes - FILL(count);
    count_bytes(count, FILL(count));
    fg_wipe(count - room, room);
    *(count - room) = 0x80;
    if (room <= length_field) {
        compress(stack, hash, context);
        fg_wipe(count - block_bytes, block_bytes);
    }
    fg_copy(count - COUNT_BYTES, count, COUNT_BYTES);
    compress(stack, hash, context);
    fg_copy(out, context, fg_rom_byte(hash + offsetof(fg_sha2_shape, digest_bytes)));
}
