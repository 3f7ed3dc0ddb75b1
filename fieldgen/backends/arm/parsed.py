"""A directory's assembly, as the prover sees it."""

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.core import Cell, cells_of
from fieldgen.backends.arm.isa import LR
from fieldgen.backends.arm.printing import register_name
from fieldgen.backends.arm.symbolic import Processor
from fieldgen.backends.shared.parsed import Parsed
from fieldgen.interface.storage import Storage
from fieldgen.machine.load_store import ONES, WORD_BYTES, Instruction
from fieldgen.proof.execution import prime_words


class ParsedCode(Parsed[Chip, Instruction]):
    """A `Code`."""

    processor = Processor
    word_bytes = int_bytes = WORD_BYTES
    addresses = range(ONES)
    forgets_at_loops = True

    @property
    def hides_addresses(self) -> bool:
        return self.chip.allows_cache_leaks

    @property
    def scratch_registers(self) -> dict[Cell, str]:
        """Without LR, which has the return address."""
        registers = (*abi.SCRATCH, *abi.vector_registers(self.chip)[0])
        return {cell: register_name(r) for r in registers if r != LR for cell in cells_of(r)}

    def has_accumulator(self, storage: Storage) -> bool:
        return bool(abi.accumulator(prime_words(self, storage)))
