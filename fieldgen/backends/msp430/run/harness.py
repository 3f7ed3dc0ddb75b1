"""Builds an emitted directory with the real toolchain, and loads its functions into a simulator one at a time."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fieldgen.backends.base import Loaded
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.encoding import fingerprint, unlinked
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.cpu import Cpu
from fieldgen.backends.msp430.run.image import Image
from fieldgen.backends.msp430.run.mspsim import Mspsim
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import Toolchain
from fieldgen.errors import BadInput
from fieldgen.interface import Kind, symbol_name
from fieldgen.manifest import SetEntry
from fieldgen.yamlfile import excerpt, suggest

SIMULATORS = ("native", "mspsim")


@dataclass(frozen=True)
class _Harness:
    toolchain: Toolchain
    sources: dict[str, Path]
    objects: list[Path]
    boot: Callable[[Image], Cpu]

    def check_header(self, entry: SetEntry) -> None:
        sizes = {
            f"sizeof({entry.prefix}fe)": Kind.IN,
            f"sizeof({entry.prefix}wide)": Kind.WIDE_IN,
            f"{entry.prefix.upper()}FE_BYTES": Kind.BYTES_IN,
        }
        lines = (
            f'_Static_assert({size} == {entry.storage.size(kind)}, "{size} is wrong");' for size, kind in sizes.items()
        )
        header = self.sources[f"fg_{entry.name}.h"]
        self.toolchain.check_syntax("\n".join(lines), header)

    def load(self, entry: SetEntry, function: str) -> Loaded:
        image = Image.load(self.toolchain.link(self.objects, entry.prefix + function))
        names = {*entry.routines, *(link for routine in entry.routines.values() for link in routine.links)}
        linked = {name: symbol for name in names if (symbol := symbol_name(entry.prefix, name)) in image.symbols}
        addresses = {name: image.symbols[symbol].start for name, symbol in linked.items()}
        altered = [
            name
            for name, routine in entry.routines.items()
            if name in linked
            and fingerprint(unlinked(image.contents(linked[name]), routine.links, addresses)) != routine.fingerprint
        ]
        return Loaded(Caller(self.boot(image), entry.prefix), image.size, altered)


@contextmanager
def open_harness(chip: Chip, sources: Sequence[Path], simulator: str) -> Iterator[_Harness]:
    if simulator not in SIMULATORS:
        raise BadInput(f"unknown simulator '{excerpt(simulator)}'; {suggest(simulator, SIMULATORS)}")
    with ExitStack() as cleanup:
        boot: Callable[[Image], Cpu] = partial(NativeCpu, chip)
        if simulator == "mspsim":
            boot = cleanup.enter_context(Mspsim(chip)).load
        toolchain = Toolchain(chip, Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fieldgen-"))))
        objects = [toolchain.compile(source) for source in sources if source.suffix in (".S", ".c")]
        yield _Harness(toolchain, {source.name: source for source in sources}, objects, boot)
