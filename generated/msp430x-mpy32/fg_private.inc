/* What the runtime's sources share. None of it is for firmware.
 *
 * Four rules keep them constant-time and free of libc, whatever the compiler does:
 * - A secret is never compared or multiplied in C. A kernel makes every selection, or a mask of fg_masks.inc does.
 * - Arrays of structs are walked by pointer, since an index would call the compiler's multiplication.
 * - No struct is assigned, since that would call memcpy.
 * - A constant is read as fg_constants.inc says, and no literal is an array.
 *
 * Needs FG_MARKED_STACK, if a source calls more than leaves; see fg_stack.inc.
 * Gives the declarations of the shared sources and kernels, fg_scrub, FG_CONSTANT and FG_IGNORE.
 */
#ifndef FG_PRIVATE_INC
#define FG_PRIVATE_INC

#include <stddef.h>
#include <stdint.h>

#include "fg_target.inc"
#if FG_KERNELS_IN_C /* They read tables through plain pointers, on the AVR too. */
#define FG_CONSTANTS_IN_RAM
#endif

#include "fg_constants.inc"
#include "fg_masks.inc"
#include "fg_rng.h"
#include "fg_status.h"
#include "fg_wipe.h"

#ifndef FG_MARKED_STACK
#define FG_MARKED_STACK FG_LEAF_STACK
#endif
#include "fg_stack.inc"

/* Which constants a source uses depends on --only, so an unused one must not draw a warning. */
#if defined(__GNUC__)
#define FG_CONSTANT static const __attribute__((unused))
#else
#define FG_CONSTANT static const
#endif

/* Drops a status that tells nothing new, such as one whose failure also shows as a zero result. */
#define FG_IGNORE(status) ((void)!(status))

/* Tells fieldgen, for its bound on the stack, that the calls of this function never lead to that one. */
#define FG_NEVER_REACHES(function) ((void)0)

/* Whether the shared C may spend flash on speed. */
#if FG_COMPACT || defined(__OPTIMIZE_SIZE__)
#define FG_UNROLLS 0
#else
#define FG_UNROLLS 1
#endif

/* Whether it also unrolls what pays only on 32 bits, where a loop costs more than the work on a byte or a bit. Some of
 * that needs GNU C. */
#define FG_UNROLLS_MORE (FG_UNROLLS && FG_WORD_BYTES == 4 && FG_HAS_GNU_ASSEMBLY)

#define FG_WORD_BITS (8 * FG_WORD_BYTES)
#define FG_ONES ((fg_word)-1)
#define FG_COUNT(array) (sizeof(array) / sizeof *(array))

FG_BEGIN_PRIVATE

/* Clears what the calls that were given `stack` have left in registers, in any multiplier and on the stack. The
 * registers come first, or an interrupt could save them where the stack has been cleared already. */
#define fg_scrub(stack) (fg_kernel_clear(), fg_clear_stack(stack))
void fg_kernel_clear(void);

/* A hash's state is followed by the block to compress, and both are big-endian. */
#if FG_KERNELS_IN_C
typedef void fg_compression(fg_stack *stack, uint16_t *state_and_block);
#define FG_COMPRESS(kernel, stack_bytes, state_and_block) kernel(stack, state_and_block)
#else
typedef void fg_compression(uint16_t *state_and_block);
#define FG_COMPRESS(kernel, stack_bytes, state_and_block) (fg_mark_below(stack, stack_bytes), kernel(state_and_block))
#endif
fg_compression fg_kernel_sha256, fg_kernel_sha512;

/* fg_wipe.c */
#define FG_COPY_FOUR(to, from) (to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3], to += 4, from += 4)
void fg_copy(void *out, const void *in, size_t length);
void fg_copy_words(void *out, const void *in, size_t bytes);
fg_status fg_zero_on_failure(fg_status status, uint8_t *out, size_t length);
fg_status fg_draw(const fg_rng *rng, uint8_t *out, size_t length);

/* fg_integers.c. An integer is an array of words, lowest first, in two's complement. Only lengths decide the time. */
void fg_integer_load(fg_word *r, unsigned words, const uint8_t *big_endian, size_t length);
void fg_integer_store(uint8_t *big_endian, size_t length, const fg_word *a);
/* r += a & mask, or r -= a & mask if `negative` is all ones. Returns the carry, which is 0 after a borrow. */
fg_word fg_integer_add(fg_word *r, const fg_word *a, unsigned words, fg_word mask, fg_word negative);
/* Gathers up to 8 bits that lie `stride` apart, from the position `top` down. */
unsigned fg_integer_bits(const fg_word *a, unsigned top, unsigned stride, unsigned count);
/* a times b, without the compiler's routine for a product. Its time depends on b alone. */
unsigned fg_times(unsigned a, unsigned b);
void fg_reverse(uint8_t *out, const uint8_t *in, size_t length);

/* fg_der.c, for two big-endian integers of `half` bytes each. */
size_t fg_der_write(uint8_t *der, const uint8_t *pair, size_t half);
fg_status fg_der_read(uint8_t *pair, size_t half, const uint8_t *der, size_t length);

/* fg_sha2.c. These functions and those below leave the stack for their callers to clear. */
typedef struct {
    fg_compression *compress;
    uint16_t stack_bytes; /* of that kernel */
    uint8_t state_bytes, digest_bytes;
} fg_sha2_shape;

/* The address of a constant that describes one hash: its shape, and then its first state. */
typedef fg_rom fg_sha2;
typedef struct { fg_sha2_shape shape; uint8_t first_state[32]; } fg_short_sha2;
typedef struct { fg_sha2_shape shape; uint8_t first_state[64]; } fg_long_sha2;

extern const fg_short_sha2 fg_sha2_256;
extern const fg_long_sha2 fg_sha2_512;
#define FG_SHA2_256 FG_ROM(fg_sha2_256)
#define FG_SHA2_512 FG_ROM(fg_sha2_512)

void fg_sha2_start(fg_sha2 hash, uint16_t *context);
void fg_sha2_absorb(fg_stack *stack, fg_sha2 hash, uint16_t *context, const uint8_t *in, size_t length);
void fg_sha2_finish(fg_stack *stack, fg_sha2 hash, uint16_t *context, uint8_t *out);

/* fg_hmac.c. A prepared key is the two states that its padded blocks leave. */
#define FG_HMAC_KEY_BYTES 64

typedef struct {
    const uint8_t *bytes;
    size_t length;
} fg_piece;

void fg_hmac_prepare(fg_stack *stack, uint8_t *prepared, const uint8_t *key, size_t length);
/* The HMAC of the pieces from `first` up to `end`, one after the other. If both are NULL, it is that of
 * the digest that `out` holds. */
void fg_hmac_pieces(fg_stack *stack, uint8_t *out, const uint8_t *prepared, const fg_piece *first, const fg_piece *end);

FG_END_PRIVATE

#endif
