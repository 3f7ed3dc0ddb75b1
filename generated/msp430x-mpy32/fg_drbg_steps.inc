/* The steps of HMAC_DRBG, which RFC 6979's nonces share. They leave the stack for their callers to clear.
 *
 * Needs fg_drbg.c, which defines them.
 * Gives fg_drbg_start, fg_drbg_mix and fg_drbg_draw.
 */
#ifndef FG_DRBG_STEPS_INC
#define FG_DRBG_STEPS_INC

#include "fg_drbg.h"
#include "fg_private.inc"

FG_BEGIN_PRIVATE

/* The seed comes in two pieces. With neither, this is the step that follows a request. */
void fg_drbg_mix(fg_stack *stack, fg_drbg *drbg, const uint8_t *seed, size_t length, const uint8_t *more,
                 size_t more_length);
void fg_drbg_start(fg_drbg *drbg);
void fg_drbg_draw(fg_stack *stack, fg_drbg *drbg, uint8_t *out, size_t length);

FG_END_PRIVATE

#endif
