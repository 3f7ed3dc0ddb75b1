/* One call on Unicorn, for any 32-bit core. An architecture defines the core_ functions, and uses the rest. */
#pragma once
#include <stdbool.h>
#include <unicorn/unicorn.h>

enum { PAGE = 0x1000 };

/* emulator.py mirrors the next three. */
typedef struct {
    uint32_t start, length;
} span;

typedef struct {
    span image, operands, stack;
    uint32_t return_address, yield_hook, has_cycles, finishes_early;
    uint64_t instruction_limit;
} setup;

typedef struct {
    uint64_t vectors[32];
    uint32_t general[32], flags, address, lowest_stack_pointer;
    uint64_t cycles, instructions, path, addresses, yield_gap; /* without a model, each instruction is a cycle */
} progress;

typedef struct {
    setup setup;
    uc_engine *engine;
    uc_context *reset;
    uint8_t *image, *ram, *is_buffer; /* the last has a byte for each of the operands' memory */
    uint64_t *spent;                  /* the cycles of each halfword of the image */
    struct core *core;                /* the architecture's own state, in one block from calloc */

    bool is_watched;
    progress progress;
    const char *cause;
    uint32_t stack_pointer;
    uint64_t last_yield;
} machine;

/* A load or store that is about to happen. */
typedef struct {
    uint32_t address;
    uint8_t length, alignment;
    bool is_store, is_from_sp, moves_sp;
} data_access;

bool core_open(machine *m, const char *name); /* sets `core`, and opens `engine` */
bool core_enable(machine *m);                 /* its coprocessors, once the memory is mapped */
void core_set_registers(machine *m, const progress *p);
void core_get_registers(machine *m, progress *p);
void core_start(machine *m); /* a run from progress.address; it sets `stack_pointer` */
void core_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *context); /* before each one runs */
const char *core_check_stop(const machine *m, uc_err error);                              /* NULL if it has returned */
void core_return(machine *m);

void fault(machine *m, const char *cause);
const char *cause_of_stop(const machine *m, uc_err error, uint32_t pc); /* if that is not the return */
void follow_stack(machine *m, uint32_t stack_pointer);
void touch(machine *m, const data_access *access);
void end_yield_gap(machine *m);

static inline uint32_t read_register(const machine *m, int id)
{
    uint32_t value = 0;
    uc_reg_read(m->engine, id, &value);
    return value;
}

static inline void mix(uint64_t *hash, uint64_t value)
{
    *hash = ((*hash << 23 | *hash >> 41) ^ value) * 0x9e3779b97f4a7c15;
}

static inline bool holds(span within, uint32_t address, uint32_t length)
{
    return (uint64_t)(address - within.start) + length <= within.length;
}

/* Charges the instruction that was counted last. */
static inline void spend(machine *m, int cycles)
{
    m->progress.cycles += cycles;
    m->spent[(m->progress.address - m->setup.image.start) / 2] += cycles;
}

static inline void count(machine *m, uint32_t address, unsigned cycles)
{
    m->progress.address = address;
    m->progress.instructions++;
    mix(&m->progress.path, address);
    spend(m, cycles);
}
