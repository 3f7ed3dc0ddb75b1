/* The groups and the pairing of the set's kind, under the names that every scheme uses.
 *
 * Needs SYMMETRIC, which chooses the kind.
 * Gives what fg_eta.inc or fg_ate.inc gives.
 */
#ifndef FG_BILINEAR_INC
#define FG_BILINEAR_INC

#if SYMMETRIC
#include "fg_eta.inc"
#else
#include "fg_ate.inc"
#endif

#endif
