"""Assembles pieces of test code with the real toolchain, and calls them."""

import dataclasses
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from fieldgen.backends.msp430.chip import CHIPS, Chip
from fieldgen.backends.msp430.run.cpu import CODE, RETURN_ADDRESS, STACK, Cpu, Run
from fieldgen.backends.msp430.run.toolchain import Toolchain, linker_script
from fieldgen.backends.shared.image import Image

CLASSIC, CPUX, CPUXV2 = CHIPS["msp430"], CHIPS["msp430x"], CHIPS["msp430x-mpy32"]
CLASSIC_WITHOUT_ERRATA = dataclasses.replace(CLASSIC, errata=frozenset())

UPPER_CODE = range(0x10000, 0x80000)

# The return address takes four bytes, so that RET and RETA both find it.
INITIAL_SP = STACK.stop - 4

C, Z, N, GIE, V = 0x1, 0x2, 0x4, 0x8, 0x100

MULTIPLIER_REGISTERS = (
    *("MPY", "MPYS", "MAC", "MACS", "OP2", "RESLO", "RESHI", "SUMEXT"),
    *("MPY32L", "MPY32H", "MPYS32L", "MPYS32H", "MAC32L", "MAC32H", "MACS32L", "MACS32H"),
    *("OP2L", "OP2H", "RES0", "RES1", "RES2", "RES3", "MPY32CTL0"),
)


@contextmanager
def linked(chip: Chip, routines: Mapping[str, str], code: range = CODE) -> Iterator[Path]:
    """An ELF file whose entry is the first routine. A semicolon separates instructions, as a new line does."""
    entry = next(iter(routines))
    lines = [f".set {name}, {chip.multiplier_base + 2 * word}" for word, name in enumerate(MULTIPLIER_REGISTERS)]
    lines += [".weak zero"]  # `zero+N` is a symbolic operand at N; the assembler would take a bare N for the index
    lines += [f".global {entry}", ".text", ".balign 2"]
    for name, body in routines.items():
        lines += [f"{name}:", *body.split(";"), f".size {name}, . - {name}"]
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory) / "test.s"
        source.write_text("\n".join([*lines, ""]))
        toolchain = Toolchain(chip, Path(directory))
        yield toolchain.link([toolchain.compile(source)], entry, script=linker_script(code))


def assemble(chip: Chip, routines: Mapping[str, str], code: range = CODE) -> Image:
    with linked(chip, routines, code) as path:
        return Image.load(path)


def call(cpu: Cpu, symbol: str, **given: int) -> Run:
    """Runs a routine with registers given as in `r4=1`. The rest are 0, but for SP."""
    cpu.write(INITIAL_SP, RETURN_ADDRESS.to_bytes(4, "little"))
    given = {"r1": INITIAL_SP, **given}
    return cpu.run(symbol, [given.get(f"r{number}", 0) for number in range(16)])
