"""Compiles and links with avr-gcc, or with the user's compiler."""

from collections.abc import Sequence
from pathlib import Path

from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.run.cpu import GUARD, LINKED_RAM
from fieldgen.backends.shared.toolchain import CrossToolchain, Tools, find_program, stack_protection
from fieldgen.checks.machine import FILL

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
# A function pointer reaches only the first 128 KiB, so the random source is called through a jump that lies low.
FILL_ENTRY = f"{FILL}_entry"
_JUMP_TO_FILL = (
    f'.section .trampolines.fill, "ax"\n.global {FILL_ENTRY}\n{FILL_ENTRY}: jmp {FILL}\n.size {FILL_ENTRY}, 4\n'
)
_EMPTY_FUNCTION = '.section .text.{0}, "ax"\n.global {0}\n{0}: ret\n.size {0}, 2\n'


def find_compiler() -> str:
    return find_program("avr-gcc", "gcc-avr avr-libc")


class Toolchain(CrossToolchain):
    def __init__(self, chip: Chip, scratch: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        tools = Tools(
            "the AVR",
            find_compiler,
            "__AVR__",
            "avr",
            _linker_script(chip),
            stand_ins=_JUMP_TO_FILL + (_EMPTY_FUNCTION.format(chip.yield_hook) if chip.yield_hook else ""),
            defaults={f"-mmcu={chip.part.lower()}": ("-mmcu=",)},
            shared=("-fshort-enums",),
            library_choices=("-mmcu=", "-mrelax"),
            lto_cpu=chip.part.lower(),
        )
        super().__init__(tools, scratch, compiler, flags)
        self.relaxes, self.has_short_enums = "-mrelax" in self._compiler, "-fshort-enums" in self._compiler


def _linker_script(chip: Chip) -> str:
    has_high_code = chip.return_bytes == 3
    layout = _LINKER_SCRIPT.format(
        low_code="" if has_high_code else "*(.text .text.*)",
        constants=0xFF00 if chip.has_far_flash else 0,
        high_code=0x20100 if has_high_code else 0,
    )
    return layout + stack_protection(LINKED_RAM + GUARD.start)
