/* BLS signatures on a supersingular curve, with a secret so much shorter than n that no addition is exceptional.
 *
 * Solving for the y of the hash would be slow. So every y is stored minus that one, of which only the lowest bit is
 * needed. As in fg_relative_comb.inc, the sum is stored relative to a base point. A window multiplies by 16, which
 * is 8 squarings of each coordinate.
 *
 * Needs the formulas fill_multiples, start_relative, add_relative and relative_to_affine, and scan_multiples.
 * Gives sign_bls.
 */
#ifndef FG_SHORT_SECRET_INC
#define FG_SHORT_SECRET_INC

#include "fg_eta.inc"

#define SHORT_WINDOW 4
#define SHORT_LENGTH (8 * BLS_SECRET_BYTES)

static FG_NOINLINE void fill_short_table(fg_stack *stack, tabled *table, const fe *x)
{
    fg_mark(stack);
    fe y_sum;
    fe_copy(&table->plain.x, x);
    fe_zero(&table->plain.y);
    curve_residual(&y_sum, &table->plain);
    fill_multiples(table, &y_sum);
    for (tabled *entry = table + 1; entry != table + SHORT_ENTRIES; entry++) {
        fg_copy_words(&entry->image, &entry->plain, sizeof entry->plain);
        square_coordinates(stack, &entry->image, 2 * SHORT_WINDOW);
        fe_add(&entry->image.y, &entry->image.y, &table->image.y);
    }
}

static FG_NOINLINE void fetch_multiple(fg_stack *stack, tabled *entry, const tabled *table, const fe *bits,
                                       unsigned position)
{
    fg_mark(stack);
    const unsigned digit = signed_digit(fg_integer_bits(bits->words, position, 1, SHORT_WINDOW), SHORT_WINDOW);
    scan_multiples(entry, table, (int)(digit >> 1));
    fe_flip(&entry->plain.y, digit & 1u);
    fe_flip(&entry->image.y, digit & 1u);
}

static FG_NOINLINE void add_short_windows(fg_stack *stack, point *sum, affine *base, const tabled *table,
                                          const fe *bits)
{
    fg_mark(stack);
    tabled both[2], *earlier = both, *later = both + 1;
    point image;
    fetch_multiple(stack, earlier, table, bits, SHORT_LENGTH);
    fetch_multiple(stack, later, table, bits, SHORT_LENGTH - SHORT_WINDOW);
    start_relative(sum, &earlier->image, &later->plain);
    for (unsigned position = SHORT_LENGTH - 2 * SHORT_WINDOW; position; position -= SHORT_WINDOW) {
        tabled *spare = earlier;
        earlier = later;
        later = spare;
        for (unsigned i = 0; i < 2 * SHORT_WINDOW; i++)
            square_point(stack, &image, i ? &image : sum);
        fe_flip(&earlier->image.y, 1);
        fetch_multiple(stack, later, table, bits, position);
        add_relative(sum, &image, &earlier->image, &later->plain);
    }
    fg_copy_words(base, &later->plain, sizeof *base);
    fe_flip(&base->y, 1);
}

static FG_NOINLINE void subtract_if(fg_stack *stack, point *sum, affine *base, affine *p, int flag)
{
    fg_mark(stack);
    point less;
    fe_flip(&p->y, 1);
    add_relative(&less, sum, base, p);
    fe_flip(&p->y, 1);
    point_cmov(sum, &less, flag);
    fe_cmov(&base->x, &p->x, flag);
    fe_cmov(&base->y, &p->y, flag);
}

/* The check against faults. Both points lack the y of the hash, so a point of the curve misses the curve's equation
 * by just as much as the hash does. */
static FG_NOINLINE int is_on_curve_beside(fg_stack *stack, const affine *p, const affine *hashed)
{
    fg_mark(stack);
    fe ours, theirs;
    curve_residual(&ours, p);
    curve_residual(&theirs, hashed);
    return fe_equal(&ours, &theirs);
}

/* Replaces p by k p, and returns 0 after a fault. Odd digits can only stand for an odd number, so an even k is taken
 * as k + 1, and p is subtracted at the end. Adding n, as other windows do, would make k long. */
static FG_NOINLINE int multiply_short_secret(fg_stack *stack, affine *p, fe *k)
{
    fg_mark(stack);
    tabled table[SHORT_ENTRIES];
    point sum;
    fill_short_table(stack, table, &p->x);
    k->words[SHORT_LENGTH / FG_WORD_BITS] ^= (fg_word)1 << SHORT_LENGTH % FG_WORD_BITS;
    add_short_windows(stack, &sum, p, table, k);
    subtract_if(stack, &sum, p, &table->plain, (int)(fg_opaque(k->words[0] & 1u) ^ 1u));
    relative_to_affine(p, &sum);
    return is_on_curve_beside(stack, p, &table->plain);
}

/* The hash's x, and the lowest bit of its y. */
static FG_NOINLINE fg_status hash_to_x(fg_stack *stack, affine *p, int *bit, const fg_piece *message,
                                       const fg_piece *tag)
{
    fg_mark(stack);
#if PRIME_ORDER
    expander source;
    if (expand(stack, &source, MOST_BLOCKS, message, tag) != FG_OK)
        return FG_ERROR_LENGTH;
    do {
        *bit = fe_draw(&p->x, &source);
        fe_zero(&p->y);
        curve_residual(&p->y, p);
    } while (fe_trace(&p->y));
#else
    if (hash(stack, p, message, tag) != FG_OK)
        return FG_ERROR_LENGTH;
    *bit = fe_low_bit(&p->y);
#endif
    return FG_OK;
}

static FG_NOINLINE fg_status sign_bls(fg_stack *stack, uint8_t *sig, const uint8_t *secret, const fg_piece *message,
                                      const fg_piece *tag)
{
    fg_mark(stack);
    fe k; /* only its bits */
    affine signature;
    int bit;
    fg_status status = hash_to_x(stack, &signature, &bit, message, tag);
    if (status != FG_OK)
        return status;
    fg_integer_load(k.words, FG_COUNT(k.words), secret, BLS_SECRET_BYTES);
    if (fe_is_zero(&k))
        return FG_ERROR_SECRET;
    if (!multiply_short_secret(stack, &signature, &k))
        return FG_ERROR_FAULT;
    fe_flip(&signature.y, bit);
    encode(stack, sig, &signature, 1);
    return FG_OK;
}

#endif
