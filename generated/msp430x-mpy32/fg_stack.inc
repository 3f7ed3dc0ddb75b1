/* Measures the stack that a call uses, so that just this much is cleared before it returns.
 *
 * A frame's size is up to the compiler, so none is assumed. A public function declares a low-water mark with
 * FG_STACK, and hands it down as the first argument, `stack`. Each function that takes it starts with
 * fg_mark(stack), which lowers the mark to the stack pointer. An FG_INLINE function has no frame, and need not. Nor
 * need a leaf, which is a function that has only a few words of its own, whatever the field, and calls only leaves.
 *
 * fg_mark also allows for FG_MARKED_STACK bytes below the frame. That covers a leaf, and any of the usual routines
 * in assembly, whose depth fieldgen has counted. A call of a deeper routine starts with fg_mark_below. Field
 * operations and formulas are macros that see to this, and take `stack` from the function that uses them.
 *
 * The public function's own frame is not cleared. So it leaves all work on secrets to an FG_NOINLINE function.
 *
 * Needs FG_MARKED_STACK, which is 0 in a source that handles no secret.
 * Gives FG_STACK, FG_NO_STACK, fg_mark, fg_mark_below, fg_clear_stack, FG_NOINLINE and FG_HELPER.
 */
#ifndef FG_STACK_INC
#define FG_STACK_INC

#include <stddef.h>
#include <stdint.h>

#include "fg_masks.inc"

#if defined(__GNUC__) || defined(__clang__) || defined(__CC_ARM)
#define FG_HAS_NOINLINE 1
#elif defined(__has_attribute)
#if __has_attribute(noinline) && __has_attribute(unused)
#define FG_HAS_NOINLINE 1
#endif
#endif

/* Which of its static functions a source uses depends on --only, so an unused one must not draw a warning. */
#if defined(FG_HAS_NOINLINE)
#define FG_NOINLINE __attribute__((unused, noinline))
#else /* C99 cannot forbid inlining, so the compiler's options must. */
#define FG_NOINLINE
#endif

#if defined(__GNUC__)
#define FG_IS_KNOWN_NULL(stack) (__builtin_constant_p(!(stack)) && !(stack))
#else
#define FG_IS_KNOWN_NULL(stack) 0
#endif

/* A static function that the compiler may inline. GCC must not split it, since its mark would then stay behind with
 * its first lines. */
#if FG_MARKED_STACK && FG_HAS_GNU_ASSEMBLY && !defined(__clang__)
#define FG_HELPER static __attribute__((unused, noclone))
#elif defined(__GNUC__)
#define FG_HELPER static __attribute__((unused))
#else
#define FG_HELPER static
#endif

/* What is declared between these stays inside a shared library, so no call of it goes through the dynamic linker. */
#if FG_HAS_GNU_ASSEMBLY && defined(__ELF__) && defined(__PIC__)
#define FG_BEGIN_PRIVATE _Pragma("GCC visibility push(hidden)")
#define FG_END_PRIVATE _Pragma("GCC visibility pop")
#else
#define FG_BEGIN_PRIVATE
#define FG_END_PRIVATE
#endif

/* This is the file of the target's architecture. */
#include "fg_stack_pointer.inc"

typedef struct { uintptr_t lowest; } fg_stack;

#define FG_STACK(name) fg_stack name##_record = {(uintptr_t)-1}, *const name = &name##_record
#define fg_clear_stack(stack) fg_clear_down_to((stack)->lowest)

/* For a public function that meets no secret. The compiler drops the marks of what only such functions call. */
#define FG_NO_STACK(name) fg_stack *const name = NULL; (void)name

FG_INLINE void fg_update_lowest(fg_stack *stack, size_t below)
{
    const uintptr_t lowest = fg_stack_pointer() - below;
    if (stack && lowest < stack->lowest)
        stack->lowest = lowest;
}

/* A compiler may put off making a frame, but not until after a call. So a mark is always a call. */
FG_BEGIN_PRIVATE
void fg_note_depth(fg_stack *stack, size_t below);
FG_END_PRIVATE
#define fg_mark_below(stack, below) (FG_IS_KNOWN_NULL(stack) ? (void)0 : fg_note_depth(stack, below))

#if FG_MARKED_STACK
static FG_NOINLINE void fg_note_frame(fg_stack *stack)
{
#if defined(__OPTIMIZE_SIZE__)
    fg_note_depth(stack, FG_MARKED_STACK);
#else
    fg_update_lowest(stack, FG_MARKED_STACK);
#endif
}
#define fg_mark(stack) (FG_IS_KNOWN_NULL(stack) ? (void)0 : fg_note_frame(stack))
#else /* Nothing in this source is secret. */
#define fg_mark(stack) ((void)(stack))
#endif

#endif
