/* Blocks of 16 bytes. Pointers are volatile where a compiler would drop the stores or call libc. */
#include "fg_blocks.inc"

void fg_blocks_clear(fg_block *first, fg_block *end)
{
    do
        FG_EACH_WORD(((volatile fg_word *)first->words)[i] = 0);
    while (++first != end);
}

void fg_copy_short(uint8_t *out, const uint8_t *in, size_t length)
{
    volatile uint8_t *to = out;
#if !FG_FOR_SIZE
    for (; length >= 4; length -= 4, to += 4, in += 4)
        to[0] = in[0], to[1] = in[1], to[2] = in[2], to[3] = in[3];
#endif
    for (; length; length--)
        *to++ = *in++;
}

void fg_block_add(fg_block *r, const fg_block *a)
{
    FG_EACH_WORD(r->words[i] ^= a->words[i]);
}

void fg_block_xor(uint8_t *out, const uint8_t *in, const fg_block *pad, size_t length)
{
    if (FG_IS_ALIGNED((uintptr_t)out | (uintptr_t)in) && length == FG_BLOCK_BYTES) {
        FG_EACH_WORD(((fg_any_word *)(void *)out)[i] = FG_WORDS_AT(in)[i] ^ pad->words[i]);
        return;
    }
    for (const uint8_t *byte = pad->bytes; length; length--)
        *out++ = *in++ ^ *byte++;
}

void fg_block_load(fg_block *r, const uint8_t *in, size_t length)
{
    volatile fg_block *to = r;
    if (FG_IS_ALIGNED((uintptr_t)in) && length == FG_BLOCK_BYTES) {
        FG_EACH_WORD(to->words[i] = FG_WORDS_AT(in)[i]);
        return;
    }
    FG_EACH_WORD(to->words[i] = 0);
    fg_copy_short(r->bytes, in, length);
}

void fg_block_increment(fg_block *counter)
{
    FG_INCREMENT(counter);
}

void fg_add_length(uint8_t *end, size_t length)
{
    for (; length; length >>= 8, end--)
        end[-1] = (uint8_t)(end[-1] ^ length);
}

int fg_is_tag(const fg_block *expected, const uint8_t *tag, size_t length)
{
    fg_word difference = 0;
    if (FG_IS_ALIGNED((uintptr_t)tag) && length == FG_BLOCK_BYTES) {
        FG_EACH_WORD(difference |= FG_WORDS_AT(tag)[i] ^ expected->words[i]);
    } else {
        for (const uint8_t *byte = expected->bytes; length; length--)
            difference |= (uint8_t)(*tag++ ^ *byte++);
    }
    return fg_opaque(FG_FOLDED(difference)) == 0; /* or the comparison might end at the first difference */
}
