"""Reads a YAML file into a pydantic model whose every value remembers its line.

Scalars stay text: YAML's own typing would read 010 as eight, 12:34 as 754 and `no` as false.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator

from fieldgen.errors import BadInput

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_NULLS = ("", "~", "null", "Null", "NULL")
_SPACING = "indent with plain spaces and put one after each colon"
_EXPECTED = {"is_instance_of": "a single value", "list_type": "a list", "dict_type": "name: value pairs"}


def excerpt(text: str) -> str:
    """A user's text, made short and harmless enough for a message."""
    text = " ".join(text.split())
    short = text if len(text) <= 60 else f"{text[:40]}...{text[-12:]}"
    return "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in short)


def suggest(word: str, choices: Collection[str]) -> str:
    """The way out for a word that is not among the choices."""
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


class _Null:
    def __init__(self, place: Place) -> None:
        self.place = place


class _List(list["_Node"]):
    place: Place


class _Keys(dict[str, "_Node"]):
    place: Place


_Node: TypeAlias = Scalar | _Null | _List | _Keys


def _as_list(node: _Node) -> object:
    if not isinstance(node, Scalar):
        return node
    # A file's name may have spaces and commas of its own.
    whole = os.path.isfile(node.place.file.parent / node.text)  # noqa: PTH113  (Path's raises on a long name)
    return [Scalar(word, node.place, {}) for word in ([node.text] if whole else node.text.replace(",", " ").split())]


# A list, which may also be typed without brackets: `one, two` or `one two`.
Scalars: TypeAlias = Annotated[list[Scalar], BeforeValidator(_as_list)]


class Block(BaseModel):
    """A mapping with a fixed set of keys, in any letter case. A key without a value counts as left out."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    refused_keys: ClassVar[Mapping[str, str]] = {}  # each with the reason to give
    _place: Place

    @property
    def place(self) -> Place:
        return self._place

    def error(self, message: str) -> BadInput:
        return self.place.error(message)

    @model_validator(mode="wrap")
    @classmethod
    def _check_keys(cls, node: _Node, build: ModelWrapValidatorHandler[Self]) -> Self:
        known = cls.model_fields
        if not isinstance(node, _Keys | _Null):
            raise node.place.error(f"{node.place.subject} must hold key: value pairs ({', '.join(known)}); {_SPACING}")
        values: dict[str, _Node] = {}
        for written, value in node.items() if isinstance(node, _Keys) else ():
            key = written.lower()
            if key in cls.refused_keys:
                raise value.place.error(cls.refused_keys[key])
            if key not in known:
                way_out = _SPACING if ":" in key or key != key.strip() else suggest(key, known)
                raise value.place.error(f"unknown key {excerpt(written)}; {way_out}")
            if key in values:
                raise _given_twice(values[key].place, value.place)
            values[key] = value
        given = {key: value for key, value in values.items() if not isinstance(value, _Null)}
        for key, field in known.items():
            if field.is_required() and key not in given:
                raise values.get(key, node).place.error(f"{node.place.subject} has no {key}; add it")
        block = build(given)
        block._place = node.place
        return block

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(_parse(path, _contents(path)))
        except ValidationError as failure:
            first = failure.errors()[0]
            place: Place = first["input"].place
            raise place.error(f"{place.key} must be {_EXPECTED[first['type']]}; write it as one") from None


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


def _parse(path: Path, data: bytes) -> _Node:
    lines = data.splitlines()
    try:
        return _Tree(yaml.parse(data, _LOADER), lines).document(path)
    except yaml.reader.ReaderError as failure:
        place = Place(path, data.count(b"\n", 0, failure.position) + 1)
        raise place.error(f"this is not UTF-8 text ({failure.reason}); save the file as UTF-8") from None
    except yaml.MarkedYAMLError as failure:
        mark = failure.problem_mark
        line = min(mark.line + 1, len(lines)) if mark else 1
        start = failure.context_mark
        context = f" {failure.context} from line {start.line + 1}" if start and start.line + 1 < line else ""
        if b"\t" in lines[line - 1]:
            way_out = "replace the tabs with spaces"
        else:
            way_out = "check the indentation and brackets, and put a value with colons or a leading symbol in quotes"
        raise Place(path, line).error(f"this is not YAML ({failure.problem}{context}); {way_out}") from None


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
