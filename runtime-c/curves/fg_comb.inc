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
/* Appends the bit under one tooth, if the comb has that many. */
FG_INLINE unsigned with_tooth(unsigned bits, const fg_word *part, unsigned top, unsigned tooth)
{
    const unsigned place = top - tooth * COMB_COLUMNS;
    if (tooth < COMB_TEETH)
        bits += bits + (fg_opaque((unsigned)(part[place / FG_WORD_BITS] >> place % FG_WORD_BITS)) & 1u);
    return bits;
}

/* As fg_integer_bits, but without a call or a loop. */
FG_INLINE unsigned comb_bits(const fg_word *part, unsigned top)
{
    __asm__("" : "+r"(part)); /* or GCC would work out each address anew from the stack pointer */
    unsigned bits = with_tooth(with_tooth(0, part, top, 0), part, top, 1);
    bits = with_tooth(with_tooth(bits, part, top, 2), part, top, 3);
    bits = with_tooth(with_tooth(bits, part, top, 4), part, top, 5);
    return with_tooth(with_tooth(bits, part, top, 6), part, top, 7);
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
