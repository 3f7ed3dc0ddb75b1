"""The Python interface, which the package exports."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from fieldgen import sets as catalogue
from fieldgen.api.simulator import Result, Simulator
from fieldgen.commands.emit import update_directory
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import Status
from fieldgen.interface.manifest import Goal
from fieldgen.interface.project import Options
from fieldgen.sets import ParameterSet
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import listed

__all__ = ["Result", "Simulator", "Status", "emit", "load_set"]

PathLike = str | os.PathLike[str]


def load_set(reference: PathLike) -> ParameterSet:
    """A bundled set by its name, or a parameter file by its path."""
    return catalogue.load_set(_name_or_path(reference))


def emit(
    *sets: PathLike,
    target: str | None = None,
    out: PathLike | None = None,
    optimize: Goal | None = None,
    only: str | Sequence[str] = (),
    yield_hook: str | None = None,
    header: PathLike | None = None,
    extras: str | Sequence[str] = (),
    allow_insecure: bool = False,
    check: bool = False,
    force: bool = False,
    **chip: str | int | bool | None,
) -> Path:
    """Does what `fieldgen emit` does, and returns the directory. `chip` takes its other options, such as `mcu`."""
    try:
        choices = Choices.model_validate(chip)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such option" if first["type"] == "extra_forbidden" else first["msg"].lower()
        raise BadInput(f"{first['loc'][0]}: {cause}") from None
    if optimize not in (None, "speed", "size"):
        raise BadInput(f"optimize is speed or size, not {optimize!r}")
    options = Options(
        sets=[_name_or_path(reference) for reference in sets],
        target=target,
        out=None if out is None else Path(out),
        optimize=optimize,
        only=listed(only),
        allow_insecure=allow_insecure,
        check=check,
        force=force,
        yield_hook=yield_hook,
        header=None if header is None else Path(header),
        extras=listed(extras),
        choices=choices,
    )
    return update_directory(options)[0]


def _name_or_path(reference: object) -> str:
    if not isinstance(reference, str | os.PathLike):
        raise BadInput(f"a set is given as one name or one path, not as a {type(reference).__name__}")
    return str(os.fspath(reference))
