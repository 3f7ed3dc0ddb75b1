"""Everything that a set's protocols add to its field."""

from collections.abc import Collection
from dataclasses import dataclass

from fieldgen.backends.base import EmittedField, Target
from fieldgen.backends.units import Files
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.configuration import CurveConfiguration
from fieldgen.emitter.runtime.design import Design
from fieldgen.emitter.runtime.names import unused_name
from fieldgen.emitter.runtime.numbers import curve_numbers, pairing_numbers
from fieldgen.interface import protocols
from fieldgen.interface.manifest import CurveEntry, Goal
from fieldgen.plan.curves.exceptions import exceptional_secrets
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.plan.pairings.model import allows_lazy_reduction, pairing_encoding
from fieldgen.sets import (
    BinaryCurve,
    EdwardsCurve,
    MontgomeryCurve,
    ParameterSet,
    PrimeField,
    WeierstrassCurve,
)
from fieldgen.sets.numbers import MIN_FIELD_BITS
from fieldgen.support.rendering import Template


@dataclass(frozen=True)
class EmittedCurve:
    entry: CurveEntry
    order: EmittedField | None
    source: Template
    kernels: Collection[Kernel]
    files: Files  # its assembly, and what its source includes


def supported_operations(parameters: ParameterSet) -> list[str]:
    curve, families = parameters.curve, []
    if not curve or curve.order.bit_length() < MIN_FIELD_BITS:
        return []
    if isinstance(curve, WeierstrassCurve | BinaryCurve):
        families = ["sec1"]
    elif isinstance(curve, MontgomeryCurve | EdwardsCurve):
        families = ["xdh", "eddsa"] if parameters.edwards and parameters.edwards.signature else ["xdh"]
    if pairing_encoding(parameters):
        families.append("pairing")
    return [name for name, operation in protocols.OPERATIONS.items() if operation.family in families]


def field_needs(
    parameters: ParameterSet, operations: Collection[str], goal: Goal, *, is_trimmed: bool = False
) -> Needs:
    is_lazy = allows_lazy_reduction(parameters) and any(name in operations for name in protocols.PAIRING_OPERATIONS)
    return Needs(
        goal, wide_sums=is_lazy, kept_tables=bool(operations), bare_routines=bool(operations), trimmed=is_trimmed
    )


def emit_curve(
    parameters: ParameterSet,
    operations: list[str],
    field: EmittedField,
    target: Target,
    goal: Goal,
    names: Collection[str] = (),
    config: CurveConfiguration | None = None,
) -> EmittedCurve:
    """`names` are those of all sets, in lower case. A `config` takes the place of what `goal` would choose."""
    assert parameters.curve
    modulus, order = parameters.curve.order, None
    if operations != ["xdh"]:
        of_order = config.order if config else order_goal(modulus, target, goal)
        order = target.emit_field(order_name(parameters, names), PrimeField(modulus), Needs(of_order))
    design = Design(parameters, operations, target, field, order, config.endomorphisms if config else goal == "speed")
    tables = config or design.tables(goal)
    plan = design.plan(tables.budget)
    source = design.source(plan, tables.twist_teeth)
    pairing = source.pairing
    entry = CurveEntry(
        operations=operations,
        numbers=curve_numbers(parameters),
        methods=source.methods,
        stack=source.function_stacks(),
        order=order.entry if order else None,
        encoding=pairing.encoding if pairing else None,
        pairing=pairing_numbers(parameters, plan.layout.modulus) if pairing else {},
        low_s=parameters.low_s and "ecdsa-sign" in operations,
        exceptional_secrets=[*map(hex, exceptional_secrets(plan, has_windows=source.unit.includes("window")))],
    )
    files = {**source.unit.texts(), **design.assembly}
    return EmittedCurve(entry, order, source.template, source.kernels.values(), files)


def order_goal(order: int, target: Target, goal: Goal) -> Goal:
    return goal if order.bit_length() <= target.runtime_plan.longest_unrolled_order else "size"


def order_name(parameters: ParameterSet, names: Collection[str]) -> str:
    return unused_name(f"{parameters.name}_order", names)
