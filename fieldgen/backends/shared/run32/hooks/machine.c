/* Maps the memory, and takes Unicorn through one call. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { TRANSLATION_BYTES = 64 << 20 };

static uint32_t whole_pages(uint32_t length)
{
    return (length + PAGE - 1) / PAGE * PAGE;
}

static uc_err map_ram(machine *m, span ram)
{
    uint8_t *bytes = m->ram + (ram.start - m->setup.operands.start);
    return uc_mem_map_ptr(m->engine, ram.start, ram.length, UC_PROT_READ | UC_PROT_WRITE, bytes);
}

/* Unicorn searches for code to discard at each store to a page that may be executed, so RAM must not be one. */
static bool translate(uc_engine *engine, uint64_t address, uc_mem_type type, uc_tlb_entry *entry, void *context)
{
    const machine *m = context;
    (void)engine;
    const bool is_data = address >= m->setup.operands.start && type != UC_MEM_FETCH;
    *entry = (uc_tlb_entry){address, is_data ? UC_PROT_READ | UC_PROT_WRITE : UC_PROT_ALL};
    return true;
}

static bool start_engine(machine *m, const char *core)
{
    const span image = m->setup.image;
    uc_hook hook;
    return !(!core_open(m, core) || uc_ctl_set_tcg_buffer_size(m->engine, TRANSLATION_BYTES)
             || uc_mem_map(m->engine, 0, whole_pages(image.start + image.length + 4), UC_PROT_READ | UC_PROT_EXEC)
             || uc_mem_write(m->engine, image.start, m->image, image.length) || map_ram(m, m->setup.operands)
             || map_ram(m, m->setup.stack)
             || uc_hook_add(m->engine, &hook, UC_HOOK_CODE, (void *)core_instruction, m, 1, 0)
             || uc_ctl_tlb_mode(m->engine, UC_TLB_VIRTUAL)
             || uc_hook_add(m->engine, &hook, UC_HOOK_TLB_FILL, (void *)translate, m, 1, 0)
             || !core_enable(m) || uc_context_alloc(m->engine, &m->reset)
             || uc_context_save(m->engine, m->reset));
}

EXPORT void machine_free(machine *m)
{
    if (m->reset)
        uc_context_free(m->reset);
    if (m->engine)
        uc_close(m->engine);
    free(m->core);
    free(m->spent);
    free(m->is_buffer);
    free(m->ram);
    free(m->image);
    free(m);
}

EXPORT machine *machine_new(const char *core, const setup *given, const uint8_t *image)
{
    machine *m = calloc(1, sizeof *m);
    if (!m)
        return NULL;
    m->setup = *given;
    m->image = calloc(given->image.length + 4, 1);
    m->ram = calloc(given->stack.start + given->stack.length - given->operands.start, 1);
    m->is_buffer = calloc(given->operands.length, 1);
    m->spent = calloc(given->image.length / 2 + 1, sizeof *m->spent);
    if (m->image && m->ram && m->is_buffer && m->spent) {
        memcpy(m->image, image, given->image.length);
        if (start_engine(m, core))
            return m;
    }
    machine_free(m);
    return NULL;
}

/* From the first of the operands to the end of the stack. */
EXPORT uint8_t *machine_ram(machine *m)
{
    return m->ram;
}

/* Says whether a part of the operands' memory may be touched. */
EXPORT void machine_map(machine *m, uint32_t address, uint32_t length, int is_buffer)
{
    if (holds(m->setup.operands, address, length))
        memset(m->is_buffer + (address - m->setup.operands.start), is_buffer, length);
}

EXPORT uint64_t machine_spent(const machine *m, uint32_t address, uint32_t length)
{
    const uint32_t offset = address - m->setup.image.start;
    uint64_t cycles = 0;
    for (uint32_t n = offset / 2; n < (offset + length) / 2; n++)
        cycles += m->spent[n];
    return cycles;
}

/* From `address` until it returns. Gives the cause of a fault, or else NULL. */
EXPORT const char *machine_run(machine *m, progress *p)
{
    uc_context_restore(m->engine, m->reset); /* a fault may have left it in any state */
    core_set_registers(m, p);
    m->progress = *p;
    m->is_watched = true;
    m->cause = NULL;
    m->last_yield = 0;
    core_start(m);
    m->progress.lowest_stack_pointer = m->stack_pointer;
    const uc_err error = uc_emu_start(m->engine, p->address, m->setup.return_address, 0, 0);
    if (!m->cause)
        m->cause = core_check_stop(m, error);
    if (!m->cause)
        core_return(m);
    end_yield_gap(m);
    m->is_watched = false;
    *p = m->progress;
    if (!m->cause)
        core_get_registers(m, p);
    return m->cause;
}
