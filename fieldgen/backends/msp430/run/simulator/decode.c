/* From instruction words to an Instruction (SLAU049F chapter 3, SLAU445I chapter 4). */
#include "machine.h"

typedef struct {
    Machine *machine;
    uint32_t cursor;
    uint32_t opcode;
    Instruction out;
} Decoder;

static uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2u << (high - low)) - 1);
}

static uint32_t sign_extend(uint32_t value, unsigned width)
{
    uint32_t sign = 1u << (width - 1);
    return (value ^ sign) - sign;
}

static uint32_t fetch(Decoder *d)
{
    Machine *m = d->machine;
    uint32_t address = d->cursor;
    if (m->region[address] != CODE)
        fault(m, "instruction fetch from 0x%04x, outside the image", address);
    d->cursor = (address + 2) & m->register_mask;
    return m->memory[address] | m->memory[address + 1] << 8;
}

static void require(Decoder *d, bool legal)
{
    if (!legal)
        fault(d->machine, "illegal instruction 0x%04x", d->opcode);
}

static void require_msp430x(Decoder *d)
{
    if (d->machine->config.core == CLASSIC)
        fault(d->machine, "illegal instruction 0x%04x: the classic core has no MSP430X instructions", d->opcode);
}

/* Operands. `top` is bits 19:16 of the word that follows the opcode. */

static Operand direct(unsigned reg)
{
    return (Operand){REGISTER, reg, 0};
}

static Operand constant(uint32_t value)
{
    return (Operand){CONSTANT, CG, value};
}

static Operand with_word(Decoder *d, Mode mode, uint32_t top)
{
    return (Operand){mode, PC, top << 16 | fetch(d)};
}

static Operand indexed(Decoder *d, unsigned reg, uint32_t top, unsigned index_bits)
{
    uint32_t here = d->cursor;
    uint32_t index = sign_extend(top << 16 | fetch(d), index_bits);
    if (reg == PC)
        return (Operand){SYMBOLIC, PC, indexed_address(d->out.encoding, here, index)};
    return (Operand){INDEXED, reg, index};
}

static Operand indexed_or_absolute(Decoder *d, unsigned reg, uint32_t top)
{
    if (reg == SR)
        return with_word(d, ABSOLUTE, top);
    return indexed(d, reg, top, d->out.encoding == EXTENDED ? 20 : 16);
}

static Operand source(Decoder *d, unsigned reg, unsigned as, uint32_t top)
{
    if (reg == CG && as != 0)
        return constant(as == 3 ? MASK20 : as);
    if (reg == SR && as >= 2)
        return constant(1u << as);
    switch (as) {
    case 0: return direct(reg);
    case 1: return indexed_or_absolute(d, reg, top);
    case 2: return (Operand){INDIRECT, reg, 0};
    default: return reg == PC ? with_word(d, IMMEDIATE, top) : (Operand){AUTOINCREMENT, reg, 0};
    }
}

/* The MSP430 formats, with or without an extension word (which is 0 if there is none). */

static bool address_wide(uint32_t extension)
{
    return extension && !bits(extension, 6, 6);
}

static uint32_t data_mask(Decoder *d, uint32_t extension)
{
    bool byte = bits(d->opcode, 6, 6);
    if (!address_wide(extension))
        return byte ? MASK8 : MASK16;
    require(d, byte);
    return MASK20;
}

/* Where no operand needs its address bits, the extension word holds ZC and a repeat count. */
static void repetition(Decoder *d, uint32_t extension)
{
    Instruction *out = &d->out;
    if (!extension || out->source.mode > CONSTANT || out->destination.mode != REGISTER)
        return;
    out->zero_carry = bits(extension, 8, 8);
    out->count_register = bits(extension, 3, 0);
    out->count = bits(extension, 7, 7) ? 0 : bits(extension, 3, 0) + 1;
}

static void two_operands(Decoder *d, uint32_t extension)
{
    Instruction *out = &d->out;
    unsigned reg = bits(d->opcode, 3, 0);
    out->operation = MOV + bits(d->opcode, 15, 12) - 4;
    out->mask = data_mask(d, extension);
    out->source = source(d, bits(d->opcode, 11, 8), bits(d->opcode, 5, 4), bits(extension, 10, 7));
    out->destination = bits(d->opcode, 7, 7) ? indexed_or_absolute(d, reg, bits(extension, 3, 0)) : direct(reg);
    repetition(d, extension);
}

static void one_operand(Decoder *d, uint32_t extension)
{
    Instruction *out = &d->out;
    out->operation = RRC + bits(d->opcode, 9, 7);
    if (out->operation == SWPB || out->operation == SXT || out->operation == CALL) {
        /* These have no byte form, and SWPBX.A and SXTX.A leave B/W clear. */
        require(d, !bits(d->opcode, 6, 6) && !(extension && out->operation == CALL));
        out->mask = address_wide(extension) ? MASK20 : MASK16;
    } else {
        out->mask = data_mask(d, extension);
    }
    Operand operand = source(d, bits(d->opcode, 3, 0), bits(d->opcode, 5, 4), bits(extension, 3, 0));
    if (out->operation == PUSH || out->operation == CALL) {
        out->source = operand;
    } else {
        require(d, operand.mode != CONSTANT && operand.mode != IMMEDIATE);
        out->destination = operand;
    }
    /* GNU as puts bits 19:16 of a lone operand in the source field; objdump and mspsim read the destination field. */
    if (operand.mode >= IMMEDIATE && bits(extension, 10, 7) != bits(extension, 3, 0))
        fault(d->machine, "illegal instruction 0x%04x 0x%04x: tools disagree on where bits 19:16 of its operand go",
              extension, d->opcode);
    repetition(d, extension);
}

static void jump(Decoder *d)
{
    uint32_t target = d->cursor + 2 * sign_extend(bits(d->opcode, 9, 0), 10);
    d->out.operation = JUMP;
    d->out.condition = bits(d->opcode, 12, 10);
    d->out.source = constant(target & d->machine->register_mask);
}

/* The formats that MSP430X adds. */

static void multiple_shift(Decoder *d)
{
    d->out.operation = RRCM + bits(d->opcode, 9, 8);
    d->out.count = bits(d->opcode, 11, 10) + 1;
    d->out.mask = bits(d->opcode, 4, 4) ? MASK16 : MASK20;
    d->out.destination = direct(bits(d->opcode, 3, 0));
}

static void address_instruction(Decoder *d)
{
    static const Operation arithmetic[] = {MOV, CMP, ADD, SUB};
    Instruction *out = &d->out;
    unsigned from = bits(d->opcode, 11, 8), form = bits(d->opcode, 7, 4), to = bits(d->opcode, 3, 0);
    out->operation = form < 8 ? MOV : arithmetic[form % 4];
    out->encoding = ADDRESS;
    out->mask = MASK20;
    out->source = direct(from);
    out->destination = direct(to);
    switch (form) {
    case 0: out->source.mode = INDIRECT; break;
    case 1: out->source.mode = AUTOINCREMENT; break;
    case 2: out->source = with_word(d, ABSOLUTE, from); break;
    case 3: out->source = indexed(d, from, 0, 16); break;
    case 6: out->destination = with_word(d, ABSOLUTE, to); break;
    case 7: out->destination = indexed(d, to, 0, 16); break;
    case 8: case 9: case 10: case 11: out->source = with_word(d, IMMEDIATE, from); break;
    }
}

static void calla(Decoder *d)
{
    Instruction *out = &d->out;
    unsigned low = bits(d->opcode, 3, 0);
    out->operation = CALLA;
    out->encoding = ADDRESS;
    out->mask = MASK20;
    switch (bits(d->opcode, 7, 4)) {
    case 4: out->source = direct(low); break;
    case 5: out->source = indexed(d, low, 0, 16); break;
    case 6: out->source = (Operand){INDIRECT, low, 0}; break;
    case 7: out->source = (Operand){AUTOINCREMENT, low, 0}; break;
    case 8: out->source = with_word(d, ABSOLUTE, low); break;
    case 9: out->source = indexed(d, PC, low, 20); break;
    case 11: out->source = with_word(d, IMMEDIATE, low); break;
    default: require(d, false);
    }
}

/* PUSHM names its highest register and POPM its lowest: each the one that moves first. */
static void push_or_pop_multiple(Decoder *d)
{
    Instruction *out = &d->out;
    unsigned first = bits(d->opcode, 3, 0);
    out->operation = bits(d->opcode, 9, 9) ? POPM : PUSHM;
    out->mask = bits(d->opcode, 8, 8) ? MASK16 : MASK20;
    out->count = bits(d->opcode, 7, 4) + 1;
    out->source = direct(first);
    require(d, out->count <= (out->operation == POPM ? 16 - first : first + 1));
}

static bool has_two_operands(uint32_t opcode)
{
    return opcode >= 0x4000;
}

static bool has_one_operand(uint32_t opcode)
{
    return opcode >= 0x1000 && opcode < 0x1300;
}

static void extended(Decoder *d)
{
    uint32_t extension = d->opcode;
    d->out.encoding = EXTENDED;
    d->opcode = fetch(d);
    require(d, has_two_operands(d->opcode) || has_one_operand(d->opcode));
    (has_two_operands(d->opcode) ? two_operands : one_operand)(d, extension);
}

static void msp430x_instruction(Decoder *d)
{
    require_msp430x(d);
    if (d->opcode >= 0x1800)
        extended(d);
    else if (d->opcode >= 0x1400)
        push_or_pop_multiple(d);
    else if (d->opcode >= 0x1300)
        calla(d);
    else if (bits(d->opcode, 7, 5) == 2)
        multiple_shift(d);
    else
        address_instruction(d);
}

Instruction decode(Machine *m, uint32_t address)
{
    Decoder d = {.machine = m, .cursor = address, .out = {.count = 1}};
    d.opcode = fetch(&d);
    if (has_two_operands(d.opcode))
        two_operands(&d, 0);
    else if (has_one_operand(d.opcode))
        one_operand(&d, 0);
    else if (d.opcode >= 0x2000)
        jump(&d);
    else if (d.opcode == 0x1300)
        d.out.operation = RETI;
    else
        msp430x_instruction(&d);
    d.out.next = d.cursor;
    d.out.cycles = instruction_cycles(m->config.core, &d.out);
    return d.out;
}
