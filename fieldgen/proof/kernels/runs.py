"""What all specifications of kernels share: to run one on chosen operands, and to show where it is wrong."""

from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import Protocol

from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.machine.terms import Input, Pool, Term, Value, cone
from fieldgen.proof.arguments import Arguments
from fieldgen.proof.execution import Code, World, run_with_room
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved, Refuted

Parameters = list[tuple[str, Kind, Extent | None]]

_SAMPLES = 64


class Specification(Protocol):
    @property
    def parameters(self) -> Parameters:
        """Those that the manifest must give the kernel."""

    def prove(self, symbol: str, function: Function, safe_run: Arguments) -> str:
        """Returns what the verdict has to say. Raises Refuted or NotProved."""


def run_apart(
    code: Code,
    pool: Pool,
    symbol: str,
    function: Function,
    numbers: Mapping[str, Value],
    objects: Mapping[str, Sequence[Value]],
) -> list[Value]:
    """Runs a kernel on objects that do not overlap, and returns the words of the first. One not given holds anything.

    Raises a Leak if a symbolic value picks an address.
    """

    def run(world: World) -> list[Value]:
        arguments = Arguments(code, world, None, function, function.extents)
        for region in arguments.regions.values():
            region.overlaps = ()
        for name, words in objects.items():
            region = arguments.regions[name]
            region.cells = dict(zip(region.extent[:: region.unit], words, strict=True))
        passed = zip(function.parameters, arguments.values, strict=True)
        code.call(world, symbol, function, [numbers.get(name, value) for name, value in passed])
        return contents(arguments, next(iter(function.parameters)))

    return run_with_room(code, pool, run, tables=False)


def contents(arguments: Arguments, name: str) -> list[Value]:
    """What an object holds now, cell by cell."""
    region = arguments.regions[name]
    return [arguments.world.memory.read_at(region, offset, region.unit) for offset in region.extent[:: region.unit]]


def require_given(inputs: Collection[Term], given: Collection[Value], subject: str) -> None:
    """The prover makes up inputs for what it does not follow, so no value of those may count as a counterexample."""
    if not set(inputs) <= set(given):
        raise NotProved(f"{subject} may depend on something other than the operands")


def explained(failure: NotProved, subject: str, found: Value, wanted: Value, given: Collection[Value]) -> Exception:
    """A refutation, if some operands are seen to give a wrong value. Otherwise it is the failure, with its subject."""
    inputs = [term for term in cone([found, wanted]) if isinstance(term, Input)]
    require_given(inputs, given, subject)
    samples = Samples([*failure.suspects, *[{}] * _SAMPLES], Random(0))
    for case, (value, right) in enumerate(zip(samples[found], samples[wanted], strict=True)):
        if value != right:
            operands = ", ".join(f"{x.name} = {samples[x][case]:#x}" for x in inputs)
            return Refuted(f"{subject} is {value:#x} and not {right:#x}, for {operands}")
    return NotProved(f"{subject} is not shown to be right: {failure}")
