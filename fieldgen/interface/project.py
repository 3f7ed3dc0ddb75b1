"""The options of `emit`, and `fieldgen.yaml`, in which a firmware repository records them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, get_args

from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import Goal
from fieldgen.support.errors import BadChoice, BadInput
from fieldgen.support.yamlfile import Place, Scalar, read_keys

FILE_NAME = "fieldgen.yaml"

_LISTS = ("sets", "only", "extras")
_KEYS = ("sets", "target", "out", "optimize", "only", "yield_hook", "allow_insecure", "header", "extras")


@dataclass(frozen=True)
class Options:
    """As the flags give them, or the file, or both together. What is None or empty is left open."""

    sets: Sequence[str] = ()  # names or paths
    target: str | None = None
    out: Path | None = None
    optimize: Goal | None = None
    only: Sequence[str] = ()
    allow_insecure: bool | None = None
    check: bool = False
    force: bool = False
    yield_hook: str | None = None
    header: Path | None = None
    extras: Sequence[str] = ()
    choices: Choices = field(default_factory=Choices)
    places: Mapping[str, Place] = field(default_factory=dict, compare=False)  # of the values that the file gave

    def over(self, project: "Options") -> Self:
        """These flags, with the file's values for what they leave open."""
        from_file = {key: getattr(project, key) for key in _KEYS if not getattr(self, key)}
        open_keys = from_file.keys() | Choices.model_fields.keys() - self.choices.given.keys()
        places = {key: place for key, place in project.places.items() if key in open_keys}
        return replace(self, **from_file, choices=project.choices.but(**self.choices.given), places=places)

    @contextmanager
    def blame(self, key: str = "") -> Iterator[None]:
        """Puts the line of the file that gave a value before an error about it. A BadChoice names its own key."""
        try:
            yield
        except BadInput as error:
            if place := self.places.get(error.key if isinstance(error, BadChoice) else key):
                raise place.error(str(error)) from None
            raise


def load_project(directory: Path) -> Options:
    """Without the file, everything is left open."""
    path = directory / FILE_NAME
    if not os.path.lexists(path):
        if os.path.lexists(misnamed := path.with_suffix(".yml")):
            raise BadInput(f"{misnamed}: this file would be ignored; rename it to {FILE_NAME}")
        return Options()
    kinds = {key: list[Scalar] if key in _LISTS else Scalar for key in (*_KEYS, *Choices.model_fields)}
    values: dict[str, Any] = {}
    places = {}
    for key, given in read_keys(path, kinds).items():
        values[key] = _read(key, given, directory)
        places[key] = given[0].place if key in _LISTS else given.place
    choices = Choices(**{key: values.pop(key) for key in Choices.model_fields if key in values})
    return Options(**values, choices=choices, places=places)


def _read(key: str, given: Any, directory: Path) -> object:
    match key:
        case "sets":
            return tuple(map(_path, given))
        case "only" | "extras":
            return tuple(map(_text, given))
        case "out" | "header":
            return directory / _path(given)
        case "optimize":
            return given.choice(get_args(Goal))
        case "allow_insecure" | "fram" | "fpu" | "allow_cache_leaks":
            return given.truth()
        case "max_masked" | "max_flash" | "max_stack":
            try:
                return Choices.model_validate({key: given.text}).given[key]
            except BadInput as error:
                raise given.error(str(error)) from None
    return _text(given)


def _text(given: Scalar) -> str:
    if not given.text or not given.text.isprintable():
        raise given.error("the value is empty or holds invisible characters; retype it, without double quotes")
    return given.text


def _path(given: Scalar) -> str:
    """The file is shared between machines, so a path must mean the same on each."""
    if given.text.startswith("~"):
        raise given.error(f"~ is not expanded here; give a path relative to {FILE_NAME}")
    return _text(given).replace("\\", "/")
