/* ARM's stack pointer, for fg_stack.inc. The instructions are those that ARM, Thumb and Thumb-2 share.
 *
 * Needs FG_INLINE.
 * Gives fg_stack_pointer and fg_clear_down_to.
 */
#ifndef FG_STACK_ARM_INC
#define FG_STACK_ARM_INC

FG_INLINE uintptr_t fg_stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    return pointer;
}

/* It pushes, since nothing may be written below the stack pointer. */
FG_INLINE void fg_clear_down_to(uintptr_t lowest)
{
    register uint32_t r0 __asm__("r0") = 0, r1 __asm__("r1") = 0, r2 __asm__("r2") = 0, r3 __asm__("r3") = 0;
    uintptr_t top;
    __asm__ volatile("mov %[top], sp\n"
                     "1:\tpush {r0, r1, r2, r3}\n\tcmp sp, %[lowest]\n\tbhi 1b\n\t"
                     "mov sp, %[top]"
                     : [top] "=&r"(top), "+&r"(r0), "+&r"(r1), "+&r"(r2), "+&r"(r3)
                     : [lowest] "r"(lowest) : "cc", "memory");
}

#endif
