/* The AES accelerator of the CC430 (SLAU259) and of the FR59xx and FR69xx (SLAU367).
 *
 * An interrupt handler may use it too, and nothing in its registers shows that for certain. So no block relies on
 * what the block before left there. Each masks interrupts, resets the module, loads the key, and reads its result
 * before it lets interrupts in again. That is assembly, so that no compiler or -O level makes interrupts wait
 * longer.
 *
 * Needs FG_AES_ACCELERATOR, its address.
 * Gives fg_accelerator_run and fg_accelerator_release, and for speed a routine for each mode.
 */
#ifndef FG_AES_ACCELERATOR_INC
#define FG_AES_ACCELERATOR_INC

#include "fg_aes_target.inc"
#include "fg_blocks.inc"

enum { FG_AES_ENCRYPTS = 0, FG_AES_DECRYPTS = 1 };

#define FG_QUOTED(text) #text
#define FG_AES_PORT(base, offset) "&" FG_QUOTED(base) "+" #offset
#define FG_AES_CONTROL FG_AES_PORT(FG_AES_ACCELERATOR, 0)
#define FG_AES_STATUS FG_AES_PORT(FG_AES_ACCELERATOR, 4)
#define FG_AES_KEY FG_AES_PORT(FG_AES_ACCELERATOR, 6)
#define FG_AES_INPUT FG_AES_PORT(FG_AES_ACCELERATOR, 8)
#define FG_AES_OUTPUT FG_AES_PORT(FG_AES_ACCELERATOR, 10)

/* A reset clears the key and the state, and stops an operation that is under way. */
#define FG_AES_RESET "mov #0x80, " FG_AES_CONTROL "\n"

#if defined(__MSP430X_LARGE__)
#define FG_MOVE_POINTER "mova "
#define FG_ADD_POINTER "adda "
#else
#define FG_MOVE_POINTER "mov "
#define FG_ADD_POINTER "add "
#endif

/* An instruction for each word of a block, given its offset. */
#define FG_EACH_OFFSET(line, a, b) \
    line(0, a, b) line(2, a, b) line(4, a, b) line(6, a, b) line(8, a, b) line(10, a, b) line(12, a, b) line(14, a, b)

/* The next word of a block. The pointer may advance, so it cannot be used again. LLVM cannot assemble a move from
 * @Rn+ to memory. */
#if defined(__clang__)
#define FG_NEXT(offset, pointer) #offset "(" pointer ")"
#else
#define FG_NEXT(offset, pointer) "@" pointer "+"
#endif

#define FG_FEED_WORD(offset, port, from) "mov " FG_NEXT(offset, from) ", " port "\n"
#define FG_COPY_WORD(offset, to, from) "mov " #offset "(" from "), " #offset "(" to ")\n"
#define FG_ADD_WORD(offset, to, from) "xor " #offset "(" from "), " #offset "(" to ")\n"
#define FG_TAKE_WORD(offset, to, operation) operation " " FG_AES_OUTPUT ", " #offset "(" to ")\n"
#define FG_FEED(port, from) FG_EACH_OFFSET(FG_FEED_WORD, port, from)

/* These use the operand `saved`. The NOPs are for the instruction that follows a DINT or an EINT. */
#if FG_MASKS_INTERRUPTS
#define FG_MASK_INTERRUPTS "mov r2, %[saved]\n dint\n nop\n"
#define FG_RESTORE_INTERRUPTS "nop\n mov %[saved], r2\n nop\n"
#else
#define FG_MASK_INTERRUPTS ""
#define FG_RESTORE_INTERRUPTS ""
#endif
#define FG_AES_CLAIM(operation) FG_MASK_INTERRUPTS FG_AES_RESET "mov " operation ", " FG_AES_CONTROL "\n"
#define FG_AES_WAIT "9: bit #1, " FG_AES_STATUS "\n jnz 9b\n"

#define fg_accelerator_release() __asm__ volatile(FG_AES_RESET)

/* out may be in. */
void fg_accelerator_run(fg_block *out, const fg_block *in, const fg_block *key, unsigned operation);

#if !FG_FOR_SIZE
/* The rest work on whole blocks at even addresses, and do what they can while the accelerator is busy. */
#define FG_ALWAYS_INLINE static __inline__ __attribute__((always_inline))

/* out = in XOR the encryption of a block. */
FG_ALWAYS_INLINE void fg_accelerator_xor_keystream(uint8_t *out, const uint8_t *in, const void *block,
                                                   const fg_block *key)
{
    unsigned saved;
    __asm__ volatile(FG_AES_CLAIM("#0")
                     FG_FEED(FG_AES_KEY, "%[key]")
                     FG_FEED(FG_AES_INPUT, "%[block]")
                     FG_EACH_OFFSET(FG_COPY_WORD, "%[out]", "%[in]")
                     FG_AES_WAIT
                     FG_EACH_OFFSET(FG_TAKE_WORD, "%[out]", "xor")
                     FG_RESTORE_INTERRUPTS
                     : [saved] "=&r"(saved), [key] "+&r"(key), [block] "+&r"(block)
                     : [out] "r"(out), [in] "r"(in)
                     : "cc", "memory");
}

#define FG_FEED_SUM(offset, a, b) \
    "mov " #offset "(" a "), %[word]\n xor " #offset "(" b "), %[word]\n mov %[word], " FG_AES_INPUT "\n"

/* One block of OCB, where + is XOR: out = offset + the operation on (in + offset), and sum += in. */
FG_ALWAYS_INLINE void fg_accelerator_ocb(uint8_t *out, const uint8_t *in, const fg_block *offset, fg_block *sum,
                                              const fg_block *key, unsigned operation)
{
    unsigned saved;
    __asm__ volatile(FG_AES_CLAIM("%[operation]")
                     FG_FEED(FG_AES_KEY, "%[word]")
                     FG_EACH_OFFSET(FG_FEED_SUM, "%[in]", "%[offset]")
                     FG_EACH_OFFSET(FG_ADD_WORD, "%[sum]", "%[in]")
                     FG_EACH_OFFSET(FG_COPY_WORD, "%[out]", "%[offset]")
                     FG_AES_WAIT
                     FG_EACH_OFFSET(FG_TAKE_WORD, "%[out]", "xor")
                     FG_RESTORE_INTERRUPTS
                     : [saved] "=&r"(saved), [word] "+&r"(key)
                     : [out] "r"(out), [in] "r"(in), [offset] "r"(offset), [sum] "r"(sum), [operation] "r"(operation)
                     : "cc", "memory");
}

/* A block in r8 to r15, which is the quickest place for a result. */
#define FG_EACH_REGISTER(line, a)                                                                       \
    line(0, "r8", a) line(2, "r9", a) line(4, "r10", a) line(6, "r11", a) line(8, "r12", a) line(10, "r13", a) \
    line(12, "r14", a) line(14, "r15", a)
#define FG_HOLD_WORD(offset, held, from) "mov " from ", " held "\n"
#define FG_ADD_TO_HELD(offset, held, from) "xor @" from "+, " held "\n"
#define FG_STORE_HELD(offset, held, to) "mov " held ", " #offset "(" to ")\n"
#define FG_ADD_HELD(offset, held, to) "xor " held ", " #offset "(" to ")\n"
#define FG_POINT(at) FG_MOVE_POINTER at ", r7\n"

/* CCM's steps, for at least one block. The counter is that of the first, and the MAC follows it in memory.
 *
 * The MAC takes the input while the counter is encrypted, and the output is made while the MAC is. When opening, the
 * key stream goes into the MAC too, which turns that ciphertext into the plaintext. */
FG_ALWAYS_INLINE void fg_accelerator_ccm(uint8_t *out, const uint8_t *in, unsigned blocks, fg_block *counter,
                                              const fg_block *key, int is_opening)
{
    unsigned saved;
    __asm__ volatile(FG_POINT("%[mac]")
                     FG_EACH_REGISTER(FG_HOLD_WORD, "@r7+")
                     FG_POINT("%[key]")
                     "1:" FG_AES_CLAIM("#0")
                     FG_FEED(FG_AES_KEY, "r7")
                     FG_POINT("%[mac]") FG_ADD_POINTER "#-16, r7\n"
                     FG_FEED(FG_AES_INPUT, "r7")
                     FG_POINT("%[in]")
                     FG_EACH_REGISTER(FG_ADD_TO_HELD, "r7")
                     FG_EACH_REGISTER(FG_STORE_HELD, "%[mac]")
                     "add.b #1, -1(%[mac])\n addc.b #0, -2(%[mac])\n addc.b #0, -3(%[mac])\n"
                     FG_POINT("%[key]")
                     FG_AES_WAIT
                     FG_EACH_REGISTER(FG_HOLD_WORD, FG_AES_OUTPUT)
                     FG_RESTORE_INTERRUPTS
                     "cmp #0, %[is_opening]\n jz 2f\n"
                     FG_EACH_REGISTER(FG_ADD_HELD, "%[mac]")
                     "2:" FG_AES_CLAIM("#0")
                     FG_FEED(FG_AES_KEY, "r7")
                     FG_POINT("%[mac]")
                     FG_FEED(FG_AES_INPUT, "r7")
                     FG_POINT("%[in]")
                     FG_EACH_REGISTER(FG_ADD_TO_HELD, "r7")
                     FG_MOVE_POINTER "r7, %[in]\n"
                     FG_POINT("%[out]")
                     FG_EACH_REGISTER(FG_STORE_HELD, "r7")
                     FG_ADD_POINTER "#16, r7\n" FG_MOVE_POINTER "r7, %[out]\n"
                     FG_POINT("%[key]")
                     FG_AES_WAIT
                     FG_EACH_REGISTER(FG_HOLD_WORD, FG_AES_OUTPUT)
                     FG_RESTORE_INTERRUPTS
                     "sub #1, %[blocks]\n jnz 1b\n"
                     FG_EACH_REGISTER(FG_STORE_HELD, "%[mac]")
                     : [saved] "=&r"(saved), [in] "+m"(in), [out] "+m"(out), [blocks] "+m"(blocks)
                     : [mac] "r"(counter + 1), [key] "m"(key), [is_opening] "m"(is_opening)
                     : "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "cc", "memory");
}
#endif

#endif
