"""The stack of a symbolic run."""

from fieldgen.machine.terms import Value
from fieldgen.proof.execution import StackTooShallow, World
from fieldgen.proof.verdicts import NotProved, Refuted


class Frame:
    """Offsets count from the top of the caller's stack. What lies below the stack pointer is no part of the frame."""

    def __init__(self, world: World, unit: int, *, secret_index: bool, argument_bytes: int = 0, slack: int = 0) -> None:
        """The stack can outgrow the room that the caller promises by `slack` bytes before its addresses wrap."""
        self._room = world.stack_bytes + slack
        promised = range(-world.stack_bytes, argument_bytes)
        self.region = world.memory.add("the frame", promised, unit, writable=True, secret_index=secret_index)
        self.region.extent = range(argument_bytes)

    def reserve(self, depth: int) -> None:
        """Is asked before the frame gets that deep."""
        if depth > self._room:
            raise StackTooShallow(depth)

    def move_to(self, top: Value) -> int:
        """Takes the lowest address that is in use, and returns its offset."""
        region = self.region
        start = top - region.address
        if not isinstance(start, int):
            raise NotProved("the stack pointer is not shown to move by a fixed amount")
        if start % region.unit or start > region.extent.stop:
            raise Refuted(f"the stack pointer is {'odd' if region.unit == 2 else 'unaligned'}, or above the frame")
        self.reserve(-start)
        for freed in range(region.extent.start, start, region.unit):  # an interrupt may overwrite these
            region.cells.pop(freed, None)
        region.extent = range(start, region.extent.stop)
        return start
