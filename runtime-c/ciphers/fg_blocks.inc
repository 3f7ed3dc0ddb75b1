/* What the ciphers share: blocks of 16 bytes, and the calls of their primitives. None of it is for firmware.
 *
 * Needs FG_PRIMITIVE_IN_C to be defined, unless the primitive is in assembly.
 * Gives the type fg_block, the functions of fg_blocks.c, and FG_PRIMITIVE.
 */
#ifndef FG_BLOCKS_INC
#define FG_BLOCKS_INC

#include "fg_cipher_target.inc"
#include "fg_private.inc"

#define FG_BLOCK_BYTES 16u
#define FG_BLOCK_WORDS (FG_BLOCK_BYTES / FG_WORD_BYTES)
#define FG_AT_MOST_A_BLOCK(length) ((length) < FG_BLOCK_BYTES ? (length) : FG_BLOCK_BYTES)

typedef union {
    uint8_t bytes[FG_BLOCK_BYTES];
    uint16_t pairs[FG_BLOCK_BYTES / 2];
    fg_word words[FG_BLOCK_WORDS];
} fg_block;

/* A caller's bytes are read as words only where the compiler can be told so. */
#if defined(__GNUC__) && !FG_FOR_SIZE
typedef fg_word __attribute__((may_alias)) fg_any_word;
#define FG_IS_ALIGNED(addresses) ((addresses) % FG_WORD_BYTES == 0)
#else
typedef fg_word fg_any_word;
#define FG_IS_ALIGNED(addresses) 0
#endif
#define FG_WORDS_AT(bytes) ((const fg_any_word *)(const void *)(bytes))

/* Converts between a word of a block and the number whose lowest byte comes first. */
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define FG_LITTLE_ENDIAN(word) __builtin_bswap32(word)
#else
#define FG_LITTLE_ENDIAN(word) (word)
#endif

/* Runs a statement for each index i of a block's words. */
#if FG_FOR_SIZE || FG_WORD_BYTES == 1
#define FG_EACH_WORD(statement) for (unsigned i = 0; i < FG_BLOCK_WORDS; i++) statement
#else
#define FG_AT(index, statement) { const unsigned i = index; statement; }
#define FG_FOUR(first, s) FG_AT(first, s) FG_AT(first + 1, s) FG_AT(first + 2, s) FG_AT(first + 3, s)
#if FG_WORD_BYTES == 2
#define FG_EACH_WORD(statement) do { FG_FOUR(0, statement) FG_FOUR(4, statement) } while (0)
#else
#define FG_EACH_WORD(statement) do { FG_FOUR(0, statement) } while (0)
#endif
#endif

FG_BEGIN_PRIVATE

/* fg_blocks.c. A length is 16 at most. */
void fg_blocks_clear(fg_block *first, fg_block *end);
#define fg_block_clear(block) fg_blocks_clear(block, (block) + 1)
void fg_copy_short(uint8_t *out, const uint8_t *in, size_t length);
void fg_block_add(fg_block *r, const fg_block *a);
/* out = in XOR the start of pad. Any two may be the same. */
void fg_block_xor(uint8_t *out, const uint8_t *in, const fg_block *pad, size_t length);
#define fg_block_absorb(sum, in, length) fg_block_xor((sum)->bytes, in, sum, length)
/* Loads `length` bytes, and sets the rest of the block to zero. */
void fg_block_load(fg_block *r, const uint8_t *in, size_t length);
/* Adds 1 to a big-endian number. It may branch, so the number must be public. */
void fg_block_increment(fg_block *counter);
#define FG_INCREMENT(block) \
    for (uint8_t *byte = (block)->bytes + FG_BLOCK_BYTES; ++*--byte == 0 && byte != (block)->bytes;) continue
/* Adds a big-endian number, by XOR, to the bytes that end before `end`. */
void fg_add_length(uint8_t *end, size_t length);
/* Compares a tag, in a time that does not depend on where it differs. */
int fg_is_tag(const fg_block *expected, const uint8_t *tag, size_t length);

/* A primitive in C marks the stack itself. One in assembly is covered by its caller's mark. */
#if defined(FG_PRIMITIVE_IN_C)
#define FG_DECLARE_PRIMITIVE(kernel, ...) kernel(fg_stack *stack, __VA_ARGS__)
#define FG_PRIMITIVE(kernel, ...) kernel(stack, __VA_ARGS__)
#else
#define FG_DECLARE_PRIMITIVE(kernel, ...) kernel(__VA_ARGS__)
#define FG_PRIMITIVE(kernel, ...) ((void)stack, kernel(__VA_ARGS__))
#endif

/* AES-128 in software. A schedule is 11 blocks, in a form of the kernels' own. out may be in. */
void FG_DECLARE_PRIMITIVE(fg_kernel_aes_expand, fg_block *schedule, const uint8_t *key);
void FG_DECLARE_PRIMITIVE(fg_kernel_aes_invert, fg_block *inverse, const fg_block *schedule);
void FG_DECLARE_PRIMITIVE(fg_kernel_aes_encrypt, fg_block *out, const fg_block *in, const fg_block *schedule);
void FG_DECLARE_PRIMITIVE(fg_kernel_aes_decrypt, fg_block *out, const fg_block *in, const fg_block *inverse);

FG_END_PRIVATE

#endif
