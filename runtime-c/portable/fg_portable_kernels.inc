/* The runtime's kernels in portable C.
 *
 * Needs words of 32 bits.
 * Gives the compressions of SHA-2, fg_kernel_clear, `scan` and tau_step.
 */
#ifndef FG_PORTABLE_KERNELS_INC
#define FG_PORTABLE_KERNELS_INC

#include "fg_private.inc"

#include "fg_carries.inc"

/* The first bits after the point in the primes' cube roots. SHA-256 takes the high halves. */
static const uint64_t ROUND_CONSTANTS[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
};

static uint64_t load(const uint8_t *bytes, unsigned count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | *bytes++;
    return value;
}

#define SHORT_SUM(a, b) ((a) + (b))

FG_INLINE uint64_t long_sum(uint64_t a, uint64_t b)
{
    if (FG_ADDS_DOUBLE_WORDS)
        return a + b;
    uint32_t carry = 0;
    const uint32_t low = fg_add_words((uint32_t)a, (uint32_t)b, &carry);
    return (uint64_t)((uint32_t)(a >> 32) + (uint32_t)(b >> 32) + carry) << 32 | low;
}

#define ROTATED(x, n) ((x) >> (n) | (x) << (8 * sizeof(x) - (n)))
#define SUM(x, i, j, k) (ROTATED(x, i) ^ ROTATED(x, j) ^ ROTATED(x, k))
#define SIGMA(x, i, j, k) (ROTATED(x, i) ^ ROTATED(x, j) ^ (x) >> (k))

/* FIPS 180-4. v[0] to v[7] are a to h; the amounts come as lists in parentheses. */
#define APPLY(function, ...) function(__VA_ARGS__)
#define LIST(...) __VA_ARGS__
#define DEFINE_COMPRESSION(name, word, plus, rounds, sum_a, sum_e, sigma_0, sigma_1)                       \
    FG_NOINLINE void name(fg_stack *stack, uint16_t *state_and_block)                                      \
    {                                                                                                      \
        fg_mark(stack);                                                                                    \
        uint8_t *bytes = (uint8_t *)state_and_block;                                                       \
        word values[8 + rounds], *v = values + rounds, w[16];                                              \
        for (unsigned i = 0; i < 8 + 16; i++)                                                              \
            *(i < 8 ? v + i : w + (i - 8)) = (word)load(bytes + i * sizeof(word), sizeof(word));           \
        for (unsigned i = 0; i < rounds; i++, v--) {                                                       \
            word early = w[(i + 1) % 16], late = w[(i + 14) % 16], t = w[i % 16];                          \
            const word sigmas = plus(APPLY(SIGMA, early, LIST sigma_0), APPLY(SIGMA, late, LIST sigma_1)); \
            w[i % 16] = plus(plus(t, w[(i + 9) % 16]), sigmas);                                            \
            t = plus(plus(t, v[7]), (word)(ROUND_CONSTANTS[i] >> (64 - 8 * sizeof(word))));                \
            t = plus(plus(t, APPLY(SUM, v[4], LIST sum_e)), (v[4] & v[5]) | (~v[4] & v[6]));               \
            v[3] = plus(v[3], t);                                                                          \
            v[-1] = plus(plus(t, APPLY(SUM, v[0], LIST sum_a)), (v[0] & v[1]) | (v[2] & (v[0] | v[1])));   \
        }                                                                                                  \
        for (unsigned i = 0; i < 8; i++, bytes += sizeof(word)) {                                          \
            word sum = plus(v[i], (word)load(bytes, sizeof(word)));                                        \
            for (size_t byte = sizeof(word); byte--; sum >>= 8)                                            \
                bytes[byte] = (uint8_t)sum;                                                                \
        }                                                                                                  \
    }

DEFINE_COMPRESSION(fg_kernel_sha256, uint32_t, SHORT_SUM, 64, (2, 13, 22), (6, 11, 25), (7, 18, 3), (17, 19, 10))
DEFINE_COMPRESSION(fg_kernel_sha512, uint64_t, long_sum, 80, (28, 34, 39), (14, 18, 41), (1, 8, 7), (19, 61, 6))

static int take_zeros(int a, int b, int c, int d, int e, int f, int g, int h)
{
    return a | b | c | d | e | f | g | h;
}

/* C cannot name the registers. But a call that the compiler cannot see through fills those that pass arguments, which
 * are the ones that a later function may push just to align the stack. */
void fg_kernel_clear(void)
{
    int (*volatile const take)(int, int, int, int, int, int, int, int) = take_zeros;
    (void)take(0, 0, 0, 0, 0, 0, 0, 0);
}

FG_HELPER void scan(fg_word *entry, const fg_word *table, int index, unsigned entries, unsigned words, int sums)
{
    fg_wipe(entry, words * sizeof *entry);
    for (unsigned i = 0; i < entries; i++) {
        const unsigned distance = sums ? (unsigned)index - i : (unsigned)index ^ i;
        const fg_word mask = FG_MASK(fg_word, FG_SIGN_BIT(fg_opaque(distance - 1)));
        for (unsigned j = 0; j < words; j++)
            entry[j] ^= *table++ & mask;
    }
}

FG_HELPER void subtract_word(fg_word *r, unsigned words, int value)
{
    const fg_word sign = FG_MASK(fg_word, FG_SIGN_BIT((unsigned)value));
    fg_word word = (unsigned)value | (sign & ~(fg_word)UINT_MAX);
    for (fg_word carry = 1; words--; word = sign, r++)
        *r = fg_add_words(*r, ~word, &carry);
}

/* (r0, r1) becomes (mu h - (r1 - y), h), for h = (r0 - x)/2. */
FG_HELPER void tau_step(fg_word *r, int x, int y, unsigned words, int mu)
{
    /* With mu = -1, that is -(h + r1 - y - 1) - 1. */
    fg_word carry = mu > 0;
    subtract_word(r, words, x);
    subtract_word(r + words, words, y + (mu < 0));
    for (unsigned i = 0; i < words; i++) {
        const fg_word half = r[i] >> 1 | (i + 1 < words ? r[i + 1] << 31 : r[i] & UINT32_C(0x80000000));
        const fg_word sum = fg_add_words(half, mu < 0 ? r[words + i] : ~r[words + i], &carry);
        r[i] = mu < 0 ? ~sum : sum;
        r[words + i] = half;
    }
}

#endif
