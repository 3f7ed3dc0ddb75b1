/* Multiples of a public point by a secret scalar, in fixed windows. Every digit is odd, so every window takes one
 * addition.
 *
 * Needs scan_table, any prepare_table that goes with it, and in base tau scan_digits.
 * Gives multiply_secret, multiply_table, recode_regular and add_windows.
 */
#ifndef FG_WINDOW_INC
#define FG_WINDOW_INC

#include "fg_points.inc"
#if JACOBIAN
#include "fg_co_z_table.inc"
#else
#include "fg_table.inc"
#endif
#if TAU_RESIDUE
#include "fg_split.inc"
#include "fg_tau_digits.inc"
#else
#include "fg_signed_bits.inc"
#endif

#define AGREEMENT_ENTRIES TABLE_ENTRIES /* of the table that multiply_secret takes */
#define DIGITS (WINDOWS * PARTS)

#if TAU_RESIDUE
/* One digit for each window of a secret scalar, lowest first. Each leaves an odd quotient (Oliveira, Aranha, Lopez
 * and Rodriguez-Henriquez 2014). There are enough windows for the last quotient to be a digit itself. */
static FG_NOINLINE void recode_regular(fg_stack *stack, uint8_t *digits, const uint8_t *k)
{
    fg_mark(stack);
    fg_word r[2 * HALF_WORDS];
    fg_signed_word entry[2];
    split(stack, r, k);
    for (const uint8_t *last = digits + WINDOWS - 1; digits != last; digits++) {
        FG_YIELD();
        *digits = (uint8_t)signed_digit(residue(r) >> 1, WINDOW_BITS);
        scan_digits(entry, FG_ROM(TAU_DIGITS), *digits >> 1);
        take_digit(stack, r, entry, *digits);
        for (unsigned i = 1; i < WINDOW_BITS; i++)
            tau_step(r, 0, 0);
    }
    *digits = (uint8_t)signed_digit((residue(r) ^ 1u << WINDOW_BITS) >> 1, WINDOW_BITS);
}
#else
/* One digit for each window of each part of a secret scalar, lowest first. */
static FG_NOINLINE void recode_regular(fg_stack *stack, uint8_t *digits, const uint8_t *k)
{
    fg_mark(stack);
    fg_word parts[PARTS * PART_WORDS];
    signed_bits(stack, parts, k, WINDOWS * WINDOW_BITS);
    for (unsigned position = WINDOW_BITS; position <= WINDOWS * WINDOW_BITS; position += WINDOW_BITS) {
        FG_YIELD();
        for (const fg_word *part = parts; part != parts + PARTS * PART_WORDS; part += PART_WORDS)
            *digits++ = (uint8_t)signed_digit(fg_integer_bits(part, position, 1, WINDOW_BITS), WINDOW_BITS);
    }
}
#endif

/* r = the sum of one multiple for each table from `first` up to `end`, which each have DIGITS digits. A peer can
 * choose how two of its points are related, so with more than one table any step may be exceptional. The tables are
 * used up. */
static FG_NOINLINE void add_windows(fg_stack *stack, point *r, affine *first, const affine *end, const uint8_t *digits)
{
    fg_mark(stack);
    const unsigned risky_windows = end == first + TABLE_ENTRIES ? RISKY_WINDOWS : WINDOWS;
    affine entry;
    step_kind kind = FIRST_STEP;
#if PREPARES_TABLES
    for (affine *table = first; table != end; table += TABLE_ENTRIES)
        prepare_table(table);
#endif
    for (unsigned window = WINDOWS; window--;) {
        unsigned place = window * PARTS;
#if HAS_POSITION_RUN
        if (kind != FIRST_STEP)
            next_positions(r, WINDOW_BITS);
#else
        for (unsigned i = 0; kind != FIRST_STEP && i < WINDOW_BITS; i++)
            next_position(r);
#endif
        for (const affine *table = first; table != end; table += TABLE_ENTRIES, place += DIGITS) {
            const uint8_t *digit = digits + place;
            for (int part = 0; part < PARTS; part++) {
                scan_table(&entry, table, digit[part] >> 1);
                if (kind != FIRST_STEP && window < risky_windows)
                    kind = RISKY_STEP;
                add_secret(stack, r, &entry, digit[part], part, kind);
                kind = SAFE_STEP;
            }
        }
    }
}

/* As multiply_secret, for a table that is filled already. */
static FG_NOINLINE fg_status multiply_table(fg_stack *stack, affine *table, const uint8_t *k)
{
    fg_mark(stack);
    uint8_t digits[DIGITS];
    point r;
    recode_regular(stack, digits, k);
    add_windows(stack, &r, table, table + TABLE_ENTRIES, digits);
    return to_checked_affine(stack, table, &r);
}

/* Replaces the table's first entry P by k P. The point at infinity gives FG_ERROR_POINT. */
FG_INLINE fg_status multiply_secret(fg_stack *stack, affine *table, const uint8_t *k)
{
    fill_table(stack, table);
    return multiply_table(stack, table, k);
}

#endif
