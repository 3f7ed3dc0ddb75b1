/* Arithmetic and flags. Values have the width of `mask`; `sr` is the status register. */
#ifndef ALU_H
#define ALU_H

#include "machine.h"

HOT bool negative(uint32_t value, uint32_t mask)
{
    return value & (mask ^ mask >> 1);
}

HOT uint32_t with_flags(uint32_t *sr, uint32_t result, uint32_t mask, bool carry, bool overflow)
{
    *sr = (*sr & ~(FLAG_C | FLAG_Z | FLAG_N | FLAG_V))
        | carry * FLAG_C | (result == 0) * FLAG_Z | negative(result, mask) * FLAG_N | overflow * FLAG_V;
    return result;
}

HOT uint32_t add(uint32_t *sr, uint32_t a, uint32_t b, bool carry, uint32_t mask)
{
    uint32_t sum = a + b + carry;
    return with_flags(sr, sum & mask, mask, sum > mask, negative((a ^ sum) & (b ^ sum), mask));
}

/* TI leaves V undefined here, and the result too unless every digit is decimal. */
static inline uint32_t add_decimal(uint32_t *sr, uint32_t a, uint32_t b, bool carry, uint32_t mask)
{
    uint32_t sum = 0;
    for (unsigned shift = 0; mask >> shift; shift += 4) {
        uint32_t digit = (a >> shift & 15) + (b >> shift & 15) + carry;
        carry = digit > 9;
        sum |= ((carry ? digit - 10 : digit) & 15) << shift;
    }
    return with_flags(sr, sum, mask, carry, false);
}

HOT uint32_t logical(uint32_t *sr, uint32_t result, uint32_t mask, bool overflow)
{
    return with_flags(sr, result, mask, result != 0, overflow);
}

HOT uint32_t shift_right(uint32_t *sr, uint32_t value, bool incoming, uint32_t mask)
{
    return with_flags(sr, value >> 1 | incoming * (mask ^ mask >> 1), mask, value & 1, false);
}

HOT bool holds(Condition condition, uint32_t sr)
{
    bool less = !(sr & FLAG_N) != !(sr & FLAG_V);
    switch (condition) {
    case JNE: return !(sr & FLAG_Z);
    case JEQ: return sr & FLAG_Z;
    case JNC: return !(sr & FLAG_C);
    case JC: return sr & FLAG_C;
    case JN: return sr & FLAG_N;
    case JGE: return !less;
    case JL: return less;
    default: return true;
    }
}

#endif
