/* A self-test stores its known answers as checksums, which take less flash.
 *
 * Needs nothing.
 * Gives `checksum`, and SHARED for a function that many checks call.
 */
#ifndef FG_CHECKSUM_INC
#define FG_CHECKSUM_INC

#include <stdint.h>

/* At -O3 a copy for each call would take kilobytes. */
#if defined(__GNUC__)
#define SHARED static __attribute__((noinline))
#else
#define SHARED static
#endif

/* CRC-32, continued from an earlier one. */
SHARED uint32_t checksum(uint32_t crc, const uint8_t *bytes, unsigned length)
{
    crc = ~crc;
    for (; length; length--) {
        unsigned bits = 8;
        for (crc ^= *bytes++; bits; bits--)
            crc = crc & 1 ? crc >> 1 ^ UINT32_C(0xedb88320) : crc >> 1;
    }
    return ~crc;
}

#endif
