"""Compiles and links with msp430-elf-gcc, or with the user's compiler."""

import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import memory_map
from fieldgen.backends.shared.toolchain import CrossToolchain, Tools, stack_protection
from fieldgen.support.errors import MissingProgram
from fieldgen.support.locations import cache_directory

_LINKER_SCRIPT = """
MEMORY {{ code : ORIGIN = {origin:#x}, LENGTH = {length:#x} }}
SECTIONS {{
    .text : {{ *(.text .text.* .rodata .rodata.* .lower.[tr]* .upper.[tr]* .either.[tr]*) }} > code
}}
"""
_EMPTY_FUNCTION = '.section .text.{0}, "ax"\n.balign 2\n.global {0}\n{0}: {1}\n.size {0}, 2\n'


def find_tool(name: str) -> str:
    """The path of msp430-elf-NAME: from PATH, or else from what `make toolchain` built."""
    built = cache_directory() / "msp430-elf" / "bin"
    path = shutil.which(f"msp430-elf-{name}", path=os.pathsep.join([*os.get_exec_path(), str(built)]))
    if path is None:
        raise MissingProgram(
            f"msp430-elf-{name} is not on PATH. Install TI's MSP430-GCC and add its bin directory to PATH, "
            "or run `make toolchain` in a fieldgen checkout to build it from Debian's sources."
        )
    return path


def linker_script(code: range) -> str:
    return _LINKER_SCRIPT.format(origin=code.start, length=len(code)) + stack_protection(code.start)


class Toolchain(CrossToolchain):
    def __init__(self, chip: Chip, scratch: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        is_large, hook = chip.abi.is_large, chip.yield_hook
        tools = Tools(
            "the MSP430",
            partial(find_tool, "gcc"),
            "__MSP430__",
            "msp430",
            linker_script(memory_map(chip).code),
            stand_ins=hook and _EMPTY_FUNCTION.format(hook, "reta" if is_large else "ret"),
            defaults={f"-mcpu={chip.core.value}": ("-mmcu=", "-mcpu="), **({"-mlarge": ()} if is_large else {})},
            clang_takes_defaults=False,
            linking_for_clang=("-mcpu=msp430",),  # clang marks all its objects as classic
            overriding=("-mdata-region=none",) if is_large else (),  # the simulator has all data above 64 KiB
        )
        super().__init__(tools, scratch, compiler, [flag for flag in flags if "-region=" not in flag])
