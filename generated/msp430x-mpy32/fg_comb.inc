/* Multiples of the generator G by a secret, with a signed comb over several tables (Lim and Lee 1994, Hamburg 2012).
 * With GLV, the second half of the scalar reads the same tables through the endomorphism.
 *
 * Needs the table COMB, and scan_comb to read it.
 * Gives multiply_generator.
 */
#ifndef FG_COMB_INC
#define FG_COMB_INC

#include "fg_points.inc"
#if TAU_RESIDUE
#include "fg_tau_steps.inc"
#else
#include "fg_signed_bits.inc"
#endif

#if FG_UNROLLS_MORE
/* Teeth are counted from the lowest, and one that the comb lacks reads zero. These are macros, since without -O each
 * call of an inlined function would take more stack. */
#define FROM_PLACE(place) fg_opaque((unsigned)(part[(place) / FG_WORD_BITS] >> (place) % FG_WORD_BITS))
#define UNDER(tooth) ((tooth) < COMB_TEETH ? FROM_PLACE(top - (COMB_TEETH - 1u - (tooth)) * COMB_COLUMNS) : 0)
#define APPENDED(bits, word) (2 * (bits) + ((word) & 1u))

/* As fg_integer_bits, but without a call or a loop. All loads come first, or GCC would take a step more for each. */
FG_INLINE unsigned comb_bits(const fg_word *part, unsigned top)
{
    FG_HIDE_ORIGIN(part); /* or GCC would find each address anew from the stack pointer */
    const unsigned h = UNDER(7), g = UNDER(6), f = UNDER(5), e = UNDER(4);
    const unsigned d = UNDER(3), c = UNDER(2), b = UNDER(1), a = UNDER(0);
    const unsigned upper = APPENDED(APPENDED(APPENDED(h & 1u, g), f), e);
    return APPENDED(APPENDED(APPENDED(APPENDED(upper, d), c), b), a);
}
#else
#define comb_bits(part, top) fg_integer_bits(part, top, COMB_COLUMNS, COMB_TEETH)
#endif

/* r = k G. */
static FG_NOINLINE void multiply_generator(fg_stack *stack, point *r, const uint8_t *k)
{
    fg_mark(stack);
    fg_word parts[PARTS * PART_WORDS];
    affine entry;
    step_kind kind = FIRST_STEP;
    signed_bits(stack, parts, k, COMB_TABLES * COMB_TEETH * COMB_COLUMNS);
    for (unsigned column = COMB_COLUMNS; column--;) {
        if (kind != FIRST_STEP)
            next_position(r);
        for (const fg_word *part = parts; part != parts + PARTS * PART_WORDS; part += PART_WORDS) {
            unsigned position = 1 + column + (COMB_TEETH - 1) * COMB_COLUMNS;
            for (fg_rom table = FG_ROM(COMB); table != FG_ROM_END(COMB); table += sizeof entry << (COMB_TEETH - 1)) {
                unsigned digit = signed_digit(comb_bits(part, position), COMB_TEETH);
                scan_comb(&entry, table, (int)(digit >> 1));
                if (kind != FIRST_STEP && column + 1 <= COMB_RISKY_COLUMNS)
                    kind = RISKY_STEP;
                add_secret(stack, r, &entry, digit, part != parts, kind);
                kind = SAFE_STEP;
                position += COMB_TEETH * COMB_COLUMNS;
            }
        }
    }
}

#endif
