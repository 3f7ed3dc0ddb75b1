/* The declarations of Hummingbird-2's primitive. Generated assembly relies on these layouts.
 *
 * Needs those kernels, in assembly or from fg_hummingbird2_portable.c.
 * Gives the types fg_hb2_schedule and fg_hb2_state, and the linear map.
 */
#ifndef FG_HUMMINGBIRD2_KERNELS_INC
#define FG_HUMMINGBIRD2_KERNELS_INC

#include "fg_blocks.inc"

typedef struct {
    uint16_t forward[8];
    /* For speed: the same words from last to first, as decryption with tables adds them. All but every fourth have
     * been through the inverse of the linear map. */
    uint16_t backward[8];
} fg_hb2_schedule;

typedef struct {
    uint16_t r[4], masks[4]; /* the designers' R1 to R4, and R5 to R8 */
    uint16_t nonce[4], tag_words;
} fg_hb2_state;

/* A word's low byte comes first. */
#define FG_HB2_LOAD(bytes) (uint16_t)((bytes)[0] | (unsigned)(bytes)[1] << 8)
#define FG_HB2_STORE(bytes, word) ((bytes)[0] = (uint8_t)(word), (bytes)[1] = (uint8_t)((word) >> 8))

/* A rotation to the left, the linear map L, and its inverse. */
#define FG_HB2_ROTATED(x, bits) (uint16_t)((unsigned)(x) << (bits) | (unsigned)(x) >> (16 - (bits)))
#define FG_HB2_DIFFUSED(x) (uint16_t)((x) ^ FG_HB2_ROTATED(x, 6) ^ FG_HB2_ROTATED(x, 10))
#define FG_HB2_UNDIFFUSED(x) \
    (uint16_t)((x) ^ FG_HB2_ROTATED(x, 2) ^ FG_HB2_ROTATED(x, 4) ^ FG_HB2_ROTATED(x, 12) ^ FG_HB2_ROTATED(x, 14))

FG_BEGIN_PRIVATE

/* Sets r and masks from the nonce. */
void FG_DECLARE_PRIMITIVE(fg_kernel_hummingbird2_start, fg_hb2_state *state, const fg_hb2_schedule *key);
uint16_t FG_DECLARE_PRIMITIVE(fg_kernel_hummingbird2_encrypt_word, fg_hb2_state *state, const fg_hb2_schedule *key,
                              uint16_t word);
uint16_t FG_DECLARE_PRIMITIVE(fg_kernel_hummingbird2_decrypt_word, fg_hb2_state *state, const fg_hb2_schedule *key,
                              uint16_t word);
/* Writes at least tag_words, and leaves no usable state. */
void FG_DECLARE_PRIMITIVE(fg_kernel_hummingbird2_tag, fg_hb2_state *state, const fg_hb2_schedule *key, fg_block *tag);

/* Only for speed: 16 bytes on word boundaries. out may be in. */
void FG_DECLARE_PRIMITIVE(fg_kernel_hummingbird2_encrypt_block, fg_hb2_state *state, const fg_hb2_schedule *key,
                          uint8_t *out, const uint8_t *in);
void FG_DECLARE_PRIMITIVE(fg_kernel_hummingbird2_decrypt_block, fg_hb2_state *state, const fg_hb2_schedule *key,
                          uint8_t *out, const uint8_t *in);

FG_END_PRIVATE

#endif
