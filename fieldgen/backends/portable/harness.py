"""Builds an emitted directory with this computer's compiler, and calls its functions in a process of their own."""

import os
import shlex
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fieldgen.backends.base import Build, Loaded
from fieldgen.backends.shared.harness import size_assertions
from fieldgen.backends.shared.toolchain import compile_each, own_folder, run_compiler
from fieldgen.checks import hashes
from fieldgen.checks.machine import FILL, RANDOM_SOURCE, Noise, Outcome
from fieldgen.interface.functions import Function, Kind
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.support.errors import BadInput, MachineFault
from fieldgen.support.host import host_compiler

_DRIVER = Path(__file__).with_name("driver.c")
_SHARED_HEADERS = ("fg_drbg.h", "fg_hmac.h", "fg_sha256.h", "fg_sha512.h")
_MOST_ARGUMENTS = 8


class _Process:
    """A `Machine`. An address is an offset into the driver's memory."""

    ram, int_bits, size_max = range(0x10, 0x40000), 32, 0xFFFFFFFF

    def __init__(self, program: Path, functions: Sequence[Function], cleanup: ExitStack) -> None:
        self._numbers = {function.name: number for number, function in enumerate(functions)}
        self._memory, self._program, self._cleanup = bytearray(self.ram.start), program, cleanup
        self._drivers: dict[int, subprocess.Popen[bytes]] = {}  # by the process that started each

    def read(self, address: int, length: int) -> bytes:
        return bytes(self._memory[address : address + length])

    def write(self, address: int, data: bytes) -> None:
        self._memory.extend(bytes(max(address + len(data) - len(self._memory), 0)))
        self._memory[address : address + len(data)] = data

    def call(
        self, function: Function, arguments: Sequence[int], noise: Noise, buffers: Sequence[range] | None = None
    ) -> Outcome:
        size, driver = len(self._memory), self._drivers.get(os.getpid()) or self._start()
        assert driver.stdin and driver.stdout
        spans = [n for span in ([range(size)] if buffers is None else buffers) for n in (span.start, len(span))]
        request = [self._numbers[function.name], size, *_padded(arguments, 1), *_padded(spans, 2)]
        with suppress(BrokenPipeError):  # the missing reply reports it
            driver.stdin.write(struct.pack(f"={len(request)}I", *request) + self._memory)
            driver.stdin.flush()
        if len(reply := driver.stdout.read(4 + size)) < 4 + size:
            status, complaint = driver.wait(), self._log.read_text(errors="replace")
            self.stop()
            raise MachineFault(f"the program ended with status {status}\n{complaint}".strip())
        self._memory[:] = reply[4:]
        return Outcome(*struct.unpack_from("=I", reply))

    def stop(self) -> None:
        """The next call starts the program again."""
        if driver := self._drivers.pop(os.getpid(), None):
            driver.kill()
            driver.wait()

    @property
    def _log(self) -> Path:
        return self._program.with_suffix(f".{os.getpid()}.log")

    def _start(self) -> subprocess.Popen[bytes]:
        """A worker starts a driver of its own, which ends when the worker's end of the pipe closes."""
        with self._log.open("wb") as log:
            driver = subprocess.Popen([self._program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self._drivers[os.getpid()] = self._cleanup.enter_context(driver)
        self._cleanup.callback(driver.kill)
        return driver


@dataclass
class _Harness:
    compiler: list[str]
    scratch: Path
    cleanup: ExitStack
    objects: list[Path] = field(default_factory=list)
    _processes: dict[str, _Process] = field(default_factory=dict)
    place, allows_workers = "this computer", True

    def check_header(self, entry: SetEntry | CipherEntry) -> None:
        self.compile(self.written("check.c", f'#include "fg_{entry.name}.h"\n{size_assertions(entry)}'))

    def load(self, entry: SetEntry | CipherEntry | None, *functions: str) -> Loaded:
        prefix = entry.prefix if entry else "fg_"
        if prefix not in self._processes:
            offered = [*(entry.functions if entry else hashes.FUNCTIONS)]
            offered += entry.selftest_functions if entry else []
            headers, folder = [f"fg_{entry.name}.h"] if entry else _SHARED_HEADERS, own_folder(self.scratch)
            (folder / "calls.inc").write_text(_calls(headers, prefix, offered))
            program = folder / f"{prefix}driver"
            run_compiler(self.compiler, f"-I{folder}", _DRIVER, *self.objects, "-o", program)
            self._processes[prefix] = _Process(program, offered, self.cleanup)
        return Loaded(self._processes[prefix], None, [])

    def flash(self, symbols: Sequence[str]) -> None:
        return None

    def written(self, name: str, text: str) -> Path:
        (path := self.scratch / name).write_text(text)
        return path

    def compile(self, source: Path) -> Path:
        run_compiler(self.compiler, "-c", source.absolute(), "-o", output := self.scratch / f"{source.name}.o")
        return output


@contextmanager
def open_harness(sources: Sequence[Path], build: Build, hook: str | None) -> Iterator[_Harness]:
    """CC names the usual compiler, and CFLAGS adds to the flags."""
    if build.simulator != "native":
        raise BadInput("the target c runs on this computer, and on no simulator; leave --simulator out")
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fieldgen-")))
        includes = [f"-I{scratch}", f"-I{sources[0].parent.absolute()}"]
        compiler = [
            *(build.compiler or host_compiler()),
            *build.flags,
            *shlex.split(os.environ.get("CFLAGS", "")),
            *includes,
        ]
        harness = _Harness(compiler, scratch, cleanup)
        hooks = [harness.written("hook.c", f"void {hook}(void);\nvoid {hook}(void) {{}}\n")] if hook else []
        harness.objects += compile_each(
            harness.compile, [s for s in (*sources, RANDOM_SOURCE, *hooks) if s.suffix == ".c"]
        )
        yield harness


def _padded(numbers: Sequence[int], per_argument: int) -> list[int]:
    return [*numbers, *[0] * (per_argument * _MOST_ARGUMENTS - len(numbers))]


def _calls(headers: Sequence[str], prefix: str, functions: Sequence[Function]) -> str:
    def argument(index: int, kind: Kind) -> str:
        if kind is Kind.RNG:
            fill = f"memory[a[{index}]] | memory[a[{index}] + 1] ? {FILL} : NULL"  # as `fill_for` does
            return f"a[{index}] ? &(fg_rng){{{fill}, POINTER(a[{index}])}} : NULL"
        if kind is Kind.SIZE:  # with its sign extended, to reach SIZE_MAX
            return f"(size_t)(int32_t)a[{index}]"
        return f"POINTER(a[{index}])" if kind.is_pointer else f"({kind.content.value})a[{index}]"

    lines = [*(f'#include "{header}"' for header in headers), "static uint32_t call(uint32_t n, const uint32_t *a) {"]
    for number, function in enumerate(functions):
        call = (
            f"{prefix}{function.name}({', '.join(argument(*each) for each in enumerate(function.parameters.values()))})"
        )
        lines.append(f"if (n == {number}) {'' if function.returns == 'void' else 'return (uint32_t)'}{call};")
    return "\n".join([*lines, "return 0; }\n"])
