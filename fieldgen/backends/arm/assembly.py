"""Assembly files, with a contract above each routine."""

from collections.abc import Sequence
from dataclasses import replace

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.encoding import encode
from fieldgen.backends.arm.fields.recipes import FieldCode
from fieldgen.backends.arm.preamble import preamble
from fieldgen.backends.arm.printing import code_flags, directives, listing, register_name
from fieldgen.backends.arm.routine import Routine
from fieldgen.backends.arm.run.interpreter import Tally
from fieldgen.backends.base import Frame
from fieldgen.backends.shared.contracts import (
    Contracts,
    field_contracts,
    field_summary,
    for_template,
    interface,
    shared_contracts,
)
from fieldgen.backends.shared.fingerprints import fingerprint
from fieldgen.codegen.field_code import constant_words
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import RoutineEntry
from fieldgen.interface.signatures import AssemblyText
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.support.rendering import render

_COUNTING = {
    True: "Cycles run from the first instruction through the return. They are modelled on the core's manual, with no "
    "wait states.",
    False: "Instructions are counted from the first through the return. Nothing here knows this core's cycles.",
}
_WRONG_CORE = {
    "armv5te": "!defined(__ARM_ARCH_ISA_ARM) || __ARM_ARCH < 5",
    "armv7-a": "!defined(__ARM_ARCH_ISA_ARM) || __ARM_ARCH < 7 || __ARM_ARCH_PROFILE != 65",
    "armv7e-m": "__ARM_ARCH_PROFILE != 77 || !defined(__ARM_FEATURE_DSP)",
}
_WRONG_VECTORS = {
    "neon": ("defined(__ARM_FP) && !defined(__ARM_NEON)", "This code needs NEON. Build with -mfpu=neon."),
    "wmmx": (
        "!defined(__XSCALE__) && !defined(__IWMMXT__)",
        "This code needs Wireless MMX. Build with -mcpu=xscale or -mcpu=iwmmxt.",
    ),
}


def routine_entry(routine: Routine, tally: Tally) -> RoutineEntry:
    words, links = encode(routine.code, routine.chip)
    is_fixed = routine.function not in (fn.POWER_STEP, fn.SQUARES)
    return RoutineEntry(
        method=routine.method,
        cycles=tally.cost if is_fixed and routine.chip.has_cycles else None,
        instructions=tally.instructions if is_fixed else None,
        size=routine.size,
        stack=tally.stack,
        fingerprint=fingerprint(words, links),
        links=links,
    )


def field_file(field: FieldCode, entries: dict[str, RoutineEntry], prefix: str, frame: Frame) -> str:
    contracts = field_contracts(field, entries, _interface)
    return _render(field.chip, field_summary(field.representation), contracts, field.constants, prefix, frame)


def shared_file(chip: Chip, routines: Sequence[Routine], summary: list[str], frame: Frame) -> str:
    contracts = shared_contracts(routines, _interface)
    return _render(chip, summary, contracts, constant_words(routines, WORD_BITS), "", frame)


def build_checks(chip: Chip) -> list[tuple[str, str]]:
    """The conditions on which the preprocessor stops a firmware's build, each with its message."""
    other_core = f"This code is for {chip.name}. Build with -mcpu={chip.cpu} or the like, or emit for another target."
    checks = [
        (_WRONG_CORE[chip.architecture], other_core),
        ("defined(__ARM_BIG_ENDIAN)", "This code is little-endian."),
    ]
    if not chip.is_v7 and not chip.finishes_early:
        checks.append(("defined(__XSCALE__)", "An XScale's multiplier would leak secrets here. Emit without --mcu."))
    return checks + ([_WRONG_VECTORS[chip.vectors]] if chip.vectors else [])


def callers_checks(chip: Chip) -> list[tuple[str, str]]:
    """A caller needs no vectors. Under Linux it may be a host's program, which wants only a header's sizes."""
    (core, message), *others = build_checks(replace(chip, vectors=None))
    return [(f"!defined(__linux__) && ({core})", message), *others]


def _render(
    chip: Chip,
    summary: list[str],
    contracts: Contracts[Routine],
    constants: dict[str, list[int]],
    prefix: str,
    frame: Frame,
) -> str:
    routines = for_template(contracts, prefix, lambda routine: listing(routine.code, chip, prefix))
    tables = [(symbol_name(prefix, name), [f"{word:#010x}" for word in words]) for name, words in constants.items()]
    values = {"summary": summary, "checks": build_checks(chip), "routines": routines, "constants": tables}
    about = {"convention": abi.DESCRIPTION, "counting": _COUNTING[chip.has_cycles], "directives": directives(chip)}
    text = render("arm.S", chip=chip, preamble=preamble(chip), code_flags=code_flags(chip), **about, **values, **frame)
    return AssemblyText.of(text, prefix, (routine.function for routine, _ in contracts))


def _interface(routine: Routine) -> list[str]:
    return interface(routine, (f"in {register_name(register)}" for register in abi.ARGUMENTS))
