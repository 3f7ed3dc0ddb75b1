/* Scalars in base 2. A term is a digit plus POSITION_UNIT times its position, which counts from 1. */

/* The sparse terms of a public, signed part. They are as few as a width-w NAF's, but are found from the top, so none is
 * stored (Okeya, Schmidt-Samoa, Spahn and Takagi 2004). */
typedef struct {
    const affine *table;
    unsigned term; /* the highest that is left, or 0 */
    unsigned width, place;
    const fg_word *word; /* `bit` of it is the one at `place` */
    fg_word bit, words[1 + PART_WORDS];
} stream;

#define top_term(s) ((s)->term)

/* A part is the sum of each bit's lower neighbour minus that bit. A window of these differences makes one term. */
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

#if WINDOWS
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
