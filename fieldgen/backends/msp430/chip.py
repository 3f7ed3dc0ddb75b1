"""What code generation needs to know about a part and its firmware. Kernels ask this record, never a target's name."""

from dataclasses import dataclass

from fieldgen.backends.msp430.abi import EABI, Abi
from fieldgen.backends.msp430.parts import AesAccelerator, Core, Multiplier, Part, parts

# Of the limit on a critical section, in cycles. At 8 MHz and 115,200 baud a byte arrives every 694.
SHORTEST_MASKED_LIMIT, DEFAULT_MASKED_LIMIT = 100, 500


@dataclass(frozen=True)
class Chip:
    part: str | None  # None if it was described by hand
    core: Core
    multiplier_bits: int  # 0 if there is none
    multiplier_base: int
    errata: frozenset[str]
    yield_hook: str | None = None  # the function of the firmware's that long routines call
    abi: Abi = EABI
    masks_interrupts: bool = True
    max_masked: int | None = DEFAULT_MASKED_LIMIT  # None where whole kernels are masked, or nothing is
    needs_clear_modes: bool = False  # as the code of a version 1 manifest does
    needs_sram: bool = False  # for the stack and for keys, as that code does too
    has_fram: bool = False
    allows_cache_leaks: bool = False
    for_clang: bool = False
    aes: AesAccelerator | None = None
    searches_long: bool = False
    has_bare_routines: bool = False

    @property
    def extended(self) -> bool:
        """Whether the CPU has the MSP430X instructions."""
        return self.core is not Core.CLASSIC

    @property
    def multiplier(self) -> Multiplier:
        return Multiplier(self.multiplier_bits, self.multiplier_base)

    @property
    def limb_words(self) -> int:
        """The 16-bit words in one operand of a product."""
        return max(self.multiplier_bits // 16, 1)

    @property
    def indexes_constants(self) -> bool:
        """Whether a secret may pick an address, even on the stack. FRAM has a cache, and may hold any data."""
        return self.allows_cache_leaks or not self.has_fram

    @property
    def clears_modes(self) -> bool:
        """Whether the multiplier has mode bits, and the code clears and restores them."""
        return self.multiplier_bits == 32 and not self.needs_clear_modes


def errata_of(core: Core, multiplier: Multiplier) -> frozenset[str]:
    """Those that code like ours could meet. One that is known for some parts of a family is assumed for all."""
    of_core = {
        Core.CLASSIC: {"CPU4"},
        Core.CPUX: {"CPU8", "CPU16", "CPU42"},
        Core.CPUXV2: {"CPU16", "CPU21", "CPU40", "CPU42"},
    }
    of_multiplier = {"MPY1"} if multiplier.bits == 32 else set()
    if core is Core.CLASSIC and multiplier.bits:
        of_multiplier.add("MPY2")
    return frozenset(of_core[core] | of_multiplier)


def chip_for(part: Part) -> Chip:
    errata = errata_of(part.core, part.multiplier)
    return Chip(part.name, part.core, *part.multiplier, errata, has_fram=part.has_fram, aes=part.aes)


CHIPS = {
    name: chip_for(parts()[part])
    for name, part in (("msp430", "MSP430F1611"), ("msp430x", "MSP430F2417"), ("msp430x-mpy32", "MSP430F5529"))
}
