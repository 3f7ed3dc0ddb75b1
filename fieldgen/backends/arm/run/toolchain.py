"""Compiles and links with arm-none-eabi-gcc, or with the user's compiler."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.run.cpu import OPERANDS
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.toolchain import NO_CODE, Gcc, aimed, common_flags, is_clang, lto_plugin, stack_protection
from fieldgen.checks.machine import FILL
from fieldgen.support.errors import MissingProgram

STAND_INS = ".stand_ins"  # the section for what a firmware would supply
_STAND_INS_START, _CODE_START = 0x1000, 0x1400
_LINKER_SCRIPT = f"""
SECTIONS {{
    {STAND_INS} {_STAND_INS_START:#x} : {{ *({STAND_INS}) *(.text.{FILL}) }}
    .text {_CODE_START:#x} : {{ *(.text .text.*) *(.rodata .rodata.*) }}
    .relocated : {{ *(.data.rel.ro .data.rel.ro.*) }}
    .got : {{ *(.got.plt .got) }}
    .data {OPERANDS.start:#x} : {{ *(.data .data.* .bss .bss.* COMMON) }}
    /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab*) }}
}}
/* Unwind tables name these, which would bring in libgcc's unwinder and with it a C library. */
__aeabi_unwind_cpp_pr0 = {NO_CODE};
__aeabi_unwind_cpp_pr1 = {NO_CODE};
{stack_protection(_STAND_INS_START)}"""
_LIBRARY_CHOICES = ("-mcpu=", "-march=", "-mthumb", "-marm", "-mfloat-abi=", "-mfpu=")  # which pick a libgcc
# The caller checks that r9 never changes, and the emulator faults on any unaligned access.
_ALWAYS = ("-ffixed-r9", "-mno-unaligned-access")


def find_compiler() -> str:
    if not (path := shutil.which("arm-none-eabi-gcc")):
        raise MissingProgram(
            "arm-none-eabi-gcc is not on PATH. Install it (on Debian: `apt-get install gcc-arm-none-eabi`)."
        )
    return path


def own_size(image: Image) -> int:
    """Without the stand-ins."""
    return image.size - len(image.sections.get(_STAND_INS_START, b""))


class Toolchain(Gcc):
    """Builds for one chip. Of the `flags`, those that all objects must share go to each."""

    def __init__(self, chip: Chip, scratch: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        given = [*(compiler or [find_compiler()]), *common_flags(flags, "-fshort-enums", "-fno-short-enums")]
        rivals = {
            f"-mcpu={chip.cpu}": ("-mcpu=", "-march="),
            "-mthumb" if chip.is_thumb else "-marm": ("-mthumb", "-marm"),
            "-mfloat-abi=soft": ("-mfloat-abi=", "-mhard-float", "-msoft-float"),
        }
        named = {"".join(word.partition("=")[:2]) for word in given}
        command = linker = [*given, *(default for default, names in rivals.items() if named.isdisjoint(names))]
        if compiler and is_clang(compiler, "__arm__", "ARM"):
            choices = [flag for flag in command if flag.startswith(_LIBRARY_CHOICES)]
            linker = [find_compiler(), *choices, *lto_plugin(command)]
            command = aimed(command, "arm-none-eabi")
        super().__init__(scratch, command, linker=[*linker, "-static"], overriding=_ALWAYS)

    def link(self, objects: Iterable[Path], entry: str, others: Iterable[str] = ()) -> Path:
        return self._link(_LINKER_SCRIPT, objects, entry, others)

    def size(self, objects: Iterable[Path], symbols: Iterable[str]) -> int:
        """Of a real image, since any fits."""
        names = list(symbols)
        return own_size(Image.load(self.link(objects, names[0], names[1:]))) if names else 0
