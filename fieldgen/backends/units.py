"""What back ends hand to the emitter: files as data, which the emitter renders once and fitting only measures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fieldgen.interface.functions import Function
from fieldgen.support.rendering import Context, Template, render

# Preprocessor conditions with their messages. The first that holds stops the build, unless its message is empty.
Checks = list[tuple[str, str]]


@dataclass(frozen=True)
class UnitRoutine:
    symbol: str
    function: Function
    size: int
    references: frozenset[str]  # the symbols of the routines that it calls, and of the constants that it uses
    contract: Sequence[str]  # the paragraphs of the comment above it
    listing: Callable[[], Iterable[str]]  # prints its instructions, which only a file that is written needs


class UnitConstant(NamedTuple):
    symbol: str
    words: Sequence[int]
    alignment: int


@dataclass(frozen=True)
class Style:
    """What one target's assembly files have around their routines."""

    convention: str  # says whom the code is for
    counting: str  # says what the figures in the contracts count
    checks: Checks
    preamble: Sequence[str]  # blocks of directives and macros
    code_alignment: int
    code_flags: str = "ax"
    constant_section: str = ".rodata"
    type_sigil: str = "@"  # starts the name of a symbol's or section's type; % where @ would start a comment
    # Whether the code may go into a shared library, where no other object's symbol may replace a routine that it calls.
    sets_visibility: bool = False


class Section(NamedTuple):
    """What a linker keeps or drops as a whole: one routine or one constant."""

    size: int  # with the padding that its alignment can cost
    references: frozenset[str] = frozenset()


@dataclass(frozen=True)
class AssemblyUnit:
    """One `.S` file."""

    summary: Sequence[str]
    prefix: str  # of the symbols of the set that it belongs to, if any
    style: Style
    word_bits: int
    routines: Sequence[UnitRoutine]
    constants: Sequence[UnitConstant]

    @property
    def sections(self) -> dict[str, Section]:
        """By symbol."""
        code = {r.symbol: Section(_padded(r.size, self.style.code_alignment), r.references) for r in self.routines}
        word_bytes = self.word_bits // 8
        return code | {c.symbol: Section(_padded(len(c.words) * word_bytes, c.alignment)) for c in self.constants}

    def text(self, context: Context) -> str:
        return render("assembly.S", **context, unit=self)


File = str | Template | AssemblyUnit  # a string is copied as it is
Files = Mapping[str, File]  # by name


def assembly_units(files: Files) -> list[AssemblyUnit]:
    return [file for _, file in sorted(files.items()) if isinstance(file, AssemblyUnit)]


def _padded(size: int, alignment: int) -> int:
    return size + -size % alignment
