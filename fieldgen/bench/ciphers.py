"""What a cipher's functions cost: on aligned buffers, with the usual nonce, the longest tag and no associated data."""

from dataclasses import replace
from random import Random

from fieldgen.backends.base import Harness
from fieldgen.bench.baselines import find_cipher_baseline
from fieldgen.bench.measurement import Result, compared, result_name, summarised
from fieldgen.checks.ciphers.calls import init_call, message_call
from fieldgen.checks.ciphers.cases import ALIGNED, Cases
from fieldgen.checks.ciphers.trial import require
from fieldgen.interface.ciphers import INIT, INIT_WITH_AD, OPEN
from fieldgen.interface.functions import Function, Status
from fieldgen.interface.manifest import CipherEntry, Manifest
from fieldgen.reference.ciphers.modes import REFERENCES
from fieldgen.support.errors import CheckFailed

LENGTHS = (16, 4096)
_NONCES = 16  # a nonce is public, and OCB's time, or a counter's carry, depends on it
_LONG = 256  # past this, what the nonce changes is lost in the rest


def timed_cases(entry: CipherEntry) -> list[tuple[Function, int | None]]:
    """Each function, with the length of its text."""
    with_text = [function for function in entry.functions if function not in (INIT, INIT_WITH_AD)]
    return [(INIT, None), *((function, length) for function in with_text for length in LENGTHS)]


def measure_cipher(
    harness: Harness, manifest: Manifest, entry: CipherEntry, function: Function, length: int | None = None
) -> Result:
    loaded, random = harness.load(entry, function.name), Random(0)
    preparing = loaded if function is INIT else harness.load(entry, INIT.name)
    cases, outcomes = Cases(entry.mode, random), []
    try:
        for _ in range(_NONCES if length and length <= _LONG else 1):
            message = cases.message(length or 0, ad=0)
            outcome, struct = init_call(entry, message, ALIGNED).run(preparing.machine, random)
            require(outcome, struct, Status.OK, None)
            if function is not INIT:
                sealed = REFERENCES[entry.mode].seal(message)
                given, wanted = (sealed, message.text) if function is OPEN else (message.text, sealed)
                outcome, output = message_call(function, struct, message, given, ALIGNED).run(loaded.machine, random)
                require(outcome, output, Status.OK, wanted)
            outcomes.append(outcome)
    except CheckFailed as error:
        raise CheckFailed(f"{entry.prefix}{function.name} is wrong, so it was not timed: {error}") from None
    name = result_name(function, length)
    result = summarised(entry.name, name, outcomes, loaded.flash, loaded.profile())
    per_byte = round(result.cost / length, 1) if result.cost and length else None
    return compared(replace(result, per_byte=per_byte), manifest, find_cipher_baseline(manifest, entry, name))
