/* The public functions of one hash, which differ only in their constants.
 *
 * Needs the hash's header, for the type of its context.
 * Gives FG_DEFINE_DIGEST.
 */
#ifndef FG_DIGEST_INC
#define FG_DIGEST_INC

#include "fg_private.inc"

#define FG_DEFINE_DIGEST(name, hash)                                              \
    void name##_init(name##_context *context)                                     \
    {                                                                             \
        fg_sha2_start(FG_ROM(hash), context->words);                              \
    }                                                                             \
                                                                                  \
    void name##_update(name##_context *context, const uint8_t *in, size_t length) \
    {                                                                             \
        FG_STACK(stack);                                                          \
        fg_sha2_absorb(stack, FG_ROM(hash), context->words, in, length);          \
        fg_scrub(stack);                                                          \
    }                                                                             \
                                                                                  \
    void name##_final(name##_context *context, uint8_t *out)                      \
    {                                                                             \
        FG_STACK(stack);                                                          \
        fg_sha2_finish(stack, FG_ROM(hash), context->words, out);                 \
        fg_wipe(context, sizeof *context);                                        \
        fg_scrub(stack);                                                          \
    }                                                                             \
                                                                                  \
    void name(uint8_t *out, const uint8_t *in, size_t length)                     \
    {                                                                             \
        FG_STACK(stack);                                                          \
        name##_context context;                                                   \
        name##_init(&context);                                                    \
        fg_sha2_absorb(stack, FG_ROM(hash), context.words, in, length);           \
        fg_sha2_finish(stack, FG_ROM(hash), context.words, out);                  \
        fg_wipe(&context, sizeof context);                                        \
        fg_scrub(stack);                                                          \
    }

#endif
