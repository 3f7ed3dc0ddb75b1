"""What the comment above a routine says, whatever the architecture."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from fieldgen.codegen.field_code import C, FieldCode, R, Routine
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, symbol_name
from fieldgen.interface.manifest import RoutineEntry
from fieldgen.plan.layout import Layout

# Their formulas state tighter bounds than an element's.
_OWN_BOUNDS = (fn.DECODE, fn.ENCODE, fn.CANONICAL, fn.GCD_START, fn.GCD_RESULT)
_OWN_ALIASING = (fn.POWER_STEP, fn.SPLIT)
FORMULAS_SUMMARY = [
    "The point formulas that the curve's C calls most. A point is its coordinates in a row, as that C declares them.",
    "Each saves the registers once, and calls the field's bare routines, which save none.",
]

Contracts = list[tuple[R, list[str]]]  # each routine, with the lines of its comment


def interface(routine: Routine, places: Iterable[str], remarks: Sequence[str] = ()) -> list[str]:
    """`places` say where the arguments are, as in "in r12"."""
    function = routine.function
    arguments = ", ".join(f"{name} {place}" for name, place in zip(function.parameters, places, strict=False))
    return [
        "Private. " * function.is_private + function.formula,
        *[f"Arguments: {arguments}."] * bool(arguments),
        *remarks,
        *[f"Method: {routine.method}."] * bool(routine.method),
    ]


def field_contracts(
    field: FieldCode[C, R],
    entries: Mapping[str, RoutineEntry],
    interface_of: Callable[[R], list[str]],
    cost_note: Callable[[str], str] = lambda name: "",
) -> Contracts[R]:
    """Of the routines that go into the set's own file."""

    def contract(name: str, routine: R) -> list[str]:
        hook_note = f" Calls {field.chip.yield_hook}, which is counted as a bare return." * field.yields(name)
        costs = _costs(entries[name]) + cost_note(name) + hook_note
        return [*interface_of(routine), *_promises(routine.function, field.representation), costs]

    return [
        (routine, contract(name, routine))
        for name, routine in field.routines.items()
        if not routine.function.role.is_shared
    ]


def shared_contracts(routines: Iterable[R], interface_of: Callable[[R], list[str]]) -> Contracts[R]:
    """With no field, there are no bounds or cycles to state."""
    return [(routine, [*interface_of(routine), f"{routine.size} bytes."]) for routine in routines]


def for_template(contracts: Contracts[R], prefix: str, listing: Callable[[R], Iterable[str]]) -> list[object]:
    """The `routines` of routines.j2."""
    return [
        {
            "symbol": symbol_name(prefix, routine.function.name),
            "prototype": routine.function.prototype(prefix),
            "is_private": routine.function.is_private,
            "contract": contract,
            "listing": "\n".join(listing(routine)),
        }
        for routine, contract in contracts
    ]


def field_summary(layout: Layout) -> list[str]:
    unit = "bytes" if layout.word_bits == 8 else "words"
    return [
        f"Arithmetic modulo {layout.definition}, by {layout.description}.",
        f"An element x is {layout.words} {unit}, lowest first, that hold {layout.meaning}.",
    ]


def _promises(function: Function, layout: Layout) -> list[str]:
    kinds = function.parameters
    elements = [name for name, kind in kinds.items() if kind.is_element]
    bounds = [f"{', '.join(elements)} < {layout.bound_text}"] if elements and function not in _OWN_BOUNDS else []
    bounds += [f"{name} {layout.wide_text}" for name, kind in kinds.items() if kind.is_wide]
    lines = [f"Bounds: {'; '.join(bounds)}."] if bounds else []
    if function in _OWN_ALIASING or sum(kind.is_pointer for kind in kinds.values()) < 2:
        return lines
    shared = function.may_coincide
    aliasing = f"any of {', '.join(shared)} may coincide" if len(shared) > 1 else "the arguments must not overlap"
    return [*lines, f"Aliasing: {aliasing}."]


def _costs(entry: RoutineEntry) -> str:
    cycles = (
        f"{entry.cost} {'cycles' if entry.cycles else 'instructions'}" if entry.cost else "Cycles as the count decides"
    )
    return f"{cycles}, {entry.size} bytes, {entry.stack} bytes of stack."
