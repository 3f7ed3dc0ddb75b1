"""Everything that a set's protocols add to its field."""

from collections.abc import Collection
from dataclasses import dataclass

from fieldgen.backends.base import EmittedField, Target
from fieldgen.backends.units import Files
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.configuration import SetConfiguration
from fieldgen.emitter.fields import WantedField
from fieldgen.emitter.runtime.design import Design
from fieldgen.emitter.runtime.names import unused_name
from fieldgen.emitter.runtime.numbers import curve_numbers, pairing_numbers
from fieldgen.emitter.runtime.source import CurveSource
from fieldgen.emitter.runtime.tables import Tables
from fieldgen.interface import protocols
from fieldgen.interface.manifest import CurveEntry, Goal
from fieldgen.plan import double_rounds
from fieldgen.plan.curves.exceptions import exceptional_secrets
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.plan.pairings.model import allows_lazy_reduction, pairing_encoding
from fieldgen.sets import BinaryCurve, EdwardsCurve, MontgomeryCurve, ParameterSet, PrimeField, WeierstrassCurve
from fieldgen.sets.numbers import MIN_FIELD_BITS


@dataclass(frozen=True)
class EmittedCurve:
    entry: CurveEntry
    order: EmittedField | None
    kernels: Collection[Kernel]
    files: Files  # its source, what that includes, and its assembly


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


def emit_set(
    parameters: ParameterSet,
    operations: list[str],
    target: Target,
    config: SetConfiguration,
    names: Collection[str] = (),
) -> tuple[EmittedField, EmittedCurve | None]:
    """`names` are those of all sets, in lower case."""
    field, order = fields_of_set(parameters, operations, target, config, names)
    if not operations:
        return field, None
    goal, chosen = config.field, config.curve
    design = Design(parameters, operations, target, field, order, chosen.endomorphisms if chosen else goal == "speed")
    tables = chosen or Tables(design, goal)
    curve = _emit_curve(CurveSource(design, design.plan(tables.budget), tables.twist_teeth))
    field.entry.curve = curve.entry
    return field, curve


def fields_of_set(
    parameters: ParameterSet, operations: list[str], target: Target, config: SetConfiguration, names: Collection[str]
) -> tuple[EmittedField, EmittedField | None]:
    """Its own, and the one modulo its order."""
    field = own_field(parameters, operations, target, config)
    if not operations:
        return field, None
    needs = order_needs(_chosen_order_goal(parameters, target, config), field)
    return field, order_field(parameters, operations, target, needs, names)


def wanted_fields(
    parameters: ParameterSet,
    operations: list[str],
    target: Target,
    config: SetConfiguration,
    names: Collection[str],
    order_goals: Collection[Goal] = (),
) -> list[WantedField]:
    """Foretells what `fields_of_set` asks the target for. With `order_goals`, there is an order for each."""
    own = _own(parameters, operations, config)
    if not operations:
        return [own]
    is_shared = shares_inversion(parameters, operations, target, config)
    goals = order_goals or [_chosen_order_goal(parameters, target, config)]
    orders = (_order(parameters, operations, Needs(goal, double_rounds=is_shared), names) for goal in goals)
    return [own, *filter(None, orders)]


def own_field(
    parameters: ParameterSet, operations: list[str], target: Target, config: SetConfiguration
) -> EmittedField:
    return target.emit_field(*_own(parameters, operations, config))


def _own(parameters: ParameterSet, operations: list[str], config: SetConfiguration) -> WantedField:
    has_pairing = any(name in protocols.PAIRING_OPERATIONS for name in operations)
    needs = Needs(
        config.field,
        wide_sums=has_pairing and allows_lazy_reduction(parameters),
        kept_tables=bool(operations),
        bare_routines=bool(operations),
        trimmed=config.is_trimmed,
        double_rounds=bool(operations) and config.field == "speed" and not config.has_own_inversion,
    )
    return WantedField(parameters.name, parameters.field, needs)


def order_field(
    parameters: ParameterSet, operations: list[str], target: Target, needs: Needs, names: Collection[str]
) -> EmittedField | None:
    wanted = _order(parameters, operations, needs, names)
    return target.emit_field(*wanted) if wanted else None


def _order(parameters: ParameterSet, operations: list[str], needs: Needs, names: Collection[str]) -> WantedField | None:
    """The field modulo the order, which all operations but xdh need."""
    assert parameters.curve
    if operations == ["xdh"]:
        return None
    name = unused_name(f"{parameters.name}_order", names)
    return WantedField(name, PrimeField(parameters.curve.order), needs)


def shares_inversion(parameters: ParameterSet, operations: list[str], target: Target, config: SetConfiguration) -> bool:
    """Whether the set's own field does, before that is generated."""
    return target.shares_inversion(parameters.field, _own(parameters, operations, config).needs)


def order_needs(goal: Goal, field: EmittedField) -> Needs:
    """The quick inversion costs the order no flash where the curve's field links it anyway."""
    return Needs(goal, double_rounds=double_rounds.ROUND.name in field.routines)


def order_goal(parameters: ParameterSet, target: Target, goal: Goal) -> Goal:
    assert parameters.curve
    return goal if parameters.curve.order.bit_length() <= target.runtime_plan.longest_unrolled_order else "size"


def _chosen_order_goal(parameters: ParameterSet, target: Target, config: SetConfiguration) -> Goal:
    return config.curve.order if config.curve else order_goal(parameters, target, config.field)


def _emit_curve(source: CurveSource) -> EmittedCurve:
    design, plan, pairing = source.design, source.plan, source.pairing
    parameters, operations, order = design.parameters, design.operations, design.order
    entry = CurveEntry(
        operations=operations,
        numbers=curve_numbers(parameters),
        coordinates=plan.model.coordinates.system,
        x_scale=hex(plan.model.x_scale),
        methods=source.methods,
        stack=source.function_stacks(),
        order=order.entry if order else None,
        encoding=pairing_encoding(parameters) if pairing else None,
        pairing=pairing_numbers(parameters, plan.layout.modulus) if pairing else {},
        low_s=parameters.low_s and "ecdsa-sign" in operations,
        exceptional_secrets=[*map(hex, exceptional_secrets(plan, has_windows=source.unit.includes("window")))],
    )
    files = {f"{design.field.entry.prefix}curve.c": source.template, **source.unit.texts(), **design.assembly}
    return EmittedCurve(entry, order, source.kernels.values(), files)
