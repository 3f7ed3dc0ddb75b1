/* Writes k as k0 + k1 * lambda modulo n, where lambda is the eigenvalue of the curve's endomorphism. Both halves are
 * odd, and half as long as k.
 *
 * A division would be slow, so the quotients are the high halves of products (Gouvea, Oliveira and Lopez 2012). They
 * are rounded up or down so that the parities come out right.
 *
 * Needs the constant LATTICE, and scalar_mul_wide.
 * Gives `split`.
 */
#ifndef FG_SPLIT_INC
#define FG_SPLIT_INC

#include "fg_elements.inc"

static FG_NOINLINE void split(fg_stack *stack, fg_word *halves, const uint8_t *bytes)
{
    fg_mark(stack);
    enum { WORDS = sizeof(scalar) / sizeof(fg_word) };
    ORDER_NAME(wide) product;
    scalar k, quotient;
    fg_integer_load(k.words, WORDS, bytes, SCALAR_BYTES);
    fg_integer_load(halves, HALF_WORDS, bytes, SCALAR_BYTES);
    fg_wipe(halves + HALF_WORDS, HALF_WORDS * sizeof *halves);
    FG_FETCH_BUFFER(lattice_vector);
    for (fg_rom at = FG_ROM(LATTICE); at != FG_ROM_END(LATTICE); at += sizeof(lattice_vector)) {
        const lattice_vector *v = FG_FETCH_AT(at, sizeof *v);
        scalar_mul_wide(&product, &k, &v->reciprocal);
        fg_wipe(&quotient, sizeof quotient);
        quotient.words[0] = (product.words[WORDS] ^ v->parity ^ (v->slope & k.words[0])) & 1u;
        fg_integer_add(quotient.words, product.words + WORDS, WORDS, FG_ONES, 0);
        scalar_mul_wide(&product, &quotient, &v->sizes[0]);
        fg_integer_add(halves, product.words, HALF_WORDS, FG_ONES, v->positive[0]);
        scalar_mul_wide(&product, &quotient, &v->sizes[1]);
        fg_integer_add(halves + HALF_WORDS, product.words, HALF_WORDS, FG_ONES, v->positive[1]);
    }
}

#endif
