/* Clearing and copying. The pointers are volatile, or a compiler would drop the stores or call libc. */
#include "fg_private.inc"

/* For speed, the loops take four items at a time. */
#define HAS_FOUR(count) (FG_UNROLLS && (count) >= 4)

#if FG_UNROLLS_MORE
typedef fg_word __attribute__((may_alias)) any_word;
#define WORDS_TO(bytes) ((volatile any_word *)(volatile void *)(bytes))
#define WORDS_FROM(bytes) ((const any_word *)(const void *)(bytes))
#endif

void fg_wipe(void *memory, size_t length)
{
    volatile uint8_t *byte = memory;
    for (; HAS_FOUR(length); length -= 4, byte += 4)
        byte[0] = 0, byte[1] = 0, byte[2] = 0, byte[3] = 0;
    for (; length; length--)
        *byte++ = 0;
}

void fg_copy(void *out, const void *in, size_t length)
{
    volatile uint8_t *to = out;
    const uint8_t *from = in;
#if FG_UNROLLS_MORE
    const uint8_t *const end = from + (length & ~(size_t)7);
    length &= 7;
    if (((uintptr_t)to | (uintptr_t)from) & 3) { /* Addresses are no secret. */
        while (from != end)
            FG_COPY_FOUR(to, from), FG_COPY_FOUR(to, from);
        if (length >= 4)
            FG_COPY_FOUR(to, from), length -= 4;
    } else {
        for (; from != end; to += 8, from += 8)
            WORDS_TO(to)[0] = WORDS_FROM(from)[0], WORDS_TO(to)[1] = WORDS_FROM(from)[1];
    }
#else
    for (; HAS_FOUR(length); length -= 4)
        FG_COPY_FOUR(to, from);
#endif
    for (; length; length--)
        *to++ = *from++;
}

void fg_copy_words(void *out, const void *in, size_t bytes)
{
    volatile fg_word *to = out;
    const fg_word *from = in;
    size_t words = bytes / sizeof *from;
    for (; HAS_FOUR(words); words -= 4)
        FG_COPY_FOUR(to, from);
    for (; words; words--)
        *to++ = *from++;
}

fg_status fg_zero_on_failure(fg_status status, uint8_t *out, size_t length)
{
    if (status != FG_OK)
        fg_wipe(out, length);
    return status;
}

fg_status fg_draw(const fg_rng *rng, uint8_t *out, size_t length)
{
    return rng && rng->fill && rng->fill(rng->context, out, length) == 0 ? FG_OK : FG_ERROR_RANDOM;
}
