/* What an instruction costs. Classic: SLAU049F tables 3-14 to 3-16. CPUXv2: SLAU445I tables 4-8 to 4-10 and
   4-17 to 4-19. The CPUX rows are unconfirmed; docs/simulator.md says which figures rest on what. */
#include "instruction.h"

/* A figure for each Mode:                       Rn const @Rn @Rn+ #N x(Rn) sym &abs */
typedef uint8_t ByMode[ABSOLUTE + 1];

static const ByMode to_register =                {1,   1,   2,   2,  2,   3,   3,   3};
static const ByMode to_memory =                  {4,   4,   5,   5,  5,   6,   6,   6};
static const ByMode to_pc[] = {
    [CLASSIC] =                                  {2,   2,   2,   3,  3,   3,   3,   3},
    [CPUX] =                                     {2,   2,   3,   3,  3,   4,   4,   4},
    [CPUXV2] =                                   {3,   3,   4,   4,  3,   5,   5,   5},
};
static const ByMode in_place =                   {1,   0,   3,   3,  0,   4,   4,   4};
static const ByMode push[] = {
    [CLASSIC] =                                  {3,   3,   4,   5,  4,   5,   5,   5},
    [CPUX] =                                     {3,   3,   3,   3,  3,   4,   4,   4},
    [CPUXV2] =                                   {3,   3,   3,   3,  3,   4,   4,   4},
};
static const ByMode call[] = {
    [CLASSIC] =                                  {4,   4,   4,   5,  5,   5,   5,   5},
    [CPUX] =                                     {3,   3,   4,   4,  4,   4,   4,   4},
    [CPUXV2] =                                   {4,   4,   4,   4,  4,   5,   5,   6},
};
static const ByMode calla[] = {
    [CPUX] =                                     {4,   0,   5,   5,  4,   6,   6,   6},
    [CPUXV2] =                                   {5,   0,   6,   6,  5,   5,   7,   7},
};
static const ByMode mova_to_register =           {1,   0,   3,   3,  2,   4,   4,   4};
static const ByMode mova_to_pc[] = {
    [CPUX] =                                     {2,   0,   4,   4,  3,   5,   5,   5},
    [CPUXV2] =                                   {3,   0,   5,   5,  3,   6,   6,   6},
};

static bool from_stack(const Instruction *i)
{
    return i->source.mode == INDEXED && i->source.reg == SP;
}

static unsigned address_cycles(Core core, const Instruction *i)
{
    if (i->destination.mode != REGISTER)
        return 4;
    if (i->destination.reg == PC)
        return mova_to_pc[core][i->source.mode];
    return mova_to_register[i->source.mode] + (i->operation != MOV && i->source.mode == IMMEDIATE);
}

/* An extension word costs a cycle, and so does each transfer of the upper word of a 20-bit operand. */
static unsigned extension_cycles(const Instruction *i, unsigned transfers)
{
    return i->encoding == EXTENDED ? 1 + (i->mask == MASK20 ? transfers : 0) : 0;
}

static unsigned two_operand_cycles(Core core, const Instruction *i)
{
    unsigned loads = in_memory(&i->source);
    if (i->destination.mode == REGISTER)
        return (i->destination.reg == PC ? to_pc[core] : to_register)[i->source.mode] + extension_cycles(i, loads);

    /* The X cores skip the read that MOV does not need, and the write that BIT and CMP do not. */
    bool one_way = core != CLASSIC && (i->operation == MOV || i->operation == BIT || i->operation == CMP);
    return to_memory[i->source.mode] - one_way + extension_cycles(i, loads + 2 - one_way);
}

unsigned instruction_cycles(Core core, const Instruction *i)
{
    switch (i->operation) {
    case RRC: case SWPB: case RRA: case SXT:
        return in_place[i->destination.mode] + extension_cycles(i, 2 * in_memory(&i->destination));
    case PUSH:
        return push[core][i->source.mode] + extension_cycles(i, 1 + in_memory(&i->source))
             + (i->encoding == EXTENDED && from_stack(i));
    case CALL:
        return call[core][i->source.mode];
    case CALLA:
        return calla[core][i->source.mode] + from_stack(i);
    case RRCM: case RRAM: case RLAM: case RRUM:
        return i->count;
    case PUSHM: case POPM:
        return 2 + i->count * (i->mask == MASK20 ? 2 : 1);
    case RETI:
        return core == CPUX ? 3 : 5;
    case JUMP:
        return 2;
    default:
        return i->encoding == ADDRESS ? address_cycles(core, i) : two_operand_cycles(core, i);
    }
}
