"""Runs an emitted directory on the native simulator, or on mspsim."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fieldgen.backends.base import Build, Loaded
from fieldgen.backends.msp430.abi import EABI, MSPGCC
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.encoding import fingerprint, unlinked
from fieldgen.backends.msp430.run.adapters import AS_IF_MSPGCC, adapters
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.cpu import STACK, Cpu, MemoryMap, memory_map
from fieldgen.backends.msp430.run.mspsim import Mspsim
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import Toolchain, linker_script
from fieldgen.backends.shared.fingerprints import Addresses, Links
from fieldgen.backends.shared.harness import Booted, Entry, SimulatedHarness
from fieldgen.backends.shared.image import Image
from fieldgen.checks.machine import FILL
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.support.errors import BadInput, CheckFailed
from fieldgen.support.yamlfile import excerpt, suggest

SIMULATORS = ("native", "mspsim")


@dataclass(frozen=True)
class _Harness(SimulatedHarness[Chip, Toolchain]):
    boot: Callable[..., Cpu] | None = None  # from an image and its `memory`, if that is not for the native simulator
    place: str = "the native simulator"
    has_pairing: bool = False

    @property
    def allows_workers(self) -> bool:
        """mspsim is one process, behind one pipe."""
        return self.boot is None

    @staticmethod
    def _compile(chip: Chip, toolchain: Toolchain, sources: Sequence[Path], flags: Sequence[str]) -> list[Path]:
        if chip.abi is not MSPGCC:
            return toolchain.compile_all(sources, {".c": flags, ".S": flags})
        renaming, assembly = adapters(source for source in sources if source.suffix == ".S")
        header = toolchain.write("adapters.h", renaming)
        by_suffix = {".c": [*flags, "-include", str(header)], ".S": [*flags, *AS_IF_MSPGCC]}
        return [*toolchain.compile_all(sources, by_suffix), toolchain.assemble("adapters", assembly)]

    def load(self, entry: Entry, *functions: str) -> Loaded:
        try:
            return super().load(entry, *functions)
        except CheckFailed:
            size = 0
            with suppress(CheckFailed):  # as when a function is absent, which the first error names
                size = self.flash([symbol_name(entry.prefix if entry else "fg_", function) for function in functions])
            if size <= (room := len(self._memory(entry, functions[0]).code)):
                raise
        raise CheckFailed(
            f"it takes {size:,} bytes of flash, and 16-bit addresses leave {room:,} beside its RAM. "
            "Emit it with --max-flash or --optimize size, or for an MSP430X with --memory-model large."
        )

    def _linker_script(self, entry: Entry, function: str) -> str:
        return linker_script(self._memory(entry, function).code)

    def _boot(self, image: Image, prefix: str, entry: Entry, function: str) -> Booted:
        cpu = (self.boot or partial(NativeCpu, self.chip))(image, memory=self._memory(entry, function))
        abi = EABI if self.chip.abi is MSPGCC and _is_in_c(entry, function) else None
        return Caller(cpu, prefix, image.pointer(FILL), abi), cpu.profile if isinstance(cpu, NativeCpu) else dict

    def _own_size(self, image: Image) -> int:
        stand_ins = filter(None, (FILL, self.chip.yield_hook))
        return image.size - sum(len(image.extents.get(symbol, ())) for symbol in stand_ins)

    def _fingerprint(self, code: bytes, links: Links, address: int, addresses: Addresses) -> str:
        return fingerprint(unlinked(code, links, addresses))

    def _memory(self, entry: Entry, function: str) -> MemoryMap:
        stated_stack = max(entry.curve.stack.values()) if isinstance(entry, SetEntry) and entry.curve else 0
        is_deep = _is_in_c(entry, function) and (self.has_pairing or stated_stack > len(STACK))
        return memory_map(self.chip, is_deep=is_deep, is_wide=isinstance(entry, CipherEntry))


def _is_in_c(entry: Entry, function: str) -> bool:
    return not isinstance(entry, SetEntry) or function not in entry.routines


@contextmanager
def open_harness(chip: Chip, sources: Sequence[Path], build: Build) -> Iterator[_Harness]:
    if build.simulator not in SIMULATORS:
        raise BadInput(f"unknown simulator '{excerpt(build.simulator)}'; {suggest(build.simulator, SIMULATORS)}")
    with ExitStack() as cleanup:
        boot = cleanup.enter_context(closing(Mspsim(chip))).load if build.simulator == "mspsim" else None
        harness = cleanup.enter_context(_Harness.built(chip, Toolchain, sources, build))
        yield replace(harness, boot=boot, place=f"the {build.simulator} simulator", has_pairing=build.has_pairing)
