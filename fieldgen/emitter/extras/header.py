"""A team's licence lines, as a comment in each file. Line comments hold any text, where a block would end at */."""

import re
import unicodedata
from pathlib import Path

from fieldgen.support.errors import BadInput

_MOST_BYTES = 16 * 1024
_MARKERS = {".mk": "#", ".txt": "#", ".properties": "#"}
_WOULD_JOIN_THE_NEXT_LINE = re.compile(r"(\\|\?\?/)$")


def read_header(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise BadInput(f"the header {path} is over {_MOST_BYTES // 1024} KiB; give a short notice")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise BadInput(f"cannot read the header {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput(f"the header {path} is not UTF-8 text; save it as that")
    lines = "\n".join(_visible(line.rstrip()) for line in text.splitlines()).strip("\n").splitlines()
    if not lines:
        raise BadInput(f"the header {path} is empty")
    return lines


def with_header(name: str, text: str, lines: list[str]) -> str:
    if not lines:
        return text
    if name.endswith(".md"):  # an indented block, in which nothing is markup
        return text + "\n## Notice\n\n" + "".join(f"    {line}".rstrip() + "\n" for line in lines)
    marker = _MARKERS.get(Path(name).suffix, "//")
    comments = (f"{marker} {_WOULD_JOIN_THE_NEXT_LINE.sub(lambda end: f'{end[0]} {marker}', line)}" for line in lines)
    return "".join(comment.rstrip() + "\n" for comment in comments) + "\n" + text


def _visible(line: str) -> str:
    """Compilers warn of control characters, and of those that turn the text's direction."""
    turning = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    hidden = {
        c for c in line if (unicodedata.category(c) == "Cc" and c != "\t") or unicodedata.bidirectional(c) in turning
    }
    return "".join(f"<U+{ord(c):04X}>" if c in hidden else c for c in line)
