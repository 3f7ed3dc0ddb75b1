"""Assembly files, with a contract above each routine."""

from collections.abc import Sequence
from functools import partial

from fieldgen.backends.base import Frame
from fieldgen.backends.msp430 import multiplier
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.bare import lower_over_bare
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.encoding import encode, fingerprint, links
from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.guards import file_checks
from fieldgen.backends.msp430.isa import WORD_BITS, word_of
from fieldgen.backends.msp430.passes.scheduling import uses_multiplier
from fieldgen.backends.msp430.printing import listing
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.shared.contracts import (
    FORMULAS_SUMMARY,
    Contracts,
    field_contracts,
    field_summary,
    for_template,
    interface,
    shared_contracts,
)
from fieldgen.codegen.field_code import Cost, constant_words
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import RoutineEntry
from fieldgen.interface.signatures import AssemblyText
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program
from fieldgen.support.rendering import render


def routine_entry(routine: Routine, cost: Cost) -> RoutineEntry:
    words = encode(routine.code)
    return RoutineEntry(
        method=routine.method,
        cycles=None if routine.function is fn.POWER_STEP else cost.cycles,
        size=routine.size,
        stack=cost.stack,
        fingerprint=fingerprint(words),
        links=links(words),
    )


def field_file(field: FieldCode, entries: dict[str, RoutineEntry], prefix: str, frame: Frame) -> str:
    contracts = field_contracts(field, entries, partial(_interface, chip=field.chip), partial(_masking, field))
    return _render(field.chip, field_summary(field.representation), contracts, field.constants, prefix, frame)


def formulas_file(chip: Chip, programs: Sequence[Program], layout: Layout, prefix: str, frame: Frame) -> str:
    routines = [lower_over_bare(program, chip, layout) for program in programs]
    contracts = shared_contracts(routines, partial(_interface, chip=chip))
    return _render(chip, FORMULAS_SUMMARY, contracts, constant_words(routines, WORD_BITS, layout.words), prefix, frame)


def shared_file(chip: Chip, routines: Sequence[Routine], summary: list[str], frame: Frame) -> str:
    contracts = shared_contracts(routines, partial(_interface, chip=chip))
    constants = constant_words(routines, WORD_BITS)
    return _render(chip, summary, contracts, constants, "", frame)


def _render(
    chip: Chip,
    summary: list[str],
    contracts: Contracts[Routine],
    constants: dict[str, list[int]],
    prefix: str,
    frame: Frame,
) -> str:
    routines = for_template(contracts, prefix, lambda routine: listing(routine.code, prefix, for_clang=chip.for_clang))
    words = {word_of(side) for routine, _ in contracts for i in routine.code for side in (i.source, i.destination)}
    ports = {
        port.name: multiplier.address(chip, port) for _, port in sorted(multiplier.BY_INDEX.items()) if port in words
    }
    tables = {symbol_name(prefix, name): [f"{word:#06x}" for word in table] for name, table in constants.items()}
    checks = file_checks(chip, uses_multiplier=bool(ports))
    text = render(
        "msp430.S", chip=chip, summary=summary, checks=checks, ports=ports, routines=routines, constants=tables, **frame
    )
    return AssemblyText.of(text, prefix, (routine.function for routine, _ in contracts))


def _interface(routine: Routine, chip: Chip) -> list[str]:
    places = (
        "on the stack" if parts == [FROM_STACK] else "in " + ":".join(f"r{part.number}" for part in reversed(parts))
        for parts in chip.abi.argument_registers(routine.function.parameters.values())
    )
    return interface(routine, places)


def _masking(field: FieldCode, name: str) -> str:
    def masks(callee: str) -> bool:
        return field.chip.masks_interrupts and any(map(uses_multiplier, field.routines[callee].code))

    if masks(name):
        return " Masks interrupts."
    return " Some of the routines that it calls mask interrupts." * any(map(masks, field.reached(name)))
