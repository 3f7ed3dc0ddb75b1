"""Calls a cipher's functions for the simulator."""

from collections.abc import Mapping
from random import Random
from typing import Any

from fieldgen.checks.ciphers.calls import Call, message_call
from fieldgen.checks.machine import Machine, Outcome
from fieldgen.interface.ciphers import Message
from fieldgen.interface.functions import Function, Kind, Status
from fieldgen.interface.manifest import CipherEntry
from fieldgen.support.errors import BadInput


class CipherCalls:
    """A key's struct is private, so its tag length, which decides how long an output is, is remembered here."""

    def __init__(self, noise: Random) -> None:
        self._noise, self._tag_lengths = noise, dict[tuple[str, bytes], int]()

    def call(
        self, machine: Machine, entry: CipherEntry, function: Function, given: Mapping[str, Any]
    ) -> tuple[Outcome, bytes]:
        for name, value in given.items():
            if function.parameters[name] is not Kind.SIZE:
                if not isinstance(value, bytes | bytearray):
                    raise BadInput(f"{name} must be bytes")
            elif not isinstance(value, int) or not 0 <= value < 1 << 16:
                raise BadInput(f"{name} must be an integer from 0 to 65535")
        if not given:  # a self-test
            return Call(function, {}).run(machine, self._noise)
        if "tag_length" in given:
            outcome, struct = Call(function, {"key": entry.key_bytes, **given}).run(machine, self._noise)
            self._tag_lengths[entry.name, struct] = given["tag_length"] if outcome.returned == Status.OK else 0
            return outcome, struct
        struct = bytes(given["key"])
        if (tag_length := self._tag_lengths.get((entry.name, struct))) is None:
            raise BadInput(f"key must be what {entry.prefix}init gave on this simulator")
        message = Message(b"", tag_length, given["nonce"], given.get("ad", b""), b"")
        return message_call(function, struct, message, given["in"]).run(machine, self._noise)
