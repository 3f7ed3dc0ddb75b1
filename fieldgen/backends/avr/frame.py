"""The stack of a symbolic run, and the tables that lie on whole pages of it or of an argument."""

from fieldgen.backends.avr.parsing import PAGE
from fieldgen.machine.terms import Value
from fieldgen.proof.execution import DEEPEST_STACK, World
from fieldgen.proof.memory import Memory, Region
from fieldgen.proof.verdicts import NotProved, Refuted


class Frame:
    """Offsets count from the byte above the return address. What lies at SP or below is no part of it."""

    def __init__(self, world: World) -> None:
        self._memory = world.memory
        self.region = self._memory.add("the frame", range(0), 1, writable=True, secret_index=world.tables)

    @property
    def pointer(self) -> Value:
        return self.region.address + (self.region.extent.start - 1)

    def move_to(self, pointer: Value) -> None:
        start = pointer + 1 - self.region.address
        if not isinstance(start, int):
            raise NotProved("the stack pointer is not shown to move by a fixed amount")
        self._start_at(start)

    def push(self, value: Value) -> None:
        self._start_at(start := self.region.extent.start - 1)
        self.region.cells[start] = value

    def pop(self) -> Value:
        start = self.region.extent.start
        value = self._memory.read(self.region.address + start, 1)
        self._start_at(start + 1)
        return value

    def _start_at(self, start: int) -> None:
        if start > 0:
            raise Refuted("the stack pointer is above the frame")
        if start < -DEEPEST_STACK:
            raise NotProved(f"it takes over {DEEPEST_STACK:,} bytes of stack")
        for stale in range(start, self.region.extent.start):  # an interrupt may have overwritten what lay below
            self.region.cells.pop(stale, None)
        self.region.extent = range(start, 0)
        self.region.pages = {
            inside: each for inside, each in self.region.pages.items() if start <= _covered(inside).start
        }


def page(memory: Memory, region: Region, inside: int) -> Region:
    """The page that holds an offset. It may start at any of 256 places, so it takes over all that it may cover."""
    if inside not in region.pages:
        covered = _covered(inside)
        if covered.start < region.extent.start or covered.stop > region.extent.stop:
            raise NotProved(f"a page is used that is not shown to lie inside {region.name}")
        if any((inside - other) % PAGE and abs(inside - other) < 2 * PAGE for other in region.pages):
            raise NotProved(f"two pages of {region.name} are used that may be one")
        for offset in covered:
            region.cells.pop(offset, None)
        name = f"the page at {inside} in {region.name}"
        region.pages[inside] = memory.add(name, range(PAGE), 1, writable=False, secret_index=region.secret_index)
    region.pages[inside].writable, region.pages[inside].overlaps = region.writable, region.overlaps
    return region.pages[inside]


def check_direct(region: Region, low: int, high: int) -> None:
    """For an access between these offsets that does not go by way of a page."""
    if any(low < covered.stop and covered.start <= high for covered in map(_covered, region.pages)):
        raise NotProved(f"{region.name} is used where a page of it may lie")


def _covered(inside: int) -> range:
    return range(inside - PAGE + 1, inside + PAGE)
