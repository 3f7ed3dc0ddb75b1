/* Recodes a public scalar into few nonzero digits in base 2.
 *
 * A term is one such digit with its position, which counts from 1: digit + POSITION_UNIT * position. A stream hands
 * out a scalar's terms from the highest down.
 *
 * Needs SPARSE_POSITIONS and POSITION_UNIT.
 * Gives the type `stream`, recode_sparse, top_term and next_term.
 */
#ifndef FG_BINARY_DIGITS_INC
#define FG_BINARY_DIGITS_INC

#include "fg_points.inc"

/* The terms of one signed part of a scalar. They are as few as a width-w NAF's, but are found from the top, so none
 * is stored (Okeya, Schmidt-Samoa, Spahn and Takagi 2004). */
typedef struct {
    const affine *table;
    unsigned term; /* the highest that is left, or 0 */
    unsigned width, place;
    const fg_word *word; /* the word that holds the bit at `place`; `bit` is its mask */
    fg_word bit, words[1 + PART_WORDS];
} stream;

#define top_term(s) ((s)->term)

/* Since k = 2 k - k, each bit can be replaced by its lower neighbour minus itself. A window of these differences
 * makes one term. */
FG_HELPER void next_term(stream *s)
{
    int above = *s->word & s->bit ? -1 : 0; /* the window's bits so far, as a signed number */
    s->term = 0;
    for (unsigned left = s->width; left && s->place; s->place -= POSITION_UNIT) {
        int window = above;
        if (!(s->bit >>= 1)) {
            s->bit = (fg_word)1 << (FG_WORD_BITS - 1);
            s->word--;
        }
        if (*s->word & s->bit)
            window++;
        above += window;
        if (window & 1)
            s->term = s->place + (unsigned)(window < 0 ? -window : window - 1);
        if (window)
            left--;
    }
}

FG_INLINE void recode_sparse(fg_stack *stack, stream *s, const fg_word *part, unsigned width)
{
    (void)stack; /* Only base tau needs a kernel. */
    s->words[0] = 0; /* below the lowest bit */
    fg_copy_words(s->words + 1, part, PART_WORDS * sizeof *part);
    s->width = width;
    s->place = SPARSE_POSITIONS * POSITION_UNIT;
    s->word = s->words + 1 + (SPARSE_POSITIONS - 1) / FG_WORD_BITS;
    s->bit = (fg_word)1 << (SPARSE_POSITIONS - 1) % FG_WORD_BITS;
    next_term(s);
}

#endif
