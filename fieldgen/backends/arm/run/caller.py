"""The AAPCS, for the checks."""

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import LR, PLATFORM, SP
from fieldgen.backends.arm.printing import register_name
from fieldgen.backends.shared.cpu import Cpu
from fieldgen.backends.shared.run32.caller import Abi, Caller32
from fieldgen.backends.shared.run32.cpu import RETURN_ADDRESS, Registers

_TO_ARM, _TO_THUMB = RETURN_ADDRESS, RETURN_ADDRESS | 1


class Caller(Caller32):
    def __init__(self, cpu: Cpu[Chip, Registers], prefix: str, fill: int = 0, *, may_leak: bool = False) -> None:
        scratch_vectors, preserved_vectors = abi.vector_registers(cpu.chip)
        aapcs = Abi(
            "ARM",
            abi.ARGUMENTS,
            preserved=(*abi.PRESERVED, PLATFORM, *preserved_vectors),
            scratch=(*abi.SCRATCH, *scratch_vectors),
            stack_pointer=SP,
            link=LR,
            stack_alignment=abi.STACK_ALIGNMENT,
            name=register_name,
            flag_bits=4,
            return_addresses=(_TO_THUMB,) if cpu.chip.is_thumb else (_TO_ARM, _TO_THUMB),
        )
        super().__init__(cpu, prefix, fill, aapcs, may_leak=may_leak)
