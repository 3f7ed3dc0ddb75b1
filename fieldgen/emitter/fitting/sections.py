"""What a linker keeps of emitted assembly, read from its text, so that it is the same for every back end."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_START = re.compile(r"^ +\.section \.(text|rodata|progmem\.data)\.(\w+),.*\n +\.balign (\d+)$", re.MULTILINE)
_STATED_SIZE = re.compile(r"^ \* (?:[^,\n]*, )?(\d+) bytes[,.]", re.MULTILINE)  # the last line of a contract
_DATA = re.compile(r"^ +\.(byte|word) +(.*)$", re.MULTILINE)
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


class Section(NamedTuple):
    size: int  # with the padding that its alignment can cost
    uses: frozenset[str]


def read_sections(files: Mapping[str, str], word_bits: int) -> dict[str, Section]:
    """By the one symbol that each holds."""
    found = {}
    for text in (text for name, text in files.items() if name.endswith(".S")):
        starts = list(_START.finditer(text))
        for index, start in enumerate(starts):
            before = text[starts[index - 1].end() if index else 0 : start.start()]
            body = text[start.end() : starts[index + 1].start() if index + 1 < len(starts) else None]
            kind, symbol, alignment = start[1], start[2], int(start[3])
            if kind == "text":
                size, uses = int(_STATED_SIZE.findall(before)[-1]), re.findall(r"[A-Za-z_]\w+", _COMMENT.sub("", body))
            else:
                rows = _DATA.findall(body)
                size, uses = (
                    sum((row.count(",") + 1) * (1 if unit == "byte" else word_bits // 8) for unit, row in rows),
                    [],
                )
            found[symbol] = Section(size + -size % alignment, frozenset(uses))
    return found


def kept(sections: Mapping[str, Section], roots: Iterable[str]) -> dict[str, int]:
    """The sizes of those that the roots reach. A root that is not there is passed over."""
    reached = [name for name in dict.fromkeys(roots) if name in sections]
    for name in reached:  # grows as it goes
        reached += sorted((sections[name].uses & sections.keys()).difference(reached))
    return {name: sections[name].size for name in reached}
