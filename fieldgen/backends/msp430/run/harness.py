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
from fieldgen.manifest import SetEntry
from fieldgen.yamlfile import excerpt, suggest

SIMULATORS = ("native", "mspsim")


@dataclass(frozen=True)
class _Harness:
    toolchain: Toolchain
    objects: list[Path]
    boot: Callable[[Image], Cpu]

    def load(self, entry: SetEntry, function: str) -> Loaded:
        image = Image.load(self.toolchain.link(self.objects, entry.prefix + function))
        addresses = {symbol.removeprefix(entry.prefix): span.start for symbol, span in image.symbols.items()}
        altered = [
            name
            for name, routine in entry.routines.items()
            if entry.prefix + name in image.symbols
            and fingerprint(unlinked(image.contents(entry.prefix + name), routine.links, addresses))
            != routine.fingerprint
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
        for header in (source for source in sources if source.suffix == ".h"):
            toolchain.compile(header, ("-x", "c", "-std=c99"))
        objects = [toolchain.compile(source) for source in sources if source.suffix in (".S", ".c")]
        yield _Harness(toolchain, objects, boot)
