/* AES-128 with no table. Plane i holds bit i of each byte, and the byte of row r and column c is at bit 4r + c.
 *
 * The S-box's constant comes through MixColumns unchanged, so every round key but the first holds it instead.
 */
#include <limits.h>

#define FG_PRIMITIVE_IN_C
#include "fg_blocks.inc"

#define ROUNDS 10
#define PLANES 8
#define SBOX_CONSTANT 0x63u

/* Bits above the lowest 16 may hold anything. Where there are such, a copy there turns shifts into rotations. */
#if UINT_MAX == 0xffffu
typedef unsigned plane;
#define REPEATED(x) (x)
#define ROWS_UP(x, rows) ((x) >> 4 * (rows) | (x) << (16 - 4 * (rows)))
#else
typedef uint32_t plane;
#if defined(__clang__) /* which would multiply by 0x10001, and on an XScale that takes a time that depends on x */
#define REPEATED(x) (((x) & 0xffffu) | fg_opaque((x) << 16))
#else
#define REPEATED(x) (((x) & 0xffffu) | (x) << 16)
#endif
#define ROWS_UP(x, rows) ((x) >> 4 * (rows))
#endif

#if FG_FOR_SIZE
#define EACH_PLANE(statement) for (unsigned i = 0; i < PLANES; i++) { statement; }
#define STEP static FG_NOINLINE
#else
#define AT(index, statement) { enum { i = index }; statement; }
#define EACH_PLANE(s) do { AT(0, s) AT(1, s) AT(2, s) AT(3, s) AT(4, s) AT(5, s) AT(6, s) AT(7, s) } while (0)
#define STEP static inline
#endif

/* A step of a round is neither inlined nor cloned, so its frame is the same each time. Marking the stack in the
 * first round is therefore enough, and later rounds pass NULL for `stack`. */
#define MARK_ONCE(stack) ((stack) ? fg_mark(stack) : (void)0)

/* The S-box inverts in a tower of quadratic extensions with normal bases. As bytes of AES's field, they are
 *
 *     (W, W^2) with W = 0xbd,    (Z, Z^4) with Z = 0xe0,    (Y, Y^16) with Y = 0xae.
 *
 * It inverts 5x and multiplies the result by 5: a search found that to make the changes of basis shortest.
 * An element of GF(16) is the four variables a0 to a3. FACTORS adds the five sums that Karatsuba's method needs.
 */
#define FACTORS(a) \
    const plane a##01 = a##0 ^ a##1, a##23 = a##2 ^ a##3, a##02 = a##0 ^ a##2, a##13 = a##1 ^ a##3, \
                a##_all = a##02 ^ a##13
#define PRODUCT(r, a, b) \
    const plane r##_cross = a##13 & b##13; \
    const plane r##_even = r##_cross ^ (a##_all & b##_all), r##_odd = r##_cross ^ (a##02 & b##02); \
    const plane r##_first = a##01 & b##01, r##_second = a##23 & b##23; \
    const plane r##0 = (a##0 & b##0) ^ r##_first ^ r##_even, r##1 = (a##1 & b##1) ^ r##_first ^ r##_odd; \
    const plane r##2 = (a##2 & b##2) ^ r##_second ^ r##_even, r##3 = (a##3 & b##3) ^ r##_second ^ r##_odd

/* SubBytes without its constant. */
FG_HELPER FG_NOINLINE void substitute(fg_stack *stack, plane *s)
{
    MARK_ONCE(stack);
    /* 5x = aY + bY^16. A name such as x25 is the sum of planes 2 and 5. */
    const plane x25 = s[2] ^ s[5], x36 = s[3] ^ s[6], x02 = s[0] ^ s[2], x367 = x36 ^ s[7], x3467 = x367 ^ s[4];
    const plane a0 = s[6], a1 = x25 ^ s[1], a2 = a1 ^ x3467, a3 = x25 ^ x367 ^ s[0];
    const plane b0 = x36 ^ x02, b1 = x367 ^ x02, b2 = x3467 ^ s[1], b3 = a1 ^ s[0];
    FACTORS(a);
    FACTORS(b);

    /* Its norm is n = ab + Y^17 (a + b)^2, of which the second term is linear. */
    PRODUCT(p, a, b);
    const plane n0 = p0 ^ x25, n1 = p1 ^ a1 ^ x367, n2 = p2 ^ s[1] ^ s[6] ^ s[7], n3 = p3 ^ x02;

    /* v = 1/n, by way of its own norm in GF(4), whose inverse is its square e. */
    const plane n01 = n0 ^ n1, n23 = n2 ^ n3;
    const plane e0 = (n01 | n23) ^ (n1 & n3), e1 = (n01 & n23) ^ (n0 | n2), e01 = e0 ^ e1;
    const plane first = n23 & e01, second = n01 & e01;
    const plane v0 = (n2 & e0) ^ first, v1 = (n3 & e1) ^ first, v2 = (n0 & e0) ^ second, v3 = (n1 & e1) ^ second;
    FACTORS(v);

    /* The inverse is cY + dY^16. One linear map leaves the tower and is that of the S-box. */
    PRODUCT(c, b, v);
    PRODUCT(d, a, v);
    const plane d01 = d0 ^ d1;
    s[0] = d01 ^ c2;
    s[1] = c3;
    s[2] = c1 ^ c3;
    s[3] = d0 ^ d2;
    s[4] = s[0] ^ c0;
    s[5] = d01 ^ c3;
    s[6] = c1 ^ d2 ^ d3;
    s[7] = s[5] ^ d2;
}

/* Undoes the S-box's linear map. On both sides of `substitute`, it makes that its own inverse. */
FG_HELPER FG_NOINLINE void unmap(fg_stack *stack, plane *s)
{
    MARK_ONCE(stack);
    plane x[PLANES];
    EACH_PLANE(x[i] = s[(i + 2) % PLANES] ^ s[(i + 5) % PLANES]);
    const plane last = s[7];
    s[7] = x[7] ^ s[6];
    s[6] = x[6] ^ s[5];
    s[5] = x[5] ^ s[4];
    s[4] = x[4] ^ s[3];
    s[3] = x[3] ^ s[2];
    s[2] = x[2] ^ s[1];
    s[1] = x[1] ^ s[0];
    s[0] = x[0] ^ last;
}

STEP plane lower_rows_turned_twice(plane x)
{
    const plane difference = (x ^ x >> 2) & 0x3300u;
    return x ^ difference ^ difference << 2;
}

STEP plane rows_shifted(plane x)
{
    x = lower_rows_turned_twice(x);
    return (x & 0x0f0fu) | (x >> 1 & 0x7070u) | (x << 3 & 0x8080u);
}

STEP plane rows_unshifted(plane x)
{
    x = lower_rows_turned_twice(x);
    return (x & 0x0f0fu) | (x << 1 & 0xe0e0u) | (x >> 3 & 0x1010u);
}

/* Adds twice t, in AES's field. */
#define ADD_DOUBLE(s, t) \
    (s[0] ^= t[7], s[1] ^= t[0] ^ t[7], s[2] ^= t[1], s[3] ^= t[2] ^ t[7], \
     s[4] ^= t[3] ^ t[7], s[5] ^= t[4], s[6] ^= t[5], s[7] ^= t[6])

/* With t = a + the next row, a row a becomes 2t + the next row + the t of two rows on. */
#define MIX_PLANE(value) \
    plane a = value; a = REPEATED(a); t[i] = a ^ ROWS_UP(a, 1); s[i] = ROWS_UP(a, 1) ^ ROWS_UP(t[i], 2)

FG_HELPER FG_NOINLINE void shift_and_mix(fg_stack *stack, plane *s)
{
    MARK_ONCE(stack);
    plane t[PLANES];
    EACH_PLANE(MIX_PLANE(rows_shifted(s[i])));
    ADD_DOUBLE(s, t);
}

/* InvMixColumns is MixColumns after each row has gained four times its sum with the row opposite. */
FG_HELPER FG_NOINLINE void unmix(fg_stack *stack, plane *s)
{
    MARK_ONCE(stack);
    plane t[PLANES], twice[PLANES];
    EACH_PLANE(t[i] = REPEATED(s[i]); t[i] ^= ROWS_UP(t[i], 2));
    EACH_PLANE(twice[i] = t[(i + 7) % PLANES]);
    twice[1] ^= t[7], twice[3] ^= t[7], twice[4] ^= t[7];
    ADD_DOUBLE(s, twice);
    EACH_PLANE(MIX_PLANE(s[i]));
    ADD_DOUBLE(s, t);
}

/* Bit i of word j changes places with bit j of word i, in each of the two bytes. */
#define EXCHANGE(distance, mask) \
    if (!(i & distance)) { \
        const plane difference = (s[i] >> distance ^ s[i | distance]) & mask; \
        s[i | distance] ^= difference; \
        s[i] ^= difference << distance; \
    }

FG_HELPER FG_NOINLINE void transpose(fg_stack *stack, plane *s)
{
    MARK_ONCE(stack);
    EACH_PLANE(EXCHANGE(1, 0x5555u));
    EACH_PLANE(EXCHANGE(2, 0x3333u));
    EACH_PLANE(EXCHANGE(4, 0x0f0fu));
}

/* The byte of a block that bit i of the planes stands for. That of bit i + 8 is two rows down. */
#define PLACE(i) (4 * ((i) % 4) + (i) / 4)

FG_INLINE void slice(fg_stack *stack, plane *s, const uint8_t *bytes)
{
    EACH_PLANE(s[i] = bytes[PLACE(i)] | (plane)bytes[PLACE(i) + 2] << 8);
    transpose(stack, s);
}

FG_INLINE void unslice(fg_stack *stack, uint8_t *bytes, plane *s)
{
    transpose(stack, s);
    EACH_PLANE(bytes[PLACE(i)] = (uint8_t)s[i]; bytes[PLACE(i) + 2] = (uint8_t)(s[i] >> 8));
}

STEP void add_key(plane *s, const fg_block *key)
{
    EACH_PLANE(s[i] ^= key->pairs[i]);
}

FG_NOINLINE void fg_kernel_aes_expand(fg_stack *stack, fg_block *schedule, const uint8_t *key)
{
    fg_mark(stack);
    plane s[PLANES];
    unsigned held = 0; /* the constant that the last round key holds */
    slice(stack, s, key);
    EACH_PLANE(schedule->pairs[i] = (uint16_t)s[i]);
    for (unsigned round_constant = 1; round_constant != 0x6c; schedule++, held = SBOX_CONSTANT) {
        substitute(stack, s);
        /* The three constants, of which each plane takes a bit. */
        unsigned of_round = round_constant, of_sbox = SBOX_CONSTANT, of_last = held;
        for (unsigned i = 0; i < PLANES; i++, of_round >>= 1, of_sbox >>= 1, of_last >>= 1) {
            const plane constant = FG_MASK(plane, of_sbox & 1u), boxed = REPEATED(s[i] ^ constant);
            plane x = schedule->pairs[i] ^ FG_MASK(plane, of_last & 1u);
            x ^= (ROWS_UP(boxed, 1) >> 3 & 0x1111u) ^ (of_round & 1u);
            x ^= x << 1 & 0xeeeeu;
            s[i] = x ^ (x << 2 & 0xccccu);
            schedule[1].pairs[i] = (uint16_t)(s[i] ^ constant);
        }
        round_constant = round_constant == 0x80 ? 0x1b : round_constant << 1;
    }
}

/* The same round keys, last first. The stores are volatile so that they do not become memcpy. */
FG_NOINLINE void fg_kernel_aes_invert(fg_stack *stack, fg_block *inverse, const fg_block *schedule)
{
    fg_mark(stack);
    for (const fg_block *key = schedule + ROUNDS + 1; key != schedule; inverse++) {
        key--;
        FG_EACH_WORD(((volatile fg_word *)inverse->words)[i] = key->words[i]);
    }
}

FG_NOINLINE void fg_kernel_aes_encrypt(fg_stack *stack, fg_block *out, const fg_block *in, const fg_block *schedule)
{
    fg_mark(stack);
    plane s[PLANES];
    slice(stack, s, in->bytes);
    for (const fg_block *last = schedule + ROUNDS;; stack = NULL) {
        add_key(s, schedule);
        substitute(stack, s);
        if (++schedule == last)
            break;
        shift_and_mix(stack, s);
    }
    EACH_PLANE(s[i] = rows_shifted(s[i]) ^ schedule->pairs[i]);
    unslice(stack, out->bytes, s);
}

FG_NOINLINE void fg_kernel_aes_decrypt(fg_stack *stack, fg_block *out, const fg_block *in, const fg_block *inverse)
{
    fg_mark(stack);
    plane s[PLANES];
    slice(stack, s, in->bytes);
    add_key(s, inverse);
    for (const fg_block *last = inverse + ROUNDS;; stack = NULL) {
        EACH_PLANE(s[i] = rows_unshifted(s[i]));
        unmap(stack, s);
        substitute(stack, s);
        unmap(stack, s);
        add_key(s, ++inverse);
        if (inverse == last)
            break;
        unmix(stack, s);
    }
    unslice(stack, out->bytes, s);
}
