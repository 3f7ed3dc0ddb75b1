"""Links the target `c` for one of `CORES`, with the compiler's helpers, and traces its calls on Unicorn."""

import ctypes
import re
import struct
import subprocess
import weakref
from functools import cache
from pathlib import Path

from fieldgen.backends.base import Loaded
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.run32.emulator import linked_with_unicorn
from fieldgen.backends.shared.toolchain import Gcc
from fieldgen.checks.machine import FILL, RANDOM_SOURCE, Outcome
from fieldgen.interface.functions import Kind, symbol_name
from fieldgen.support.errors import MachineFault

_FLASH_BYTES, _RETURN_ADDRESS = 0x100000, 0x100
_RAM = range(0x2000_0000, 0x2002_0000)
_ENTRY_SP, _RNG = _RAM.stop - 0x80, _RAM.stop - 8  # the arguments lie between them
_STACK_BYTES = 0x4000
_SCRIPT = "SECTIONS { .text 0x1000 : { *(.text* .rodata* .srodata*) } /DISCARD/ : { *(.ARM.ex* .eh_frame) } }"


class _Tracer(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("engine", "timed", "addressing")),
        *((name, ctypes.c_uint64) for name in ("instructions", "path", "addresses")),
    )


@cache
def _library():
    library = ctypes.CDLL(str(linked_with_unicorn("tracer", [Path(__file__).with_name("tracer.c")])))
    library.tracer_start.restype, library.tracer_get.restype = ctypes.c_bool, ctypes.c_uint32
    library.tracer_run.restype = ctypes.c_char_p
    return library


class TracedMachine:
    """A `Machine`. Its path also covers the operands that decide an instruction's time. Its residue is the stack."""

    ram, int_bits, size_max = _RAM[:0x10000], 32, 0xFFFFFFFF

    def __init__(self, core, elf):
        self.prefix, self._core, self._image = "fg_", core, Image.load(elf)
        self._flash, self._memory = (ctypes.create_string_buffer(size) for size in (_FLASH_BYTES, len(_RAM)))
        for address, data in self._image.sections.items():
            self._flash[address : address + len(data)] = data
        self._tables = _operand_tables(core, elf)
        self._state = _Tracer(None, *map(ctypes.addressof, self._tables))
        self._tracer = ctypes.byref(self._state)
        engine = core.architecture.number, core.mode, core.model
        assert _library().tracer_start(
            self._tracer, *engine, self._flash, _FLASH_BYTES, self._memory, _RAM.start, len(_RAM)
        )
        weakref.finalize(self, _library().tracer_stop, self._tracer)

    def read(self, address, length):
        return self._memory[address - _RAM.start : address - _RAM.start + length]

    def write(self, address, data):
        ctypes.memmove(ctypes.byref(self._memory, address - _RAM.start), data, len(data))

    def call(self, function, arguments, noise, buffers=None):
        architecture, passed, count = self._core.architecture, list(arguments), self._core.argument_registers
        for index, kind in enumerate(function.parameters.values()):
            if kind is Kind.RNG and passed[index]:
                self.write(_RNG, struct.pack("<2I", self._image.pointer(FILL), passed[index]))
                passed[index] = _RNG
        self.write(_ENTRY_SP, struct.pack(f"<{len(passed[count:])}I", *passed[count:]))
        start = self._image.pointer(symbol_name(self.prefix, function.name))
        names = [*architecture.registers][architecture.first_argument :]
        self.write(_ENTRY_SP - _STACK_BYTES, noise.randbytes(_STACK_BYTES))
        values = {name: noise.getrandbits(32) for name in architecture.registers if name != "x0"}
        values |= dict(zip(names, passed[:count], strict=False))
        values |= {architecture.stack_pointer: _ENTRY_SP, architecture.link: _RETURN_ADDRESS | start % 2}
        for name, value in values.items():
            _library().tracer_set(self._tracer, architecture.registers[name], ctypes.c_uint64(value))
        if cause := _library().tracer_run(self._tracer, start, _RETURN_ADDRESS):
            raise MachineFault(cause.decode())
        returned, state = _library().tracer_get(self._tracer, architecture.registers[names[0]]), self._state
        trace = {"instructions": state.instructions, "path": state.path, "addresses": state.addresses}
        return Outcome(returned, **trace, residue=self.read(_ENTRY_SP - _STACK_BYTES, _STACK_BYTES))


def _operand_tables(core, elf):
    architecture, tables = core.architecture, []
    command = [f"{architecture.tools}objdump", "-d", "--no-show-raw-insn", "-M", architecture.listing, elf]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for pattern in (core.timed, architecture.addressing):
        tables.append(table := (ctypes.c_int * _FLASH_BYTES)())
        for address, *names in re.findall(rf"^ *(\w+):\t(?:{pattern})", listing, re.M):
            for at, name in enumerate((name for name in names if name in architecture.registers), int(address, 16)):
                table[at] = architecture.registers[name]
    return tables


class TracedHarness(Gcc):
    """A `Harness`, with the whole directory in one image. GCC links it, and so lends its helpers to clang."""

    def __init__(self, core, compiler, flags, sources, scratch):
        gcc = [f"{core.architecture.tools}gcc", *core.flags]
        clang = ["clang", f"--target={core.architecture.triple}", *core.flags]
        super().__init__(scratch, clang if compiler == "clang" else gcc, linker=gcc)
        objects = self.compile_all([*sources, RANDOM_SOURCE], {".c": flags})
        (script := scratch / "image.ld").write_text(_SCRIPT)
        self._invoke(gcc, "-nostdlib", "-T", script, f"-Wl,-e,{FILL}", *objects, "-lgcc", "-o", scratch / "image.elf")
        self._machine = TracedMachine(core, scratch / "image.elf")

    def check_header(self, entry):
        """The target's own tests do that."""

    def load(self, entry, *functions):
        self._machine.prefix = entry.prefix if entry else "fg_"
        return Loaded(self._machine, None, [])
