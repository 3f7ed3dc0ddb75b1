"""Assembly files, with a contract above each routine."""

from collections.abc import Sequence

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.bare import lower_over_bare
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.encoding import encode
from fieldgen.backends.avr.fields.recipes import FieldCode
from fieldgen.backends.avr.printing import listing
from fieldgen.backends.avr.routine import Page, Routine
from fieldgen.backends.base import Frame
from fieldgen.backends.shared.contracts import (
    FORMULAS_SUMMARY,
    Contracts,
    field_contracts,
    field_summary,
    for_template,
    interface,
    shared_contracts,
)
from fieldgen.backends.shared.fingerprints import fingerprint
from fieldgen.codegen.field_code import Cost, constant_words
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import RoutineEntry
from fieldgen.interface.signatures import AssemblyText
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program
from fieldgen.support.rendering import render

_OLD_CLANG = "defined(__clang__) && !defined(__AVR_ARCH__)"  # such as 14, which predefines only the part's name
_NOT_FOR_C = "Not for C: it saves no register, and need not leave r1 zero."


def routine_entry(routine: Routine, cost: Cost) -> RoutineEntry:
    words, links = encode(routine.code)
    return RoutineEntry(
        method=routine.method,
        cycles=None if routine.function is fn.POWER_STEP else cost.cycles,
        size=routine.size,
        stack=cost.stack,
        fingerprint=fingerprint(words, links),
        links=links,
    )


def field_file(field: FieldCode, entries: dict[str, RoutineEntry], prefix: str, frame: Frame) -> str:
    contracts = field_contracts(field, entries, _interface)
    return _render(field.chip, field_summary(field.representation), contracts, field.constants, prefix, frame)


def formulas_file(chip: Chip, programs: Sequence[Program], layout: Layout, prefix: str, frame: Frame) -> str:
    routines = [lower_over_bare(program, chip, layout.words) for program in programs]
    constants = constant_words(routines, isa.WORD_BITS, layout.words)
    return _render(chip, FORMULAS_SUMMARY, shared_contracts(routines, _interface), constants, prefix, frame)


def shared_file(chip: Chip, routines: Sequence[Routine], summary: list[str], frame: Frame) -> str:
    contracts = shared_contracts(routines, _interface)
    return _render(chip, summary, contracts, constant_words(routines, isa.WORD_BITS), "", frame)


def build_checks(chip: Chip) -> list[tuple[str, str]]:
    """The conditions on which the preprocessor stops a firmware's build, each with its message."""
    other_flash = f"This code is for the {chip.part}, and parts with as much flash. Emit with --mcu."
    checks = [
        (
            "!defined(__AVR_HAVE_MUL__) || !defined(__AVR_HAVE_JMP_CALL__) || defined(__AVR_XMEGA__)",
            f"This code is for the {chip.part}. Build with -mmcu={chip.part.lower()}, or emit for another target.",
        ),
        ("!" * chip.has_far_flash + "defined(__AVR_HAVE_ELPMX__)", other_flash),
        ("!" * (chip.return_bytes == 3) + "defined(__AVR_3_BYTE_PC__)", other_flash),
    ]
    if chip.return_bytes == 3:
        return [(_OLD_CLANG, "This clang cuts pointers to code above 128 KiB. Use a newer one, or avr-gcc."), *checks]
    unknown = f"This clang does not say what a part has. Build with -mmcu={chip.part.lower()}, or use a newer one."
    return [(f"!defined(__AVR_{chip.part}__) && ({test})", text) for test, text in [(_OLD_CLANG, unknown), *checks]]


def _render(
    chip: Chip,
    summary: list[str],
    contracts: Contracts[Routine],
    constants: dict[str, list[int]],
    prefix: str,
    frame: Frame,
) -> str:
    routines = for_template(contracts, prefix, lambda routine: listing(routine.code, prefix))
    pages = {constant.name for routine, _ in contracts for constant in routine.constants if isinstance(constant, Page)}
    tables = [
        (symbol_name(prefix, name), 256 if name in pages else 1, [f"{byte:#04x}" for byte in table])
        for name, table in constants.items()
    ]
    values = {"summary": summary, "checks": build_checks(chip), "routines": routines, "constants": tables}
    text = render("avr.S", chip=chip, ports=isa.PORTS, **values, **frame)
    return AssemblyText.of(text, prefix, (routine.function for routine, _ in contracts))


def _interface(routine: Routine) -> list[str]:
    places = (f"in r{parts[-1]}:r{parts[0]}" for parts in abi.argument_registers(routine.function.parameters.values()))
    return interface(routine, places, [_NOT_FOR_C] * routine.is_inner)
