/* As fg_binary_digits.inc, in base tau. The digit u stands for the smallest number that is u modulo tau^w.
 *
 * Needs the kernel tau_step, and the constants TAU_DIGITS and TAU_GENERATOR_DIGITS.
 * Gives the type `stream`, recode_sparse, top_term and next_term; and `residue` and take_digit for secret scalars
 * too.
 */
#ifndef FG_TAU_DIGITS_INC
#define FG_TAU_DIGITS_INC

#define LEAST_WIDTH (GENERATOR_WIDTH && GENERATOR_WIDTH <= WINDOW_BITS ? GENERATOR_WIDTH : WINDOW_BITS + 1)

/* Terms in this base are found from the lowest, so all are stored. */
typedef struct {
    const affine *table;
    uint16_t *term, terms[SPARSE_POSITIONS / LEAST_WIDTH + 2];
} stream;

#define LOW_BITS(a) (FG_WORD_BYTES > 1 ? (unsigned)(a)[0] : (unsigned)(a)[1] << 8 | (unsigned)(a)[0])
#define top_term(s) (*(s)->term)
#define next_term(s) ((s)->term--)

/* The integer that equals r modulo tau^9, which is enough for the widest digit. */
static unsigned residue(const fg_word *r)
{
    return LOW_BITS(r) - fg_times(LOW_BITS(r + HALF_WORDS), TAU_RESIDUE);
}

/* r = (r - the digit) / tau. */
FG_INLINE void take_digit(fg_stack *stack, fg_word *r, const fg_signed_word *entry, unsigned digit)
{
    int negative = FG_MASK(int, digit & 1u);
    tau_step(r, ((int)entry[0] ^ negative) - negative, ((int)entry[1] ^ negative) - negative);
}

FG_INLINE void recode_sparse(fg_stack *stack, stream *s, fg_word *r, unsigned width)
{
    const fg_rom digits = width == WINDOW_BITS + 1 ? FG_ROM(TAU_DIGITS) : FG_ROM(TAU_GENERATOR_DIGITS);
    FG_FETCH_BUFFER(fg_signed_word[2]);
    const unsigned modulus = 1u << width;
    uint16_t *term = s->terms;
    *term = 0; /* below every position */
    for (unsigned place = POSITION_UNIT; place <= SPARSE_POSITIONS * POSITION_UNIT; place += POSITION_UNIT) {
        FG_YIELD();
        if (r[0] & 1u) {
            unsigned odd = residue(r) & (modulus - 1), digit = odd > modulus / 2 ? modulus - odd : odd - 1;
            take_digit(stack, r, FG_FETCH_AT(digits + (digit & ~1u) * FG_WORD_BYTES, 2 * FG_WORD_BYTES), digit);
            *++term = (uint16_t)(place + digit);
        } else {
            tau_step(r, 0, 0);
        }
    }
    s->term = term;
}

#endif
