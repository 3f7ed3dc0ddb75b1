/* SGCM's hash, on the kernels for p = 2^128 + 12451. A block is a little-endian integer, H is E(0) + 2, each block X
 * makes Y = (Y + X) H, and the result is Y modulo p, cut to 128 bits.
 *
 * To save a product, a block is taken as an element's words without conversion. In Montgomery's form Y then lacks
 * one factor R, which is restored at the end.
 *
 * Needs the functions of the field that HASH_NAME names, and in Montgomery's form the constant RADIX.
 * Gives the types hash_state and hash_key, hash_prepare, hash_block and add_hash.
 */
#ifndef FG_PRIME_HASH_INC
#define FG_PRIME_HASH_INC

#include "fg_blocks.inc"

typedef HASH_NAME(fe) hash_state, hash_key;

#define ELEMENT_BYTES (FG_BLOCK_BYTES + 1)

typedef union {
    hash_state element;
    fg_block block;
} number;

static void load_number(number *r, const uint8_t *in, size_t length)
{
    fg_block_load(&r->block, in, length);
    FG_EACH_WORD(r->element.words[i] = FG_LITTLE_ENDIAN(r->element.words[i]));
    for (unsigned i = FG_BLOCK_WORDS; i < FG_COUNT(r->element.words); i++)
        ((volatile fg_word *)r->element.words)[i] = 0;
}

FG_INLINE void restore_radix(fg_stack *stack, hash_state *x)
{
#if HAS_RADIX
    FG_FETCH_BUFFER(hash_state);
    fe_mul(x, x, FG_FETCH(RADIX));
#else
    (void)stack, (void)x;
#endif
}

FG_INLINE void hash_prepare(fg_stack *stack, hash_key *key, const fg_block *secret)
{
    number x;
    load_number(&x, secret->bytes, FG_BLOCK_BYTES);
    restore_radix(stack, &x.element);
    fe_one(key);
    fe_add(key, key, key);
    fe_add(key, key, &x.element);
}

FG_HELPER void hash_block(fg_stack *stack, hash_state *y, const hash_key *key, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    number x;
    load_number(&x, in, length);
    fe_add(y, y, &x.element);
    fe_mul(y, y, key);
}

/* XORs the hash into `sum`. */
FG_HELPER void add_hash(fg_stack *stack, fg_block *sum, hash_state *y)
{
    fg_mark(stack);
    uint8_t bytes[ELEMENT_BYTES];
    restore_radix(stack, y);
    fe_to_bytes(bytes, y);
    for (uint8_t *to = sum->bytes, *from = bytes + FG_BLOCK_BYTES; from != bytes; to += 2, from -= 2)
        to[0] ^= from[0], to[1] ^= from[-1];
}

#endif
