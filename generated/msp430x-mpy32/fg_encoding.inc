/* Points as SEC 1 writes them.
 *
 * Needs the constant ORDER, where only a multiplication shows the subgroup.
 * Gives write_point, read_curve_point and read_point.
 */
#ifndef FG_ENCODING_INC
#define FG_ENCODING_INC

#include "fg_points.inc"
#if BINARY_FIELD
#include "fg_binary_curve.inc"
#else
#include "fg_weierstrass.inc"
#endif

#define PUBLIC_BYTES (1 + 2 * FE_BYTES)
#define COMPRESSED_BYTES (1 + FE_BYTES)

enum { COMPRESSED = 2, UNCOMPRESSED = 4 };

#if PRIME_ORDER
#define is_in_subgroup(stack, p) 1
#elif !HALVINGS
FG_INLINE int is_in_subgroup(fg_stack *stack, const affine *p)
{
    point multiple;
    FG_FETCH_BUFFER(fg_word[SCALAR_WORDS]);
    const fg_word *order = FG_FETCH(ORDER);
    point_neutral(&multiple);
    for (unsigned position = SCALAR_BITS; position--;) {
        point_double(&multiple);
        if (fg_integer_bits(order, position, 1, 1))
            add_public(stack, &multiple, p);
    }
    return fe_is_zero(&multiple.z);
}
#endif

FG_HELPER void write_point(fg_stack *stack, uint8_t *out, const affine *p)
{
    fg_mark(stack);
    out[0] = UNCOMPRESSED;
    fe_to_bytes(out + 1, &p->x);
    fe_to_bytes(out + 1 + FE_BYTES, &p->y);
}

/* Takes either form, and checks that the point is on the curve. */
static FG_NOINLINE fg_status read_curve_point(fg_stack *stack, affine *p, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    if (length != PUBLIC_BYTES && length != COMPRESSED_BYTES)
        return FG_ERROR_LENGTH;
    if (fe_from_bytes(&p->x, in + 1) != FG_OK)
        return FG_ERROR_ENCODING;
    if (length == COMPRESSED_BYTES && (in[0] & ~1) == COMPRESSED)
        solve_y(stack, p, in[0] & 1);
    else if (length != PUBLIC_BYTES || in[0] != UNCOMPRESSED || fe_from_bytes(&p->y, in + 1 + FE_BYTES) != FG_OK)
        return FG_ERROR_ENCODING;
    return is_on_curve(stack, p) ? FG_OK : FG_ERROR_POINT;
}

/* Also checks that it is in the subgroup of order n. */
static FG_NOINLINE fg_status read_point(fg_stack *stack, affine *p, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    fg_status status = read_curve_point(stack, p, in, length);
    return status == FG_OK && !is_in_subgroup(stack, p) ? FG_ERROR_POINT : status;
}

#endif
