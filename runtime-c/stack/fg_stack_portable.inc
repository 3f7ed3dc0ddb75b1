/* The stack pointer of any CPU, as nearly as C can tell it, for fg_stack.inc.
 *
 * Needs FG_INLINE and FG_NOINLINE.
 * Gives fg_stack_pointer and fg_clear_down_to.
 */
#ifndef FG_STACK_PORTABLE_INC
#define FG_STACK_PORTABLE_INC

#if defined(__GNUC__) /* A sanitizer may move variables off the stack, but never a frame. */
#define FG_OWN_FRAME(name) volatile uintptr_t name = (uintptr_t)__builtin_frame_address(0)
#pragma GCC diagnostic ignored "-Wvla"
#else
#define FG_OWN_FRAME(name) volatile uintptr_t name = (uintptr_t)&name
#endif

/* A compiler may put an array of variable length above the room that it keeps for the arguments of calls. */
#define FG_ARGUMENTS_ROOM (16 * sizeof(void *))

static FG_NOINLINE uintptr_t fg_next_frame(void)
{
    FG_OWN_FRAME(own);
    return own;
}

/* The result falls as the stack grows, even on a CPU whose stack grows upwards. */
FG_INLINE uintptr_t fg_stack_pointer(void)
{
    FG_OWN_FRAME(own);
#if defined(FG_HAS_NOINLINE)
    const uintptr_t next = fg_next_frame();
#else /* Two variables of one frame would not tell which way the stack grows. */
    uintptr_t (*volatile const next_frame)(void) = fg_next_frame;
    const uintptr_t next = next_frame();
#endif
    return next <= own ? next : ~next;
}

FG_INLINE void fg_clear_down_to(uintptr_t lowest)
{
    const uintptr_t top = fg_stack_pointer();
    const size_t count = ((lowest < top ? (size_t)(top - lowest) : 0) + FG_ARGUMENTS_ROOM) / sizeof(unsigned);
    volatile unsigned used[count];
    for (volatile unsigned *word = used; word != used + count; word++)
        *word = 0;
}

#endif
