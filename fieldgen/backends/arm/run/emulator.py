"""Unicorn, through the C in hooks/, which is compiled on first use."""

import ctypes
import functools
import importlib.util
import weakref
from collections.abc import Sequence
from pathlib import Path

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import LR, R
from fieldgen.backends.arm.run.cpu import OPERANDS, RETURN_ADDRESS, STACK, Registers, Run
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.library import C_FLAGS, cached_library
from fieldgen.support.errors import CheckFailed, MachineFault, MissingProgram

SOURCES = Path(__file__).with_name("hooks")
_WAY_OUT = "Install it with `pip install 'unicorn>=2.1.4,<3'`, or install fieldgen with its extra `arm`."
_INSTRUCTION_LIMIT = 4_000_000_000  # some times the longest legitimate run
_GENERAL = R[: LR.number + 1]


class _Span(ctypes.Structure):
    _fields_ = (("start", ctypes.c_uint32), ("length", ctypes.c_uint32))


class _Setup(ctypes.Structure):
    _fields_ = (
        *((name, _Span) for name in ("image", "operands", "stack")),
        *((name, ctypes.c_uint32) for name in ("return_address", "yield_hook", "has_cycles", "finishes_early")),
        ("instruction_limit", ctypes.c_uint64),
    )


class _Progress(ctypes.Structure):
    _fields_ = (
        ("vectors", ctypes.c_uint64 * 32),
        ("general", ctypes.c_uint32 * len(_GENERAL)),
        *((name, ctypes.c_uint32) for name in ("flags", "address", "lowest")),
        *((name, ctypes.c_uint64) for name in ("cycles", "instructions", "path", "addresses", "yield_gap")),
    )


class Emulator:
    """A `Cpu`."""

    def __init__(self, chip: Chip, image: Image, instruction_limit: int = _INSTRUCTION_LIMIT) -> None:
        self.chip, self._image, self._library = chip, image, _library()
        scratch, preserved = abi.vector_registers(chip)
        self._vectors = sorted(scratch + preserved)
        start, contents = _flash(image)
        setup = _Setup(_Span(start, len(contents)), *(_Span(ram.start, len(ram)) for ram in (OPERANDS, STACK)))
        setup.return_address, setup.instruction_limit = RETURN_ADDRESS, instruction_limit
        setup.yield_hook = image.symbols.get(chip.yield_hook or "-", range(0)).start
        setup.has_cycles, setup.finishes_early = chip.has_cycles, chip.finishes_early
        core = "iwmmxt" if chip.vectors == "wmmx" else chip.cpu
        self._machine = self._library.machine_new(core.encode(), setup, contents)
        if self._machine is None:
            raise MissingProgram(f"This Unicorn cannot start as the {chip.description}. {_WAY_OUT}")
        weakref.finalize(self, self._library.machine_free, self._machine)
        self._ram, self._buffers = (
            self._library.machine_ram(self._machine),
            self._library.machine_buffers(self._machine),
        )

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(self._pointer(address, length), length)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(self._pointer(address, len(data)), data, len(data))

    def run(self, symbol: str, registers: Registers, buffers: Sequence[range] | None = None) -> Run:
        ctypes.memset(self._buffers, False, len(OPERANDS))
        for buffer in [OPERANDS] if buffers is None else buffers:
            allowed = range(max(buffer.start, OPERANDS.start), min(buffer.stop, OPERANDS.stop))
            ctypes.memset(self._buffers + allowed.start - OPERANDS.start, True, len(allowed))
        vectors, general = (tuple(registers.values.get(r, 0) for r in bank) for bank in (self._vectors, _GENERAL))
        p = _Progress(vectors, general, registers.flags, self._image.pointer(symbol))
        if cause := self._library.machine_run(self._machine, p):
            raise MachineFault(f"{cause.decode()}, at {self._image.describe(p.address)}")
        values = dict(zip(_GENERAL, p.general, strict=True)) | dict(zip(self._vectors, p.vectors, strict=False))
        cycles, yield_gap = p.cycles if self.chip.has_cycles else None, p.yield_gap if self.chip.yield_hook else None
        return Run(Registers(values, p.flags), cycles, p.instructions, p.lowest, p.path, p.addresses, yield_gap)

    def profile(self) -> dict[str, int]:
        """The cycles of all runs so far, or else their instructions, by the function that they belong to."""
        spans = self._image.extents.items()
        spent = {name: self._library.machine_spent(self._machine, span.start, len(span)) for name, span in spans}
        return {name: cycles for name, cycles in spent.items() if cycles}

    def _pointer(self, address: int, length: int) -> int:
        if not any(ram.start <= address <= address + length <= ram.stop for ram in (OPERANDS, STACK)):
            raise ValueError(f"{length} bytes at {address:#x} are not all in RAM")
        return int(self._ram + address - OPERANDS.start)


def _flash(image: Image) -> tuple[int, bytes]:
    """Where it starts, and what it holds."""
    start, contents = min(image.sections), b""
    for address, data in sorted(image.sections.items()):
        if address >= OPERANDS.start:
            raise CheckFailed("it takes static RAM, which nothing sets up here; make the data const")
        contents = contents.ljust(address - start, b"\0") + data
    return start, contents


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(build_library()))
    except OSError as error:
        raise MissingProgram(f"Unicorn cannot be loaded: {error}. {_WAY_OUT}") from None
    machine, word = ctypes.c_void_p, ctypes.c_uint32
    library.machine_new.argtypes = [ctypes.c_char_p, ctypes.POINTER(_Setup), ctypes.c_char_p]
    library.machine_new.restype = machine
    library.machine_free.argtypes, library.machine_free.restype = [machine], None
    library.machine_ram.argtypes, library.machine_ram.restype = [machine], ctypes.c_void_p
    library.machine_buffers.argtypes, library.machine_buffers.restype = [machine], ctypes.c_void_p
    library.machine_spent.argtypes, library.machine_spent.restype = [machine, word, word], ctypes.c_uint64
    library.machine_run.argtypes, library.machine_run.restype = [machine, ctypes.POINTER(_Progress)], ctypes.c_char_p
    return library


def build_library() -> Path:
    return linked_with_unicorn("arm-simulator", sorted(SOURCES.glob("*.[ch]")))


def linked_with_unicorn(name: str, sources: Sequence[Path]) -> Path:
    """Only the headers and the shared library of Unicorn's package are used, so it is never imported."""
    spec = importlib.util.find_spec("unicorn")
    if spec is None or spec.origin is None:
        raise MissingProgram(f"ARM code runs on Unicorn, which is not installed. {_WAY_OUT}")
    package = Path(spec.origin).parent
    # A distribution's package leaves both to the system.
    shared = next((str(path) for path in sorted(package.glob("lib/libunicorn.*")) if path.suffix != ".a"), "-lunicorn")
    flags = (*C_FLAGS, f"-I{package / 'include'}", shared, f"-Wl,-rpath,{package / 'lib'}")
    return cached_library(name, sources, flags, f"It needs Unicorn. {_WAY_OUT}")
