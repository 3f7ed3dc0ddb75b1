/* Counter mode (SP 800-38A).
 *
 * Needs the type of a key, from the set's header.
 * Gives `init` and `crypt`.
 */
#ifndef FG_CTR_INC
#define FG_CTR_INC

#include "fg_aes.inc"
#include "fg_scrub.inc"

typedef struct {
    fg_word is_ready;
    aes_key aes;
} mode_key;

typedef char key_fits[sizeof(mode_key) <= sizeof(NAME(key)) ? 1 : -1];

#if FG_AES_ACCELERATOR && FG_FOR_SIZE
/* Secrets only pass from memory to memory, in assembly. So no compiler can leave one on the stack or in a register. */
static FG_NOINLINE void move_block(fg_block *block, const uint8_t *from)
{
    uint8_t *to = block->bytes;
    for (unsigned left = FG_BLOCK_BYTES; left; left--, to++, from++)
        __asm__ volatile("mov.b @%1, 0(%0)" : "+r"(to), "+r"(from) : : "memory");
}
#define set_key(key, bytes) move_block((key)->aes.blocks, bytes)

FG_INLINE void run(const mode_key *key, uint8_t *out, const uint8_t *nonce, const uint8_t *in, size_t length)
{
    fg_block counter, pad;
    const uint8_t *const end = pad.bytes + FG_BLOCK_BYTES;
    move_block(&counter, nonce);
    for (const uint8_t *next = end; length; length--, in++, out++, next++) {
        if (next == end) {
            FG_YIELD();
            fg_accelerator_run(&pad, &counter, key->aes.blocks, FG_AES_ENCRYPTS);
            uint8_t *digit = counter.bytes + FG_BLOCK_BYTES;
            do
                __asm__ volatile("inc.b %0" : "+m"(*--digit) : : "cc");
            while (!*digit && digit != counter.bytes);
            next = pad.bytes;
        }
        __asm__ volatile("mov.b %1, %0\n xor.b %2, %0" : "+m"(*out) : "m"(*in), "m"(*next) : "cc");
    }
    fg_wipe(&pad, sizeof pad);
    aes_release();
}
#else
static FG_NOINLINE void prepare(fg_stack *stack, mode_key *key, const uint8_t *bytes)
{
    fg_mark(stack);
    aes_expand(&key->aes, bytes);
}

static void set_key(mode_key *key, const uint8_t *bytes)
{
    FG_STACK(stack);
    prepare(stack, key, bytes);
    scrub(stack);
}

static FG_NOINLINE void work(fg_stack *stack, const mode_key *key, uint8_t *out, const uint8_t *nonce,
                             const uint8_t *in, size_t length)
{
    fg_mark(stack);
    fg_block counter, pad;
    fg_block_load(&counter, nonce, FG_BLOCK_BYTES);
    for (size_t count; length; length -= count, in += count, out += count) {
        count = FG_AT_MOST_A_BLOCK(length);
        aes_xor_keystream(stack, &key->aes, out, in, count, &counter, &pad);
        FG_INCREMENT(&counter);
    }
    aes_release();
}

static void run(const mode_key *key, uint8_t *out, const uint8_t *nonce, const uint8_t *in, size_t length)
{
    FG_STACK(stack);
    work(stack, key, out, nonce, in, length);
    scrub(stack);
}
#endif

fg_status NAME(init)(NAME(key) *key, const uint8_t *bytes, size_t key_length, size_t tag_length)
{
    if (key_length != FG_BLOCK_BYTES || tag_length != 0) {
        fg_wipe(key, sizeof *key);
        return FG_ERROR_LENGTH;
    }
    key->words[0] = 1;
    set_key((mode_key *)(void *)key, bytes);
    return FG_OK;
}

fg_status NAME(crypt)(const NAME(key) *key, uint8_t *out, const uint8_t *nonce, size_t nonce_length, const uint8_t *in,
                      size_t in_length)
{
    const mode_key *const own = (const void *)key;
    if (nonce_length != FG_BLOCK_BYTES || !key->words[0]) {
        fg_wipe(out, in_length);
        return FG_ERROR_LENGTH;
    }
#if AES_OVERLAPS_WORK /* One block passes through assembly alone, which puts nothing on the stack or in a register. */
    if (in_length == FG_BLOCK_BYTES && FG_IS_ALIGNED((uintptr_t)nonce | (uintptr_t)in | (uintptr_t)out)) {
        fg_accelerator_xor_keystream(out, in, nonce, own->aes.blocks);
        aes_release();
        return FG_OK;
    }
#endif
    run(own, out, nonce, in, in_length);
    return FG_OK;
}

#endif
