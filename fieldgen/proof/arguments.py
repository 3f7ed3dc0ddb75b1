"""Arguments that take every value which their types allow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.interface.storage import Storage
from fieldgen.machine.terms import Input, Value, split
from fieldgen.proof.execution import Code, World
from fieldgen.proof.memory import Region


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


@dataclass
class Arguments:
    """The arguments of one run. Every number is secret, and so is all memory that an address leads to."""

    code: Code
    world: World
    storage: Storage | None = None
    values: list[Value] = field(default_factory=list)
    regions: dict[str, Region] = field(default_factory=dict)
    secrets: list[Input] = field(default_factory=list)  # the numbers first

    def pass_all(self, function: Function, extents: Mapping[str, Extent]) -> list[Value]:
        """Any of the objects may overlap, so a write to one leaves the others unknown."""
        for name, kind in function.parameters.items():
            if kind.is_address:
                self.values.append(self._object(name, kind, extents[name]).address)
            else:
                self.values.append(self._secret(name, number_limit(self.code, kind)))
        in_ram = [region for region in self.regions.values() if function.parameters[region.name] is not Kind.ROM]
        for region in in_ram:
            region.overlaps = [other for other in in_ram if other is not region]
            self._fill(region, extents[region.name])
        return self.values

    def unit_bytes(self, extent: Extent) -> int:
        if extent.is_of_field:
            assert self.storage
            return self.storage.size(extent.kind)
        return {"bytes": 1, "halfwords": 2, "words": self.code.word_bytes}[extent.unit]

    def _object(self, name: str, kind: Kind, extent: Extent) -> Region:
        unit = self.unit_bytes(extent)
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
        self.secrets.append(secret := self.world.pool.get(Input, name, 0, limit - 1))
        return secret
