"""Builds a routine in several ways, and keeps the best."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.passes.allocation import TooFewRegisters, allocate
from fieldgen.backends.arm.passes.frame import framed
from fieldgen.backends.arm.passes.transfers import with_loads_paired, with_runs_merged
from fieldgen.backends.arm.routine import Routine
from fieldgen.backends.arm.timing import straight_cost
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import Register

Kernel = Callable[[Builder], None]

_CORE = (*abi.SCRATCH[:-1], abi.PRESERVED[0], abi.SCRATCH[-1], *abi.PRESERVED[1:])  # the first five need no saving
ALL_REGISTERS = len(_CORE)
_VECTORS = {
    "q": [Register("q", number) for number in (*range(8, 16), *range(8))],
    "wr": [Register("wr", number) for number in range(16)],
}
# For short routines, where a register that has to be saved may cost more than it spares.
_CHUNKS_AND_REGISTERS = {1: (5, 7, 9, ALL_REGISTERS), 2: (7, 9), 4: (11, ALL_REGISTERS)}
_EVERY_CHUNK, _FEWEST_REGISTERS = (1, 2, 3, 4), 5


@dataclass(frozen=True)
class Variant:
    method: str
    write: Kernel
    chunk: int = 1
    registers: Sequence[int] = (ALL_REGISTERS,)  # how many core registers to try it with


def short_variants(write: Kernel, method: str = "") -> list[Variant]:
    return [Variant(method, write, chunk, counts) for chunk, counts in _CHUNKS_AND_REGISTERS.items()]


def with_every_tuning(variants: Iterable[Variant]) -> list[Variant]:
    """For --search long."""
    by_kernel = {variant.write: variant for variant in variants}.values()
    counts = range(_FEWEST_REGISTERS, ALL_REGISTERS + 1)
    return [replace(variant, chunk=chunk, registers=counts) for variant in by_kernel for chunk in _EVERY_CHUNK]


def best(chip: Chip, function: Function, variants: Iterable[Variant], goal: Goal = "speed") -> Routine:
    """Loops count as one pass, so variants that differ in them are not to be compared."""
    priced = [(straight_cost(r.code, chip), r) for variant in variants for r in _builds(chip, function, variant)]
    priced.sort(key=lambda pair: (pair[0], pair[1].size) if goal == "speed" else (pair[1].size, pair[0]))
    rivals = {routine.method: cost for cost, routine in reversed(priced)}
    return replace(priced[0][1], rivals=tuple(reversed(rivals.items())))


def _builds(chip: Chip, function: Function, variant: Variant) -> Iterator[Routine]:
    variant.write(b := Builder(chip, function, variant.chunk))
    for count in variant.registers:
        with suppress(TooFewRegisters):
            code, frame_bytes = allocate(b, {"r": _CORE[:count], **_VECTORS})
            for body in (with_runs_merged(code, chip), *([with_loads_paired(code)] if chip.has_cycles else ())):
                yield Routine(chip, function, variant.method, framed(body, frame_bytes, chip), tuple(b.tables))
