/* Executes decoded instructions. */
#include <stddef.h>

#include "alu.h"
#include "bus.h"

/* The cycle of its instruction in which an operand is read: after the opcode, and after the address if one follows. */
enum { INDIRECT_READ = 2, ADDRESSED_READ = 3 };

static void set_sp(Machine *m, uint32_t value)
{
    if (value & 1)
        fault(m, "SP becomes odd (0x%04x)", value);
    if (value < m->now.lowest_sp) {
        if (m->region[value] != STACK && m->region[(value - 1) & MASK20] != STACK)
            fault(m, "stack overflow: SP becomes 0x%04x", value);
        m->now.lowest_sp = value;
    }
    m->now.r[SP] = value;
}

static void set_sr(Machine *m, uint32_t value)
{
    if (value & FLAG_CPUOFF)
        fault(m, "CPUOFF is set, and nothing would wake the CPU");
    if (m->now.r[SR] & ~value & FLAG_GIE) {
        m->masked_from = m->now.instructions + 2;
        if (m->now.instructions >= m->window_from) /* or else no request was taken, and the last stretch goes on */
            m->masked_since = m->now.cycles;
        if (m->config.require_masking)
            multiplier_forget(&m->multiplier); /* until now, a handler was free to use it */
        m->multiplier.has_doubtful_modes = m->config.require_clearing;
    }
    if (~m->now.r[SR] & value & FLAG_GIE) {
        m->window_from = m->now.instructions + 2;
        uint64_t masked = m->now.cycles + m->decoded[m->now.address / 2].cycles - m->masked_since;
        if (masked > m->now.masked)
            m->now.masked = masked;
    }
    m->now.r[SR] = value & MASK16;
}

HOT void set_register(Machine *m, unsigned reg, uint32_t value)
{
    if (reg > CG || reg == PC)
        m->now.r[reg] = value;
    else if (reg == SP)
        set_sp(m, value);
    else if (reg == SR)
        set_sr(m, value);
}

/* How far a pointer moves past one value. SP stays even. */
HOT unsigned stride(unsigned reg, uint32_t mask)
{
    return mask == MASK20 ? 4 : mask == MASK8 && reg != SP ? 1 : 2;
}

HOT void advance(Machine *m, unsigned reg, uint32_t mask)
{
    set_register(m, reg, (m->now.r[reg] + stride(reg, mask)) & m->register_mask);
}

static void push(Machine *m, uint32_t value, uint32_t mask)
{
    set_sp(m, (m->now.r[SP] - stride(SP, mask)) & m->register_mask);
    store(m, m->now.r[SP], value & mask, mask, 0);
}

static uint32_t pop(Machine *m, uint32_t mask)
{
    uint32_t value = load(m, m->now.r[SP], mask, INDIRECT_READ);
    advance(m, SP, mask);
    return value;
}

HOT uint32_t address_of(const Machine *m, const Instruction *i, const Operand *operand)
{
    if (operand->mode >= SYMBOLIC)
        return operand->value;
    return indexed_address(i->encoding, m->now.r[operand->reg], operand->value);
}

HOT uint32_t load_operand(Machine *m, const Instruction *i, const Operand *operand, uint32_t mask)
{
    return load(m, address_of(m, i, operand), mask, operand->mode >= INDEXED ? ADDRESSED_READ : INDIRECT_READ);
}

HOT uint32_t read_source(Machine *m, const Instruction *i, uint32_t mask)
{
    const Operand *source = &i->source;
    if (source->mode == REGISTER)
        return m->now.r[source->reg] & mask;
    if (!in_memory(source))
        return source->value & mask;
    uint32_t value = load_operand(m, i, source, mask);
    if (source->mode == AUTOINCREMENT)
        advance(m, source->reg, mask);
    return value;
}

HOT uint32_t read_destination(Machine *m, const Instruction *i, uint32_t mask)
{
    if (i->destination.mode == REGISTER)
        return m->now.r[i->destination.reg] & mask;
    return load_operand(m, i, &i->destination, mask);
}

HOT void write_destination(Machine *m, const Instruction *i, uint32_t value, uint32_t mask)
{
    const Operand *destination = &i->destination;
    if (destination->mode == REGISTER) {
        set_register(m, destination->reg, value);
        return;
    }
    store(m, address_of(m, i, destination), value, mask, i->cycles);
    if (destination->mode == AUTOINCREMENT)
        advance(m, destination->reg, mask);
}

static uint32_t shift_multiple(uint32_t *sr, const Instruction *i, uint32_t value)
{
    for (unsigned n = 0; n < i->count; n++) {
        bool incoming = i->operation == RRCM ? *sr & FLAG_C : i->operation == RRAM && negative(value, i->mask);
        value = i->operation == RLAM ? add(sr, value, value, 0, i->mask) : shift_right(sr, value, incoming, i->mask);
    }
    return value;
}

/* The instructions that read their destination. */
HOT void operate(Machine *m, const Instruction *i, uint32_t src, uint32_t mask)
{
    uint32_t *sr = &m->now.r[SR];
    uint32_t dst = read_destination(m, i, mask), result;
    bool carry = *sr & FLAG_C & !i->zero_carry;
    switch (i->operation) {
    case ADD: result = add(sr, dst, src, 0, mask); break;
    case ADDC: result = add(sr, dst, src, carry, mask); break;
    case SUB: result = add(sr, dst, src ^ mask, 1, mask); break;
    case SUBC: result = add(sr, dst, src ^ mask, carry, mask); break;
    case DADD: result = add_decimal(sr, dst, src, carry, mask); break;
    case CMP: add(sr, dst, src ^ mask, 1, mask); return;
    case BIT: logical(sr, dst & src, mask, false); return;
    case AND: result = logical(sr, dst & src, mask, false); break;
    case XOR: result = logical(sr, dst ^ src, mask, negative(dst & src, mask)); break;
    case BIC: result = dst & ~src; break;
    case BIS: result = dst | src; break;
    case RRC: result = shift_right(sr, dst, carry, mask); break;
    case RRA: result = shift_right(sr, dst, negative(dst, mask), mask); break;
    case SWPB: result = (dst & ~MASK16) | (dst & MASK8) << 8 | (dst >> 8 & MASK8); break;
    case SXT: {
        /* In a register the sign fills all 20 bits, even in the word form. */
        uint32_t filled = i->destination.mode == REGISTER ? m->register_mask : mask;
        result = logical(sr, (((dst & MASK8) ^ 0x80) - 0x80) & filled, filled, false);
        break;
    }
    default: result = shift_multiple(sr, i, dst);
    }
    write_destination(m, i, result, mask);
}

static void use_stack(Machine *m, const Instruction *i, uint32_t src)
{
    uint32_t *r = m->now.r;
    switch (i->operation) {
    case PUSH:
        push(m, src, i->mask);
        break;
    case CALL: case CALLA:
        push(m, r[PC], i->mask);
        r[PC] = src;
        break;
    case PUSHM:
        for (unsigned n = 0; n < i->count; n++)
            push(m, r[i->source.reg - n], i->mask);
        break;
    case POPM:
        for (unsigned n = 0; n < i->count; n++)
            set_register(m, i->source.reg + n, pop(m, i->mask));
        break;
    case RETI: {
        /* MSP430X keeps bits 19:16 of the return address above the saved SR. */
        uint32_t saved = pop(m, MASK16);
        r[PC] = (saved >> 12 << 16 | pop(m, MASK16)) & m->register_mask;
        set_sr(m, saved & 0xFFF);
    }
    }
}

HOT void execute(Machine *m, const Instruction *i, uint32_t mask)
{
    uint32_t src = read_source(m, i, mask);
    m->now.r[PC] = i->next;
    if (i->operation == MOV)
        write_destination(m, i, src, mask);
    else if (i->operation <= SXT || (i->operation >= RRCM && i->operation <= RRUM))
        operate(m, i, src, mask);
    else
        use_stack(m, i, src);
}

/* Every width and encoding. */
static void execute_any(Machine *m, const Instruction *i)
{
    unsigned repeats = 0;
    if (i->encoding == EXTENDED) {
        repeats = i->count ? i->count - 1u : m->now.r[i->count_register] & 15;
        m->now.r[PC] += 2;
    }
    for (unsigned n = 0; n <= repeats; n++)
        execute(m, i, i->mask);
    m->now.cycles += repeats * (i->cycles - 1u); /* the extension word is fetched only once */
}

static void step(Machine *m, const Instruction *i)
{
    Progress *now = &m->now;
    now->r[PC] += 2; /* as a source, PC points just past the opcode */
    if (i->operation == JUMP)
        now->r[PC] = holds(i->condition, now->r[SR]) ? i->source.value : i->next;
    else
        execute_any(m, i);
    now->cycles += i->cycles;
}

/* Nearly all code is plain arithmetic on words. The compiler makes a copy of `execute` for each form of that, in which
   the operation and the modes are constants. */
#define FORM(operation, from, to) (((operation) * (ABSOLUTE + 1) + (from)) * 3 + ((to) >= INDEXED) + ((to) == ABSOLUTE))

static unsigned form_of(const Instruction *i)
{
    const Operand *from = &i->source, *to = &i->destination;
    const bool reads_pc = i->operation <= AND && from->reg == PC && from->mode < IMMEDIATE;
    const bool is_ordinary = to->mode == REGISTER ? to->reg > CG : to->mode == INDEXED || to->mode == ABSOLUTE;
    if (i->mask != MASK16 || i->encoding != PLAIN || reads_pc || !is_ordinary)
        return 0;
    return FORM(i->operation, from->mode == IMMEDIATE ? CONSTANT : from->mode, to->mode);
}

HOT void execute_form(Machine *m, Instruction i, Operation operation, Mode source, Mode destination)
{
    if (destination == REGISTER && i.destination.reg <= CG)
        __builtin_unreachable();
    i.operation = operation, i.source.mode = source, i.destination.mode = destination;
    i.encoding = PLAIN, i.zero_carry = false;
    execute(m, &i, MASK16);
}

#define CASE(o, s, d) case FORM(o, s, d): execute_form(m, *i, o, s, d); return true;
#define FROM_ANY(o, d) \
    CASE(o, REGISTER, d) CASE(o, CONSTANT, d) CASE(o, INDIRECT, d) CASE(o, AUTOINCREMENT, d) CASE(o, INDEXED, d) \
    CASE(o, ABSOLUTE, d)
#define TWO_OPERANDS(o) FROM_ANY(o, REGISTER) FROM_ANY(o, INDEXED)
#define ONE_OPERAND(o) CASE(o, REGISTER, REGISTER) CASE(o, REGISTER, INDEXED)

/* Returns whether there is a copy for it. No such instruction jumps. */
HOT bool execute_common(Machine *m, const Instruction *i)
{
    switch (i->form) {
    TWO_OPERANDS(MOV) FROM_ANY(MOV, ABSOLUTE)
    TWO_OPERANDS(ADD) TWO_OPERANDS(ADDC) TWO_OPERANDS(SUB) TWO_OPERANDS(SUBC) TWO_OPERANDS(CMP)
    TWO_OPERANDS(XOR) TWO_OPERANDS(AND) FROM_ANY(BIS, REGISTER) FROM_ANY(BIC, REGISTER)
    ONE_OPERAND(RRC) ONE_OPERAND(RRA) ONE_OPERAND(SWPB)
    }
    return false;
}

static uint64_t end_gap(Progress *now, uint64_t since)
{
    if (now->cycles - since > now->yield_gap)
        now->yield_gap = now->cycles - since;
    return now->cycles;
}

HOT Instruction *fetch(Machine *m, uint32_t pc)
{
    Instruction *i = &m->decoded[pc / 2];
    if (pc & 1)
        fault(m, "branch to the odd address 0x%04x", pc);
    if (i->operation == UNDECODED) {
        if (m->region[pc] != CODE) /* blame the instruction that led here */
            fault(m, "execution reaches 0x%04x, outside the image", pc);
        m->now.address = pc;
        *i = decode(m, pc);
        i->form = form_of(i);
    }
    m->now.address = pc;
    return i;
}

/* Runs the handler through its RETI. It takes time, but is no part of the run's instructions, path or masking. */
static void interrupt(Machine *m)
{
    Progress *now = &m->now;
    const uint64_t masked = now->masked;
    const uint32_t resume = now->r[PC], sp = now->r[SP]; /* it may call the routine that it interrupts */
    push(m, resume, MASK16);
    push(m, resume >> 16 << 12 | now->r[SR], MASK16);
    now->r[SR] = 0;
    now->cycles += m->config.core == CPUX ? 5 : 6;
    for (now->r[PC] = m->config.handler; now->r[PC] != resume || now->r[SP] != sp;)
        step(m, fetch(m, now->r[PC]));
    now->masked = masked;
}

/* A request can still be taken after the instruction that follows a DINT. */
HOT bool is_interruptible(const Machine *m)
{
    return m->now.r[SR] & FLAG_GIE || (m->masked_from && m->now.instructions <= m->masked_from);
}

/* Runs an instruction, and those that are known to follow it. Returns the last, if it is one that cannot jump. */
HOT Instruction *run_straight(Machine *m, Instruction *i, uint32_t pc)
{
    Progress *now = &m->now;
    for (;; pc = now->address = i->next, i = i->following) {
        if (now->instructions == m->config.instruction_limit)
            fault(m, "runaway: no return after %llu instructions", (unsigned long long)now->instructions);
        now->path = (now->path ^ pc) * PATH_PRIME;
        const uint64_t start = now->cycles;
        if (!execute_common(m, i)) {
            step(m, i);
            i->spent += now->cycles - start;
            now->instructions++;
            return NULL;
        }
        now->cycles = start + i->cycles;
        i->spent += i->cycles;
        now->instructions++;
        if (!i->following)
            return i;
    }
}

void cpu_run(Machine *m)
{
    Progress *now = &m->now;
    uint64_t last_yield = 0;
    const uint32_t callers_status = now->r[SR];
    for (unsigned reg = 0; reg < 16; reg++)
        now->r[reg] &= reg == CG ? 0 : m->register_mask;
    now->address = now->r[PC];
    now->path = now->addresses = PATH_BASIS;
    now->lowest_sp = MEMORY_BYTES;
    set_sp(m, now->r[SP]);

    Instruction *before = NULL;
    for (uint32_t pc; (pc = now->r[PC]) != m->config.return_address;) {
        if (m->config.handler && is_interruptible(m))
            interrupt(m);
        Instruction *i = fetch(m, pc);
        if (pc == m->config.yield_hook) {
            if ((now->r[SR] ^ callers_status) & FLAG_GIE)
                fault(m, "the yield hook is not called in the caller's interrupt state");
            last_yield = end_gap(now, last_yield);
        } else if (before && !m->config.handler) {
            before->following = i;
        }
        before = run_straight(m, i, pc);
    }
    end_gap(now, last_yield);
}
