"""Compiles and links with avr-gcc, or with the user's compiler."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.run.cpu import GUARD, LINKED_RAM
from fieldgen.backends.shared.toolchain import Gcc, aimed, common_flags, is_clang, lto_plugin, stack_protection
from fieldgen.support.errors import MissingProgram

# Where a part has the flash, constants start just below 64 KiB and go on above, and its code starts above 128 KiB.
# That is counted from the start of .text, as ld does when it decides which function pointers need a trampoline.
_LINKER_SCRIPT = """
SECTIONS {{
    .text 0x100 : {{ *(.trampolines*) {low_code} }}
    .progmem MAX(., {constants:#x}) : {{ *(.progmem*) }}
    .high MAX(ALIGN(2), {high_code:#x}) : {{ *(.text .text.*) }}
    .data 0x800100 : {{ *(.data* .rodata* .bss* COMMON) }}
    /DISCARD/ : {{ *(.init*) }}
}}
"""


def find_compiler() -> str:
    if not (path := shutil.which("avr-gcc")):
        raise MissingProgram("avr-gcc is not on PATH. Install it (on Debian: `apt-get install gcc-avr avr-libc`).")
    return path


class Toolchain(Gcc):
    """Builds for one chip. Of the `flags`, those that all objects must share go to each."""

    def __init__(self, chip: Chip, scratch: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        machine = common_flags(flags, "-fshort-enums")
        if not any(word.startswith("-mmcu=") for word in (*compiler, *machine)):
            machine.append(f"-mmcu={chip.part.lower()}")
        command = linker = [*(compiler or [find_compiler()]), *machine]
        if compiler and is_clang(compiler, "__AVR__", "the AVR"):
            choices = [flag for flag in command if flag.startswith(("-mmcu=", "-mrelax"))]
            linker = [find_compiler(), *choices, *lto_plugin(command, chip.part.lower())]
            command = aimed(command, "avr")
        super().__init__(scratch, command, linker=linker)
        self._chip = chip

    @property
    def relaxes(self) -> bool:
        return "-mrelax" in self._compiler

    @property
    def has_short_enums(self) -> bool:
        return "-fshort-enums" in self._compiler

    def link(self, objects: Iterable[Path], entry: str, others: Iterable[str] = ()) -> Path:
        is_far, is_long = self._chip.has_far_flash, self._chip.return_bytes == 3
        layout = {
            "low_code": "*(.text .text.*)" * (not is_long),
            "constants": 0xFF00 * is_far,
            "high_code": 0x20100 * is_long,
        }
        script = _LINKER_SCRIPT.format(**layout) + stack_protection(LINKED_RAM + GUARD.start)
        return self._link(script, objects, entry, others)
