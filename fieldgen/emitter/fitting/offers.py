"""The ways in which one set can be emitted, each with its flash, its stack and its estimated speed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from fieldgen.backends.base import EmittedField, Target
from fieldgen.backends.units import Section
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.configuration import Configuration, CurveConfiguration, SetConfiguration
from fieldgen.emitter.fitting import cycles
from fieldgen.emitter.fitting.calibration import INNER, OWN, compiled_c
from fieldgen.emitter.fitting.sections import kept, sections_of
from fieldgen.emitter.fitting.shapes import WHOLE, cipher_shape, curve_shape
from fieldgen.emitter.fitting.variants import Variant
from fieldgen.emitter.runtime.cipher import emit_cipher
from fieldgen.emitter.runtime.curve import field_needs, order_goal, order_name
from fieldgen.emitter.runtime.design import Design
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.sets import CipherSet, ParameterSet, PrimeField

GOALS: tuple[Goal, ...] = ("speed", "size")
Shared = frozenset[tuple[str, int]]  # sections that other sets may need too, with their sizes


class Offer(NamedTuple):
    own: int  # bytes of flash
    shared: Shared
    stack: int
    score: int
    config: SetConfiguration | None  # None for a cipher
    ordinary_for: Goal | None = None  # the --optimize that gives it without a limit


@dataclass(frozen=True)
class Setting:
    """What all sets of the directory have in common."""

    target: Target
    names: Collection[str]  # of all sets, in lower case

    def assembly(self, fields: Iterable[EmittedField | None]) -> dict[str, Section]:
        given = [field for field in fields if field]
        return sections_of(self.target.shared_files(given), *(field.files for field in given))

    def kernels(self, kernels: Collection[Kernel], goal: Goal) -> dict[str, Section]:
        return sections_of(self.target.kernel_files(kernels, goal))


def _linked(
    sections: Mapping[str, Section], calls: Iterable[str], prefix: str, inner: EmittedField | None
) -> tuple[int, Shared]:
    """The bytes that are the set's own, and the rest."""
    inner_prefix = inner.entry.prefix if inner else INNER
    sizes = kept(sections, (call.replace(OWN, prefix).replace(INNER, inner_prefix) for call in calls))
    own = {name for name in sizes if name.startswith((prefix, inner_prefix))}
    return sum(sizes[name] for name in own), frozenset(item for item in sizes.items() if item[0] not in own)


class SetOffers:
    def __init__(self, setting: Setting, parameters: ParameterSet, operations: list[str]) -> None:
        self._setting, self._parameters, self._operations = setting, parameters, operations
        kinds = [
            *map(SetConfiguration, GOALS),
            *[SetConfiguration("speed", is_trimmed=True)] * isinstance(parameters.field, PrimeField),
        ]
        self._fields = {kind: self._field(kind) for kind in kinds}
        self._variants = list(self._all_variants()) if operations else []
        self._assembly = cache(self._sections)
        self._scored = cache(self._score)

    @cached_property
    def kernels(self) -> list[Kernel]:
        """All that some offer needs."""
        return list(dict.fromkeys(k for variant in self._variants for way in variant.ways for k in way.kernels))

    def offers(self, config: Configuration, kernels: Mapping[str, Section]) -> Iterator[Offer]:
        """`kernels` are those for `config`."""
        if not self._operations:
            yield from map(self._field_alone, self._fields)
        for variant in self._variants:
            design = variant.design
            c = compiled_c(design.target, config.level, curve_shape(design, variant.plan), self._operations)
            roots = [*c.calls, *(OWN + name for name in variant.routines_in_formulas)]
            sections = self._assembly(design) | dict(kernels)
            own, shared = _linked(sections, roots, design.field.entry.prefix, design.order)
            shared, slower = shared.union(c.shared.items()), cycles.level_score(config.level, design.target.word_bits)
            for way, score in zip(variant.ways, self._scored(variant, config.kernels), strict=True):
                scans = sum(kernels[f"fg_{kernel.function.name}"].size for kernel in way.kernels)
                curve = CurveConfiguration(variant.order_goal, design.endomorphisms, way.budget, way.teeth)
                flash = own + c.own + way.table_bytes + scans
                yield Offer(
                    flash, shared, way.stack, score + slower, replace(variant.kind, curve=curve), way.ordinary_for
                )

    def _field(self, kind: SetConfiguration) -> EmittedField:
        parameters, setting = self._parameters, self._setting
        needs = field_needs(parameters, self._operations, kind.field, is_trimmed=kind.is_trimmed)
        return setting.target.emit_field(parameters.name, parameters.field, needs)

    def _sections(self, design: Design) -> dict[str, Section]:
        setting = self._setting
        return setting.assembly([design.field, design.order]) | sections_of(design.assembly)

    def _score(self, variant: Variant, kernels: Goal) -> list[int]:
        return variant.scores(cycles.scan_cycles(self._fields[SetConfiguration(kernels)]), kernels)

    def _field_alone(self, kind: SetConfiguration) -> Offer:
        field = self._fields[kind]
        entry, names = field.entry, [function.name for function in field.entry.storage.functions]
        own, shared = _linked(self._setting.assembly([field]), (OWN + name for name in names), entry.prefix, None)
        stack = max(entry.routines[name].stack for name in names)
        return Offer(own, shared, stack, cycles.field_score(field), kind, kind.ordinary_for)

    def _all_variants(self) -> Iterator[Variant]:
        parameters, target = self._parameters, self._setting.target
        assert parameters.curve
        orders: dict[Goal, EmittedField | None] = {"size": None}
        if self._operations != ["xdh"]:
            name, modulus = order_name(parameters, self._setting.names), PrimeField(parameters.curve.order)
            orders = {goal: target.emit_field(name, modulus, Needs(goal)) for goal in GOALS}
        for kind, of_order in product(self._fields, orders):
            usual = len(orders) == 1 or of_order == order_goal(parameters.curve.order, target, kind.field)
            mapped = Design(parameters, self._operations, target, self._fields[kind], orders[of_order], True)
            designs = [mapped] if mapped.model.eigenvalue is None else [replace(mapped, endomorphisms=False), mapped]
            ordinary = designs[-1 if kind.field == "speed" else 0]
            for design in designs:
                yield Variant(design, kind, of_order, kind.ordinary_for if usual and design is ordinary else None)


class CipherOffers:
    kernels: tuple[Kernel, ...] = ()

    def __init__(self, setting: Setting, cipher: CipherSet) -> None:
        self._setting = setting
        self._emitted = {goal: emit_cipher(cipher, setting.target, goal, setting.names) for goal in GOALS}

    def offers(self, config: Configuration, kernels: Mapping[str, Section]) -> Iterator[Offer]:
        setting, cipher = self._setting, self._emitted[config.ciphers]
        c = compiled_c(setting.target, config.level, cipher_shape(cipher, setting.target, config.ciphers), [WHOLE])
        sections = sections_of(cipher.files)
        sections |= setting.assembly([cipher.field]) | dict(kernels)
        own, shared = _linked(sections, c.calls, cipher.entry.prefix, cipher.field)
        stack, score = max(cipher.entry.stack.values()), cycles.cipher_score(config.ciphers, config.level)
        yield Offer(own + c.own, shared.union(c.shared.items()), stack, score, None, config.ciphers)
