"""The native simulator: the C in simulator/, compiled on first use and called through ctypes."""

import ctypes
import functools
from collections.abc import Sequence
from pathlib import Path

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.parts import Core
from fieldgen.backends.msp430.run.cpu import MemoryMap, Run, memory_map
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.library import C_FLAGS, cached_library
from fieldgen.backends.shared.simulator import POINTER, Simulator, load_library
from fieldgen.checks.machine import Noise
from fieldgen.support.host import GET_COMPILER

SOURCES = Path(__file__).parent / "simulator"

# Four times the longest legitimate run.
INSTRUCTION_LIMIT = 2_000_000_000

# These mirror machine.h, instruction.h and aes.h.
_MEMORY_BYTES = 1 << 20
_AES_KEY_AND_STATE_BYTES = 32
_CORES = (Core.CLASSIC, Core.CPUX, Core.CPUXV2)
_CODE_REGION, _OPERANDS_REGION, _STACK_REGION = 2, 3, 4


class _Config(ctypes.Structure):
    _fields_ = (
        ("core", ctypes.c_uint32),
        ("multiplier_bits", ctypes.c_uint32),
        ("multiplier_base", ctypes.c_uint32),
        ("return_address", ctypes.c_uint32),
        ("yield_hook", ctypes.c_uint32),
        ("handler", ctypes.c_uint32),
        ("instruction_limit", ctypes.c_uint64),
        ("erratum_mpy2", ctypes.c_bool),
        ("require_masking", ctypes.c_bool),
        ("require_clearing", ctypes.c_bool),
        ("traces_addresses", ctypes.c_bool),
    )


class _AesConfig(ctypes.Structure):
    _fields_ = (("base", ctypes.c_uint32), ("cycles", ctypes.c_uint32 * 4), ("is_aes256", ctypes.c_bool))


class _Progress(ctypes.Structure):
    _fields_ = (
        ("r", ctypes.c_uint32 * 16),
        ("address", ctypes.c_uint32),
        ("lowest_sp", ctypes.c_uint32),
        ("cycles", ctypes.c_uint64),
        ("instructions", ctypes.c_uint64),
        ("path", ctypes.c_uint64),
        ("addresses", ctypes.c_uint64),
        ("yield_gap", ctypes.c_uint64),
        ("masked", ctypes.c_uint64),
        ("modes", ctypes.c_uint32),
    )


class NativeCpu(Simulator):
    """A cycle-counting Cpu that faults on whatever a real chip might get wrong (docs/simulator.md).

    With `require_masking`, and a chip that masks, the multiplier may be used only while no interrupt can be taken,
    and only once its mode bits have been cleared in that critical section.
    A `handler` is a routine of the image that interrupts between any two instructions where a chip might let it.
    """

    _operands_region = _OPERANDS_REGION

    def __init__(
        self,
        chip: Chip,
        image: Image,
        *,
        require_masking: bool = True,
        instruction_limit: int = INSTRUCTION_LIMIT,
        handler: str | None = None,
        memory: MemoryMap | None = None,
    ) -> None:
        self.chip, self.memory_map = chip, memory or memory_map(chip)
        self.modes = 0
        config = _Config(
            core=_CORES.index(chip.core),
            multiplier_bits=chip.multiplier_bits,
            multiplier_base=chip.multiplier_base,
            return_address=self.memory_map.return_address,
            yield_hook=image.address_if_linked(chip.yield_hook),
            handler=image.symbols[handler].start if handler else 0,
            instruction_limit=instruction_limit,
            erratum_mpy2="MPY2" in chip.errata,
            require_masking=require_masking and chip.masks_interrupts,
            require_clearing=require_masking and chip.masks_interrupts and chip.clears_modes,
            traces_addresses=not chip.indexes_constants,
        )
        if (machine := _library().machine_new(config)) is None:
            raise MemoryError
        super().__init__(_library(), machine, image, self.memory_map.operands, self.memory_map.stack)
        if chip.aes:
            self._library.machine_add_aes(machine, _AesConfig(chip.aes.base, chip.aes.cycles, chip.aes.is_aes256))
        for address, data in image.sections.items():
            ctypes.memmove(self._anywhere(address, len(data)), data, len(data))
            self._map(range(address, address + len(data)), _CODE_REGION)
        self._map(self.memory_map.stack, _STACK_REGION)

    def read(self, address: int, length: int) -> bytes:
        """Code may be read too. It may not be written, since instructions are decoded only once."""
        return ctypes.string_at(self._anywhere(address, length), length)

    def run(self, symbol: str, registers: Sequence[int], buffers: Sequence[range] | None = None) -> Run:
        p, multiplier = _Progress(modes=self.modes), ctypes.create_string_buffer(16)
        p.r[:] = [self._image.symbols[symbol].start, *registers[1:]]
        self._execute(p, buffers)
        self.modes = p.modes
        self._library.machine_multiplier(self._machine, multiplier)
        counts = p.cycles, p.instructions, p.lowest_sp, p.path, p.yield_gap if self.chip.yield_hook else None, p.masked
        addresses = None if self.chip.indexes_constants else p.addresses  # they matter where FRAM's cache shows them
        return Run(tuple(p.r), *counts, addresses, multiplier.raw + self._aes_contents())

    def soil_aes(self, noise: Noise) -> None:
        """Leaves the accelerator, if there is one, as another user might: idle, with some key, state and settings."""
        if self.chip.aes:
            self._library.machine_soil_aes(self._machine, noise.randbytes(_AES_KEY_AND_STATE_BYTES + 1))

    def _aes_contents(self) -> bytes:
        if not self.chip.aes:
            return b""
        contents = ctypes.create_string_buffer(_AES_KEY_AND_STATE_BYTES)
        self._library.machine_aes(self._machine, contents)
        return contents.raw

    def _anywhere(self, address: int, length: int) -> int:
        if not 0 <= address <= address + length <= _MEMORY_BYTES:
            raise ValueError(f"{length} bytes at {address:#x} are not all in the 20-bit address space")
        return self._address_zero + address


@functools.cache
def _library() -> ctypes.CDLL:
    signatures = {
        "machine_new": (POINTER, ctypes.POINTER(_Config)),
        "machine_multiplier": (None, POINTER, POINTER),
        "machine_add_aes": (None, POINTER, ctypes.POINTER(_AesConfig)),
        "machine_soil_aes": (None, POINTER, ctypes.c_char_p),
        "machine_aes": (None, POINTER, POINTER),
    }
    return load_library(build_library(), signatures, "The simulator", GET_COMPILER)


def build_library() -> Path:
    return cached_library("msp430-simulator", sorted(SOURCES.glob("*.[ch]")), C_FLAGS, GET_COMPILER)
