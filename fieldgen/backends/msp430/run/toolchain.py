"""Compiles and links with msp430-elf-gcc, or with the user's compiler."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import memory_map
from fieldgen.backends.shared.toolchain import Gcc, aimed, common_flags, is_clang, lto_plugin, stack_protection
from fieldgen.support.errors import MissingProgram
from fieldgen.support.locations import cache_directory

_LINKER_SCRIPT = """
MEMORY {{ code : ORIGIN = {origin:#x}, LENGTH = {length:#x} }}
SECTIONS {{
    .text : {{ *(.text .text.* .rodata .rodata.* .lower.[tr]* .upper.[tr]* .either.[tr]*) }} > code
}}
"""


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


class Toolchain(Gcc):
    """Builds for one chip. Of the `flags`, those that all objects must share go to each."""

    def __init__(self, chip: Chip, scratch: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        machine = [flag for flag in common_flags(flags) if "-region=" not in flag]
        if compiler and is_clang(compiler, "__MSP430__", "the MSP430"):
            # It has no linker, and marks all its objects as classic.
            command = aimed([*compiler, *machine], "msp430")
            linker = [find_tool("gcc"), "-mcpu=msp430", *lto_plugin(command)]
        else:
            if not any(word.startswith(("-mmcu=", "-mcpu=")) for word in (*compiler, *machine)):
                machine.append(f"-mcpu={chip.core.value}")
            command = linker = [*(compiler or [find_tool("gcc")]), *machine, *["-mlarge"] * chip.abi.is_large]
        anywhere = ["-mdata-region=none"] * chip.abi.is_large  # the simulator has all data above 64 KiB
        super().__init__(scratch, command, linker=linker, overriding=anywhere)
        self._chip = chip

    def link(self, objects: Iterable[Path], entry: str, code: range | None = None, others: Iterable[str] = ()) -> Path:
        code = code or memory_map(self._chip).code
        script = _LINKER_SCRIPT.format(origin=code.start, length=len(code)) + stack_protection(code.start)
        return self._link(script, objects, entry, others)
