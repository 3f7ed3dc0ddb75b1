"""The stack of a symbolic run, and the tables that lie on whole pages of it or of an argument."""

from fieldgen.backends.avr.isa import PAGE
from fieldgen.machine.terms import Value
from fieldgen.proof.execution import DEEPEST_STACK
from fieldgen.proof.frame import Frame
from fieldgen.proof.memory import Memory, Region
from fieldgen.proof.verdicts import NotProved


class PagedFrame(Frame):
    def reserve(self, depth: int) -> None:
        """Addresses are followed modulo 2^16 here, so a run need not assume any room."""
        if depth > DEEPEST_STACK:
            raise NotProved(f"it takes over {DEEPEST_STACK:,} bytes of stack")

    def move_to(self, top: Value) -> int:
        start = super().move_to(top)
        if pages := self.region.pages:
            self.region.pages = {inside: each for inside, each in pages.items() if start <= _covered(inside).start}
        return start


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
    """Refuses an access between these offsets that could touch a page without going through it."""
    if any(low < covered.stop and covered.start <= high for covered in map(_covered, region.pages)):
        raise NotProved(f"{region.name} is used where a page of it may lie")


def _covered(inside: int) -> range:
    return range(inside - PAGE + 1, inside + PAGE)
