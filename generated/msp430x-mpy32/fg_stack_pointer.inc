/* The MSP430's stack pointer, for fg_stack.inc.
 *
 * Needs FG_INLINE.
 * Gives fg_stack_pointer and fg_clear_down_to.
 */
#ifndef FG_STACK_MSP430_INC
#define FG_STACK_MSP430_INC

#if defined(__MSP430X_LARGE__)
#define FG_ON_ADDRESSES(instruction) instruction "a "
#else
#define FG_ON_ADDRESSES(instruction) instruction " "
#endif

#if defined(__MSP430X__) /* PUSHM takes one cycle a word. */
#define FG_PUSH_ZEROS "pushm.w #5, r15\n\tpushm.w #5, r15\n\t"
#else
#define FG_PUSH_ZEROS "push r15\n\tpush r15\n\tpush r15\n\tpush r15\n\t"
#endif

FG_INLINE uintptr_t fg_stack_pointer(void)
{
    void *pointer;
    __asm__ volatile(FG_ON_ADDRESSES("mov") "r1, %0" : "=r"(pointer));
    return (uintptr_t)pointer;
}

/* Clears the registers that a callee need not restore. */
#define FG_ZERO_REGISTERS "mov #0, r11\n\tmov #0, r12\n\tmov #0, r13\n\tmov #0, r14\n\tmov #0, r15\n"

/* It pushes, since nothing may be written below the stack pointer. It also clears the registers. */
FG_INLINE void fg_clear_down_to(uintptr_t lowest)
{
    void *top;
    __asm__ volatile(FG_ON_ADDRESSES("mov") "r1, %[top]\n\t" FG_ZERO_REGISTERS
                     "1:\t" FG_PUSH_ZEROS
                     FG_ON_ADDRESSES("cmp") "r1, %[lowest]\n\t"
                     "jlo 1b\n\t"
                     FG_ON_ADDRESSES("mov") "%[top], r1"
                     : [top] "=&r"(top) : [lowest] "r"((void *)lowest) : "r11", "r12", "r13", "r14", "r15", "memory");
}

#endif
