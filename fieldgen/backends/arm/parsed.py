"""A directory's assembly, as the prover sees it."""

from collections.abc import Sequence

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.symbolic import Processor
from fieldgen.backends.shared.parsed import Parsed
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import ONES, WORD_BYTES, Instruction
from fieldgen.machine.terms import Value
from fieldgen.proof.execution import World


class ParsedCode(Parsed[Chip, Instruction]):
    """A `Code`."""

    word_bytes = int_bytes = WORD_BYTES
    addresses = range(ONES)
    forgets_at_loops = True

    @property
    def hides_addresses(self) -> bool:
        return self.chip.allows_cache_leaks

    def call(self, world: World, symbol: str, function: Function, arguments: Sequence[Value]) -> Value:
        return Processor(self.chip, self.assembly, world).call(symbol, function, arguments)

    def _callee(self, instruction: Instruction) -> str | None:
        return instruction.operands[0] if instruction.operation is isa.BL else None
