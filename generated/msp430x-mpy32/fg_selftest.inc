/* Runs a field's functions on fixed operands, and compares checksums of the results.
 *
 * Needs the constant OPERANDS, and a macro such as CRC_FE_ADD for each checksum.
 * Gives basics_are_right, fe_selftest and KNOWN.
 */
#ifndef FG_SELFTEST_INC
#define FG_SELFTEST_INC

#include "fg_checksum.inc"
#include "fg_constants.inc"

typedef NAME(fe) fe;
typedef void unary(fe *r, const fe *a);
typedef void binary(fe *r, const fe *a, const fe *b);

#define ALL FG_ROM_END(OPERANDS)
#define FEW (FG_ROM(OPERANDS) + 3 * sizeof(fe)) /* for what takes hundreds of products */

/* Declares a pointer to the bytes of a constant, where a function needs several at once. */
#if FG_HAS_PROGRAM_SPACE
#define KNOWN(name, constant)              \
    uint8_t name##_buffer[sizeof(constant)]; \
    const uint8_t *name = fg_read_rom(name##_buffer, FG_ROM(constant), sizeof(constant))
#else
#define KNOWN(name, constant) const uint8_t *name = constant
#endif

static uint32_t with_element(uint32_t crc, const fe *a)
{
    uint8_t bytes[FE_BYTES];
    YIELD();
    NAME(fe_to_bytes)(bytes, a);
    return checksum(crc, bytes, FE_BYTES);
}

SHARED uint32_t of_each(unary *function, fg_rom end)
{
    uint32_t crc = 0;
    fg_rom a;
    fe r;
    FG_FETCH_BUFFER(fe);
    for (a = FG_ROM(OPERANDS); a != end; a += sizeof r) {
        function(&r, FG_FETCH_AT(a, sizeof r));
        crc = with_element(crc, &r);
    }
    return crc;
}

static uint32_t with_each(uint32_t crc, binary *function, const fe *a)
{
    fg_rom b;
    fe r;
    FG_FETCH_BUFFER(fe);
    for (b = FG_ROM(OPERANDS); b != ALL; b += sizeof r) {
        function(&r, a, FG_FETCH_AT(b, sizeof r));
        crc = with_element(crc, &r);
    }
    return crc;
}

SHARED uint32_t of_pairs(binary *function)
{
    uint32_t crc = 0;
    fg_rom a;
    FG_FETCH_BUFFER(fe);
    for (a = FG_ROM(OPERANDS); a != ALL; a += sizeof(fe))
        crc = with_each(crc, function, FG_FETCH_AT(a, sizeof(fe)));
    return crc;
}

static void copy(fe *r, const fe *a)
{
    NAME(fe_one)(r);
    NAME(fe_cmov)(r, a, 1);
}

static void selected(fe *r, const fe *a, const fe *b)
{
    fe one;
    NAME(fe_one)(&one);
    copy(r, a);
    NAME(fe_cmov)(r, b, NAME(fe_is_zero)(a));
    NAME(fe_cmov)(r, &one, NAME(fe_equal)(a, b));
}

static void decoded(fe *r, const fe *a)
{
    uint8_t bytes[FE_BYTES];
    NAME(fe_to_bytes)(bytes, a);
    if (NAME(fe_from_bytes)(r, bytes) != FG_OK)
        NAME(fe_zero)(r);
}

/* What the protocols are mostly made of. */
static int basics_are_right(void)
{
    return of_pairs(NAME(fe_add)) == CRC_FE_ADD && of_pairs(NAME(fe_sub)) == CRC_FE_SUB
        && of_pairs(NAME(fe_mul)) == CRC_FE_MUL && of_pairs(selected) == CRC_SELECTED
        && of_each(NAME(fe_neg), ALL) == CRC_FE_NEG && of_each(NAME(fe_sqr), ALL) == CRC_FE_SQR
        && of_each(decoded, ALL) == CRC_DECODED && of_each(NAME(fe_inv), FEW) == CRC_FE_INV;
}

#ifdef CRC_SWAPPED
static void wide_product(fe *r, const fe *a, const fe *b)
{
    NAME(wide) t;
    NAME(fe_mul_wide)(&t, a, b);
    NAME(fe_reduce)(r, &t);
}

static void wide_square(fe *r, const fe *a)
{
    NAME(wide) t;
    NAME(fe_sqr_wide)(&t, a);
    NAME(fe_reduce)(r, &t);
}

#ifdef CRC_WIDE_SUMS
static void wide_sums(fe *r, const fe *a, const fe *b)
{
    NAME(wide) product, t;
    NAME(fe_mul_wide)(&product, a, b);
    NAME(fe_sqr_wide)(&t, b);
    NAME(fe_sub_wide)(&t, &product, &t);
    NAME(fe_add_wide)(&t, &t, &product);
    NAME(fe_reduce)(r, &t);
}
#endif

static void swapped(fe *r, const fe *a, const fe *b)
{
    fe other;
    copy(r, a);
    copy(&other, b);
    NAME(fe_cswap)(r, &other, !NAME(fe_is_zero)(b));
}

static void root_of_square(fe *r, const fe *a)
{
    NAME(fe_sqr)(r, a);
    if (NAME(fe_sqrt)(r, r) != FG_OK)
        NAME(fe_one)(r);
}

#ifdef CRC_SMALL_MULTIPLE
static void small_multiple(fe *r, const fe *a)
{
    NAME(fe_mul_small)(r, a, UINT32_C(0xffffffff));
}
#else
static void traced(fe *r, const fe *a)
{
    NAME(fe_zero)(r);
    NAME(fe_cmov)(r, a, NAME(fe_trace)(a));
}
#endif

fg_status NAME(fe_selftest)(void)
{
    int right = basics_are_right() && of_pairs(wide_product) == CRC_FE_MUL && of_each(wide_square, ALL) == CRC_FE_SQR
        && of_pairs(swapped) == CRC_SWAPPED && of_each(root_of_square, FEW) == CRC_ROOT_OF_SQUARE;
#ifdef CRC_SMALL_MULTIPLE
    right = right && of_each(small_multiple, ALL) == CRC_SMALL_MULTIPLE;
#else
    right = right && of_each(traced, FEW) == CRC_TRACED;
#endif
#ifdef CRC_WIDE_SUMS
    right = right && of_pairs(wide_sums) == CRC_WIDE_SUMS;
#endif
#ifdef CRC_FE_HALF_TRACE
    right = right && of_each(NAME(fe_half_trace), FEW) == CRC_FE_HALF_TRACE;
#endif
    return right ? FG_OK : FG_ERROR_SELFTEST;
}
#endif

#endif
