/* Multiples of public points by secret scalars, in windows of odd digits. */
#define AGREEMENT_ENTRIES TABLE_ENTRIES
#define DIGITS (WINDOWS * PARTS)

/* The sum over the tables from `first` up to `end`, each with its DIGITS. A peer can relate two points as it likes, so
 * with more than one, any step may be an exception. */
static FG_NOINLINE void add_windows(fg_stack *stack, point *r, const affine *first, const affine *end,
                                    const uint8_t *digits)
{
    fg_mark(stack);
    const unsigned risky_windows = end == first + TABLE_ENTRIES ? RISKY_WINDOWS : WINDOWS;
    affine entry;
    step_kind kind = FIRST_STEP;
    for (unsigned window = WINDOWS; window--;) {
        unsigned place = window * PARTS;
        for (unsigned i = 0; kind != FIRST_STEP && i < WINDOW_BITS; i++)
            next_position(r);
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

static FG_NOINLINE fg_status multiply_table(fg_stack *stack, affine *table, const uint8_t *k)
{
    fg_mark(stack);
    uint8_t digits[DIGITS];
    point r;
    recode_regular(stack, digits, k);
    add_windows(stack, &r, table, table + TABLE_ENTRIES, digits);
    return to_checked_affine(stack, table, &r);
}

/* P is the first entry, whose x becomes that of k P. The point at infinity gives FG_ERROR_POINT. */
FG_INLINE fg_status multiply_secret(fg_stack *stack, affine *table, const uint8_t *k)
{
    fill_table(stack, table);
    return multiply_table(stack, table, k);
}
