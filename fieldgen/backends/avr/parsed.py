"""A directory's assembly, as the prover sees it."""

from collections.abc import Sequence

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.fields.binary_products import kept_bytes
from fieldgen.backends.avr.isa import Instruction
from fieldgen.backends.avr.symbolic import Processor
from fieldgen.backends.shared.parsed import Parsed
from fieldgen.interface.functions import Function
from fieldgen.interface.storage import Storage
from fieldgen.machine.terms import Value
from fieldgen.proof.execution import World


class ParsedCode(Parsed[Chip, Instruction]):
    """A `Code`."""

    word_bytes, int_bytes = 1, 2
    addresses = range(0x100, 0x10000)  # above the registers and the core's ports

    @property
    def constant_addresses(self) -> range:
        return range(self.chip.flash_bytes)

    def call(self, world: World, symbol: str, function: Function, arguments: Sequence[Value]) -> Value:
        return Processor(self.chip, self.assembly, world).call(symbol, function, arguments)

    def multiples_words(self, storage: Storage) -> int:
        return kept_bytes(storage.order.bit_length() - 1)

    def _callee(self, instruction: Instruction) -> str | None:
        return instruction.first if instruction.operation is isa.CALL else None
