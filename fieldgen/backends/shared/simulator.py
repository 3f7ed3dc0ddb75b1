"""Drives a simulator that is written in C. Each exports `machine_new`, and the functions in `_SIGNATURES`."""

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fieldgen.backends.shared.image import Image
from fieldgen.support.errors import MachineFault, MissingProgram

POINTER, WORD = ctypes.c_void_p, ctypes.c_uint32
Signatures = Mapping[str, tuple[Any, ...]]  # the type of the result, and then those of the parameters

_SIGNATURES: Signatures = {
    "machine_free": (None, POINTER),
    "machine_ram": (POINTER, POINTER),
    "machine_map": (None, POINTER, WORD, WORD, ctypes.c_int),  # gives an address and a length to a region
    "machine_spent": (ctypes.c_uint64, POINTER, WORD, WORD),
    "machine_run": (ctypes.c_char_p, POINTER, POINTER),  # returns the cause of a fault
}
_UNMAPPED = 0  # the region that may not be touched


def load_library(path: Path, signatures: Signatures, name: str, way_out: str) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise MissingProgram(f"{name} cannot be loaded: {error}. {way_out}") from None
    for symbol, (result, *parameters) in {**_SIGNATURES, **signatures}.items():
        function = getattr(library, symbol)
        function.restype, function.argtypes = result, parameters
    return library


class Simulator:
    """The part of a `Cpu` that knows no registers."""

    _operands_region = 1

    def __init__(
        self, library: ctypes.CDLL, machine: int, image: Image, operands: range, stack: range, *, origin: int = 0
    ) -> None:
        """It takes over the `machine`, whose `machine_ram` points at the address `origin`."""
        self._library, self._machine, self._image, self._operands = library, machine, image, operands
        weakref.finalize(self, library.machine_free, machine)
        self._address_zero: int = library.machine_ram(machine) - origin
        self._ram = range(operands.start, stack.stop)

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(self._pointer(address, length), length)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(self._pointer(address, len(data)), data, len(data))

    def profile(self) -> dict[str, int]:
        """The cycles of all runs so far, by the function whose own instructions took them."""
        spans = self._image.extents.items()
        spent = {name: self._library.machine_spent(self._machine, span.start, len(span)) for name, span in spans}
        return {name: cycles for name, cycles in spent.items() if cycles}

    def _map(self, addresses: range, region: int) -> None:
        self._library.machine_map(self._machine, addresses.start, len(addresses), region)

    def _execute(self, progress: ctypes.Structure, buffers: Sequence[range] | None) -> None:
        """`progress` has the registers before and after, and the `address` of any fault."""
        operands = self._operands
        self._map(operands, _UNMAPPED)
        for buffer in [operands] if buffers is None else buffers:
            self._map(range(max(buffer.start, operands.start), min(buffer.stop, operands.stop)), self._operands_region)
        if cause := self._library.machine_run(self._machine, ctypes.byref(progress)):
            raise MachineFault(f"{cause.decode()}, at {self._image.describe(progress.address)}")

    def _pointer(self, address: int, length: int) -> int:
        if not self._ram.start <= address <= address + length <= self._ram.stop:
            raise ValueError(f"{length} bytes at {address:#x} are not all in RAM")
        return self._address_zero + address
