"""Builds an emitted directory with the real toolchain, and loads its functions into a simulator one at a time."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

from fieldgen.backends.base import Build, Loaded
from fieldgen.backends.shared.cpu import C
from fieldgen.backends.shared.fingerprints import Addresses, Links, altered
from fieldgen.backends.shared.image import Image
from fieldgen.backends.shared.toolchain import CrossToolchain
from fieldgen.checks.machine import FILL, RANDOM_SOURCE, Machine
from fieldgen.interface.functions import Kind, symbol_name
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt

T = TypeVar("T", bound=CrossToolchain)
Entry = SetEntry | CipherEntry | None  # None for the functions that all sets share
Booted = tuple[Machine, Callable[[], dict[str, int]]]  # and its profile


def require_simulator(build: Build, architecture: str, simulator: str) -> None:
    """For an architecture that has only one, which `native` names too."""
    if build.simulator not in ("native", simulator):
        raise BadInput(
            f"{architecture} has no simulator '{excerpt(build.simulator)}', only {simulator}; leave --simulator out"
        )


@dataclass(frozen=True)
class SimulatedHarness(ABC, Generic[C, T]):
    """A `Harness`, once a back end adds `place`."""

    chip: C
    toolchain: T
    sources: Sequence[Path]
    objects: list[Path]
    fill: ClassVar[str] = FILL  # the symbol through which the random source is called

    @classmethod
    @contextmanager
    def built(
        cls,
        chip: C,
        toolchain_type: Callable[[C, Path, Sequence[str], Sequence[str]], T],
        sources: Sequence[Path],
        build: Build,
    ) -> Iterator[Self]:
        with tempfile.TemporaryDirectory(prefix="fieldgen-") as scratch:
            toolchain = toolchain_type(chip, Path(scratch), build.compiler, build.flags)
            cls._prepare_simulator()
            objects = cls._compile(chip, toolchain, sources, build.flags)
            objects.append(toolchain.compile(RANDOM_SOURCE, ("-O2", "-fno-lto")))  # or it might leave its section
            if toolchain.tools.stand_ins:
                objects.append(toolchain.assemble("stand_ins", toolchain.tools.stand_ins))
            yield cls(chip, toolchain, sources, objects)

    @property
    def allows_workers(self) -> bool:
        return True

    def check_header(self, entry: SetEntry | CipherEntry) -> None:
        (header,) = (source for source in self.sources if source.name == f"fg_{entry.name}.h")
        self.toolchain.check_syntax(size_assertions(entry), header)

    def flash(self, symbols: Sequence[str]) -> int:
        return self.toolchain.size(self.objects, symbols)

    def load(self, entry: Entry, *functions: str) -> Loaded:
        prefix, relaxes = entry.prefix if entry else "fg_", self.toolchain.relaxes
        first, *others = (symbol_name(prefix, function) for function in functions)
        script = self._linker_script(entry, functions[0])
        image = Image.load(self.toolchain.link(self.objects, first, [*others, self.fill], script))
        machine, profile = self._boot(image, prefix, entry, functions[0])
        changed = []
        if isinstance(entry, SetEntry) and not relaxes:
            changed = altered(entry, image, self._fingerprint, self._linked_name)
        return Loaded(machine, self._own_size(image), changed, profile, relaxes)

    @abstractmethod
    def _boot(self, image: Image, prefix: str, entry: Entry, function: str) -> Booted: ...

    @abstractmethod
    def _own_size(self, image: Image) -> int:
        """Without the random source and the stand-ins."""

    @abstractmethod
    def _fingerprint(self, code: bytes, links: Links, address: int, addresses: Addresses) -> str:
        """Of a routine that was linked at `address`."""

    @staticmethod
    def _prepare_simulator() -> object:
        """It is called before anything is compiled, so that a missing simulator is reported at once."""

    @staticmethod
    def _compile(chip: C, toolchain: T, sources: Sequence[Path], flags: Sequence[str]) -> list[Path]:
        return toolchain.compile_all(sources, {".c": flags, ".S": flags})

    def _linked_name(self, link: str) -> str:
        """The routine or constant that a link of the manifest leads to."""
        return link

    def _linker_script(self, entry: Entry, function: str) -> str:
        return self.toolchain.tools.linker_script


def size_assertions(entry: SetEntry | CipherEntry) -> str:
    """C that compiles, after the set's header, just if its sizes are the manifest's."""
    prefix = entry.prefix
    if isinstance(entry, CipherEntry):
        sizes = {f"sizeof({prefix}key)": entry.key_bytes}
    else:
        storage = entry.storage
        sizes = {f"sizeof({prefix}fe)": storage.size(Kind.IN), f"sizeof({prefix}wide)": storage.size(Kind.WIDE_IN)}
    sizes |= entry.macros
    return "".join(f'_Static_assert({name} == {size}, "{name} is wrong");\n' for name, size in sizes.items())
