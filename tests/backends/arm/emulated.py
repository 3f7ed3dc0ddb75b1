"""Builds a few lines of assembly, and runs them on Unicorn."""

from fieldgen.backends.arm.isa import LR, SP, R
from fieldgen.backends.arm.printing import directives
from fieldgen.backends.arm.run.emulator import Emulator
from fieldgen.backends.arm.run.toolchain import Toolchain
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.run32.cpu import OPERANDS, RETURN_ADDRESS, STACK, Registers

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


def run(cpu, name="f", *, flags=0, buffers=None, vectors=None, lr=None, **general):
    """r0 points at data, unless it is given."""
    values = {R[0]: DATA, SP: TOP, LR: RETURN_ADDRESS | cpu.chip.is_thumb if lr is None else lr}
    values |= {R[int(name[1:])]: value for name, value in general.items()}
    return cpu.run(name, Registers(values | (vectors or {}), flags), buffers)
