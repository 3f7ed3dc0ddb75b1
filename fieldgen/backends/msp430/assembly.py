"""A field's assembly file, with a contract above each routine."""

from fieldgen import interface as fn
from fieldgen.backends.msp430 import abi, multiplier
from fieldgen.backends.msp430.encoding import encode, fingerprint, links
from fieldgen.backends.msp430.field import FieldCode
from fieldgen.backends.msp430.kernels.words import split_words
from fieldgen.backends.msp430.passes.scheduling import uses_multiplier
from fieldgen.backends.msp430.printing import listing
from fieldgen.backends.msp430.routine import Routine
from fieldgen.interface import Kind
from fieldgen.manifest import RoutineEntry
from fieldgen.rendering import render


def routine_entry(field: FieldCode, name: str, cycles: int | None) -> RoutineEntry:
    routine = field.routines[name]
    words = encode(routine.code)
    return RoutineEntry(
        method=routine.method,
        cycles=cycles,
        size=routine.size,
        stack=field.stack(name),
        fingerprint=fingerprint(words),
        links=links(words),
    )


def assembly_file(
    field: FieldCode, entries: dict[str, RoutineEntry], prefix: str, target: str, policy: dict[str, str]
) -> str:
    chip, words = field.chip, field.representation.words
    ports = (port for _, port in sorted(multiplier.BY_INDEX.items()) if chip.multiplier_bits == 32 or port.index < 8)
    routines = [
        {
            "symbol": prefix + name,
            "prototype": routine.function.prototype(prefix),
            "contract": _contract(routine, entries[name], field.representation.bound_text),
            "listing": "\n".join(listing(routine.code, prefix)),
        }
        for name, routine in field.routines.items()
    ]
    return render(
        "msp430.S",
        target=target,
        chip=chip,
        policy=policy,
        field=field.representation,
        ports={port.name: multiplier.address(chip, port) for port in ports},
        routines=routines,
        constants={prefix + c.name: [f"{w:#06x}" for w in split_words(c.value, words)] for c in field.constants},
    )


def _contract(routine: Routine, entry: RoutineEntry, bound: str) -> list[str]:
    function = routine.function
    registers = abi.argument_registers(function.parameters.values())
    places = [":".join(f"r{register.number}" for register in reversed(parts)) for parts in registers]
    arguments = ", ".join(f"{name} in {place}" for name, place in zip(function.parameters, places, strict=True))
    lines = [function.formula, f"Arguments: {arguments}."]
    if function not in fn.PUBLIC:
        lines.insert(0, "Private to this file.")

    elements = [name for name, kind in function.parameters.items() if kind.is_element]
    bounds = [f"{', '.join(elements)} < {bound}"] if elements else []
    bounds += [f"{n} <= ({bound} - 1)^2" for n, k in function.parameters.items() if k in (Kind.WIDE_IN, Kind.WIDE_OUT)]
    if bounds:
        lines.append(f"Bounds: {'; '.join(bounds)}.")
    if function in fn.PUBLIC and len(function.parameters) > 1:
        lines.append(f"Aliasing: {'any of ' + ', '.join(elements) + ' may coincide' if len(elements) > 1 else 'none'}.")
    if routine.method:
        lines.append(f"Method: {routine.method}.")
    cycles = "Cycles as the count decides" if entry.cycles is None else f"{entry.cycles} cycles"
    masking = " Masks interrupts." if any(map(uses_multiplier, routine.code)) else ""
    return [*lines, f"{cycles}, {entry.size} bytes, {entry.stack} bytes of stack.{masking}"]
