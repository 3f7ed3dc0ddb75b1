"""Calls a function on buffers: byte strings at any alignment, between guard bytes, and with its inputs watched."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fieldgen.checks.machine import Machine, Noise, Outcome
from fieldgen.interface.functions import Function, Kind
from fieldgen.support.errors import BadInput, CheckFailed

_GUARD_BYTES, _ALIGNMENT = 16, 8
_AT_ANY_ADDRESS = (Kind.BYTES_IN, Kind.BYTES_OUT, Kind.RNG)
_READ_ONLY = (Kind.BYTES_IN, Kind.IN, Kind.WIDE_TERM, Kind.G1_IN, Kind.G2_IN, Kind.GT_IN, Kind.KEY_IN)

# By parameter: an input's bytes, an output's length, a struct's bytes, or None for NULL. For an rng, the bytes that it
# has to give. A length that is left out is that of the parameter before it.
Arguments = Mapping[str, bytes | int | None]


class DoesNotFit(BadInput):
    """The machine has too little memory for these arguments."""


@dataclass(frozen=True)
class Placement:
    offsets: Mapping[str, int] = field(default_factory=dict)  # past a word boundary; the noise decides the others
    in_place: bool = False  # whether the parameter `in` lies where `out` does


ANYWHERE = Placement()


def call_with_buffers(
    machine: Machine, function: Function, arguments: Arguments, noise: Noise, placement: Placement = ANYWHERE
) -> tuple[Outcome, dict[str, bytes]]:
    """Calls a function on buffers. Returns the outcome, and the outputs and structs by name."""
    image, values, places, length = bytearray(), [], dict[str, slice](), 0
    overlaid = arguments.get("in") if placement.in_place and arguments.get("out") is not None else None
    for name, kind in function.parameters.items():
        given = arguments.get(name)
        if not kind.is_pointer or given is None:
            values.append(given if isinstance(given, int) else length if kind is Kind.SIZE else 0)
            length = 0
            continue
        content = noise.randbytes(given) if isinstance(given, int) else given
        length = len(content)
        if kind is Kind.RNG:
            content = length.to_bytes(4, "little") + content
        if name == "in" and overlaid:
            start = places["out"].start
        else:
            drawn = noise.randrange(4)
            offset = placement.offsets.get(name, drawn if kind in _AT_ANY_ADDRESS else 0)
            image += noise.randbytes(_GUARD_BYTES + -len(image) % _ALIGNMENT + offset)
            start = len(image)
        places[name] = slice(start, start + len(content))
        values.append(machine.ram.start + start)
        image[places[name]] = content
        if name == "out" and isinstance(overlaid, bytes):
            image += overlaid[len(content) :]
    image += noise.randbytes(_GUARD_BYTES)
    if len(image) > len(machine.ram):
        raise DoesNotFit(f"the arguments and their guard bytes take {len(image)} bytes, of {len(machine.ram)} at most")
    machine.write(machine.ram.start, bytes(image))

    outcome = machine.call(function, values, noise, [machine.ram[place] for place in places.values()])

    after = machine.read(machine.ram.start, len(image))
    written = {name: place for name, place in places.items() if function.parameters[name] not in _READ_ONLY}
    for place in written.values():
        image[place] = after[place]
    if image != after:
        raise CheckFailed("an input, or a guard byte beside the arguments, was overwritten")
    return outcome, {name: after[place] for name, place in written.items() if function.parameters[name] is not Kind.RNG}
