"""A deployment's identities, from a list with one to a line or from a column of a table.

A key belongs to the exact bytes of a name, so whatever might not be a name is asked about, and never guessed at.
"""

import csv
import io
import re
import unicodedata
from pathlib import Path

from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt

_LARGEST_FILE, _LONGEST_IDENTITY = 1024 * 1024, 255
# Unicode's default-ignorable characters that Python takes for printable.
_IGNORABLE = re.compile(r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_DELIMITERS = "\t;|,"  # the comma comes last, since it is the likeliest to stand inside a cell
_TITLE = r"((node|device|sensor|host)[ _-]?)?(names?|ids?|identity|identities|identifier|serial([ _-]?(no\.?|number))?)"
_FIRST_TITLE = r"nodes?|devices?|mac([ _-]?address)?|(dev)?[ _-]?eui(-?64)?|column ?1|sep=.?|.*:"
_DOUBTS = {
    _TITLE: "could be a column's title",
    r"([-*•]|\d+[.)]) .*|[\[\]{}]|---+|```.*|\[.*\]|'.*'|“.*”|.*</?[a-z]+>.*": "could be markup",
    r"(grand |sub)?total:?|sum:?": "could be a table's total",
    r"//.*|.* (#|//) .*": "could hold a comment",
    r".*\S  +\S.*": "could be several columns",
    r"\d([.,]\d+)?e\+\d+": "could be a number that a spreadsheet has rounded",
}
_WAYS_OUT = "name a table's column with --column, or give --verbatim if every line is a name as it stands"

_Names = list[tuple[int, str]]  # each with its line
_Rows = list[tuple[int, list[str]]]


def read_identities(path: Path, column: str | None = None, *, verbatim: bool = False) -> list[str]:
    """Without the space around them, and composed (NFC), so that a name has the same bytes from any editor.

    `column` is a title, or in a table without titles a number from 1.
    """
    text = _text(path)
    names = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if column is not None:
        names = _column(path, _rows(path, text), column)
    elif not verbatim and (marked := [name for name in names if name[1][0] == '"' or set(name[1]) & set(_DELIMITERS)]):
        names = _only_column(path, _rows(path, text))
        if not _is_spreadsheet(path):
            number, line = marked[0]
            raise BadInput(f"{path}:{number}: '{excerpt(line)}' could be a row of a table; correct it, or {_WAYS_OUT}")
    lines: dict[str, int] = {}
    for number, identity in names:
        if fault := _fault(identity, lines):
            raise BadInput(f"{path}:{number}: '{excerpt(identity)}' {fault}")
        if not verbatim and (doubt := _doubt(path, identity, may_be_title=not lines and not _is_title(column))):
            way_out = "give --verbatim if it is a name" if _is_title(column) else _WAYS_OUT
            raise BadInput(f"{path}:{number}: '{excerpt(identity)}' {doubt}; correct it, or {way_out}")
        lines[identity] = number
    if not lines:
        raise BadInput(f"{path} has no identity; give one on each line")
    return list(lines)


def _text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise BadInput(f"{path} is over 1 MiB; split it, and provision each part from the same master key")
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text or "\N{REPLACEMENT CHARACTER}" in text:
        raise BadInput(f"{path} is not UTF-8 text; save it as that")
    if '"sok-master"' in text:
        raise BadInput(f"{path} is a master key, where the list of names belongs")
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text))


def _rows(path: Path, text: str) -> _Rows:
    """The rows that are not empty. The delimiter is the one that most lines have."""
    delimiter = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in text.split("\n")))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise BadInput(
            f"{path}:{reader.line_num}: this is not a valid table ({error}); mend it, or {_WAYS_OUT}"
        ) from None
    return [(number, cells) for number, cells in rows if any(cells)]


def _only_column(path: Path, rows: _Rows) -> _Names:
    """A spreadsheet saves a plain list with quotes, or with empty columns beside it."""
    if len({place for _, cells in rows for place, cell in enumerate(cells) if cell}) > 1:
        number, cells = max(rows, key=lambda row: sum(map(bool, row[1])))
        raise BadInput(f"{path}:{number}: this has several columns ({excerpt(', '.join(cells))}); {_WAYS_OUT}")
    return [(number, "".join(cells)) for number, cells in rows]


def _column(path: Path, rows: _Rows, column: str) -> _Names:
    """What stands above the row with the title is left out."""
    if _is_title(column):
        title = unicodedata.normalize("NFC", column.strip()).casefold()
        headings = ([cell.casefold() for cell in cells] for _, cells in rows)
        start, heading = next(((start, cells) for start, cells in enumerate(headings) if title in cells), (0, []))
        if heading.count(title) != 1:
            widest = max((cells for _, cells in rows), key=len, default=[])
            cause = "several columns" if heading else "no column"
            raise BadInput(
                f"{path} has {cause} with the title '{excerpt(column)}'; it has: {excerpt(', '.join(widest))}"
            )
        place, width, rows = heading.index(title), len(heading), rows[start + 1 :]
        if again := [number for number, cells in rows if [cell.casefold() for cell in cells] == heading]:
            raise BadInput(f"{path}:{again[0]}: the titles stand here a second time; remove this line")
    else:
        place, width = int(column) - 1, len(rows[0][1]) if rows else 1
        if not 0 <= place < width:
            raise BadInput(f"{path} has no column {column}; its columns are 1 to {width}")
    for number, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise BadInput(f"{path}:{number}: this line has {len(cells)} cells in place of {width}; mend or remove it")
        if not cells[place]:
            raise BadInput(f"{path}:{number}: this line has no name in column {place + 1}; add one, or remove the line")
    return [(number, cells[place]) for number, cells in rows]


def _is_spreadsheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def _is_title(column: str | None) -> bool:
    return column is not None and not re.fullmatch("[0-9]{1,4}", column)


def _doubt(path: Path, identity: str, *, may_be_title: bool) -> str | None:
    """Titles come in any language, so in a spreadsheet's file any first cell without a digit could be one."""
    is_word_in_table = _is_spreadsheet(path) and not re.search(r"\d", identity)
    if may_be_title and (is_word_in_table or re.fullmatch(_FIRST_TITLE, identity, re.IGNORECASE)):
        return _DOUBTS[_TITLE]
    return next((doubt for pattern, doubt in _DOUBTS.items() if re.fullmatch(pattern, identity, re.IGNORECASE)), None)


def _fault(identity: str, earlier: dict[str, int]) -> str | None:
    if identity in earlier:
        return f"is on line {earlier[identity]} too, and two nodes would have one key"
    if identity.startswith("#"):
        return "could be a comment or a name; the list has no comments, and no name starts with #"
    if hidden := next((c for c in identity if not c.isprintable() or _IGNORABLE.match(c)), None):
        return f"holds a tab or an invisible character (U+{ord(hidden):04X}); give one name on each line"
    if len(identity.encode()) > _LONGEST_IDENTITY:
        return f"is over {_LONGEST_IDENTITY} bytes"
    return None
