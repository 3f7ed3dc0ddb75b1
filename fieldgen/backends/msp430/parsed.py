"""A directory's assembly, as the prover sees it."""

from collections.abc import Sequence
from functools import cached_property
from random import Random

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS, Instruction, Memory, Mode, Register
from fieldgen.backends.msp430.kernels.word_products import HIGH, LOW
from fieldgen.backends.msp430.multiplier import CONTROL, address
from fieldgen.backends.msp430.symbolic import LOWEST_ADDRESS, Processor
from fieldgen.backends.shared.parsed import Parsed
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Pool, Value, field, joined
from fieldgen.plan.looped import WORD_PRODUCT
from fieldgen.proof.execution import World, reachable, run_with_room
from fieldgen.proof.integers import Integers
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved, Refuted

_VECTOR_BYTES, _SAMPLES = 0x20, 64


class ParsedCode(Parsed[Chip, Instruction]):
    """A `Code`."""

    processor = Processor
    word_bytes = int_bytes = 2

    @property
    def addresses(self) -> range:
        return range(LOWEST_ADDRESS, (1 << self.chip.abi.register_bits) - _VECTOR_BYTES)

    @property
    def hides_addresses(self) -> bool:
        return self.chip.indexes_constants or self.chip.needs_sram

    @property
    def scratch_registers(self) -> dict[Register, str]:
        return {register: str(register.name) for register in self.chip.abi.scratch}

    def call(self, world: World, symbol: str, function: Function, arguments: Sequence[Value]) -> Value:
        processor = Processor(
            self.chip, self.assembly, world, word_products=self._word_products, sets_modes=self._sets_modes
        )
        return processor.call(symbol, function, arguments)

    def _sets_modes(self, symbol: str) -> bool:
        return any(routine in self._mode_setters for routine in (symbol, *reachable(self, symbol)))

    @cached_property
    def _mode_setters(self) -> set[str]:
        """The routines that name MPY32CTL0 as a destination."""
        control = Memory(Mode.ABSOLUTE, isa.SR, address(self.chip, CONTROL))
        routines = self.assembly.routines.items()
        return {symbol for symbol, listing in routines if any(i.destination == control for i in listing.code)}

    @cached_property
    def _word_products(self) -> list[str]:
        """One that is not proved here is executed at each call, like any other routine."""
        symbol = WORD_PRODUCT.symbol("")
        if symbol not in self.assembly.routines:
            return []
        try:
            run_with_room(self, Pool(), lambda world: self._require_word_product(world, symbol), tables=False)
        except (NotProved, Refuted):
            return []
        return [symbol]

    def _require_word_product(self, world: World, symbol: str) -> None:
        processor = Processor(self.chip, self.assembly, world)
        before, after = dict(processor.registers), processor.registers
        processor.call(symbol, WORD_PRODUCT, [], keeping=before.keys() - {HIGH, LOW})
        x, y = (field(before[register], 0, WORD_BITS) for register in (HIGH, LOW))
        low, excess = after[LOW], joined([after[LOW], after[HIGH]], WORD_BITS) - x * y
        integers, claim = Integers([excess, low], Samples([{}] * _SAMPLES, Random(0))), "it is no product"
        integers.require_multiple(excess, 1 << 3 * WORD_BITS, claim)  # which is more than two registers hold
        integers.require_within(low, 0, isa.WORD_MASK, claim)
