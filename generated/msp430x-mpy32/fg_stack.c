#define FG_MARKED_STACK 0
#include "fg_stack.inc"

FG_NOINLINE void fg_note_depth(fg_stack *stack, size_t below)
{
    fg_update_lowest(stack, below);
}
