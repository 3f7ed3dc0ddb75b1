"""A cipher's functions on a machine, as Python sees them."""

from dataclasses import dataclass
from random import Random

from fieldgen.checks.buffers import ANYWHERE, Arguments, Placement, call_with_buffers
from fieldgen.checks.machine import Machine, Outcome
from fieldgen.interface.ciphers import INIT, INIT_WITH_AD, OPEN, Message
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import CipherEntry


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: Arguments
    placement: Placement = ANYWHERE

    def run(self, machine: Machine, noise: Random) -> tuple[Outcome, bytes]:
        """Returns the outcome, and the one output: the key's struct, or out."""
        outcome, outputs = call_with_buffers(machine, self.function, self.arguments, noise, self.placement)
        return outcome, outputs.get("key") or outputs.get("out", b"")

    def __str__(self) -> str:
        given = {name: value for name, value in self.arguments.items() if name in self.function.parameters}
        shown = "".join(f"\n  {name} = {_shown(value)}" for name, value in given.items() if name not in ("key", "out"))
        if self.placement.in_place:
            shown += "\n  in place"
        offsets = self.placement.offsets.items()
        return shown + "".join(f"\n  {name} lies {offset} past a word boundary" for name, offset in offsets if offset)


def init_call(entry: CipherEntry, message: Message, placement: Placement = ANYWHERE) -> Call:
    """The call that prepares the key for such a message."""
    function = INIT_WITH_AD if message.ad and INIT_WITH_AD in entry.functions else INIT
    lengths = {"tag_length": message.tag_length, "ad_length": len(message.ad)}
    return Call(function, {"key": entry.key_bytes, "bytes": message.key or None, **lengths}, placement)


def message_call(
    function: Function, struct: bytes, message: Message, given: bytes, placement: Placement = ANYWHERE
) -> Call:
    """`given` is the input: the text, or what is to be opened. Every empty string is NULL."""
    length = max(len(given) + (-message.tag_length if function is OPEN else message.tag_length), 0)
    strings: Arguments = {"out": length, "nonce": message.nonce, "ad": message.ad, "in": given}
    return Call(function, {"key": struct, **{name: value or None for name, value in strings.items()}}, placement)


def _shown(value: bytes | int | None) -> str:
    return "NULL" if value is None else str(value) if isinstance(value, int) else abridged(value)


def abridged(data: bytes) -> str:
    return data.hex() if len(data) <= 96 else f"{data[:32].hex()}...{data[-32:].hex()} ({len(data)} bytes)"
