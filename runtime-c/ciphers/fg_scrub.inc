/* Clears what a call has left behind. For a short message that is much of the work, so it is done in one step where
 * it can be: on the MSP430, clearing the stack also clears the registers, though not the multiplier.
 *
 * Needs PRIME_HASH, since only that hash uses the multiplier.
 * Gives `scrub`.
 */
#ifndef FG_SCRUB_INC
#define FG_SCRUB_INC

#include "fg_blocks.inc"

#if defined(FG_ZERO_REGISTERS) && !PRIME_HASH
#define scrub fg_clear_stack
#else
#define scrub fg_scrub
#endif

#endif
