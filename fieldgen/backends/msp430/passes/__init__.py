"""From a kernel's code to a routine that can be assembled."""

from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.isa import Buffer, Instruction
from fieldgen.backends.msp430.multiplier import PORTS
from fieldgen.backends.msp430.passes.addressing import address
from fieldgen.backends.msp430.passes.allocation import allocate
from fieldgen.backends.msp430.passes.caching import cache_words
from fieldgen.backends.msp430.passes.frame import enclose, frame_bytes
from fieldgen.backends.msp430.passes.liveness import fits_registers, has_loops, remove_dead_code
from fieldgen.backends.msp430.passes.scheduling import pad, schedule
from fieldgen.backends.msp430.passes.widening import widen


def compile_kernel(kernel: Builder) -> list[Instruction]:
    """Code with loops only gets registers and NOPs, since the other passes assume that each instruction runs once."""
    chip, loops = kernel.chip, has_loops(kernel.code)
    live = kernel.code if loops else remove_dead_code(kernel.code)
    through_pointers: list[Buffer] = [] if loops else [PORTS, kernel.frame]
    while not fits_registers(code := address(live, kernel, through_pointers), kernel):
        if not through_pointers:
            raise Unsuitable("too few registers")
        through_pointers.pop()
    if not loops:
        code = cache_words(code, kernel)
    code = widen(allocate(code, kernel), chip.abi, kernel.pointer_arguments)
    code = pad(code, chip) if loops else schedule(code, kernel)
    frame = frame_bytes(code, kernel.frame)
    if kernel.exposes_frame:
        frame = max(frame, 2 * kernel.frame_words)
    return enclose(code, chip, frame, fetches_fifth=FROM_STACK in kernel.incoming.values())
