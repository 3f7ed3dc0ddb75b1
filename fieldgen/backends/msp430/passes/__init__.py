"""From a kernel's straight-line code to a routine that can be assembled."""

from dataclasses import dataclass

from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.isa import Buffer, Instruction
from fieldgen.backends.msp430.multiplier import PORTS
from fieldgen.backends.msp430.passes.addressing import Streaming, address
from fieldgen.backends.msp430.passes.allocation import allocate
from fieldgen.backends.msp430.passes.caching import cache_words
from fieldgen.backends.msp430.passes.frame import enclose, frame_bytes
from fieldgen.backends.msp430.passes.liveness import fits_registers, remove_dead_code
from fieldgen.backends.msp430.passes.scheduling import schedule


@dataclass(frozen=True)
class Compiled:
    code: list[Instruction]
    stack: int  # its own, with the return address


def compile_kernel(kernel: Builder, streaming: Streaming) -> Compiled:
    chip = kernel.chip
    live = remove_dead_code(kernel.code)
    roving: list[Buffer] = [PORTS, kernel.frame]
    while not fits_registers(code := address(live, kernel, roving, streaming), kernel.arrivals):
        if not roving:
            raise Unsuitable("too few registers")
        roving.pop()
    code = cache_words(code, kernel)
    code = allocate(code, kernel.arrivals)
    code = schedule(code, chip)
    return Compiled(*enclose(code, chip, frame_bytes(code, kernel.frame)))
