"""simavr, through the layer in simavr.c, which is compiled on first use."""

import ctypes
import functools
import weakref
from collections.abc import Sequence
from pathlib import Path

from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.run.cpu import GUARD, LINKED_RAM, OPERANDS, STACK, Registers, Run
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.library import C_FLAGS, cached_library
from fieldgen.backends.shared.toolchain import STACK_GUARD
from fieldgen.support.errors import CheckFailed, MachineFault, MissingProgram

SOURCE = Path(__file__).with_suffix(".c")
_WAY_OUT = "Install simavr's library and headers (on Debian: `apt-get install libsimavr-dev`)."
_INSTRUCTION_LIMIT = 8_000_000_000  # some times the longest legitimate run
_UNMAPPED, _OPERANDS_REGION, _STACK_REGION, _GUARD_REGION = range(4)


class _Progress(ctypes.Structure):
    _fields_ = (
        ("general", ctypes.c_uint8 * 32),
        *((name, ctypes.c_uint32) for name in ("status", "stack_pointer", "rampz", "address", "yield_hook", "lowest")),
        *((name, ctypes.c_uint64) for name in ("limit", "cycles", "instructions", "path", "yield_gap", "masked")),
    )


def simulated_flash(chip: Chip) -> int:
    """All that the part's addresses reach, so that what does not fit it can still be tested."""
    return max(chip.flash_bytes, 1 << 16)


class Simavr:
    """A `Cpu`."""

    def __init__(
        self, chip: Chip, image: Image, instruction_limit: int = _INSTRUCTION_LIMIT, stack: range = STACK
    ) -> None:
        self.chip, self._image, self._limit, self._library = chip, image, instruction_limit, _library()
        self._machine = self._library.machine_new(chip.part.lower().removesuffix("p").encode(), simulated_flash(chip))
        if self._machine is None:
            raise MissingProgram(f"This simavr has no {chip.part}. {_WAY_OUT}")
        weakref.finalize(self, self._library.machine_free, self._machine)
        self._ram = self._library.machine_ram(self._machine)
        for address, data in image.sections.items():
            if address >= LINKED_RAM:
                raise CheckFailed("it takes static RAM, which nothing sets up here; a constant belongs in PROGMEM")
            if address + len(data) > simulated_flash(chip):
                raise CheckFailed(f"it takes more flash than the {chip.part} can address; emit with --optimize size")
            self._library.machine_load(self._machine, address, data, len(data))
        self._operands = range(OPERANDS.start, stack.start)
        self._library.machine_map(self._machine, stack.start, len(stack), _STACK_REGION)
        if STACK_GUARD in image.symbols:
            self._library.machine_map(self._machine, GUARD.start, len(GUARD), _GUARD_REGION)

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(self._pointer(address, length), length)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(self._pointer(address, len(data)), data, len(data))

    def run(self, symbol: str, registers: Registers, buffers: Sequence[range] | None = None) -> Run:
        self._library.machine_map(self._machine, self._operands.start, len(self._operands), _UNMAPPED)
        for buffer in [self._operands] if buffers is None else buffers:
            self._library.machine_map(self._machine, buffer.start, len(buffer), _OPERANDS_REGION)
        symbols, hook = self._image.symbols, self.chip.yield_hook
        p = _Progress((*registers.general,), registers.status, registers.stack_pointer, registers.rampz)
        p.address, p.yield_hook, p.limit = symbols[symbol].start, symbols.get(hook or "-", range(0)).start, self._limit
        if cause := self._library.machine_run(self._machine, p):
            raise MachineFault(f"{cause.decode()}, at {self._image.describe(p.address)}")
        after = Registers(bytes(p.general), p.status, p.stack_pointer, p.rampz)
        return Run(after, p.cycles, p.instructions, p.lowest, p.path, p.yield_gap if hook else None, p.masked)

    def profile(self) -> dict[str, int]:
        """The cycles of all runs so far, by the function whose own instructions took them."""
        spans = self._image.extents.items()
        spent = {name: self._library.machine_spent(self._machine, span.start, len(span)) for name, span in spans}
        return {name: cycles for name, cycles in spent.items() if cycles}

    def _pointer(self, address: int, length: int) -> int:
        if not OPERANDS.start <= address <= address + length <= STACK.stop:
            raise ValueError(f"{length} bytes at {address:#x} are not all in RAM")
        return int(self._ram + address)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(build_library()))
    except OSError as error:
        raise MissingProgram(f"simavr cannot be loaded: {error}. {_WAY_OUT}") from None
    machine, word = ctypes.c_void_p, ctypes.c_uint32
    library.machine_new.argtypes, library.machine_new.restype = [ctypes.c_char_p, word], machine
    library.machine_free.argtypes, library.machine_free.restype = [machine], None
    library.machine_ram.argtypes, library.machine_ram.restype = [machine], ctypes.c_void_p
    library.machine_load.argtypes, library.machine_load.restype = [machine, word, ctypes.c_char_p, word], None
    library.machine_map.argtypes, library.machine_map.restype = [machine, word, word, ctypes.c_int], None
    library.machine_spent.argtypes, library.machine_spent.restype = [machine, word, word], ctypes.c_uint64
    library.machine_run.argtypes, library.machine_run.restype = [machine, ctypes.POINTER(_Progress)], ctypes.c_char_p
    return library


def build_library() -> Path:
    return cached_library("avr-simulator", [SOURCE], (*C_FLAGS, "-lsimavr"), _WAY_OUT)
