"""Builds an emitted directory with the real toolchain, and loads its functions into Unicorn one at a time."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.encoding import unlinked
from fieldgen.backends.arm.run.caller import Caller
from fieldgen.backends.arm.run.emulator import Emulator, build_library
from fieldgen.backends.arm.run.toolchain import STAND_INS, Toolchain, own_size
from fieldgen.backends.base import Build, Loaded
from fieldgen.backends.shared.fingerprints import Addresses, Links, altered, fingerprint
from fieldgen.backends.shared.harness import CompiledDirectory
from fieldgen.backends.shared.image import Image
from fieldgen.checks.machine import FILL, RANDOM_SOURCE
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt

_SIMULATORS = ("native", "unicorn")  # one and the same
_BARE_RETURN = """
.syntax unified
.{state}
.section {section}, "ax", %progbits
.balign 4
.global {name}
.type {name}, %function
{name}: bx lr
.size {name}, . - {name}
"""


@dataclass(frozen=True)
class _Harness(CompiledDirectory[Toolchain]):
    chip: Chip
    place = "Unicorn"

    def load(self, entry: SetEntry | CipherEntry | None, *functions: str) -> Loaded:
        prefix = entry.prefix if entry else "fg_"
        first, *others = (symbol_name(prefix, function) for function in functions)
        image = Image.load(self.toolchain.link(self.objects, first, [*others, FILL]))
        field = entry if isinstance(entry, SetEntry) else None
        cpu, changed = Emulator(self.chip, image), altered(field, image, self._linked_fingerprint) if field else []
        may_leak = self.chip.allows_cache_leaks and not (field and field.kind == "prime")
        caller = Caller(cpu, prefix, image.pointer(FILL), may_leak=may_leak)
        return Loaded(caller, own_size(image), changed, cpu.profile)

    def _linked_fingerprint(self, code: bytes, links: Links, address: int, addresses: Addresses) -> str:
        return fingerprint(unlinked(code, links, address, addresses, self.chip), links)


@contextmanager
def open_harness(chip: Chip, sources: Sequence[Path], build: Build) -> Iterator[_Harness]:
    if build.simulator not in _SIMULATORS:
        raise BadInput(f"ARM has no simulator '{excerpt(build.simulator)}', only unicorn; leave --simulator out")
    with tempfile.TemporaryDirectory(prefix="fieldgen-") as scratch:
        toolchain = Toolchain(chip, Path(scratch), build.compiler, build.flags)
        build_library()  # so that a missing Unicorn is reported before anything is compiled
        objects = toolchain.compile_all(sources, {".c": build.flags, ".S": build.flags})
        objects.append(toolchain.compile(RANDOM_SOURCE, ("-O2", "-fno-lto")))  # or it might leave its section
        if chip.yield_hook:
            text = _BARE_RETURN.format(
                name=chip.yield_hook, section=STAND_INS, state="thumb" if chip.is_thumb else "arm"
            )
            objects.append(toolchain.assemble("stand_ins", text))
        yield _Harness(toolchain, {source.name: source for source in sources}, objects, chip)
