"""Arguments that take every value which their types allow."""

from collections.abc import Mapping, Sequence
from itertools import product
from random import Random

from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.interface.storage import Storage
from fieldgen.machine.terms import Field, Input, Sum, Term, Value, cone, split
from fieldgen.proof.execution import Code, World
from fieldgen.proof.memory import Region
from fieldgen.proof.samples import MOST_EVALUATIONS, Samples
from fieldgen.proof.verdicts import Leak, Refuted

_MOST_SUSPECTS, _MOST_CONSTANTS, _MOST_PARTS, _DRAWS = 8, 8, 4, 8


def number_limit(code: Code, kind: Kind) -> int:
    """The first integer that a parameter cannot hold, unless it is an address."""
    return 1 << 32 if kind is Kind.UINT32 else 256**code.int_bytes


def field_extents(code: Code, storage: Storage, function: Function) -> dict[str, Extent]:
    """A field's function states no extents, since they follow from the kinds of its parameters."""

    def extent(kind: Kind) -> Extent:
        if kind.is_element or kind.is_wide:
            return Extent(1, "wides" if kind.is_wide else "elements")
        if kind.is_bytes:
            return Extent(storage.size(kind), "bytes")
        return Extent(code.multiples_words(storage), "words")

    return {name: extent(kind) for name, kind in function.parameters.items() if kind.is_pointer}


class Arguments:
    """The arguments of one run. Every number but a count is secret, and so is all memory that an address leads to."""

    def __init__(
        self,
        code: Code,
        world: World,
        storage: Storage | None,
        function: Function,
        extents: Mapping[str, Extent],
        count: int = 1,
    ) -> None:
        self.code, self.world, self.storage, self.extents = code, world, storage, extents
        self.regions: dict[str, Region] = {}
        self._secrets: list[Input] = []  # the numbers come first
        self.values = [
            count if kind is Kind.COUNT else self._any(name, kind) for name, kind in function.parameters.items()
        ]
        # Any of the objects may overlap, so a write to one leaves the others unknown.
        in_ram = [region for region in self.regions.values() if function.parameters[region.name] is not Kind.ROM]
        for region in in_ram:
            region.overlaps = [other for other in in_ram if other is not region]
            self._fill(region, extents[region.name])
        self.initial = {region.name: [*region.cells.values()] for region in in_ram}  # each object's cells, in order

    def pass_to(self, symbol: str, function: Function) -> None:
        try:
            self.code.call(self.world, symbol, function, self.values)
        except Leak as leak:
            raise _two_ways(leak, self._secrets) from None

    def unit_bytes(self, extent: Extent) -> int:
        if extent.is_of_field:
            assert self.storage
            return self.storage.size(extent.kind)
        return {"bytes": 1, "halfwords": 2, "words": self.code.word_bytes}[extent.unit]

    def _any(self, name: str, kind: Kind) -> Value:
        return (
            self._object(name, kind).address if kind.is_address else self._secret(name, number_limit(self.code, kind))
        )

    def _object(self, name: str, kind: Kind) -> Region:
        unit = self.unit_bytes(extent := self.extents[name])
        space = self.code.constant_addresses if kind is Kind.ROM else None
        offsets, alignment = range(extent.length * unit), min(unit, self.code.word_bytes)
        self.regions[name] = self.world.memory.add(name, offsets, alignment, writable=kind.is_writable, space=space)
        return self.regions[name]

    def _fill(self, region: Region, extent: Extent) -> None:
        """Each secret has a name, so that a fault can cite it."""
        size = self.unit_bytes(extent) if extent.is_of_field else region.unit
        limit = self.storage.limit(extent.kind) if self.storage and extent.is_of_field else 256**size
        for index, start in enumerate(region.extent[::size]):
            cells = split(self._secret(f"{region.name}[{index}]", limit), size // region.unit, 8 * region.unit)
            region.cells.update(zip(range(start, start + size, region.unit), cells, strict=True))

    def _secret(self, name: str, limit: int) -> Input:
        self._secrets.append(secret := self.world.pool.get(Input, name, 0, limit - 1))
        return secret


def _two_ways(leak: Leak, secrets: Sequence[Input]) -> Leak | Refuted:
    """Turns a leak into a refutation, if changing one secret alone is seen to change a value that must be public."""
    if leak.is_untraced:
        return leak
    terms, random = cone([leak.value]), Random(0)
    lowest: dict[Term, int] = {x: x.low for x in terms if isinstance(x, Input)}
    constants = [x.constant for x in terms if isinstance(x, Sum)][-_MOST_CONSTANTS:]
    for secret in [x for x in secrets if x in lowest][:_MOST_SUSPECTS]:
        # It may be compared with a constant, as a whole or in one of the registers that hold it.
        starts = sorted({0, *(x.start for x in terms if isinstance(x, Field) and x.base is secret)})[:_MOST_PARTS]
        near = [sign * x + step << start for x, sign, step, start in product(constants, (1, -1), (-1, 0, 1), starts)]
        drawn = [random.randint(secret.low, secret.high) for _ in range(_DRAWS)]
        values = list(dict.fromkeys(value % (secret.high + 1) for value in (0, 1, -1, *near, *drawn)))
        values = values[: max(MOST_EVALUATIONS // _MOST_SUSPECTS // len(terms), _DRAWS)]
        outcomes = Samples([lowest | {secret: value} for value in values], random)[leak.value]
        if others := [value for value, outcome in zip(values, outcomes, strict=True) if outcome != outcomes[0]]:
            return Refuted(f"{leak}: it goes one way for {secret.name} = 0x0, and another for {others[0]:#x}")
    return leak
