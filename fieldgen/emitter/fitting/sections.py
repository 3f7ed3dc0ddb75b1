"""What a linker keeps of the assembly, from the sizes and references that the back ends give."""

from collections.abc import Iterable, Mapping

from fieldgen.backends.units import Files, Section, assembly_units

Sections = Mapping[str, Section]  # by the one symbol that each holds


def sections_of(*groups: Files) -> dict[str, Section]:
    units = (unit for files in groups for unit in assembly_units(files))
    return {symbol: section for unit in units for symbol, section in unit.sections.items()}


def kept(sections: Sections, roots: Iterable[str]) -> dict[str, int]:
    """The sizes of the sections that the roots reach. A symbol that is not among them is passed over."""
    sizes: dict[str, int] = {}
    waiting = list(roots)
    while waiting:
        if (symbol := waiting.pop()) in sections and symbol not in sizes:
            sizes[symbol] = sections[symbol].size
            waiting += sections[symbol].references
    return sizes
