/* HMAC_DRBG with SHA-256 (SP 800-90A). */
#include "fg_drbg_steps.inc"
#include "fg_private.inc"
#include "fg_sha256.h"

#define SEEDED 0xa5
#define LONGEST_REQUEST 0x8000u /* SP 800-90A allows twice as much */

/* What fg_hmac_prepare makes of the first key, which is all zero. */
static const uint8_t prepared_zero_key[FG_HMAC_KEY_BYTES] FG_TABLE(prepared_zero_key) = {
    0xf4, 0x54, 0xde, 0xad, 0x97, 0x25, 0x21, 0x4f, 0x90, 0xda, 0xf2, 0xa0, 0xdf, 0x12, 0x28, 0xea,
    0x64, 0xe5, 0x75, 0x0f, 0xa3, 0x92, 0x41, 0x81, 0x82, 0x4a, 0x93, 0x2b, 0xf8, 0xe0, 0x4e, 0x32,
    0xd3, 0x85, 0x48, 0x0f, 0x7a, 0xbb, 0x64, 0x77, 0x37, 0xc9, 0xc5, 0x38, 0x5d, 0xd8, 0x24, 0x67,
    0x8e, 0x04, 0x3a, 0x72, 0x75, 0x34, 0x34, 0xb0, 0xde, 0xb8, 0x28, 0x18, 0x36, 0x1d, 0x45, 0xa6,
};

#define next_value(stack, drbg) fg_hmac_pieces(stack, (drbg)->value, (drbg)->key, NULL, NULL)

FG_NOINLINE void fg_drbg_mix(fg_stack *stack, fg_drbg *drbg, const uint8_t *seed, size_t length, const uint8_t *more,
                             size_t more_length)
{
    fg_mark(stack);
    uint8_t key[FG_SHA256_BYTES], round = 0;
    const fg_piece pieces[] = {{drbg->value, sizeof drbg->value}, {&round, 1}, {seed, length}, {more, more_length}};
    do {
        fg_hmac_pieces(stack, key, drbg->key, pieces, pieces + FG_COUNT(pieces));
        fg_hmac_prepare(stack, drbg->key, key, sizeof key);
        next_value(stack, drbg);
    } while (length && round++ == 0);
}

void fg_drbg_start(fg_drbg *drbg)
{
    FG_READ_BYTES(drbg->key, FG_ROM(prepared_zero_key), sizeof drbg->key);
#if FG_UNROLLS_MORE
    for (volatile uint8_t *byte = drbg->value; byte != drbg->value + sizeof drbg->value; byte += 4)
        byte[0] = 1, byte[1] = 1, byte[2] = 1, byte[3] = 1;
#else
    for (volatile uint8_t *byte = drbg->value; byte != drbg->value + sizeof drbg->value; byte++)
        *byte = 1;
#endif
}

FG_NOINLINE void fg_drbg_draw(fg_stack *stack, fg_drbg *drbg, uint8_t *out, size_t length)
{
    fg_mark(stack);
    while (length) {
        size_t taken = length < sizeof drbg->value ? length : sizeof drbg->value;
        next_value(stack, drbg);
        fg_copy(out, drbg->value, taken);
        out += taken;
        length -= taken;
    }
}

fg_status fg_drbg_init(fg_drbg *drbg, const uint8_t *seed, size_t length)
{
    fg_wipe(drbg, sizeof *drbg);
    if (length < FG_DRBG_MIN_SEED_BYTES)
        return FG_ERROR_LENGTH;
    fg_drbg_start(drbg);
    drbg->is_seeded = SEEDED;
    return fg_drbg_reseed(drbg, seed, length);
}

static FG_NOINLINE void step(fg_stack *stack, fg_drbg *drbg, uint8_t *out, size_t out_length, const uint8_t *seed,
                             size_t seed_length)
{
    fg_mark(stack);
    fg_drbg_draw(stack, drbg, out, out_length);
    fg_drbg_mix(stack, drbg, seed, seed_length, NULL, 0);
}

fg_status fg_drbg_reseed(fg_drbg *drbg, const uint8_t *seed, size_t length)
{
    FG_STACK(stack);
    if (drbg->is_seeded != SEEDED)
        return FG_ERROR_RANDOM;
    if (length < FG_DRBG_MIN_SEED_BYTES)
        return FG_ERROR_LENGTH;
    step(stack, drbg, NULL, 0, seed, length);
    fg_scrub(stack);
    return FG_OK;
}

int fg_drbg_fill(void *drbg, uint8_t *out, size_t length)
{
    FG_STACK(stack);
    if (((const fg_drbg *)drbg)->is_seeded != SEEDED)
        return (int)fg_zero_on_failure(FG_ERROR_RANDOM, out, length);
    while (length) {
        size_t taken = length < LONGEST_REQUEST ? length : LONGEST_REQUEST;
        step(stack, drbg, out, taken, NULL, 0);
        out += taken;
        length -= taken;
    }
    fg_scrub(stack);
    return 0;
}
