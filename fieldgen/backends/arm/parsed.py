"""A directory's assembly, as the prover sees it."""

from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.symbolic import Processor
from fieldgen.backends.shared.parsed import Parsed
from fieldgen.machine.load_store import ONES, WORD_BYTES, Instruction


class ParsedCode(Parsed[Chip, Instruction]):
    """A `Code`."""

    processor = Processor
    word_bytes = int_bytes = WORD_BYTES
    addresses = range(ONES)
    forgets_at_loops = True

    @property
    def hides_addresses(self) -> bool:
        return self.chip.allows_cache_leaks
