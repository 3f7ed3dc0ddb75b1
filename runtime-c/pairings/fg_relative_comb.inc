/* As fg_comb.inc, on a supersingular curve. Additions are cheaper there if the sum is stored relative to a base
 * point, which is the last entry that was added, negated. It is stored so until the steps that can be exceptional.
 *
 * Needs the formulas add_relative and relative_to_point.
 * Gives multiply_relative_comb, also as twist_multiply_generator.
 */
#ifndef FG_RELATIVE_COMB_INC
#define FG_RELATIVE_COMB_INC

#include "fg_comb.inc"
#include "fg_eta.inc"

typedef struct {
    point sum;
    affine base;
} relative;

static FG_NOINLINE void fetch_comb_entry(fg_stack *stack, affine *entry, const fg_word *bits, fg_rom table,
                                         unsigned position)
{
    fg_mark(stack);
    const unsigned digit = signed_digit(fg_integer_bits(bits, position, COMB_COLUMNS, COMB_TEETH), COMB_TEETH);
    scan_comb(entry, table, (int)(digit >> 1));
    fe_flip(&entry->y, digit & 1u);
}

static FG_NOINLINE void double_relative(fg_stack *stack, relative *p)
{
    fg_mark(stack);
    for (unsigned i = 0; i < 2; i++)
        square_point(stack, &p->sum, &p->sum);
    square_coordinates(stack, &p->base, 2);
    apply_automorphism(stack, &p->base);
}

static FG_NOINLINE void multiply_relative_comb(fg_stack *stack, point *r, const uint8_t *k)
{
    fg_mark(stack);
    fg_word bits[SCALAR_WORDS];
    relative both[2], *now = both, *next = both + 1;
    step_kind kind = FIRST_STEP;
    signed_bits(stack, bits, k, COMB_TABLES * COMB_TEETH * COMB_COLUMNS);
    for (unsigned column = COMB_COLUMNS; column; column--) {
        unsigned position = column + (COMB_TEETH - 1) * COMB_COLUMNS;
        if (kind == SAFE_STEP)
            double_relative(stack, now);
        else if (kind == RISKY_STEP)
            point_double(r);
        for (fg_rom table = FG_ROM(COMB); table != FG_ROM_END(COMB); table += sizeof(affine) << (COMB_TEETH - 1)) {
            relative *const filled = next;
            if (kind == SAFE_STEP && column <= COMB_RISKY_COLUMNS) {
                relative_to_point(r, &now->sum, &now->base);
                kind = RISKY_STEP;
            }
            fetch_comb_entry(stack, &next->base, bits, table, position);
            if (kind == FIRST_STEP) {
                fg_wipe(&next->sum, sizeof next->sum);
                fe_one(&next->sum.z);
                kind = SAFE_STEP;
            } else if (kind == SAFE_STEP) {
                add_relative(&next->sum, &now->sum, &now->base, &next->base);
                fe_flip(&next->base.y, 1);
            } else {
                add_complete(r, &next->base);
            }
            next = now;
            now = filled;
            position += COMB_TEETH * COMB_COLUMNS;
        }
    }
    if (kind == SAFE_STEP)
        relative_to_point(r, &now->sum, &now->base);
}

#define twist_multiply_generator multiply_relative_comb

#endif
