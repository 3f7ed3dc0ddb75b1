/* The odd multiples of a public point of prime order, by additions that share their Z (Meloni 2007). */
#define TABLE_ENTRIES (1 << (WINDOW_BITS - 1))

typedef struct { fe of[TABLE_ENTRIES - 1]; } z_ratios;

/* The first entry is given. Each other's Z is the one before's times a ratio, and the last is left in `twice`. */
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

/* Gives those entries the last one's Z times the factor, which it changes. */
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

/* Two tables in a row, with one inversion. For a = 0 it takes none: the formulas then hold on every curve that a change
 * of Z gives, so the entries need only share a Z, by which the Z of any sum of them is to be multiplied. */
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
