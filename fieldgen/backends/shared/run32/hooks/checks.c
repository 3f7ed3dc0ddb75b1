/* The checks on memory, the stack and the yield hook that are the same on every core. */
#include <string.h>

#include "machine.h"

void fault(machine *m, const char *cause)
{
    if (!m->cause)
        m->cause = cause;
    m->is_watched = false; /* Unicorn may run on a little, as to the end of an IT block */
    uc_emu_stop(m->engine);
}

const char *cause_of_stop(const machine *m, uc_err error, uint32_t pc)
{
    if (pc - m->setup.image.start > m->setup.image.length)
        return "it runs outside the image";
    if (error == UC_ERR_INSN_INVALID || error == UC_ERR_EXCEPTION)
        return "an instruction is undefined, or raises an exception";
    return error ? uc_strerror(error) : "it waits for an interrupt";
}

static const char *check_access(const machine *m, const data_access *a)
{
    if (a->address & (a->alignment - 1))
        return "an access is not aligned";
    if (holds(m->setup.stack, a->address, a->length)) {
        const bool is_safe = a->address >= m->stack_pointer || a->moves_sp;
        return is_safe ? NULL : "the stack is touched below SP, where an interrupt would overwrite it";
    }
    if (holds(m->setup.operands, a->address, a->length)) {
        const bool strays = memchr(m->is_buffer + (a->address - m->setup.operands.start), false, a->length);
        return strays ? "memory is touched outside the operands and the stack" : NULL;
    }
    if (holds(m->setup.image, a->address, a->length))
        return a->is_store ? "code or constants are written" : NULL;
    return a->is_from_sp && a->address < m->setup.stack.start ? "the stack overflows" : "unmapped memory is touched";
}

void touch(machine *m, const data_access *a)
{
    mix(&m->progress.addresses, (uint64_t)a->is_store << 40 | (uint64_t)a->length << 32 | a->address);
    const char *cause = check_access(m, a);
    if (cause)
        fault(m, cause);
}

void end_yield_gap(machine *m)
{
    if (m->progress.cycles - m->last_yield > m->progress.yield_gap)
        m->progress.yield_gap = m->progress.cycles - m->last_yield;
    m->last_yield = m->progress.cycles;
}

void follow_stack(machine *m, uint32_t stack_pointer)
{
    m->stack_pointer = stack_pointer;
    if (m->stack_pointer < m->progress.lowest_stack_pointer)
        m->progress.lowest_stack_pointer = m->stack_pointer;
    if (m->stack_pointer < m->setup.stack.start)
        fault(m, "the stack overflows");
}
