"""Reads `fieldgen.yaml`, in which a firmware repository records its choices."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fieldgen.interface.choices import LIMIT_KEYS, Choices, masked_limit
from fieldgen.interface.limits import byte_count
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import Block, Place, Scalar

FILE_NAME = "fieldgen.yaml"

_GOALS = ("speed", "size")


@dataclass(frozen=True)
class Project:
    """None stands for a choice that the file leaves open."""

    sets: tuple[str, ...] | None = None  # names, or paths relative to the file's directory
    target: str | None = None
    out: Path | None = None
    optimize: str | None = None
    only: tuple[str, ...] | None = None
    yield_hook: str | None = None
    allow_insecure: bool | None = None
    header: Path | None = None
    extras: tuple[str, ...] | None = None
    choices: Choices = field(default_factory=Choices)
    places: dict[str, Place] = field(default_factory=dict, compare=False)

    @contextmanager
    def blame(self, key: str, *, unless: object) -> Iterator[None]:
        """Puts the key's line before an error about its value, `unless` a flag took its place."""
        try:
            yield
        except BadInput as error:
            if unless or key not in self.places:
                raise
            raise self.places[key].error(str(error)) from None


class _ProjectFile(Block):
    sets: list[Scalar] | None = None
    target: Scalar | None = None
    out: Scalar | None = None
    optimize: Scalar | None = None
    only: list[Scalar] | None = None
    yield_hook: Scalar | None = None
    allow_insecure: Scalar | None = None
    header: Scalar | None = None
    extras: list[Scalar] | None = None
    mcu: Scalar | None = None
    cpu: Scalar | None = None
    multiplier: Scalar | None = None
    fram: Scalar | None = None
    memory_model: Scalar | None = None
    abi: Scalar | None = None
    interrupts: Scalar | None = None
    max_masked: Scalar | None = None
    assembler: Scalar | None = None
    allow_cache_leaks: Scalar | None = None
    layout: Scalar | None = None
    search: Scalar | None = None
    max_flash: Scalar | None = None
    max_stack: Scalar | None = None


def load_project(directory: Path) -> Project | None:
    path = directory / FILE_NAME
    if not os.path.lexists(path):
        if os.path.lexists(misnamed := path.with_suffix(".yml")):
            raise BadInput(f"{misnamed}: this file would be ignored; rename it to {FILE_NAME}")
        return None
    file = _ProjectFile.read(path)
    values = {key: getattr(file, key) for key in _ProjectFile.__annotations__}
    firsts = {key: value[0] if isinstance(value, list) else value for key, value in values.items() if value}
    readers = {"fram": Scalar.truth, "allow_cache_leaks": Scalar.truth, "max_masked": _cycles}
    readers |= {key: partial(_bytes, key) for key in LIMIT_KEYS}
    return Project(
        sets=tuple(map(_path, file.sets)) if file.sets else None,
        target=_text(file.target) if file.target else None,
        out=directory / _path(file.out) if file.out else None,
        optimize=file.optimize.choice(_GOALS) if file.optimize else None,
        only=tuple(map(_text, file.only)) if file.only else None,
        yield_hook=_text(file.yield_hook) if file.yield_hook else None,
        allow_insecure=file.allow_insecure.truth() if file.allow_insecure else None,
        header=directory / _path(file.header) if file.header else None,
        extras=tuple(map(_text, file.extras)) if file.extras else None,
        choices=Choices.model_validate(
            {key: readers.get(key, _text)(given) for key, given in firsts.items() if key in Choices.model_fields}
        ),
        places={key: given.place for key, given in firsts.items()},
    )


def _cycles(given: Scalar) -> int | str:
    try:
        return masked_limit(given.text)
    except BadInput as error:
        raise given.error(str(error)) from None


def _bytes(key: str, given: Scalar) -> int:
    try:
        return byte_count(key, given.text)
    except BadInput as error:
        raise given.error(str(error)) from None


def _text(given: Scalar) -> str:
    if not given.text or not given.text.isprintable():
        raise given.error("the value is empty or holds invisible characters; retype it, without double quotes")
    return given.text


def _path(given: Scalar) -> str:
    """The file is shared between machines, so a path must mean the same on each."""
    if given.text.startswith("~"):
        raise given.error(f"~ is not expanded here; give a path relative to {FILE_NAME}")
    return _text(given).replace("\\", "/")
