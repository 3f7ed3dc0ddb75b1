/* Multiples of G2's generator by a secret. As fg_comb.inc, with one table and complete additions.
 *
 * Needs the table TWIST_COMB, and scan_twist_comb to read it.
 * Gives twist_multiply_generator.
 */
#ifndef FG_TWIST_COMB_INC
#define FG_TWIST_COMB_INC

#include "fg_signed_bits.inc"
#include "fg_twist.inc"

/* r = k times the generator, for any secret k. */
static FG_NOINLINE void twist_multiply_generator(fg_stack *stack, twist_point *r, const uint8_t *k)
{
    fg_mark(stack);
    fg_word parts[PARTS * PART_WORDS];
    twist_affine entry;
#if GLV
    FG_FETCH_BUFFER(fe);
#endif
    signed_bits(stack, parts, k, TWIST_TEETH * TWIST_COLUMNS);
    for (unsigned column = TWIST_COLUMNS; column; column--) {
        if (column != TWIST_COLUMNS)
            twist_point_double(r);
        for (const fg_word *part = parts; part != parts + PARTS * PART_WORDS; part += PART_WORDS) {
            const unsigned top = column + (TWIST_TEETH - 1) * TWIST_COLUMNS;
            const unsigned digit = signed_digit(fg_integer_bits(part, top, TWIST_COLUMNS, TWIST_TEETH), TWIST_TEETH);
            scan_twist_comb(&entry, FG_ROM(TWIST_COMB), (int)(digit >> 1));
            twist_negate_if(&entry, (int)(digit & 1u));
#if GLV
            if (part != parts)
                fe2_scale(&entry.x, &entry.x, FG_FETCH(TWIST_BETA));
#endif
            if (column == TWIST_COLUMNS && part == parts)
                twist_point_lift(r, &entry);
            else
                twist_add_complete(r, &entry);
        }
    }
}

#endif
