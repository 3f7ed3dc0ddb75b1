/* A secret multiple of the generator, checked against faults.
 *
 * Needs the types `point` and `affine`.
 * Gives generator_multiple.
 */
#ifndef FG_GENERATOR_INC
#define FG_GENERATOR_INC

#include "fg_comb.inc"
#include "fg_points.inc"

/* r = k G for a secret k from 1 to n - 1. Returns 0 after a fault. */
static FG_NOINLINE int generator_multiple(fg_stack *stack, affine *r, const uint8_t *k)
{
    fg_mark(stack);
    point p;
    multiply_generator(stack, &p, k);
    return to_checked_affine(stack, r, &p) == FG_OK;
}

#endif
