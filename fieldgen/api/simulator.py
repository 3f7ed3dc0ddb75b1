"""Calls the functions of an emitted directory with Python's integers and byte strings."""

import operator
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Self

from fieldgen.api.ciphers import CipherCalls
from fieldgen.backends.registry import target_of
from fieldgen.checks.buffers import call_with_buffers
from fieldgen.checks.machine import Machine, Outcome
from fieldgen.checks.protocol_trial import Protocols, input_names
from fieldgen.commands.emitted import built, users_build
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function, Kind, Status, foreign_function
from fieldgen.interface.manifest import CipherEntry, Entry
from fieldgen.interface.storage import BinaryStorage, Storage
from fieldgen.sets.binary_algebra import remainder
from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt, suggest


@dataclass(frozen=True)
class Result:
    """What a target cannot count is None."""

    outputs: tuple[int | bytes, ...]
    returned: Status | int | None
    cycles: int | None
    stack: int | None
    instructions: int | None = None

    @property
    def value(self) -> int | bytes | None:
        """The first output, or else what was returned."""
        return self.outputs[0] if self.outputs else self.returned


class Simulator:
    """Builds a directory as `fieldgen test` does. `sources` are C or assembly files to link with it."""

    def __init__(
        self,
        directory: str | os.PathLike[str],
        *,
        sources: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        cc: str | None = None,
        cflags: str | Sequence[str] = "",
    ) -> None:
        build = users_build(cc, cflags if isinstance(cflags, str) else shlex.join(cflags))
        paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else [*map(Path, sources)]
        if unusable := [path for path in paths if path.suffix not in (".c", ".S") or not path.is_file()]:
            raise BadInput(f"{unusable[0]} does not exist, or is not a .c or .S file")
        self._cleanup, self._noise = ExitStack(), Random(0)
        self._manifest, self._harness = self._cleanup.enter_context(built(Path(directory), build, paths))
        self._machines: dict[str, Machine] = {}
        self._ciphers = CipherCalls(self._noise)
        entries: list[Entry] = [*self._manifest.fields, *self._manifest.ciphers]
        self._functions = {
            function.symbol(entry.prefix): (entry, function)
            for entry in entries
            for function in (*entry.functions, *entry.selftest_functions)
            if function not in protocols.IN_PIECES
        }

    def call(self, symbol: str, *inputs: Any, stored: bool = False) -> Result:
        """A function of a set, given its inputs in the order of the C parameters, without outputs and lengths.

        Elements are the integers that they stand for, or if `stored`, the integers that their words hold.
        A cipher's init takes the lengths that it fixes, and gives the key for the other functions.
        """
        if symbol not in self._functions:
            close = suggest(symbol, self._functions)
            way_out = close if close.endswith("?") else "for other functions there is call_c"
            raise BadInput(f"no set here has the function {excerpt(symbol)}; {way_out}")
        entry, function = self._functions[symbol]
        names = _given_names(function)
        if len(inputs) != len(names):
            raise BadInput(f"{symbol} takes {len(names)} inputs ({', '.join(names)}), and was given {len(inputs)}")
        machine, given = self._machine(entry, function), dict(zip(names, inputs, strict=True))
        if isinstance(entry, CipherEntry):
            outcome, output = self._ciphers.call(machine, entry, function, given)
            outputs: tuple[int | bytes, ...] = (output,) if given else ()
        elif function in entry.storage.functions:
            outputs, outcome = self._in_field(machine, entry.storage, function, given, stored)
        else:
            functions = Protocols(machine, entry.protocol_sizes, storage=entry.storage)
            _require_lengths(functions, function, given)
            result, outcome = functions.call(function, inputs, self._noise)
            outputs = result.outputs
        returned = {"void": None, "fg_status": _status(outcome.returned)}.get(function.returns, outcome.returned)
        return Result(outputs, returned, outcome.cycles, outcome.stack, outcome.instructions)

    def call_c(self, symbol: str, *arguments: bytes | bytearray | int | None) -> Result:
        """Any C function. bytes are a constant buffer, a bytearray is one that it may write, and None is NULL.

        An integer is passed as a size_t, and the result is read as an unsigned int.
        """
        if target_of(self._manifest).runtime_plan.is_all_in_c:
            raise BadInput("call_c needs a simulated target; load the target c with ctypes")
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", symbol):
            raise BadInput(f"'{excerpt(symbol)}' is not the name of a C function")
        named = {f"argument {number}": argument for number, argument in enumerate(arguments, 1)}
        kinds = {bytes: Kind.BYTES_IN, bytearray: Kind.STATE, type(None): Kind.STATE, int: Kind.SIZE}
        for name, argument in named.items():
            if type(argument) not in kinds or (isinstance(argument, int) and not 0 <= argument < 1 << 16):
                raise BadInput(f"{name} must be bytes, a bytearray, None, or an integer from 0 to 65535")
        function = foreign_function(symbol, {name: kinds[type(argument)] for name, argument in named.items()})
        buffers = {name: bytes(x) if isinstance(x, bytearray) else x for name, x in named.items()}
        outcome, written = call_with_buffers(self._machine(None, function), function, buffers, self._noise)
        for name, argument in named.items():
            if isinstance(argument, bytearray):
                argument[:] = written[name]
        return Result((), outcome.returned, outcome.cycles, outcome.stack, outcome.instructions)

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _machine(self, entry: Entry | None, function: Function) -> Machine:
        key = (entry.prefix if entry else "") + function.name
        if key not in self._machines:
            self._machines[key] = self._harness.load(entry, function.name).machine
        return self._machines[key]

    def _in_field(
        self, machine: Machine, storage: Storage, function: Function, given: dict[str, Any], stored: bool
    ) -> tuple[tuple[int | bytes, ...], Outcome]:
        arguments: dict[str, bytes | int] = {}
        for name, kind in function.parameters.items():
            if not kind.is_input:
                arguments[name] = storage.size(kind)
            elif kind.is_pointer:
                arguments[name] = _operand(storage, name, kind, given[name], stored)
            else:
                arguments[name] = _below(1 << (machine.int_bits if kind is Kind.INT else 32), name, given[name])
        outcome, written = call_with_buffers(machine, function, arguments, self._noise)
        outputs: list[int | bytes] = []
        for name, kind in function.parameters.items():
            if kind is Kind.BYTES_OUT:
                outputs.append(written[name])
            elif kind in (Kind.OUT, Kind.IN_OUT, Kind.WIDE_OUT):
                content = int.from_bytes(written[name], "little")
                outputs.append(content if stored else _element(storage, kind, content))
        return tuple(outputs), outcome


def _given_names(function: Function) -> list[str]:
    """The parameters that the user gives. A length is implied by its buffer, unless it follows another length."""
    kinds = function.parameters.values()
    return [
        name
        for (name, kind), before in zip(function.parameters.items(), (None, *kinds), strict=False)
        if kind.is_input and (kind is not Kind.SIZE or before is Kind.SIZE)
    ]


def _operand(storage: Storage, name: str, kind: Kind, value: Any, stored: bool) -> bytes:
    if kind is Kind.BYTES_IN:
        if not isinstance(value, bytes | bytearray) or len(value) != storage.size(kind):
            raise BadInput(f"{name} must be {storage.size(kind)} bytes")
        return bytes(value)
    number = _below(storage.limit(kind) if stored else storage.order, name, value)
    for _ in range(0 if stored else 2 if kind.is_wide else 1):
        number = storage.stored(number)
    return number.to_bytes(storage.size(kind), "little")


def _element(storage: Storage, kind: Kind, content: int) -> int:
    if kind.is_wide and isinstance(storage, BinaryStorage):
        return remainder(content, storage.modulus)
    return storage.meaning(kind, content)


def _below(limit: int, name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or not 0 <= (number := operator.index(value)) < limit:
        raise BadInput(f"{name} must be an integer from 0 to {limit - 1:#x}")
    return number


def _require_lengths(functions: Protocols, function: Function, given: dict[str, Any]) -> None:
    """C would read past a short buffer, and ignore the rest of a long one."""
    for name in input_names(function):
        value, size = given[name], functions.size(function, name)
        if not isinstance(value, bytes | bytearray):
            if name == "rng" and value is None:
                continue
            raise BadInput(f"{name} must be bytes")
        if size is not None and len(value) != size:
            raise BadInput(f"{name} must be {size} bytes, and is {len(value)}")


def _status(returned: int) -> Status | int:
    return Status(returned) if returned < len(Status) else returned
