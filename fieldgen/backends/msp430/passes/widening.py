"""For the large memory model: follows the pointers through a routine, and handles them with 20-bit instructions.

A register or stack word must be of one kind on every path to an instruction, so one pass in order is enough.
"""

from collections.abc import Iterable
from dataclasses import replace

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.isa import Immediate, Instruction, Memory, Mode, Register, Symbol, Word, word_of
from fieldgen.plan.looped import CARRYLESS_PRODUCT, WORD_PRODUCT

_ON_ADDRESSES = {isa.MOV: isa.MOVA, isa.ADD: isa.ADDA, isa.SUB: isa.SUBA, isa.CMP: isa.CMPA}
_ON_WORDS = (Symbol(WORD_PRODUCT.name), Symbol(CARRYLESS_PRODUCT.name))  # which leave the result's register alone


def move_stack(offset: int, abi: Abi) -> list[Instruction]:
    return widen(isa.displace(isa.SP, offset), abi)


def widen(code: list[Instruction], abi: Abi, pointers: Iterable[Register | Word | None] = ()) -> list[Instruction]:
    """`pointers` are the registers and stack words that hold one at the start."""
    if not abi.is_large:
        return code
    holding: list[object] = [isa.SP, *pointers]
    result = []
    for instruction in code:
        operation, source, destination = instruction.operation, instruction.source, instruction.destination
        target = word_of(destination) or destination
        is_pointer = isinstance(source, Symbol) or (word_of(source) or source) in holding
        if operation is isa.CALL:
            instruction, is_pointer = replace(instruction, operation=isa.CALLA), False
            target = None if source in _ON_WORDS else abi.result
        elif isinstance(source, Memory) and source.table:  # a kernel reads a table once through each offset
            result.append(Instruction(isa.ADDA, source.table, source.base, instruction.phase))
            instruction = replace(instruction, source=Memory(Mode.INDIRECT, source.base))
        elif operation in _ON_ADDRESSES and (is_pointer or (operation.reads_destination and target in holding)):
            assert operation is isa.MOV or not (isinstance(source, Memory) or isinstance(destination, Memory))
            assert not isinstance(source, Immediate) or source.value < isa.SIGN_BIT
            instruction, is_pointer = replace(instruction, operation=_ON_ADDRESSES[operation]), True
        else:
            is_pointer = False
        if operation is not isa.CMP:
            holding = [place for place in holding if place is not target]
            if is_pointer:
                holding.append(target)
        result.append(instruction)
    return result
