"""The part of a `Harness` that runs no code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from fieldgen.backends.shared.toolchain import Gcc
from fieldgen.interface.functions import Kind
from fieldgen.interface.manifest import CipherEntry, SetEntry

T = TypeVar("T", bound=Gcc)


@dataclass(frozen=True)
class CompiledDirectory(Generic[T]):
    """A backend adds `place` and `load`."""

    toolchain: T
    sources: dict[str, Path]  # by name
    objects: list[Path]

    def check_header(self, entry: SetEntry | CipherEntry) -> None:
        self.toolchain.check_syntax(size_assertions(entry), self.sources[f"fg_{entry.name}.h"])

    def flash(self, symbols: Sequence[str]) -> int:
        return self.toolchain.size(self.objects, symbols)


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
