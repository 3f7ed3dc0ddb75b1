"""The native simulator: the C in simulator/, compiled on first use and called through ctypes."""

import ctypes
import functools
import weakref
from collections.abc import Sequence
from pathlib import Path
from random import Random

from fieldgen.backends.msp430.chip import Chip, Core
from fieldgen.backends.msp430.run.cpu import MemoryMap, Run, memory_map
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.library import C_FLAGS, cached_library
from fieldgen.support.errors import MachineFault
from fieldgen.support.host import GET_COMPILER

SOURCES = Path(__file__).parent / "simulator"

# Four times the longest legitimate run.
INSTRUCTION_LIMIT = 2_000_000_000

# These mirror machine.h, instruction.h and aes.h.
_MEMORY_BYTES = 1 << 20
_AES_KEY_AND_STATE_BYTES = 32
_CORES = (Core.CLASSIC, Core.CPUX, Core.CPUXV2)
_UNMAPPED, _CODE_REGION, _OPERANDS_REGION, _STACK_REGION = 0, 2, 3, 4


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


class NativeCpu:
    """A cycle-counting Cpu that faults on whatever a real chip might get wrong (docs/simulator.md).

    With `require_masking`, and a chip that masks, the multiplier may be used only while no interrupt can be taken,
    and only once its mode bits have been cleared in that stretch.
    A `handler` is a routine of the image that interrupts between any two instructions where a chip might let it.
    """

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
        self._image, self._has_hook = image, chip.yield_hook is not None
        self._library = _library()
        config = _Config(
            core=_CORES.index(chip.core),
            multiplier_bits=chip.multiplier_bits,
            multiplier_base=chip.multiplier_base,
            return_address=self.memory_map.return_address,
            yield_hook=image.symbols.get(chip.yield_hook or "-", range(0)).start,
            handler=image.symbols[handler].start if handler else 0,
            instruction_limit=instruction_limit,
            erratum_mpy2="MPY2" in chip.errata,
            require_masking=require_masking and chip.masks_interrupts,
            require_clearing=require_masking and chip.masks_interrupts and chip.clears_modes,
            traces_addresses=not chip.indexes_constants,
        )
        self._machine = self._library.machine_new(config)
        if self._machine is None:
            raise MemoryError
        weakref.finalize(self, self._library.machine_free, self._machine)
        self._memory = self._library.machine_memory(self._machine)
        if chip.aes:
            self._library.machine_add_aes(self._machine, _AesConfig(chip.aes.base, chip.aes.cycles, chip.aes.is_aes256))

        for address, data in image.sections.items():
            ctypes.memmove(self._pointer(address, len(data)), data, len(data))
            self._library.machine_map(self._machine, address, len(data), _CODE_REGION)
        self._library.machine_map(self._machine, self.memory_map.stack.start, len(self.memory_map.stack), _STACK_REGION)

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(self._pointer(address, length), length)

    def write(self, address: int, data: bytes) -> None:
        # Instructions are decoded only once, so a change to code would go unnoticed.
        if not self.memory_map.operands.start <= address <= self.memory_map.stack.stop - len(data):
            raise ValueError(f"{len(data)} bytes at {address:#x} are not all in RAM")
        ctypes.memmove(self._memory + address, data, len(data))

    def run(self, symbol: str, registers: Sequence[int], buffers: Sequence[range] | None = None) -> Run:
        operands = self.memory_map.operands
        self._library.machine_map(self._machine, operands.start, len(operands), _UNMAPPED)
        for buffer in [operands] if buffers is None else buffers:
            self._library.machine_map(self._machine, buffer.start, len(buffer), _OPERANDS_REGION)
        progress, multiplier = _Progress(modes=self.modes), ctypes.create_string_buffer(16)
        progress.r[:] = [self._image.symbols[symbol].start, *registers[1:]]
        cause = self._library.machine_run(self._machine, progress)
        if cause is not None:
            raise MachineFault(f"{cause.decode()}, at {self._image.describe(progress.address)}")
        self.modes = progress.modes
        self._library.machine_multiplier(self._machine, multiplier)
        counts = progress.cycles, progress.instructions, progress.lowest_sp, progress.path
        yield_gap = progress.yield_gap if self._has_hook else None
        addresses = None if self.chip.indexes_constants else progress.addresses
        return Run(
            tuple(progress.r), *counts, multiplier.raw, yield_gap, progress.masked, self._aes_contents(), addresses
        )

    def soil_aes(self, noise: Random) -> None:
        """Leaves the accelerator, if there is one, as another user might: idle, with some key, state and settings."""
        if self.chip.aes:
            self._library.machine_soil_aes(self._machine, noise.randbytes(_AES_KEY_AND_STATE_BYTES + 1))

    def profile(self) -> dict[str, int]:
        """The cycles of all runs so far, by the function whose own instructions took them."""
        spans = self._image.extents.items()
        spent = {name: self._library.machine_spent(self._machine, span.start, len(span)) for name, span in spans}
        return {name: cycles for name, cycles in spent.items() if cycles}

    def _aes_contents(self) -> bytes:
        if not self.chip.aes:
            return b""
        contents = ctypes.create_string_buffer(_AES_KEY_AND_STATE_BYTES)
        self._library.machine_aes(self._machine, contents)
        return contents.raw

    def _pointer(self, address: int, length: int) -> int:
        if not 0 <= address <= address + length <= _MEMORY_BYTES:
            raise ValueError(f"{length} bytes at {address:#x} are not all in the 20-bit address space")
        return int(self._memory + address)


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(build_library()))
    machine, word = ctypes.c_void_p, ctypes.c_uint32
    library.machine_new.argtypes, library.machine_new.restype = [ctypes.POINTER(_Config)], machine
    library.machine_free.argtypes, library.machine_free.restype = [machine], None
    library.machine_map.argtypes, library.machine_map.restype = [machine, word, word, ctypes.c_int], None
    library.machine_memory.argtypes, library.machine_memory.restype = [machine], ctypes.c_void_p
    library.machine_spent.argtypes, library.machine_spent.restype = [machine, word, word], ctypes.c_uint64
    library.machine_multiplier.argtypes, library.machine_multiplier.restype = [machine, ctypes.c_void_p], None
    library.machine_add_aes.argtypes, library.machine_add_aes.restype = [machine, ctypes.POINTER(_AesConfig)], None
    library.machine_soil_aes.argtypes, library.machine_soil_aes.restype = [machine, ctypes.c_char_p], None
    library.machine_aes.argtypes, library.machine_aes.restype = [machine, ctypes.c_void_p], None
    library.machine_run.argtypes, library.machine_run.restype = [machine, ctypes.POINTER(_Progress)], ctypes.c_char_p
    return library


def build_library() -> Path:
    return cached_library("msp430-simulator", sorted(SOURCES.glob("*.[ch]")), C_FLAGS, GET_COMPILER)
