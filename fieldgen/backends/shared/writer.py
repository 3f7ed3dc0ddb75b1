"""Gathers routines into assembly units, with a contract above each, whatever the architecture."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Generic

from fieldgen.backends.shared.fingerprints import Links
from fieldgen.backends.units import AssemblyUnit, Style, UnitConstant, UnitRoutine
from fieldgen.codegen.field_code import C, FieldCode, R, constant_tables
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, symbol_name
from fieldgen.interface.manifest import RoutineEntry, SetEntry
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Constant

# The formulas of these functions state their own bounds, which are tighter than an element's, or their own aliasing.
_OWN_BOUNDS = (fn.DECODE, fn.ENCODE, fn.CANONICAL, fn.GCD_START, fn.GCD_RESULT)
_OWN_ALIASING = (fn.POWER_STEP, fn.SPLIT)


@dataclass(frozen=True)
class Writer(ABC, Generic[C, R]):
    """A back end says how its routines are printed and encoded, and where their arguments lie."""

    chip: C
    word_bits: ClassVar[int]

    @abstractmethod
    def style(self, routines: Sequence[R]) -> Style:
        """Of a file that holds these routines."""

    @abstractmethod
    def listing(self, routine: R, prefix: str) -> Iterable[str]:
        """Its lines. `prefix` starts the names of the set's symbols."""

    @abstractmethod
    def fingerprint(self, routine: R) -> tuple[str, Links]:
        """Of its machine code, with the places that the linker fills in."""

    @abstractmethod
    def argument_places(self, routine: R) -> Iterable[str]:
        """Where each argument is passed, as in "r12" or "on the stack"."""

    def remarks(self, routine: R) -> list[str]:
        """What else a caller must know."""
        return []

    def cost_remarks(self, code: FieldCode[C, R], name: str) -> list[str]:
        """What else a field's routine costs its caller, with its callees."""
        return []

    def alignment(self, constant: Constant) -> int:
        return self.word_bits // 8

    def unit(self, summary: Sequence[str], routines: Iterable[R], prefix: str = "", words: int = 0) -> AssemblyUnit:
        """Of routines that have no bounds or cycles to state. `words` is the length of an element, if they have one."""
        contracts = [(routine, [*self._interface(routine), f"{routine.size} bytes."]) for routine in routines]
        return self._unit(summary, prefix, contracts, self._constants([r for r, _ in contracts], prefix, words))

    def field_unit(self, code: FieldCode[C, R], entry: SetEntry) -> AssemblyUnit:
        """Without the routines that all sets share."""
        layout = code.representation

        def contract(name: str, routine: R) -> list[str]:
            costs = [_costs(entry.routines[name]), *self.cost_remarks(code, name)]
            if code.yields(name):
                costs.append(f"Calls {code.chip.yield_hook}, which these figures count as an empty function.")
            return [*self._interface(routine), *_promises(routine.function, layout), " ".join(costs)]

        summary = [
            f"Arithmetic modulo {layout.definition}, by {layout.description}.",
            f"An element x is {layout.words} {'bytes' if self.word_bits == 8 else 'words'}, lowest first, "
            f"that hold {layout.meaning}.",
        ]
        contracts = [(r, contract(name, r)) for name, r in code.routines.items() if not r.function.role.is_shared]
        constants = self._constants(list(code.routines.values()), entry.prefix, layout.words)
        return self._unit(summary, entry.prefix, contracts, constants)

    def _unit(
        self, summary: Sequence[str], prefix: str, contracts: list[tuple[R, list[str]]], constants: list[UnitConstant]
    ) -> AssemblyUnit:
        routines = [
            UnitRoutine(
                symbol=routine.function.symbol(prefix),
                function=routine.function,
                size=routine.size,
                references=frozenset(symbol_name(prefix, name) for name in routine.symbols),
                contract=contract,
                listing=partial(self.listing, routine, prefix),
            )
            for routine, contract in contracts
        ]
        style = self.style([routine for routine, _ in contracts])
        return AssemblyUnit(summary, prefix, style, self.word_bits, routines, constants)

    def _constants(self, routines: Sequence[R], prefix: str, element_words: int) -> list[UnitConstant]:
        alignments = {each.name: self.alignment(each) for routine in routines for each in routine.constants}
        tables = constant_tables(routines, self.word_bits, element_words)
        return [UnitConstant(symbol_name(prefix, name), words, alignments[name]) for name, words in tables.items()]

    def _interface(self, routine: R) -> list[str]:
        function = routine.function
        lines = [function.formula]
        if function.is_private:
            lines.append("Private: only the code of this directory may call it.")
        if places := list(zip(function.parameters, self.argument_places(routine), strict=False)):
            lines.append(f"Arguments: {', '.join(f'{name} ({place})' for name, place in places)}.")
        lines += self.remarks(routine)
        if routine.method:
            lines.append(f"Method: {routine.method}.")
        return lines


def equates(addresses: Mapping[str, int]) -> str:
    """A block for a preamble, which gives these addresses their names."""
    return "\n".join(f"    .equ    {name}, {address:#x}" for name, address in addresses.items())


def _promises(function: Function, layout: Layout) -> list[str]:
    kinds = function.parameters
    elements = [name for name, kind in kinds.items() if kind.is_element and not kind.is_loose]
    bounds = [f"{', '.join(elements)} < {layout.bound_text}"] if elements and function not in _OWN_BOUNDS else []
    loose = [name for name, kind in kinds.items() if kind.is_loose]
    bounds += [
        f"{name} < 2 * {layout.bound_text} and {name} * ({layout.bound_text} - 1) {layout.wide_text}" for name in loose
    ]
    bounds += [f"{name} {layout.wide_text}" for name, kind in kinds.items() if kind.is_wide]
    lines = [f"Bounds: {'; '.join(bounds)}."] if bounds else []
    if function in _OWN_ALIASING or sum(kind.is_pointer for kind in kinds.values()) < 2:
        return lines
    shared = function.may_coincide
    aliasing = f"any of {', '.join(shared)} may coincide" if len(shared) > 1 else "the arguments must not overlap"
    return [*lines, f"Aliasing: {aliasing}."]


def _costs(entry: RoutineEntry) -> str:
    memory = f"{entry.size} bytes, {entry.stack} bytes of stack."
    if not entry.cost:
        return f"{memory} Its time depends on the public count."
    return f"{entry.cost} {'cycles' if entry.cycles else 'instructions'}, {memory}"
