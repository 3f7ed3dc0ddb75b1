"""The cores. Code asks this record for a feature, and never compares a name."""

import re
from dataclasses import dataclass, replace
from typing import Literal

# The XScale's multiplier stops early unless the second factor of an unsigned product is at least this.
SLOWEST_FACTOR = 1 << 27


@dataclass(frozen=True)
class Chip:
    name: str  # of its target
    description: str
    architecture: Literal["armv5te", "armv7-a", "armv7e-m"]  # for the compiler's flags and checks
    cpu: str  # for -mcpu
    table_bytes: int  # of flash, for a curve's tables
    scan_cost: float  # of one word of a table
    vectors: Literal["neon", "wmmx", "fpu", None] = None  # The FPU's registers only hold words.
    is_thumb: bool = False  # the others run our code in ARM state, whichever state their callers are in
    has_cycles: bool = False  # the application cores' caches and pipelines are not modelled
    has_movw: bool = True  # and MOVT
    has_umaal: bool = True
    has_one_cycle_products: bool = False
    may_overwrite_factor: bool = True  # whether a product's result may take the register of its first factor
    finishes_early: bool = False  # whether a product's time depends on its second factor
    allows_cache_leaks: bool = False
    yield_hook: str | None = None
    searches_long: bool = False


XSCALE = Chip(
    "armv5te",
    "ARMv5TE, such as the XScale or the ARM926EJ-S",
    "armv5te",
    "xscale",
    table_bytes=16 * 1024,
    scan_cost=3.6,
    has_movw=False,
    has_umaal=False,
    may_overwrite_factor=False,
    finishes_early=True,
)
WMMX = replace(XSCALE, name="armv5te-wmmx", description="XScale PXA27x, with Wireless MMX", vectors="wmmx")
NEON = Chip(
    "armv7-neon",
    "ARMv7-A with NEON, such as the Cortex-A8, A9 or A15",
    "armv7-a",
    "cortex-a9",
    table_bytes=32 * 1024,
    scan_cost=0.7,
    vectors="neon",
)
CORTEX_M4 = Chip(
    "cortex-m4",
    "Cortex-M4, with or without its FPU",
    "armv7e-m",
    "cortex-m4",
    table_bytes=10 * 1024,
    scan_cost=2.45,
    is_thumb=True,
    has_cycles=True,
    has_one_cycle_products=True,
)
CHIPS = {chip.name: chip for chip in (XSCALE, WMMX, NEON, CORTEX_M4)}

_ARM9E = replace(XSCALE, description="ARM926EJ-S", cpu="arm926ej-s", finishes_early=False)
# By how their part numbers start, in lower case and without punctuation.
_FAMILIES = {
    r"stm32(f3|f4|g4|l4|wb[135]|wl[5e])|nrf52|(at)?sam(4|d5|e5|g5)|tm4c|msp432|cortexm4f?$": CORTEX_M4,
    r"am335|cortexa(7|8|9|15)$": NEON,
    r"pxa27": WMMX,
    r"pxa2[56]|ixp4|xscale$": XSCALE,
    r"(at91)?sam9|arm926": _ARM9E,
}
_WITHOUT_FPU = r"stm32wl[5e]|nrf528(05|1[01]|20)|(at)?sam4[lns]"
FAMILY_NAMES = (
    "STM32F3, F4, G4, L4, WB and WL, nRF52, SAM4, SAMD5, SAME5, SAMG5, TM4C, MSP432, AM335x, PXA25x to 27x, IXP4xx, "
    "SAM9 and ARM926"
)


def find_part(given: str) -> Chip | None:
    if not re.fullmatch(r"[A-Za-z0-9 _-]{1,32}", given):
        return None
    return next((chip for start, chip in _FAMILIES.items() if re.match(start, _plain(given))), None)


def lacks_fpu(part: str) -> bool:
    return bool(re.match(_WITHOUT_FPU, _plain(part)))


def _plain(part: str) -> str:
    return re.sub(r"[ _-]", "", part.lower())
