/* Runs a cipher both ways on made-up bytes, and compares a checksum of the ciphertext with the reference's.
 *
 * Needs TEXT_BYTES, AD_BYTES, HAS_TAG and INIT.
 * Gives is_right.
 */
#ifndef FG_CIPHER_SELFTEST_INC
#define FG_CIPHER_SELFTEST_INC

#include "fg_checksum.inc"

#define KEY_BYTES 16u
#define LONGEST_TAG 16u

/* The key, the nonce, the associated data and the text all begin with the first of these. */
static uint8_t made_up(unsigned index)
{
    return (uint8_t)(index ^ 0xa5u);
}

static int is_filled(const uint8_t *bytes, int with_text)
{
    unsigned i = 0;
    while (i < TEXT_BYTES && bytes[i] == (with_text ? made_up(i) : 0))
        i++;
    return i == TEXT_BYTES;
}

#if HAS_TAG
#define SEAL(out, in) NAME(seal)(&key, out, given, nonce_length, given, AD_BYTES, in, TEXT_BYTES)
#define OPEN(out, in) NAME(open)(&key, out, given, nonce_length, given, AD_BYTES, in, TEXT_BYTES + tag_length)
#else
#define SEAL(out, in) NAME(crypt)(&key, out, given, nonce_length, in, TEXT_BYTES)
#define OPEN SEAL
#endif

/* `offset` is 0 or 1, since bytes on word boundaries take paths of their own. */
SHARED int is_right(unsigned offset, size_t nonce_length, size_t tag_length, uint32_t answer)
{
    uint32_t buffers[3][(1 + TEXT_BYTES + LONGEST_TAG + 3) / 4];
    uint8_t *const given = (uint8_t *)buffers[0] + offset, *const sealed = (uint8_t *)buffers[1] + offset;
    uint8_t *const opened = (uint8_t *)buffers[2] + offset;
    NAME(key) key;
    for (unsigned i = 0; i < TEXT_BYTES; i++)
        ((volatile uint8_t *)given)[i] = made_up(i);
    if (INIT(&key, given, KEY_BYTES, tag_length) != FG_OK || SEAL(sealed, given) != FG_OK
        || checksum(0, sealed, (unsigned)(TEXT_BYTES + tag_length)) != answer || OPEN(opened, sealed) != FG_OK
        || !is_filled(opened, 1))
        return 0;
    sealed[TEXT_BYTES + tag_length - 1] ^= 1;
    return !HAS_TAG || (OPEN(opened, sealed) == FG_ERROR_SIGNATURE && is_filled(opened, 0));
}

#endif
