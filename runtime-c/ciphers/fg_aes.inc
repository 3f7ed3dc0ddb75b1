/* AES-128, on an accelerator or in software. aes_release must follow the last block of a call.
 *
 * Needs the kernels that fg_blocks.inc declares, or else an accelerator.
 * Gives the type aes_key, aes_expand, aes_encrypt, aes_xor_keystream and aes_release.
 */
#ifndef FG_AES_INC
#define FG_AES_INC

#include "fg_aes_target.inc"
#include "fg_blocks.inc"

#if FG_AES_ACCELERATOR
#include "fg_aes_accelerator.inc"

typedef struct { fg_block blocks[1]; } aes_key;

#define aes_expand(key, bytes) fg_copy_short((uint8_t *)(key), bytes, FG_BLOCK_BYTES)
#define aes_encrypt(key, out, in) ((void)stack, FG_YIELD(), fg_accelerator_run(out, in, (key)->blocks, FG_AES_ENCRYPTS))
#define aes_release() fg_accelerator_release()
#else
typedef struct { fg_block blocks[11]; } aes_key;

#define aes_expand(key, bytes) FG_PRIMITIVE(fg_kernel_aes_expand, (key)->blocks, bytes)
#define aes_encrypt(key, out, in) (FG_YIELD(), FG_PRIMITIVE(fg_kernel_aes_encrypt, out, in, (key)->blocks))
#define aes_release() ((void)0)
#endif

/* For speed, some routines do a mode's XORs while the accelerator is busy. They take only whole, aligned blocks. */
#define AES_OVERLAPS_WORK (FG_AES_ACCELERATOR && !FG_FOR_SIZE)
#define CAN_OVERLAP(out, in, length) (FG_IS_ALIGNED((uintptr_t)(out) | (uintptr_t)(in)) && (length) >= FG_BLOCK_BYTES)

/* out = in XOR the encryption of a counter, for one block at most. `pad` is scratch space. */
FG_INLINE void aes_xor_keystream(fg_stack *stack, const aes_key *key, uint8_t *out, const uint8_t *in, size_t length,
                                 const fg_block *counter, fg_block *pad)
{
#if AES_OVERLAPS_WORK
    if (CAN_OVERLAP(out, in, length)) {
        FG_YIELD();
        fg_accelerator_xor_keystream(out, in, counter, key->blocks);
        return;
    }
#endif
    aes_encrypt(key, pad, counter);
    fg_block_xor(out, in, pad, length);
}

#endif
