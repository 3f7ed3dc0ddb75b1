/* Square roots of public values in Fp. Half of the values that hashing meets have none, and a Jacobi symbol shows
 * that much sooner than a power does.
 *
 * Needs the constant PRIME.
 * Gives public_sqrt and fe_root.
 */
#ifndef FG_ROOTS_INC
#define FG_ROOTS_INC

#include "fg_elements.inc"

/* By the binary algorithm for the Jacobi symbol, in variable time. Montgomery's factor is a square, so it may stay. */
static FG_NOINLINE int is_square(fg_stack *stack, const fe *a)
{
    fg_mark(stack);
    fe first, second;
    fg_word *x = first.words, *y = second.words;
    unsigned length = FG_COUNT(first.words), flips = 0; /* in bit 1 */
    if (fe_is_zero(a))
        return 1;
    fe_copy(&first, a);
    FG_READ_TABLE(&second, FG_ROM(PRIME), sizeof second);
    for (;;) {
        FG_YIELD();
        for (; !(*x & 1u); flips ^= *y ^ *y >> 1) {
            fg_word *word = x;
            for (; word != x + length - 1; word++)
                *word = (fg_word)(((fg_double_word)word[1] << FG_WORD_BITS | *word) >> 1);
            *word >>= 1;
        }
        unsigned top = length - 1;
        if (!(x[top] | y[top]))
            length = top;
        for (; x[top] == y[top]; top--)
            if (top == 0)
                return !(flips & 2u);
        if (x[top] < y[top]) {
            fg_word *smaller = x;
            x = y;
            y = smaller;
            flips ^= *x & *y;
        }
        fg_integer_add(x, y, length, FG_ONES, FG_ONES);
    }
}

/* As secret_sqrt, for a public a. It is passed by pointer, so that only what hashes links it. */
FG_HELPER fg_status public_sqrt(fg_stack *stack, fe *r, const fe *a)
{
    fg_mark(stack);
    if (is_square(stack, a))
        return fe_sqrt(r, a);
    fe_zero(r);
    return FG_ERROR_NO_ROOT;
}

#define fe_root(r, a, root) root(stack, r, a)

#endif
