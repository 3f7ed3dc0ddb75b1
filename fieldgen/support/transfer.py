"""Pickles what a worker hands to the process that it was forked from."""

import io
import pickle
import sys
from typing import Any

_PACKAGE = "fieldgen."


class Transfer:
    """Made before the fork. A constant of one of fieldgen's modules arrives as itself, as a function or a class would.

    A copy would not do, since operations, registers and the descriptions of functions are told apart by identity.
    """

    def __init__(self) -> None:
        modules = (module for name, module in list(sys.modules.items()) if name.startswith(_PACKAGE))
        values = [value for module in modules for name, value in vars(module).items() if name != "__builtins__"]
        for value in values:  # grows as it goes, by the members of tables
            if type(value) in (tuple, list, dict):
                values += value.values() if isinstance(value, dict) else value
        self._constants = {id(value): value for value in values if type(value).__module__.startswith(_PACKAGE)}

    def packed(self, value: object) -> bytes:
        constants, file = self._constants, io.BytesIO()

        class Pickler(pickle.Pickler):
            def reducer_override(self, part: object) -> Any:
                return (_constant, (id(part),)) if id(part) in constants else NotImplemented

        Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
        return file.getvalue()

    def unpacked(self, data: bytes) -> Any:
        constants = self._constants

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                found = super().find_class(module, name)
                return constants.__getitem__ if found is _constant else found

        return Unpickler(io.BytesIO(data)).load()


def _constant(address: int) -> object:
    """Only its name is pickled, and `unpacked` puts a look-up in its place."""
    raise NotImplementedError
