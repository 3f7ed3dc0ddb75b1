"""Reads a YAML file into typed blocks whose every value remembers its line.

Scalars stay text: YAML's own typing would read 010 as eight, 12:34 as 754 and `no` as false.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from types import UnionType
from typing import Any, Self, TypeAlias, get_args, get_origin

import yaml

from fieldgen.support.errors import BadInput

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_TRUTH = {"true": True, "false": False, "yes": True, "no": False}
_NULLS = ("", "~", "null", "Null", "NULL")
_SPACING = "indent with plain spaces and put one after each colon"

# What the parser trips over without naming it, often a line later.
_SLIPS = (
    (rb"^```", "a Markdown fence is not YAML; remove the lines with ```"),
    (rb"^[ -]*(\w+:)?\xc2\xa0", "a non-breaking space is not YAML's spacing; replace it with a plain space"),
    (rb"^ *\t\s*[^\s#]", "a tab is not YAML's indentation; replace the tabs with spaces"),
)


def excerpt(text: str) -> str:
    """A user's text, made short and harmless enough for a message."""
    text = " ".join(text.split())
    short = text if len(text) <= 60 else f"{text[:40]}...{text[-12:]}"
    return "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in short)


def listed(names: str | Sequence[str]) -> Sequence[str]:
    """Splits a list that was typed as one text, with commas or spaces."""
    return names.replace(",", " ").split() if isinstance(names, str) else names


def suggest(word: str, choices: Collection[str]) -> str:
    """The advice for a word that is not among the choices."""
    close = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {close[0]}?" if close else f"use one of: {', '.join(choices)}"


@dataclass(frozen=True)
class Place:
    file: Path
    line: int
    key: str = ""  # dotted, as in curve.generator.x; empty for the whole file

    @property
    def subject(self) -> str:
        return self.key or "the file"

    def error(self, message: str) -> BadInput:
        return BadInput(f"{self.file}, line {self.line}: {message}")


class Scalar:
    """A value as it was written."""

    def __init__(self, text: str, place: Place, source: Mapping[int, bytes]) -> None:
        self.text = text.strip()
        self.place = place
        self._source = source

    def error(self, message: str) -> BadInput:
        return self.place.error(f"{self.place.key}: {message}")

    def locate(self, word: str) -> Place:
        """Where a word stands in a value that YAML has folded from several lines."""
        lines = (number for number, line in self._source.items() if word.encode() in line)
        return replace(self.place, line=next(lines, self.place.line))

    def choice(self, choices: Collection[str]) -> str:
        if self.text.lower() not in choices:
            raise self.error(f"{excerpt(self.text)} is unknown; {suggest(self.text, choices)}")
        return self.text.lower()

    def truth(self) -> bool:
        return _TRUTH[self.choice(_TRUTH)]


@dataclass
class _Null:
    place: Place


class _List(list["_Node"]):
    place: Place


class _Keys(dict[str, "_Node"]):
    place: Place


_Node: TypeAlias = Scalar | _Null | _List | _Keys


class Block:
    """A mapping whose keys, in any letter case, are a subclass's annotations. Those that default to None are optional.

    An annotation is Scalar, list[Scalar], dict[str, Scalar] or another Block. A key without a value counts as left out.
    """

    place: Place

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls._build(_parse(path))

    def error(self, message: str) -> BadInput:
        return self.place.error(message)

    @classmethod
    def _build(cls, node: _Node) -> Self:
        kinds = cls.__annotations__
        block = cls()
        block.place = node.place
        values = _values(node, kinds)
        for key, kind in kinds.items():
            value = values.get(key, _Null(node.place))
            if not isinstance(value, _Null):
                setattr(block, key, _convert(value, get_args(kind)[0] if isinstance(kind, UnionType) else kind))
            elif not hasattr(cls, key):
                raise value.place.error(f"{node.place.subject} has no {key}; add it")
        return block


def read_keys(path: Path, kinds: Mapping[str, Any]) -> dict[str, Any]:
    """Reads a file as a Block would whose annotations are `kinds`, all optional. It returns the keys that are given."""
    values = _values(_parse(path), kinds)
    return {key: _convert(values[key], kinds[key]) for key in kinds if not isinstance(values.get(key), _Null | None)}


def _values(node: _Node, known: Collection[str]) -> dict[str, _Node]:
    if isinstance(node, _Null):
        return {}
    if not isinstance(node, _Keys):
        raise node.place.error(f"{node.place.subject} must hold key: value pairs ({', '.join(known)}); {_SPACING}")
    values: dict[str, _Node] = {}
    for written, value in node.items():
        key = written.lower().replace("-", "_")  # as flags are spelt
        if key not in known:
            way_out = _SPACING if ":" in key or key != key.strip() else suggest(key, known)
            raise value.place.error(f"unknown key {excerpt(written)}; {way_out}")
        if key in values:
            raise _given_twice(values[key].place, value.place)
        values[key] = value
    return values


def _convert(node: _Node, kind: Any) -> object:
    key = node.place.key
    if kind is Scalar:
        if isinstance(node, Scalar):
            return node
        cause = "has no value; add one" if isinstance(node, _Null) else "must be a single value; remove the nesting"
        raise node.place.error(f"{key} {cause}")
    if get_origin(kind) is list:
        items = _split(node) if isinstance(node, Scalar) else node
        if isinstance(items, list) and items:
            return [_convert(item, Scalar) for item in items]
        raise node.place.error(f"{key} must be a list with an entry; write it as [one, two], or remove the key")
    if get_origin(kind) is dict:
        if isinstance(node, _Keys):
            return {name: _convert(value, Scalar) for name, value in node.items()}
        raise node.place.error(f"{key} must hold name: value pairs; write it as {{x: 1, y: 2}}")
    return kind._build(node)


def _split(scalar: Scalar) -> list[Scalar]:
    """A list typed without brackets: `one, two` or `one two`, unless that is the name of a file."""
    if os.path.isfile(scalar.place.file.parent / scalar.text):  # noqa: PTH113  (Path's raises on a long name)
        return [scalar]
    return [Scalar(word, scalar.place, {}) for word in listed(scalar.text)]


def _given_twice(first: Place, second: Place) -> BadInput:
    return second.error(f"{second.key} is given twice, first at line {first.line}; keep one")


def _contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as failure:
        cause = failure.strerror if isinstance(failure, OSError) else failure
        raise BadInput(f"{path}: cannot be read ({cause}); give the path of a readable YAML file") from None
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path}: the file is too large; shorten it to {MAX_BYTES // 1024} KiB, or check the path")
    return data


def _parse(path: Path) -> _Node:
    data = _contents(path)
    lines = data.splitlines()
    try:
        return _Tree(yaml.parse(data, _LOADER), lines).document(path)
    except yaml.reader.ReaderError as failure:
        place = Place(path, data.count(b"\n", 0, failure.position) + 1)
        raise place.error(f"this is not UTF-8 text ({failure.reason}); save the file as plain UTF-8") from None
    except yaml.MarkedYAMLError as failure:
        raise _syntax_error(path, lines, failure) from None
    except UnicodeDecodeError:
        raise Place(path, 1).error("a YAML tag holds a broken % escape; remove the tags") from None


def _syntax_error(path: Path, lines: list[bytes], failure: yaml.MarkedYAMLError) -> BadInput:
    line = min(failure.problem_mark.line + 1, len(lines)) if failure.problem_mark else 1
    for number, text in enumerate(lines[:line], 1):
        for pattern, message in _SLIPS:
            if re.search(pattern, text):
                return Place(path, number).error(message)
    start = failure.context_mark
    context = f" {failure.context} from line {start.line + 1}" if start and start.line + 1 < line else ""
    return Place(path, line).error(
        f"this is not YAML ({failure.problem}{context}); "
        "check the indentation and brackets, and put a value with colons or a leading symbol in quotes"
    )


class _Tree:
    """Builds nodes from the parser's events, so that nesting and repetition are refused before they cost anything."""

    def __init__(self, events: Iterator[Any], lines: list[bytes]) -> None:
        self._events = events
        self._lines = lines

    def document(self, path: Path) -> _Node:
        found: _Node = _Null(Place(path, 1))
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, Place(path, _line(event)), depth=0)
                if isinstance(found, _Null):
                    found = node
                elif not isinstance(node, _Null):
                    raise node.place.error("a second YAML document starts here; remove the --- or split the file")
        return found

    def _node(self, event: Any, place: Place, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            raise place.error(f"YAML aliases such as *{excerpt(event.anchor or '')} are not read; write the value out")
        if event.tag:
            raise place.error(f"YAML tags such as {excerpt(event.tag)} are not read; remove it")
        if depth > MAX_DEPTH:
            raise place.error(f"nested more than {MAX_DEPTH} deep; remove the extra brackets or indentation")
        if isinstance(event, yaml.SequenceStartEvent):
            return self._list(place, depth + 1)
        if isinstance(event, yaml.MappingStartEvent):
            return self._keys(place, depth + 1)
        if not event.style and event.value in _NULLS:
            return _Null(place)
        first = event.start_mark.line
        return Scalar(event.value, place, dict(enumerate(self._lines[first : event.end_mark.line + 1], first + 1)))

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _list(self, place: Place, depth: int) -> _List:
        items = _List(self._node(event, replace(place, line=_line(event)), depth) for event in self._children())
        items.place = place
        return items

    def _keys(self, place: Place, depth: int) -> _Keys:
        keys = _Keys()
        keys.place = place
        for event in self._children():
            here = replace(place, line=_line(event))
            if not isinstance(event, yaml.ScalarEvent):
                raise here.error("a key must be a plain word; remove the brackets or symbols around it")
            here = replace(here, key=f"{place.key}.{excerpt(event.value)}".removeprefix("."))
            if event.value in keys:
                raise _given_twice(keys[event.value].place, here)
            keys[event.value] = self._node(next(self._events), here, depth)
        return keys


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
