"""Runs code on the user's copy of mspsim, Contiki's simulator, through MspsimBridge.java."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import RETURN_ADDRESS, MemoryMap, Run, memory_map
from fieldgen.backends.msp430.run.native import INSTRUCTION_LIMIT
from fieldgen.backends.shared.image import Image
from fieldgen.support.errors import BadInput, MachineFault, MissingProgram

_BRIDGE = Path(__file__).with_name("MspsimBridge.java")
_MULTIPLIER_BASE = 0x130
_MEMORY_BYTES = 1 << 16

_GET_JAR = "Build mspsim.jar from Contiki-NG's stand-alone mspsim, and set MSPSIM_JAR to its path."
_GET_JAVA = "Install a JDK, version 11 or later (on Debian: `apt-get install default-jdk-headless`)."


class Mspsim:
    """One Java process, which is slow to start, and so serves any number of images. It must be closed."""

    def __init__(self, chip: Chip, *, instruction_limit: int = INSTRUCTION_LIMIT) -> None:
        _check_chip(chip)
        self.chip, self.instruction_limit = chip, instruction_limit
        jar = find_jar()
        command = [_find_java(), "-cp", str(jar), str(_BRIDGE)]
        with contextlib.ExitStack() as cleanup:
            # A file, since a pipe that nobody reads could fill and block Java.
            self._complaints = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            self._java = cleanup.enter_context(
                subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._complaints, text=True
                )
            )
            cleanup.callback(self._java.kill)  # it may be in the middle of a long run
            self._reply(f"Java could not start mspsim from {jar}. {_GET_JAR} {_GET_JAVA}")
            self._cleanup = cleanup.pop_all()

    def load(self, image: Image, memory: MemoryMap | None = None) -> "MspsimCpu":
        """A new chip with memory of its own. It works until this process is closed."""
        return MspsimCpu(self, image, memory or memory_map(self.chip))

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._cleanup.close()

    def request(self, verb: str, *numbers: int) -> list[str]:
        """The words of the bridge's reply."""
        assert self._java.stdin
        with contextlib.suppress(BrokenPipeError):  # the missing reply reports it, with Java's reason
            print(verb, *numbers, file=self._java.stdin, flush=True)
        return self._reply("mspsim ended unexpectedly.")

    def _reply(self, failure: str) -> list[str]:
        assert self._java.stdout
        for line in self._java.stdout:
            if line.startswith(("ok", "fault")):  # the JVM's own warnings come this way too
                return str(line).split()
        self._java.wait()
        self._complaints.seek(0)
        raise MissingProgram("\n".join([failure, *self._complaints.read().splitlines()[:3]]))


class MspsimCpu:
    """A Cpu inside an Mspsim process. It has none of the native simulator's checks on the multiplier or the stack."""

    def __init__(self, process: Mspsim, image: Image, memory: MemoryMap) -> None:
        self.chip, self.memory_map, self._process = process.chip, memory, process
        self._image, self.modes = image, 0
        self._handle = int(process.request("new", memory.operands.start, memory.stack.stop)[1])
        for address, data in image.sections.items():
            self.write(address, data)

    def read(self, address: int, length: int) -> bytes:
        _check_span(address, length)
        return bytes(map(int, self._process.request("read", self._handle, address, length)[1:]))

    def write(self, address: int, data: bytes) -> None:
        _check_span(address, len(data))
        self._process.request("write", self._handle, address, *data)

    def run(self, symbol: str, registers: Sequence[int], buffers: Sequence[range] | None = None) -> Run:
        start, limit = self._image.symbols[symbol].start, self._process.instruction_limit
        status, *words = self._process.request("run", self._handle, RETURN_ADDRESS, limit, start, *registers[1:])
        if status == "fault":
            raise MachineFault(f"mspsim: {' '.join(words[1:])}, at {self._image.describe(int(words[0]))}")
        cycles, instructions, lowest_sp, path, *final = map(int, words)
        # mspsim keeps 20 bits in every register, even on the classic core.
        return Run(tuple(value & 0xFFFF for value in final), cycles, instructions, lowest_sp, path)


def _check_span(address: int, length: int) -> None:
    if not 0 <= address <= address + length <= _MEMORY_BYTES:
        raise ValueError(f"{length} bytes at {address:#x} are not all in the 16-bit address space")


def _check_chip(chip: Chip) -> None:
    if chip.multiplier_bits == 32:
        reason = "its MPY32 does not accumulate correctly"
    elif chip.extended:
        reason = "it times MSP430X cores by the classic table and gets some of their instructions wrong"
    elif chip.multiplier_bits and chip.multiplier_base != _MULTIPLIER_BASE:
        reason = f"it is set up as a part with the 16-bit multiplier at {_MULTIPLIER_BASE:#x}"
    else:
        return
    raise BadInput(
        f"mspsim cannot judge code for the {chip.part or 'part'}: {reason}. "
        "Use the native simulator, or the target msp430."
    )


def find_jar() -> Path:
    name = os.environ.get("MSPSIM_JAR")
    if not name:
        raise MissingProgram(f"MSPSIM_JAR is not set. {_GET_JAR}")
    if not Path(name).is_file():
        raise MissingProgram(f"MSPSIM_JAR is {name}, which is not a file. {_GET_JAR}")
    return Path(name)


def _find_java() -> str:
    java = shutil.which("java")
    if java is None:
        raise MissingProgram(f"mspsim needs java, which is not on PATH. {_GET_JAVA}")
    return java
