/* The state of one simulated chip, and the functions that native.py calls. */
#ifndef MACHINE_H
#define MACHINE_H

#include <setjmp.h>

#include "aes.h"
#include "instruction.h"
#include "multiplier.h"

#define EXPORT __attribute__((visibility("default")))
#define HOT static inline __attribute__((always_inline))

#define MEMORY_BYTES (MASK20 + 1)

enum { FLAG_C = 0x1, FLAG_Z = 0x2, FLAG_N = 0x4, FLAG_GIE = 0x8, FLAG_CPUOFF = 0x10, FLAG_V = 0x100 };

/* The path is FNV-1a, with an address in the place of each byte. */
#define PATH_BASIS 0xCBF29CE484222325u
#define PATH_PRIME 0x100000001B3u

typedef enum { UNMAPPED, MULTIPLIER, CODE, OPERANDS, STACK } Region;

/* native.py mirrors Config and Progress field by field. */
typedef struct {
    uint32_t core;
    uint32_t multiplier_bits;
    uint32_t multiplier_base;
    uint32_t return_address;
    uint32_t yield_hook; /* its address, or 0 */
    uint32_t handler;    /* likewise; it interrupts wherever a chip might let it */
    uint64_t instruction_limit;
    bool erratum_mpy2;
    bool require_masking;
    bool require_clearing; /* whether MPY32's mode bits count as unknown after a handler could have run */
    bool traces_addresses; /* whether to hash those of the data, as a cache would show them */
} Config;

typedef struct {
    uint32_t r[16];
    uint32_t address; /* of the current instruction */
    uint32_t lowest_sp;
    uint64_t cycles;  /* before the current instruction */
    uint64_t instructions;
    uint64_t path;
    uint64_t addresses; /* hashed like the path */
    uint64_t yield_gap; /* the most cycles between the start, the calls of the yield hook and the end */
    uint64_t masked;    /* the most cycles from an instruction that clears GIE through one that sets it */
    uint32_t modes;     /* MPYFRAC, MPYSAT and the delayed-write bits of MPY32CTL0 */
} Progress;

typedef struct Machine {
    Progress now;
    Config config;
    uint32_t register_mask;
    uint64_t masked_from; /* the first instruction, by count, that the last clearing of GIE protects */
    uint64_t masked_since; /* the cycle at which that clearing began */
    uint64_t window_from; /* the first instruction, by count, before which the last setting of GIE lets a request in */
    Multiplier multiplier;
    AesConfig aes_config; /* its base is 0 if the part has no accelerator */
    Aes aes;
    jmp_buf on_fault;
    char fault[200];
    uint8_t memory[MEMORY_BYTES];
    uint8_t region[MEMORY_BYTES];
    Instruction decoded[MEMORY_BYTES / 2];
} Machine;

EXPORT Machine *machine_new(const Config *config);
EXPORT void machine_free(Machine *m);
EXPORT void machine_map(Machine *m, uint32_t start, uint32_t length, Region region);
EXPORT uint8_t *machine_ram(Machine *m);
EXPORT uint64_t machine_spent(const Machine *m, uint32_t start, uint32_t length);
EXPORT void machine_multiplier(const Machine *m, uint16_t operands_and_result[8]);
EXPORT void machine_add_aes(Machine *m, const AesConfig *config);
EXPORT void machine_soil_aes(Machine *m, const uint8_t noise[2 * BLOCK_BYTES + 1]);
EXPORT void machine_aes(const Machine *m, uint8_t key_and_state[2 * BLOCK_BYTES]);

/* Runs from the registers in `progress` and updates it. Returns NULL, or the cause of a fault. */
EXPORT const char *machine_run(Machine *m, Progress *progress);

/* Abandons the run. */
__attribute__((noreturn, cold, format(printf, 2, 3))) void fault(Machine *m, const char *format, ...);

Instruction decode(Machine *m, uint32_t address);
void cpu_run(Machine *m);

#endif
