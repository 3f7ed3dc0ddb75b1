"""Runs a cipher for timing: on aligned buffers, with the usual nonce, the longest tag and no associated data."""

from random import Random

from fieldgen.backends.base import Harness
from fieldgen.checks.ciphers.calls import init_call, message_call
from fieldgen.checks.ciphers.cases import ALIGNED, Cases
from fieldgen.checks.ciphers.trial import require
from fieldgen.checks.machine import Machine, Outcome
from fieldgen.interface.ciphers import INIT, OPEN
from fieldgen.interface.functions import Function, Status
from fieldgen.interface.manifest import CipherEntry
from fieldgen.reference.ciphers.modes import REFERENCES

_NONCES = 16  # a nonce is public, and OCB's time, or a counter's carry, depends on it
_LONG = 256  # past this, what the nonce changes is lost in the rest


def run_cipher(
    harness: Harness, machine: Machine, entry: CipherEntry, function: Function, length: int
) -> list[Outcome]:
    """`machine` has the function, and `length` is that of its text."""
    preparing = machine if function is INIT else harness.load(entry, INIT.name).machine
    random, outcomes = Random(0), []
    cases = Cases(entry.mode, random)
    for _ in range(_NONCES if 0 < length <= _LONG else 1):
        message = cases.message(length, ad=0)
        outcome, struct = init_call(entry, message, ALIGNED).run(preparing, random)
        require(outcome, struct, Status.OK, None)
        if function is not INIT:
            sealed = REFERENCES[entry.mode].seal(message)
            given, wanted = (sealed, message.text) if function is OPEN else (message.text, sealed)
            outcome, output = message_call(function, struct, message, given, ALIGNED).run(machine, random)
            require(outcome, output, Status.OK, wanted)
        outcomes.append(outcome)
    return outcomes
