"""What code generation needs to know about a part. Kernels ask this record, never a target's name."""

from dataclasses import dataclass
from enum import Enum


class Core(Enum):
    CLASSIC = "msp430"
    CPUX = "msp430x"
    CPUXV2 = "msp430xv2"  # the values are GCC's names for -mcpu


@dataclass(frozen=True)
class Chip:
    part: str
    core: Core
    multiplier_bits: int
    multiplier_base: int
    errata: frozenset[str]

    @property
    def extended(self) -> bool:
        """Whether the CPU has the MSP430X instructions."""
        return self.core is not Core.CLASSIC

    @property
    def limb_words(self) -> int:
        """The 16-bit words in one operand of the multiplier."""
        return self.multiplier_bits // 16


CHIPS = {
    "msp430": Chip("MSP430F1611", Core.CLASSIC, 16, 0x130, frozenset({"MPY2"})),
    "msp430x": Chip("MSP430F2417", Core.CPUX, 16, 0x130, frozenset({"CPU42"})),
    "msp430x-mpy32": Chip("MSP430F5529", Core.CPUXV2, 32, 0x4C0, frozenset({"CPU42", "MPY1"})),
}
