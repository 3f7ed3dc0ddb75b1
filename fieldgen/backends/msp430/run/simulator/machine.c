/* Creating a machine, starting a run and abandoning one. */
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Machine *machine_new(const Config *config)
{
    Machine *m = calloc(1, sizeof *m);
    if (m == NULL)
        return NULL;
    m->config = *config;
    m->register_mask = config->core == CLASSIC ? MASK16 : MASK20;
    machine_map(m, config->multiplier_base, multiplier_bytes(config->multiplier_bits), MULTIPLIER);
    return m;
}

void machine_free(Machine *m)
{
    free(m);
}

void machine_map(Machine *m, uint32_t start, uint32_t length, Region region)
{
    memset(m->region + start, region, length);
}

uint8_t *machine_ram(Machine *m)
{
    return m->memory;
}

uint64_t machine_spent(const Machine *m, uint32_t start, uint32_t length)
{
    uint64_t cycles = 0;
    for (uint32_t address = start; address < start + length; address += 2)
        cycles += m->decoded[address / 2].spent;
    return cycles;
}

void machine_multiplier(const Machine *m, uint16_t operands_and_result[8])
{
    const Multiplier *u = &m->multiplier;
    for (unsigned n = 0; n < 8; n++)
        operands_and_result[n] = (n < 2 ? u->op1[n] : n < 4 ? u->op2[n - 2] : u->result[n - 4]).value;
}

void machine_add_aes(Machine *m, const AesConfig *config)
{
    m->aes_config = *config;
}

void machine_soil_aes(Machine *m, const uint8_t noise[2 * BLOCK_BYTES + 1])
{
    aes_soil(m, noise);
}

void machine_aes(const Machine *m, uint8_t key_and_state[2 * BLOCK_BYTES])
{
    memcpy(key_and_state, m->aes.key, BLOCK_BYTES);
    memcpy(key_and_state + BLOCK_BYTES, m->aes.state, BLOCK_BYTES);
}

const char *machine_run(Machine *m, Progress *progress)
{
    m->now = *progress;
    m->masked_from = m->masked_since = m->window_from = 0;
    m->fault[0] = '\0';
    multiplier_forget(&m->multiplier);
    aes_finish(&m->aes); /* the clock starts again */
    if (setjmp(m->on_fault) == 0)
        cpu_run(m);
    *progress = m->now;
    return m->fault[0] ? m->fault : NULL;
}

void fault(Machine *m, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(m->fault, sizeof m->fault, format, arguments);
    va_end(arguments);
    longjmp(m->on_fault, 1);
}
