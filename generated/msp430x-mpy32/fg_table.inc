/* Fills a table with the multiples of a public point that the digits stand for. Either the point has prime order, or
 * the addition is complete.
 *
 * Needs the constant RECIPES, which says how to compute each entry.
 * Gives TABLE_ENTRIES, fill_table, fill_table_at and store_projective.
 */
#ifndef FG_TABLE_INC
#define FG_TABLE_INC

#include "fg_points.inc"

#define TABLE_ENTRIES (1 << (WINDOW_BITS - 1))

/* The sum of two affine points is cheaper, but applies only if next_position leaves Z = 1. */
#if !NEXT_POSITION_KEEPS_Z
#undef affine_add
#define affine_add(p, q) add_public(stack, p, q)
#endif

/* How many entries are computed in projective form. The first is given, but in lambda coordinates it too needs an
 * inversion. */
#define PROJECTIVE_ENTRIES (TABLE_ENTRIES - !LAMBDA_COORDINATES)

FG_HELPER void store_projective(affine *entry, fe *z, const point *p)
{
    fg_copy_words(entry, p, 2 * sizeof(fe));
    fe_copy(z, &p->z);
}

FG_HELPER void load_projective(point *p, const affine *table, const fe *z, unsigned index)
{
    fg_copy_words(p, (const uint8_t *)table + fg_times(sizeof *table, index), 2 * sizeof(fe));
    fe_copy(&p->z, (const uint8_t *)z + fg_times(sizeof *z, index - !LAMBDA_COORDINATES));
}

/* Computes the entries in projective form. The table gets their X and Y, and the array `z` their Z. */
#if LAMBDA_COORDINATES
static FG_NOINLINE void fill_projective(fg_stack *stack, affine *table, fe *z, const fe *first_z)
{
    fg_mark(stack);
    point first, p;
    affine *entry = table;
    fe *next_z = z;
    FG_FETCH_BUFFER(recipe[TABLE_ENTRIES - 1]);
    if (first_z)
        load_projective(&first, table, first_z, 0);
    else
        point_enter(&first, table);
    for (const recipe *r = FG_FETCH(RECIPES), *end = r + FG_COUNT(RECIPES); r != end; r++) {
        const int is_affine = NEXT_POSITION_KEEPS_Z && !first_z && !r->from;
        if (is_affine)
            point_lift(&p, table);
        else if (r->from)
            load_projective(&p, table, z, r->from);
        else
            fg_copy_words(&p, &first, sizeof p);
        for (unsigned i = 0; i < r->positions; i++)
            next_position(&p);
        if (is_affine) {
            negate_if(table, r->subtracts);
            affine_add(&p, table);
            negate_if(table, r->subtracts);
        } else {
            point_negate_if(&first, r->subtracts);
            sum_public(stack, &p, &first);
            point_negate_if(&first, r->subtracts);
        }
        store_projective(++entry, ++next_z, &p);
    }
    store_projective(table, z, &first);
}
#else
static FG_NOINLINE void fill_projective(fg_stack *stack, affine *table, fe *z, const fe *first_z)
{
    fg_mark(stack);
    (void)first_z;
    point p;
    affine *entry = table;
    fe *next_z = z;
    FG_FETCH_BUFFER(recipe[TABLE_ENTRIES - 1]);
    for (const recipe *r = FG_FETCH(RECIPES), *end = r + FG_COUNT(RECIPES); r != end; r++) {
        if (r->from)
            load_projective(&p, table, z, r->from);
        else
            point_lift(&p, table);
        for (unsigned i = 0; i < r->positions; i++)
            next_position(&p);
        negate_if(table, r->subtracts);
        if (r->from || !NEXT_POSITION_KEEPS_Z)
            add_public(stack, &p, table);
        else
            affine_add(&p, table);
        negate_if(table, r->subtracts);
        store_projective(++entry, next_z++, &p);
    }
}
#endif

/* Makes all entries affine with one inversion (Montgomery 1987). */
static FG_NOINLINE void normalise_all(fg_stack *stack, affine *table, fe *z)
{
    fg_mark(stack);
    fe products[PROJECTIVE_ENTRIES], *product = products;
    FG_FETCH_BUFFER(recipe[TABLE_ENTRIES - 1]);
    const recipe *r = (const recipe *)FG_FETCH(RECIPES) + FG_COUNT(RECIPES);
    for (fe_copy(product, z); product != products + FG_COUNT(products) - 1; product++)
        fe_mul(product + 1, product, ++z);
    fe_inv(product, product);
    for (affine *entry = table + TABLE_ENTRIES; entry != table + !LAMBDA_COORDINATES;) {
        fe *inverse = product;
        if (product != products) {
            fe_mul(z, z, inverse);
            fe_mul(inverse, inverse, --product);
            fe_copy(product, z--);
        }
        normalise(--entry, inverse);
        if (entry != table)
            negate_entry_if(entry, (--r)->is_negated);
    }
}

/* The first entry is given as x and y. In lambda coordinates it may instead be a projective point, whose Z is then
 * `first_z`. */
static FG_NOINLINE void fill_table_at(fg_stack *stack, affine *table, const fe *first_z)
{
    fg_mark(stack);
    fe z[PROJECTIVE_ENTRIES];
    fill_projective(stack, table, z, first_z);
    normalise_all(stack, table, z);
}

#define fill_table(stack, table) fill_table_at(stack, table, NULL)

#endif
