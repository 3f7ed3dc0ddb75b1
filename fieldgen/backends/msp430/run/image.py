"""The contents of a linked ELF file."""

from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection


@dataclass(frozen=True)
class Image:
    sections: dict[int, bytes]  # by address
    symbols: dict[str, range]  # the addresses that each covers

    @classmethod
    def load(cls, path: Path) -> "Image":
        sections, symbols = {}, {}
        with path.open("rb") as file:
            for section in ELFFile(file).iter_sections():
                if isinstance(section, SymbolTableSection):
                    for symbol in section.iter_symbols():
                        symbols[symbol.name] = range(symbol["st_value"], symbol["st_value"] + symbol["st_size"])
                elif section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]:
                    sections[section["sh_addr"]] = section.data()
        return cls(sections, symbols)

    @property
    def size(self) -> int:
        return sum(map(len, self.sections.values()))

    def contents(self, symbol: str) -> bytes:
        span = self.symbols[symbol]
        start = max(address for address in self.sections if address <= span.start)
        return self.sections[start][span.start - start : span.stop - start]
