/* SEQUENCE { INTEGER, INTEGER } in DER (X.690), for signatures. They are public, so this branches freely. */
#include "fg_private.inc"

enum { INTEGER = 0x02, SEQUENCE = 0x30, HIGH_BIT = 0x80, ONE_LENGTH_BYTE = 0x81 };

/* Returns the length of the encoding. If `der` is NULL, it writes nothing. */
static FG_NOINLINE size_t write_integer(uint8_t *der, const uint8_t *value, size_t length)
{
    for (; length > 1 && *value == 0; length--)
        value++;
    size_t padding = *value >= HIGH_BIT;
    if (der) {
        der[0] = INTEGER;
        der[1] = (uint8_t)(padding + length);
        der[2] = 0;
        fg_copy(der + 2 + padding, value, length);
    }
    return 2 + padding + length;
}

size_t fg_der_write(uint8_t *der, const uint8_t *pair, size_t half)
{
    size_t content = write_integer(NULL, pair, half) + write_integer(NULL, pair + half, half), length = 0;
    der[length++] = SEQUENCE;
    if (content >= HIGH_BIT)
        der[length++] = ONE_LENGTH_BYTE;
    der[length++] = (uint8_t)content;
    length += write_integer(der + length, pair, half);
    return length + write_integer(der + length, pair + half, half);
}

/* Returns what follows the integer, or NULL if it is malformed. A length in the long form exceeds any `half`, and so
 * is refused. */
static FG_NOINLINE const uint8_t *read_integer(uint8_t *value, size_t half, const uint8_t *der, const uint8_t *end)
{
    if (end - der < 3 || der[0] != INTEGER || der[1] == 0 || der[1] > end - der - 2 || der[2] >= HIGH_BIT)
        return NULL;
    size_t length = der[1];
    der += 2;
    if (length > 1 && *der == 0) {
        if (*++der < HIGH_BIT)
            return NULL;
        length--;
    }
    if (length > half)
        return NULL;
    fg_wipe(value, half - length);
    fg_copy(value + half - length, der, length);
    return der + length;
}

static int read_pair(uint8_t *pair, size_t half, const uint8_t *der, size_t length)
{
    if (length < 3 || der[0] != SEQUENCE)
        return 0;
    size_t header = der[1] == ONE_LENGTH_BYTE ? 3 : 2, content = der[header - 1];
    if (content != length - header || (content >= HIGH_BIT) != (header == 3))
        return 0;
    const uint8_t *end = der + length, *second = read_integer(pair, half, der + header, end);
    return second && read_integer(pair + half, half, second, end) == end;
}

fg_status fg_der_read(uint8_t *pair, size_t half, const uint8_t *der, size_t length)
{
    return fg_zero_on_failure(read_pair(pair, half, der, length) ? FG_OK : FG_ERROR_ENCODING, pair, 2 * half);
}
