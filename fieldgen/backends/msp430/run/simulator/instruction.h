/* A decoded instruction. Code is read-only, so each address is decoded and timed only once. */
#ifndef INSTRUCTION_H
#define INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { CLASSIC, CPUX, CPUXV2 } Core;

enum { PC, SP, SR, CG };

#define MASK8 0xFFu
#define MASK16 0xFFFFu
#define MASK20 0xFFFFFu

typedef enum {
    UNDECODED,
    MOV, ADD, ADDC, SUBC, SUB, CMP, DADD, BIT, BIC, BIS, XOR, AND, /* in the order of their opcodes */
    RRC, SWPB, RRA, SXT, PUSH, CALL,                               /* likewise */
    RRCM, RRAM, RLAM, RRUM,                                        /* likewise */
    PUSHM, POPM, CALLA, RETI, JUMP,
} Operation;

typedef enum { JNE, JEQ, JNC, JC, JN, JGE, JL, JMP } Condition;

typedef enum {
    REGISTER, CONSTANT, INDIRECT, AUTOINCREMENT, IMMEDIATE, INDEXED, SYMBOLIC, ABSOLUTE,
} Mode;

typedef enum {
    PLAIN,
    EXTENDED, /* has an extension word */
    ADDRESS,  /* MOVA, ADDA, SUBA, CMPA and CALLA */
} Encoding;

typedef struct {
    uint8_t mode;
    uint8_t reg;
    uint32_t value; /* the constant, the index (sign-extended) or the address */
} Operand;

typedef struct Instruction {
    uint8_t operation;
    uint8_t encoding;
    uint8_t condition;
    uint8_t count;          /* repeats, bits shifted or registers moved; 0 if count_register holds the repeats */
    uint8_t count_register;
    uint8_t cycles;         /* without repeats */
    bool zero_carry;
    uint16_t form;          /* which copy of `execute` runs it: see cpu.c */
    uint32_t mask;          /* the width of the data */
    uint32_t next;          /* the address of the following instruction */
    Operand source;         /* also what is pushed, called or jumped to */
    Operand destination;    /* also the operand of a shift, SWPB or SXT */
    uint64_t spent;         /* its cycles over all runs */
    struct Instruction *following; /* once it is known that control always goes there, with nothing to look out for */
} Instruction;

static inline bool in_memory(const Operand *operand)
{
    return operand->mode >= INDIRECT && operand->mode != IMMEDIATE;
}

/* The address that an MSP430 index reaches: from a base in the lower 64 KB it never leaves them. */
static inline uint32_t indexed_address(Encoding encoding, uint32_t base, uint32_t index)
{
    return (base + index) & (encoding == PLAIN && base <= MASK16 ? MASK16 : MASK20);
}

unsigned instruction_cycles(Core core, const Instruction *instruction);

#endif
