"""The ways in which one set can be emitted, each with its flash, its stack and its estimated speed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from fieldgen.backends.base import EmittedField, Target
from fieldgen.backends.units import Files
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.configuration import Configuration, CurveConfiguration, SetConfiguration
from fieldgen.emitter.fitting import cycles
from fieldgen.emitter.fitting.calibration import INNER, OWN, compiled_c
from fieldgen.emitter.fitting.sections import Sections, kept, sections_of
from fieldgen.emitter.fitting.shapes import WHOLE, cipher_shape, curve_shape
from fieldgen.emitter.fitting.variants import Variant
from fieldgen.emitter.runtime.cipher import emit_cipher
from fieldgen.emitter.runtime.curve import order_field, order_goal, order_needs, own_field, shares_inversion
from fieldgen.emitter.runtime.design import Design
from fieldgen.interface.functions import WRAPPED
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.sets import CipherSet, ParameterSet, PrimeField

GOALS: tuple[Goal, ...] = ("speed", "size")
Shared = frozenset[tuple[str, int]]  # the sections that other sets may need too, with their sizes


class Candidate(NamedTuple):
    own: int  # the bytes of flash that no other set can share
    shared: Shared
    stack: int
    score: int  # lower is faster; see cycles.py
    config: SetConfiguration | None  # None for a cipher
    ordinary_for: Goal | None = None  # the --optimize that gives it when there is no limit
    summary: str = ""  # tells the user what was chosen


def field_configurations(target: Target, parameters: ParameterSet, operations: list[str]) -> list[SetConfiguration]:
    configs = [SetConfiguration(goal) for goal in GOALS]
    if isinstance(parameters.field, PrimeField):
        configs.append(SetConfiguration("speed", is_trimmed=True))
    if shares_inversion(parameters, operations, target, SetConfiguration("speed")):
        configs.append(SetConfiguration("speed", has_own_inversion=True))
    return configs


class SetCandidates:
    def __init__(self, target: Target, names: Collection[str], parameters: ParameterSet, operations: list[str]) -> None:
        """`names` are those of all sets, in lower case."""
        self._target, self._names, self._parameters, self._operations = target, names, parameters, operations
        configs = field_configurations(target, parameters, operations)
        self._fields = {config: own_field(parameters, operations, target, config) for config in configs}
        self._variants = list(self._all_variants()) if operations else []
        self._sections = cache(self._sections_of)
        self._scores = cache(self._scores_of)

    @cached_property
    def kernels(self) -> list[Kernel]:
        """All that some candidate needs."""
        choices = (tables for variant in self._variants for tables in variant.table_choices)
        return list(dict.fromkeys(kernel for tables in choices for kernel in tables.kernels))

    def under(self, common: Configuration, kernels: Sections) -> Iterator[Candidate]:
        """`common` has the choices that hold for all sets, and `kernels` are made by those."""
        if not self._operations:
            yield from map(self._field_alone, self._fields)
        for variant in self._variants:
            design = variant.design
            c = compiled_c(self._target, common.level, curve_shape(design, variant.plan), self._operations)
            calls = [*c.calls, *(OWN + name for name in variant.unsampled_routines)]
            roots = (_in_form_of(design.field, call) for call in calls)
            own, shared = _linked({**self._sections(design), **kernels}, roots, design.field.entry.prefix, design.order)
            shared = shared.union(c.shared.items())
            slowdown = cycles.level_score(common.level, self._target.word_bits)
            for tables, score in zip(variant.table_choices, self._scores(variant, common.kernels), strict=True):
                scans = sum(kernels[kernel.function.symbol("")].size for kernel in tables.kernels)
                curve = CurveConfiguration(variant.order_goal, design.endomorphisms, tables.budget, tables.twist_teeth)
                yield Candidate(
                    own=own + c.own + tables.flash + scans,
                    shared=shared,
                    stack=tables.stack,
                    score=score + slowdown,
                    config=replace(variant.config, curve=curve),
                    ordinary_for=tables.ordinary_for,
                    summary=", ".join([_field_summary(variant.config), *variant.summary(tables.budget)]),
                )

    def _sections_of(self, design: Design) -> Sections:
        return _assembly(self._target, [design.field, design.order], design.assembly)

    def _scores_of(self, variant: Variant, kernels: Goal) -> list[int]:
        return variant.scores(cycles.scan_cycles(self._fields[SetConfiguration(kernels)]), kernels)

    def _field_alone(self, config: SetConfiguration) -> Candidate:
        field = self._fields[config]
        entry, names = field.entry, [function.name for function in field.entry.storage.functions]
        own, shared = _linked(_assembly(self._target, [field]), (OWN + name for name in names), entry.prefix, None)
        stack, score = max(entry.routines[name].stack for name in names), cycles.field_score(field)
        return Candidate(own, shared, stack, score, config, config.ordinary_for, _field_summary(config))

    def _all_variants(self) -> Iterator[Variant]:
        parameters, target = self._parameters, self._target
        order_for = cache(lambda needs: order_field(parameters, self._operations, target, needs, self._names))
        goals: Sequence[Goal] = GOALS if order_for(Needs("size")) else ["size"]
        for (config, field), of_order in product(self._fields.items(), goals):
            has_usual_order = len(goals) == 1 or of_order == order_goal(parameters, target, config.field)
            order = order_for(order_needs(of_order, field))
            designs = [Design(parameters, self._operations, target, field, order, True)]
            if designs[0].model.eigenvalue is not None:
                designs.insert(0, replace(designs[0], endomorphisms=False))
            usual = designs[-1] if config.field == "speed" else designs[0]
            for design in designs:
                is_ordinary = has_usual_order and design is usual
                yield Variant(design, config, of_order, config.ordinary_for if is_ordinary else None)


class CipherCandidates:
    """A cipher has no choices of its own, so it has one candidate under each common configuration."""

    kernels: tuple[Kernel, ...] = ()

    def __init__(self, target: Target, names: Collection[str], cipher: CipherSet) -> None:
        self._target = target
        self._emitted = {goal: emit_cipher(cipher, target, goal, names) for goal in GOALS}

    def under(self, common: Configuration, kernels: Sections) -> Iterator[Candidate]:
        target, cipher = self._target, self._emitted[common.ciphers]
        c = compiled_c(target, common.level, cipher_shape(cipher, target, common.ciphers), [WHOLE])
        sections = {**_assembly(target, [cipher.field], cipher.files), **kernels}
        own, shared = _linked(sections, c.calls, cipher.entry.prefix, cipher.field)
        stack, score = max(cipher.entry.stack.values()), cycles.cipher_score(common.ciphers, common.level)
        yield Candidate(own + c.own, shared.union(c.shared.items()), stack, score, None, common.ciphers)


def _assembly(target: Target, fields: Iterable[EmittedField | None], *more: Files) -> Sections:
    given = [field for field in fields if field]
    return sections_of(target.shared_files(given), *(field.files for field in given), *more)


def _in_form_of(field: EmittedField, call: str) -> str:
    """C calls the wrapped form of a routine wherever its field has one, which a sample's field need not share."""
    if not call.startswith(OWN):
        return call
    name = call.removeprefix(OWN).removeprefix(WRAPPED)
    return OWN + (WRAPPED + name if WRAPPED + name in field.routines else name)


def _linked(sections: Sections, calls: Iterable[str], prefix: str, inner: EmittedField | None) -> tuple[int, Shared]:
    """Of the sections that these calls reach: the bytes of those that are the set's own, and the others."""
    inner_prefix = inner.entry.prefix if inner else INNER
    sizes = kept(sections, (call.replace(OWN, prefix).replace(INNER, inner_prefix) for call in calls))
    own = {name for name in sizes if name.startswith((prefix, inner_prefix))}
    return sum(sizes[name] for name in own), frozenset(item for item in sizes.items() if item[0] not in own)


def _field_summary(config: SetConfiguration) -> str:
    if config.is_trimmed:
        return "trimmed field"
    if config.has_own_inversion:
        return "unrolled field and inversion"
    return "unrolled field" if config.field == "speed" else "looped field"
