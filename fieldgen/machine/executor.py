"""The one loop that runs routines: it follows their branches, calls and returns on any core."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from fieldgen.machine.core import Core, Flow, Instruction, Word, Words
from fieldgen.support.errors import MachineFault

_DEEPEST_CALL = 32


@dataclass(slots=True)
class Block(Generic[Instruction]):
    """What runs from some place in a routine up to the next branch, call or return. It may run past labels."""

    routine: str
    instructions: list[Instruction]  # all but the last are plain
    positions: list[int]  # of those in the routine
    flow: Flow  # of the last; plain if the routine ends there without a return
    target: Any  # the position that a branch leads to, or the name of a callee
    prepared: Any = None  # what a run has worked out about it

    @property
    def plain_count(self) -> int:
        return len(self.instructions) - (self.flow != "plain")


class Executor(Core[Instruction]):
    """Routines have no addresses here. A call runs its callee by name, and a return address only has to come back."""

    def __init__(self, most_instructions: int) -> None:
        self._most_instructions = most_instructions
        self._executed = self._depth = 0
        self._stack_top = 0  # as `move_stack` was last told, from an origin that is aligned as for a call
        self._routines: dict[str, tuple[Sequence[Instruction], dict[Any, int]]] = {}  # each with its labels' positions
        self._blocks: dict[str, dict[int, Block[Instruction]]] = defaultdict(dict)  # by routine and start

    @abstractmethod
    def _code_of(self, routine: str) -> Sequence[Instruction]:
        """Is asked once for each routine that runs."""

    @abstractmethod
    def _run_block(self, block: Block[Instruction]) -> None:
        """Executes the plain instructions, and accounts for the last one too."""

    @abstractmethod
    def _decide(self, block: Block[Instruction], condition: Word) -> bool:
        """Whether the branch that ends a block is taken."""

    @abstractmethod
    def _stand_in(self, callee: str) -> bool:
        """Has the effect of a call without running the callee, if there is a way. Returns whether there was."""

    @abstractmethod
    def _return_address(self) -> Words:
        """Makes up a return address that differs from those of the calls that are still open."""

    def _enter(self, routine: str, return_address: Words) -> None:
        """Runs a routine, from the call through the return."""
        blocks = self._blocks[routine]
        block = blocks.get(0) or self._block(routine, 0)
        if self._depth == _DEEPEST_CALL:
            raise self.failure(f"calls nest more than {_DEEPEST_CALL} deep")
        self._depth += 1
        callers_top = self._stack_top
        self.link(return_address)
        linked_top = self._stack_top
        while True:
            self._run_block(block)
            self._executed += len(block.instructions)
            if self._executed > self._most_instructions:
                raise self.failure(f"it has not returned after {self._most_instructions:,} instructions")
            if block.flow == "return":
                break
            if block.flow == "plain":
                raise self.failure(f"{routine} runs off its end")
            if block.flow == "call":
                self._call(block.target)
            elif self._decide(block, self.condition(block.instructions[-1])):
                block = blocks.get(block.target) or self._block(routine, block.target)
                continue
            block = blocks.get(following := block.positions[-1] + 1) or self._block(routine, following)
        # If the call pushed the address, the return must find it in the same place.
        is_misplaced = linked_top not in (callers_top, self._stack_top)
        if is_misplaced or self.unlink(block.instructions[-1]) != return_address or self._stack_top != callers_top:
            raise self.failure("it is not shown to return to its caller")
        self._depth -= 1

    def _call(self, callee: str) -> None:
        if self._stack_top % (alignment := self.convention.stack_alignment):
            raise MachineFault(f"SP is no multiple of {alignment} at a call")
        if not self._stand_in(callee):
            self._enter(callee, self._return_address())

    def _forget(self, registers: Iterable[Any]) -> None:
        """Leaves anything in these registers and in the flags, as other code may."""
        self.registers.update((register, self.unknown(self.convention.register_bits)) for register in registers)
        for flag, bits in self.FLAGS:
            setattr(self, flag, self.unknown(bits))

    def _block(self, routine: str, start: int) -> Block[Instruction]:
        """Decodes a block when it is first reached."""
        if routine not in self._routines:
            code = self._code_of(routine)
            controls = enumerate(map(self.control, code))
            self._routines[routine] = code, {target: at for at, (flow, target) in controls if flow == "label"}
        code, labels = self._routines[routine]
        block = self._blocks[routine][start] = Block(routine, [], [], "plain", None)
        for position in range(start, len(code)):
            flow, target = self.control(code[position])
            if flow in ("label", "comment"):
                continue
            block.instructions.append(code[position])
            block.positions.append(position)
            if flow != "plain":
                block.flow, block.target = flow, labels[target] if flow == "branch" else target
                break
        return block
