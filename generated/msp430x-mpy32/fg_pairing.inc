/* The groups and the pairing, for firmware. Points may be secret, but what is hashed is taken to be public.
 *
 * Needs the types of the groups, from the set's header.
 * Gives `pairing`, gt_to_bytes, and for each group the functions of GROUP_FUNCTIONS.
 */
#ifndef FG_PAIRING_INC
#define FG_PAIRING_INC

#include "fg_bilinear.inc"

#define GROUP_FUNCTIONS(name, read, write, hash_to)                                                       \
    fg_status NAME(name##_from_bytes)(NAME(name) *p, const uint8_t *in, size_t length)                    \
    {                                                                                                     \
        FG_STACK(stack);                                                                                  \
        fg_status status = read(stack, p, in, length);                                                    \
        fg_scrub(stack);                                                                                  \
        return fg_zero_on_failure(status, (uint8_t *)p, sizeof *p);                                       \
    }                                                                                                     \
                                                                                                          \
    void NAME(name##_to_bytes)(uint8_t *out, const NAME(name) *p)                                         \
    {                                                                                                     \
        FG_STACK(stack);                                                                                  \
        write(stack, out, p, 0);                                                                          \
        fg_scrub(stack);                                                                                  \
    }                                                                                                     \
                                                                                                          \
    void NAME(name##_compress)(uint8_t *out, const NAME(name) *p)                                         \
    {                                                                                                     \
        FG_STACK(stack);                                                                                  \
        write(stack, out, p, 1);                                                                          \
        fg_scrub(stack);                                                                                  \
    }                                                                                                     \
                                                                                                          \
    fg_status NAME(name##_hash)(NAME(name) *p, const uint8_t *message, size_t length, const uint8_t *tag, \
                                size_t tag_length)                                                        \
    {                                                                                                     \
        FG_NO_STACK(stack);                                                                               \
        const fg_piece text = {message, length}, domain = {tag, tag_length};                              \
        return fg_zero_on_failure(hash_to(stack, p, &text, &domain), (uint8_t *)p, sizeof *p);            \
    }

GROUP_FUNCTIONS(g1, read_g1, encode, hash)
GROUP_FUNCTIONS(g2, read_g2, twist_encode, twist_hash)

static FG_NOINLINE void pair_copies(fg_stack *stack, gt *e, const affine *p, const twist_affine *q)
{
    fg_mark(stack);
    FG_NEVER_REACHES(multiply_by_pair); /* There is only one pair. */
    pair only;
    fg_copy_words(&only.p, p, sizeof *p);
    fg_copy_words(&only.q, q, sizeof *q);
    miller_product(stack, e, &only, &only + 1);
}

void NAME(pairing)(NAME(gt) *e, const NAME(g1) *p, const NAME(g2) *q)
{
    FG_STACK(stack);
    pair_copies(stack, e, p, q);
    final_power(stack, e);
    fg_scrub(stack);
}

void NAME(gt_to_bytes)(uint8_t *out, const NAME(gt) *e)
{
    FG_STACK(stack);
    write_gt(stack, out, e);
    fg_scrub(stack);
}

#endif
