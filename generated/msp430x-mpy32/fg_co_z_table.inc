/* Fills a table with the odd multiples of a public point of prime order, by additions of points that share their Z
 * (Meloni 2007).
 *
 * Needs the formulas co_z_add and `normalise`.
 * Gives TABLE_ENTRIES, fill_table and fill_tables.
 */
#ifndef FG_CO_Z_TABLE_INC
#define FG_CO_Z_TABLE_INC

#define TABLE_ENTRIES (1 << (WINDOW_BITS - 1))

typedef struct { fe of[TABLE_ENTRIES - 1]; } z_ratios;

/* Computes the entries after the first, which is given. Each one's Z is that of the one before, times a ratio. The
 * last Z is left in `twice`. */
FG_HELPER void fill_projective(fg_stack *stack, affine *table, z_ratios *ratios, point *twice)
{
    fg_mark(stack);
    fe *ratio = ratios->of;
    point_lift(twice, table);
    point_double(twice);
    for (affine *entry = table + 1; entry != table + TABLE_ENTRIES; entry++) {
        fg_copy_words(entry, entry - 1, sizeof *entry);
        if (ratio == ratios->of)
            normalise(entry, &twice->z); /* from Z = 1 to that of the double */
        co_z_add(entry, twice, ratio++);
    }
}

/* Scales those entries so that all have one Z: the last entry's, times `factor`. It overwrites the factor. */
FG_HELPER void align_z(fg_stack *stack, affine *table, const z_ratios *ratios, fe *factor)
{
    fg_mark(stack);
    const fe *ratio = ratios->of + TABLE_ENTRIES - 1;
    for (affine *entry = table + TABLE_ENTRIES; --entry != table;) {
        normalise(entry, factor);
        fe_mul(factor, factor, --ratio);
    }
}

static FG_NOINLINE void fill_table(fg_stack *stack, affine *table)
{
    fg_mark(stack);
    z_ratios ratios;
    point twice;
    fill_projective(stack, table, &ratios, &twice);
    fe_inv(&twice.z, &twice.z);
    align_z(stack, table, &ratios, &twice.z);
}

/* Fills two adjacent tables with one inversion, or for a = 0 with none. The formulas then hold on every curve that a
 * change of Z gives, so the entries need only share a Z. The caller multiplies the Z of any sum of them by
 * `shared_z`. */
static FG_NOINLINE void fill_tables(fg_stack *stack, affine *first, fe *shared_z)
{
    fg_mark(stack);
    affine *second = first + TABLE_ENTRIES;
    z_ratios first_ratios, second_ratios;
    point twice;
    fe first_z;
    fill_projective(stack, first, &first_ratios, &twice);
    fe_copy(&first_z, &twice.z);
    fill_projective(stack, second, &second_ratios, &twice);
    fe_mul(shared_z, &first_z, &twice.z);
    if (A_IS_ZERO) {
        normalise(first, shared_z);
        normalise(second, shared_z);
    } else {
        fe_inv(shared_z, shared_z);
        fe_mul(&first_z, &first_z, shared_z);
        fe_mul(&twice.z, &twice.z, shared_z);
    }
    align_z(stack, first, &first_ratios, &twice.z);
    align_z(stack, second, &second_ratios, &first_z);
}

#endif
