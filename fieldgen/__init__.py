"""Generates fast, constant-time finite-field assembly for microcontrollers. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from fieldgen.support.errors import BadInput, CheckFailed, FieldgenError, MissingProgram
from fieldgen.support.version import __version__

if TYPE_CHECKING:
    from fieldgen.api import Result, Simulator, Status, emit, load_set

__all__ = [
    "BadInput",
    "CheckFailed",
    "FieldgenError",
    "MissingProgram",
    "Result",
    "Simulator",
    "Status",
    "__version__",
    "emit",
    "load_set",
]


def __getattr__(name: str) -> object:
    """The rest is imported on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'fieldgen' has no attribute '{name}'")
    return getattr(import_module("fieldgen.api"), name)
