"""The AAPCS, for the checks."""

from dataclasses import replace

from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.core import convention_of
from fieldgen.backends.arm.isa import LR, PLATFORM, SP
from fieldgen.backends.arm.printing import register_name
from fieldgen.backends.shared.cpu import Cpu, Values
from fieldgen.backends.shared.run32.caller import Caller32
from fieldgen.backends.shared.run32.cpu import FLAGS, RETURN_ADDRESS

_TO_ARM, _TO_THUMB = RETURN_ADDRESS, RETURN_ADDRESS | 1


class Caller(Caller32):
    architecture, stack_pointer, link = "ARM", SP, LR
    flags = ((FLAGS, 4),)

    def __init__(self, cpu: Cpu[Chip, Values], prefix: str, fill: int = 0, *, may_leak: bool = False) -> None:
        """No assembly of ours names the platform's register, but compiled C may."""
        aapcs = convention_of(cpu.chip)
        aapcs = replace(aapcs, preserved={**aapcs.preserved, PLATFORM: register_name(PLATFORM)})
        super().__init__(cpu, prefix, fill, aapcs, may_leak=may_leak)
        self.return_addresses = (_TO_THUMB,) if cpu.chip.is_thumb else (_TO_ARM, _TO_THUMB)
