/* What ECDSA and ECSS share in verifying: the checks, and a sum of two multiples.
 *
 * Needs SCALAR_BYTES.
 * Gives read_signed and sum_to_affine.
 */
#ifndef FG_VERIFYING_INC
#define FG_VERIFYING_INC

#include "fg_interleave.inc"
#include "fg_public_keys.inc"
#include "fg_scalars.inc"

/* Replaces the table's first entry P by u G + v P. Returns 0 for the point at infinity. */
static FG_NOINLINE int sum_to_affine(fg_stack *stack, affine *table, scalar *u, scalar *v)
{
    fg_mark(stack);
    point sum;
    multiply_both(stack, &sum, u, v, table);
    return to_affine(stack, table, &sum);
}

/* Reads the key into the first entry of a table, and the signature's halves into `first` and `second`. */
FG_INLINE fg_status read_signed(fg_stack *stack, affine *table, scalar *first, scalar *second, const uint8_t *sig,
                                const uint8_t *pub, size_t pub_length, size_t digest_length)
{
    fg_status status = digest_length ? read_point(stack, table, pub, pub_length) : FG_ERROR_LENGTH;
    if (status == FG_OK && !(read_scalar(stack, first, sig) && read_scalar(stack, second, sig + SCALAR_BYTES)))
        return FG_ERROR_SIGNATURE;
    return status;
}

#endif
