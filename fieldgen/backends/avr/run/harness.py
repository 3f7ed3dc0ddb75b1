"""Builds an emitted directory with the real toolchain, and loads its functions into simavr one at a time."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.encoding import linked_name, unlinked
from fieldgen.backends.avr.run.caller import Caller
from fieldgen.backends.avr.run.cpu import SHALLOW_STACK, STACK
from fieldgen.backends.avr.run.simavr import Simavr, build_library
from fieldgen.backends.avr.run.toolchain import Toolchain
from fieldgen.backends.base import Build, Loaded
from fieldgen.backends.shared.fingerprints import Addresses, Links, altered, fingerprint
from fieldgen.backends.shared.harness import CompiledDirectory
from fieldgen.backends.shared.image import Image
from fieldgen.checks.machine import FILL, RANDOM_SOURCE
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt

_SIMULATORS = ("native", "simavr")  # one and the same
_BARE_RETURN = '.section .text.{0}, "ax"\n.global {0}\n{0}: ret\n.size {0}, 2\n'
# A function pointer reaches only the first 128 KiB.
_FILL_ENTRY = f"{FILL}_entry"
_JUMP_TO_FILL = (
    f'.section .trampolines.fill, "ax"\n.global {_FILL_ENTRY}\n{_FILL_ENTRY}: jmp {FILL}\n.size {_FILL_ENTRY}, 4\n'
)


@dataclass(frozen=True)
class _Harness(CompiledDirectory[Toolchain]):
    chip: Chip
    stand_ins: list[str]  # for the firmware's own functions
    place = "simavr"

    def load(self, entry: SetEntry | CipherEntry | None, *functions: str) -> Loaded:
        prefix = entry.prefix if entry else "fg_"
        first, *others = (symbol_name(prefix, function) for function in functions)
        image = Image.load(self.toolchain.link(self.objects, first, [*others, _FILL_ENTRY]))
        stack = SHALLOW_STACK if isinstance(entry, CipherEntry) else STACK
        cpu, fill = Simavr(self.chip, image, stack=stack), image.symbols[_FILL_ENTRY].start // 2
        return Loaded(
            Caller(cpu, prefix, fill, has_short_enums=self.toolchain.has_short_enums, stack=stack),
            image.size - sum(len(image.symbols.get(symbol, ())) for symbol in self.stand_ins),
            _altered(entry, image) if isinstance(entry, SetEntry) and not self.toolchain.relaxes else [],
            cpu.profile,
            self.toolchain.relaxes,
        )


def _altered(entry: SetEntry, image: Image) -> list[str]:
    def linked_fingerprint(code: bytes, links: Links, address: int, addresses: Addresses) -> str:
        return fingerprint(unlinked(code, links, addresses), links)

    return altered(entry, image, linked_fingerprint, lambda link: linked_name(link)[0])


@contextmanager
def open_harness(chip: Chip, sources: Sequence[Path], build: Build) -> Iterator[_Harness]:
    if build.simulator not in _SIMULATORS:
        raise BadInput(f"the AVR has no simulator '{excerpt(build.simulator)}', only simavr; leave --simulator out")
    with tempfile.TemporaryDirectory(prefix="fieldgen-") as scratch:
        toolchain = Toolchain(chip, Path(scratch), build.compiler, build.flags)
        build_library()  # so that a missing simavr is reported before anything is compiled
        objects = toolchain.compile_all(sources, {".c": build.flags, ".S": build.flags})
        hooks = [chip.yield_hook] if chip.yield_hook else []
        stand_ins = toolchain.assemble("stand_ins", _JUMP_TO_FILL + "".join(map(_BARE_RETURN.format, hooks)))
        objects += [toolchain.compile(RANDOM_SOURCE), stand_ins]
        yield _Harness(
            toolchain, {source.name: source for source in sources}, objects, chip, [FILL, _FILL_ENTRY, *hooks]
        )
