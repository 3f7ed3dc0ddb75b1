/* Sums of multiples by public scalars, in variable time. The scalars' nonzero digits are interleaved, so that all
 * share one run of doublings (Moller 2001).
 *
 * Needs the table GENERATOR_TABLE, if the set verifies signatures.
 * Gives multiply_short, multiply_both, and the functions that fill their tables.
 */
#ifndef FG_INTERLEAVE_INC
#define FG_INTERLEAVE_INC

#include "fg_points.inc"
#if JACOBIAN
#include "fg_co_z_table.inc"
#else
#include "fg_table.inc"
#endif
#if TAU_RESIDUE
#include "fg_tau_digits.inc"
#else
#include "fg_binary_digits.inc"
#endif
#if VERIFIES
#include "fg_scalars.inc"
#endif
#if VERIFIES && (GLV || TAU_RESIDUE)
#include "fg_split.inc"
#endif

#define SPARSE_WORDS (HALF_WORDS ? 2 * HALF_WORDS : SCALAR_WORDS)

/* On the AVR no pointer reaches the generator's table in flash, so NULL stands for it. */
#if VERIFIES && FG_HAS_PROGRAM_SPACE
#define GENERATOR_MULTIPLES NULL
#define read_entry(entry, table, offset)                                                 \
    ((table) ? fg_copy_words(entry, (const uint8_t *)(table) + (offset), sizeof(affine)) \
             : (void)FG_READ_TABLE(entry, FG_ROM(GENERATOR_TABLE) + (offset), sizeof(affine)))
#else
#define GENERATOR_MULTIPLES GENERATOR_TABLE
#define read_entry(entry, table, offset) fg_copy_words(entry, (const uint8_t *)(table) + (offset), sizeof(affine))
#endif

/* A compiler makes a shift of a product by a power of two. For any other it might call its multiplication. */
#define ENTRY_OFFSET(index) \
    (sizeof(affine) & (sizeof(affine) - 1) ? fg_times(sizeof(affine), index) : (unsigned)sizeof(affine) * (index))

#if JACOBIAN
#define negate_public(q) fe_neg(&(q)->y, &(q)->y)
#else
#define negate_public(q) negate_entry_if(q, 1)
#endif

/* r = the sum of the streams' multiples. With GLV, every second stream goes through the endomorphism. */
static FG_NOINLINE void add_streams(fg_stack *stack, point *r, stream *first, stream *end)
{
    fg_mark(stack);
    affine entry;
    point_neutral(r);
    for (unsigned position = 0;;) { /* of the last term */
        stream *highest = first;
        int is_mapped = 0, is_second = 0;
        for (stream *s = first + 1; s != end; s++) {
            is_second ^= GLV;
            if (top_term(s) > top_term(highest))
                highest = s, is_mapped = is_second;
        }
        const unsigned term = top_term(highest), next = term ? term / POSITION_UNIT : 1;
#if HAS_POSITION_RUN
        for (unsigned count; position > next; position -= count) {
            count = position - next < LONGEST_RUN ? position - next : LONGEST_RUN;
            next_positions(r, count);
        }
#else
        for (; position > next; position--)
            next_position(r);
#endif
        if (!term)
            return;
        position = next;
        next_term(highest);
        const unsigned offset = ENTRY_OFFSET(term % POSITION_UNIT >> 1);
        const affine *q = &entry;
        if (FG_HAS_PROGRAM_SPACE || !FG_UNROLLS || term & 1u || is_mapped)
            read_entry(&entry, highest->table, offset);
        else
            q = (const affine *)(const void *)((const uint8_t *)highest->table + offset);
        if (term & 1u)
            negate_public(&entry);
        if (is_mapped)
            endomorphism(&entry);
        add_public(stack, r, q);
    }
}

FG_HELPER void open_stream(fg_stack *stack, stream *s, fg_word *part, const affine *table, unsigned width)
{
    fg_mark(stack);
    FG_YIELD();
    s->table = table;
    recode_sparse(stack, s, part, width);
}

/* r = k P, for a k in SPARSE_WORDS words that has at most one bit more than half of n's. */
static FG_NOINLINE void multiply_short(fg_stack *stack, point *r, fg_word *k, const affine *table)
{
    fg_mark(stack);
    stream only;
    open_stream(stack, &only, k, table, WINDOW_BITS + 1);
    add_streams(stack, r, &only, &only + 1);
}

#if VERIFIES
static FG_NOINLINE void open_streams(fg_stack *stack, stream *s, scalar *k, const affine *table, unsigned width)
{
    fg_mark(stack);
    uint8_t bytes[SCALAR_BYTES];
    fg_word parts[SPARSE_WORDS];
    write_scalar(stack, bytes, k);
#if GLV || TAU_RESIDUE
    split(stack, parts, bytes);
#else
    fg_integer_load(parts, SCALAR_WORDS, bytes, SCALAR_BYTES);
#endif
    open_stream(stack, s, parts, table, width);
#if GLV
    open_stream(stack, s + 1, parts + HALF_WORDS, table, width);
#endif
}

/* r = u G + v P. */
static FG_NOINLINE void multiply_both(fg_stack *stack, point *r, scalar *u, scalar *v, const affine *table)
{
    fg_mark(stack);
    stream streams[2 * PARTS];
    open_streams(stack, streams, u, GENERATOR_MULTIPLES, GENERATOR_WIDTH);
    open_streams(stack, streams + PARTS, v, table, WINDOW_BITS + 1);
    add_streams(stack, r, streams, streams + 2 * PARTS);
}
#endif

#endif
