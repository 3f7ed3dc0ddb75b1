"""Builds an emitted directory with the real toolchain, and loads its functions into a simulator one at a time."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fieldgen.backends.base import Build, Loaded
from fieldgen.backends.msp430.abi import EABI, MSPGCC
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.encoding import fingerprint, unlinked
from fieldgen.backends.msp430.run.adapters import AS_IF_MSPGCC, adapters
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.cpu import STACK, Cpu, memory_map
from fieldgen.backends.msp430.run.mspsim import Mspsim
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import Toolchain
from fieldgen.backends.shared.fingerprints import Addresses, Links, altered
from fieldgen.backends.shared.harness import CompiledDirectory
from fieldgen.backends.shared.image import Image
from fieldgen.checks.machine import FILL, RANDOM_SOURCE
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt, suggest

SIMULATORS = ("native", "mspsim")
_BARE_RETURN = '.section .text.{0}, "ax"\n.balign 2\n.global {0}\n{0}: {1}\n.size {0}, 2\n'


@dataclass(frozen=True)
class _Harness(CompiledDirectory[Toolchain]):
    boot: Callable[..., Cpu]  # from an image and its `memory`
    chip: Chip
    stand_ins: list[str]  # for the firmware's own functions
    place: str

    @property
    def has_pairing(self) -> bool:
        return "fg_group.inc" in self.sources

    def load(self, entry: SetEntry | CipherEntry | None, *functions: str) -> Loaded:
        prefix = entry.prefix if entry else "fg_"
        first, *others = (symbol_name(prefix, function) for function in functions)
        is_compiled = not isinstance(entry, SetEntry) or functions[0] not in entry.routines
        is_deep = is_compiled and (self.has_pairing or _stated_stack(entry) > len(STACK))
        memory = memory_map(self.chip, is_deep=is_deep, is_wide=isinstance(entry, CipherEntry))
        image = Image.load(self.toolchain.link(self.objects, first, memory.code, [*others, FILL]))
        cpu = self.boot(image, memory=memory)
        return Loaded(
            Caller(cpu, prefix, image.symbols[FILL].start, EABI if is_compiled and self.chip.abi is MSPGCC else None),
            image.size - sum(len(image.extents.get(symbol, ())) for symbol in self.stand_ins),
            altered(entry, image, _linked_fingerprint) if isinstance(entry, SetEntry) else [],
            cpu.profile if isinstance(cpu, NativeCpu) else dict,
        )


def _linked_fingerprint(code: bytes, links: Links, address: int, addresses: Addresses) -> str:
    return fingerprint(unlinked(code, links, addresses))


@contextmanager
def open_harness(chip: Chip, sources: Sequence[Path], build: Build) -> Iterator[_Harness]:
    if build.simulator not in SIMULATORS:
        raise BadInput(f"unknown simulator '{excerpt(build.simulator)}'; {suggest(build.simulator, SIMULATORS)}")
    with ExitStack() as cleanup:
        boot: Callable[..., Cpu] = partial(NativeCpu, chip)
        if build.simulator == "mspsim":
            boot = cleanup.enter_context(Mspsim(chip)).load
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fieldgen-")))
        toolchain = Toolchain(chip, scratch, build.compiler, build.flags)
        flags, objects = {".S": [*build.flags], ".c": [*build.flags]}, [toolchain.compile(RANDOM_SOURCE)]
        if chip.abi is MSPGCC:
            renaming, assembly = adapters(source for source in sources if source.suffix == ".S")
            (header := scratch / "adapters.h").write_text(renaming)
            flags = {".S": [*build.flags, *AS_IF_MSPGCC], ".c": [*build.flags, "-include", str(header)]}
            objects.append(toolchain.assemble("adapters", assembly))
        objects[:0] = toolchain.compile_all(sources, flags)
        hooks = [chip.yield_hook] if chip.yield_hook else []
        ret = "reta" if chip.abi.is_large else "ret"
        objects += [toolchain.assemble("hook", _BARE_RETURN.format(hook, ret)) for hook in hooks]
        by_name, place = {source.name: source for source in sources}, f"the {build.simulator} simulator"
        yield _Harness(toolchain, by_name, objects, boot, chip, [FILL, *hooks], place)


def _stated_stack(entry: SetEntry | CipherEntry | None) -> int:
    return max(entry.curve.stack.values()) if isinstance(entry, SetEntry) and entry.curve else 0
