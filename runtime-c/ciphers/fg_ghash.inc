/* GCM's hash, on the kernels of GF(2^128). GCM has the coefficient of z^0 in the top bit of a block's first byte, so
 * the bits of each byte are reversed on the way in and out.
 *
 * Needs the functions of the field that HASH_NAME names.
 * Gives the types hash_state and hash_key, hash_prepare, hash_block and add_hash.
 */
#ifndef FG_GHASH_INC
#define FG_GHASH_INC

#include "fg_blocks.inc"

typedef HASH_NAME(fe) hash_state;

#if HASH_TABLE_WORDS
typedef struct { fg_word multiples[HASH_TABLE_WORDS]; } hash_key;
#define hash_multiply(y, key) fe_mul_prepared(y, y, key)
#else
typedef hash_state hash_key;
#define hash_multiply(y, key) fe_mul(y, y, key)
#endif

#if FG_INDEXES_CONSTANTS && !FG_FOR_SIZE
#define TWO_BITS(n) n, n + 0x80, n + 0x40, n + 0xc0
#define FOUR_BITS(n) TWO_BITS(n), TWO_BITS(n + 0x20), TWO_BITS(n + 0x10), TWO_BITS(n + 0x30)
#define SIX_BITS(n) FOUR_BITS(n), FOUR_BITS(n + 8), FOUR_BITS(n + 4), FOUR_BITS(n + 12)
static const uint8_t REFLECTED[256] FG_TABLE(reflected) = {SIX_BITS(0), SIX_BITS(2), SIX_BITS(1), SIX_BITS(3)};

/* Reverses the bits of each byte, and adds the result. */
static FG_NOINLINE void add_reflected(fg_stack *stack, fg_word *sum, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    uint8_t *byte = (uint8_t *)sum;
    const fg_rom table = FG_ROM(REFLECTED);
    for (; length >= 4; length -= 4, byte += 4, in += 4) {
        byte[0] ^= fg_rom_byte(table + in[0]), byte[1] ^= fg_rom_byte(table + in[1]);
        byte[2] ^= fg_rom_byte(table + in[2]), byte[3] ^= fg_rom_byte(table + in[3]);
    }
    for (; length; length--)
        *byte++ ^= fg_rom_byte(table + *in++);
}
#else
#define IN_EACH_BYTE(byte) ((fg_word)((fg_word)-1 / 0xff * (byte)))
#define EXCHANGED(word, bits, mask) ((fg_word)(((word) >> (bits) & (mask)) | ((word) & (mask)) << (bits)))

/* Reverses the bits of each byte, and adds the result. */
static FG_NOINLINE void add_reflected(fg_stack *stack, fg_word *sum, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    fg_block block;
    fg_block_load(&block, in, length);
    for (const fg_word *next = block.words; next != block.words + FG_BLOCK_WORDS; next++) {
        fg_word word = EXCHANGED(FG_LITTLE_ENDIAN(*next), 1, IN_EACH_BYTE(0x55));
        word = EXCHANGED(word, 2, IN_EACH_BYTE(0x33));
        *sum++ ^= EXCHANGED(word, 4, IN_EACH_BYTE(0x0f));
    }
}
#endif

FG_INLINE void hash_prepare(fg_stack *stack, hash_key *key, const fg_block *secret)
{
    hash_state h;
    fe_zero(&h);
    add_reflected(stack, h.words, secret->bytes, FG_BLOCK_BYTES);
#if HASH_TABLE_WORDS
    fe_prepare(key, &h);
#else
    fg_copy_words(key, &h, sizeof h);
#endif
}

FG_HELPER void hash_block(fg_stack *stack, hash_state *y, const hash_key *key, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    add_reflected(stack, y->words, in, length);
    hash_multiply(y, key);
}

/* XORs the hash into `sum`. */
FG_HELPER void add_hash(fg_stack *stack, fg_block *sum, hash_state *y)
{
    fg_mark(stack);
    FG_EACH_WORD((y->words[i] = FG_LITTLE_ENDIAN(y->words[i]), sum->words[i] = FG_LITTLE_ENDIAN(sum->words[i])));
    add_reflected(stack, sum->words, (const uint8_t *)y->words, FG_BLOCK_BYTES);
    FG_EACH_WORD(sum->words[i] = FG_LITTLE_ENDIAN(sum->words[i]));
}

#endif
