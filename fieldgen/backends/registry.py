"""The targets of all architectures, and the outside programs that they can use."""

from dataclasses import replace
from types import ModuleType

from fieldgen.backends.arm import target as arm
from fieldgen.backends.avr import target as avr
from fieldgen.backends.base import Program, Target
from fieldgen.backends.msp430 import target as msp430
from fieldgen.backends.portable import target as portable
from fieldgen.interface.choices import LIMIT_KEYS, PART_KEYS, Choices, flag
from fieldgen.interface.manifest import Manifest
from fieldgen.support.errors import BadChoice, BadInput
from fieldgen.support.yamlfile import excerpt, suggest

# What a message calls the targets for a backend's parts.
_PARTS_ARE_FOR = {avr: "the target avr", arm: "an ARM target"}
_WITH_PARTS = (msp430, *_PARTS_ARE_FOR)  # the first also takes a part that is described by hand, or that none knows
_BACKENDS = (*_WITH_PARTS, portable)

DEFAULT_TARGET = "msp430x-mpy32"  # of the commands that write nothing
TARGETS: dict[str, Target] = {target.name: target for backend in _BACKENDS for target in backend.TARGETS}
PROGRAMS = [program for backend in _BACKENDS for program in backend.PROGRAMS]


def find_target(name: str | None, choices: Choices | None = None) -> Target:
    """With no name, it is the target of the part that the choices give."""
    choices = (choices or Choices()).without_defaults()
    target = _unlimited(name, choices.but(**dict.fromkeys(LIMIT_KEYS)))
    if not choices.limits:
        return target
    if target in portable.TARGETS:
        key = next(iter(choices.limits))
        cause = "whose sizes depend on a CPU and a compiler that fieldgen does not know"
        raise BadChoice(key, f"{flag(key)} does not apply to the target c, {cause}; try --optimize size")
    if choices.max_flash and target.choices.abi:
        raise BadChoice(
            "max_flash", "--max-flash does not go with --abi mspgcc, whose C has no known sizes; leave one out"
        )
    limited: Target = replace(target, choices=target.choices.but(**choices.limits))  # type: ignore[type-var]
    return limited


def _unlimited(name: str | None, choices: Choices) -> Target:
    """The limits are no business of a back end."""
    if name is None and choices.given.keys().isdisjoint(PART_KEYS):
        raise BadInput(
            f"no target; give --mcu or --target, or such a line in fieldgen.yaml. Targets: {', '.join(TARGETS)}"
        )
    if name is None:
        knowing = (backend for backend in _WITH_PARTS if choices.mcu and backend.knows_part(choices.mcu))
        target: Target = next(knowing, _WITH_PARTS[0]).target_for(None, choices)
        return target
    if name.lower() not in TARGETS:
        is_part = any(backend.knows_part(name) for backend in _WITH_PARTS)
        way_out = f"for a part, give --mcu {name}" if is_part else suggest(name, TARGETS)
        raise BadChoice("target", f"unknown target '{excerpt(name)}'; {way_out}")
    for backend, kind in _PARTS_ARE_FOR.items():
        if choices.mcu and backend.knows_part(choices.mcu) and TARGETS[name.lower()] not in backend.TARGETS:
            raise BadChoice("mcu", f"--mcu {excerpt(choices.mcu)} is for {kind}, not {name}; leave --target out")
    return TARGETS[name.lower()].with_choices(choices)


def programs_for(target: Target) -> list[Program]:
    """Those of `PROGRAMS` that belong to its architecture."""
    return list(_backend_of(target).PROGRAMS)


def architecture_of(target: Target) -> str:
    """The name of its back end's package."""
    return _backend_of(target).__name__.split(".")[-2]


def _backend_of(target: Target) -> ModuleType:
    return next(backend for backend in _BACKENDS if target.name in (each.name for each in backend.TARGETS))


def target_of(manifest: Manifest) -> Target:
    try:
        target = find_target(manifest.target, manifest.choices)
    except BadInput as error:
        raise BadInput(f"the manifest is damaged, or from a newer fieldgen: {error}") from None
    if manifest.version == 1 and isinstance(target, msp430.Msp430Target):
        target = target.of_version_1(manifest.choices)
    return target.with_yield_hook(manifest.yield_hook) if manifest.yield_hook else target
