"""Builds a few lines of assembly, and runs them on Unicorn."""

from fieldgen.backends.arm.core import cells_of
from fieldgen.backends.arm.isa import LR, SP, R
from fieldgen.backends.arm.printing import directives
from fieldgen.backends.arm.run.emulator import Emulator
from fieldgen.backends.arm.run.toolchain import Toolchain
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.run32.cpu import FLAGS, OPERANDS, RETURN_ADDRESS, STACK

DATA, TOP = OPERANDS.start + 0x100, STACK.stop - 64


def emulated(chip, scratch, *, instruction_limit=10_000, **functions):
    """Semicolons part the lines. Each function starts at a multiple of 4, in the chip's usual state."""
    start = "\n".join([*directives(chip), ".balign 4"])
    text = "".join(
        f"{start}\n.global {name}\n.type {name}, %function\n{name}: {body}\n.ltorg\n.size {name}, . - {name}\n"
        for name, body in functions.items()
    )
    toolchain = Toolchain(chip, scratch)
    image = Image.load(toolchain.link([toolchain.assemble("snippets", text)], next(iter(functions))))
    return Emulator(chip, image, instruction_limit)


def in_cells(values):
    """A CPU takes each word of a vector register by itself."""
    return {cell: value >> 32 * i & 0xFFFFFFFF for r, value in values.items() for i, cell in enumerate(cells_of(r))}


def run(cpu, name="f", *, flags=0, buffers=None, vectors=None, lr=None, **general):
    """r0 points at data, unless it is given."""
    values = {R[0]: DATA, SP: TOP, LR: RETURN_ADDRESS | cpu.chip.is_thumb if lr is None else lr}
    values |= {R[int(name[1:])]: value for name, value in general.items()}
    return cpu.run(name, values | in_cells(vectors or {}) | {FLAGS: flags}, buffers)
