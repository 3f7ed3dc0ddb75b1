"""Runs a cipher's functions on a machine, and holds them to the reference and to what the header promises."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from random import Random

from fieldgen.checks.buffers import ANYWHERE, Placement
from fieldgen.checks.ciphers.calls import Call, abridged, init_call, message_call
from fieldgen.checks.ciphers.cases import ALIGNED, TRIED_LENGTHS, Cases
from fieldgen.checks.machine import Machine, Outcome, require_masked_within, trace_difference
from fieldgen.interface.ciphers import INIT, INIT_WITH_AD, OPEN, SEAL, Message
from fieldgen.interface.functions import Function, Status
from fieldgen.interface.manifest import CipherEntry
from fieldgen.reference.ciphers.aes import BLOCK
from fieldgen.reference.ciphers.modes import KEY_BYTES, REFERENCES
from fieldgen.support.errors import CheckFailed

_LONG_AD, _PAST_TWO_BYTES = 0xFF00, 0x10000

Expectation = tuple[Call, bytes | None]  # with its output, unless that is private


class CipherTrial:
    """Tries one function of a cipher, on a machine that has the others too."""

    def __init__(
        self, machine: Machine, entry: CipherEntry, function: Function, seed: int, longest_masked: int | None = None
    ) -> None:
        self._machine, self._entry, self._function = machine, entry, function
        self._longest_masked = longest_masked
        self._random = Random(f"{seed} {entry.name} {function.name}")
        self._reference, self._cases = REFERENCES[entry.mode], Cases(entry.mode, self._random)
        self._calls = 0

    def run(self, drawn: int) -> int:
        """Returns the number of calls."""
        if self._function in (INIT, INIT_WITH_AD):
            self._try_keys()
            return self._calls
        for message, placement in (*self._cases.edges(), *(self._cases.drawn() for _ in range(drawn))):
            self.agree([message, self._cases.twin(message)], placement)
        self._refuse_lengths()
        self._refuse_long_packets()
        self._refuse_failed_key()
        if self._entry.mode == "aes-ccm" and len(self._machine.ram) > 3 * _PAST_TWO_BYTES:
            self._try_ccm_lengths()
        if self._function is SEAL:
            self._refuse_wrapping()
        if self._function is OPEN:
            self._refuse_forgeries()
        return self._calls

    def agree(self, messages: Sequence[Message], placement: Placement = ANYWHERE) -> None:
        """The messages have the same lengths and nonce, so their traces must be the same."""
        expectations: list[Expectation] = []
        for message in messages:
            wanted = message.text if self._function is OPEN else self._reference.seal(message)
            expectations.append((self._genuine(message, placement), wanted))
        try:
            self._alike(expectations, Status.OK)
        except CheckFailed as error:
            keys = " or ".join(message.key.hex() for message in messages)
            raise CheckFailed(f"{error}\n  under the key {keys}, with tags of {messages[0].tag_length} bytes") from None

    def _try_keys(self) -> None:
        usual = self._cases.message(ad=6 if self._function is INIT_WITH_AD else 0)
        keys = [bytes(KEY_BYTES), b"\xff" * KEY_BYTES, *(self._random.randbytes(KEY_BYTES) for _ in range(2))]
        for offset in range(4):
            placement = Placement({"bytes": offset})
            self._alike([(init_call(self._entry, replace(usual, key=k), placement), None) for k in keys], Status.OK)

        def attempt(call: Call, is_legal: bool) -> None:
            self._expect(call, *((None, Status.OK) if is_legal else (bytes(self._entry.key_bytes), Status.LENGTH)))

        call, top = init_call(self._entry, usual), self._machine.size_max
        for length in TRIED_LENGTHS:
            attempt(init_call(self._entry, replace(usual, key=self._random.randbytes(length))), length == KEY_BYTES)
        for length in (*TRIED_LENGTHS, top - 15, top, *([0x10010] if top > 0xFFFF else [])):
            attempt(_changed(call, tag_length=length), length in self._reference.tag_lengths)
        for length in (*range(6), 255, 256, top) if self._function is INIT_WITH_AD else ():
            attempt(_changed(call, ad_length=length), length % 2 == 0)

    def _refuse_lengths(self) -> None:
        for length in TRIED_LENGTHS:
            if length not in self._reference.nonce_lengths:
                self._refuse(self._cases.message(nonce=length))
        for fixed, given in product((0, 2, 258), (0, 1, 2, 3, 4, 258)) if INIT_WITH_AD in self._entry.functions else ():
            if fixed != given:
                message = self._cases.message(ad=fixed)
                self._refuse(message, replace(message, ad=bytes(given)))
        for tag in self._reference.tag_lengths if self._function is OPEN else ():
            struct = self._key(message := self._cases.message(tag=tag))
            for length in (0, tag - 1):
                self._expect(message_call(OPEN, struct, message, bytes(length)), b"", Status.LENGTH)

    def _refuse_long_packets(self) -> None:
        """A limit that memory cannot hold is tried with associated data that is not there, since none may be read."""
        for tag, most in self._reference.longest_packets.items():
            if 4 * most < len(self._machine.ram):
                for text in (0, 21, most):
                    self.agree([self._cases.message(text, ad=most - text, tag=tag)])
                for text in (0, 21, most, most + 1):
                    message = self._cases.message(text, ad=most + 1 - text, tag=tag)
                    self._refuse(message, replace(message, text=self._input(message)))
                self.agree([self._cases.message(most + 1, tag=tag + 4)])
            if most < self._machine.size_max:
                message = self._cases.message(tag=tag)
                call = self._genuine(message)
                zeros = bytes(len(message.text) + (tag if self._function is SEAL else 0))
                for length in (most + 1 - len(message.text), self._machine.size_max):
                    self._expect(_changed(call, ad_length=length), zeros, Status.LENGTH)

    def _try_ccm_lengths(self) -> None:
        """Where the associated data's length takes its long form, and the text's outgrows a nonce of 13 bytes."""
        for ad in (_LONG_AD - 1, _LONG_AD):
            self.agree([self._cases.message(ad=ad)])
        self.agree([self._cases.message(_PAST_TWO_BYTES - 1, nonce=13)])
        message = self._cases.message(_PAST_TWO_BYTES + (BLOCK if self._function is OPEN else 0), nonce=13, tag=BLOCK)
        self._refuse(message)

    def _input(self, message: Message) -> bytes:
        return self._reference.seal(message) if self._function is OPEN else message.text

    def _genuine(self, message: Message, placement: Placement = ANYWHERE) -> Call:
        return message_call(self._function, self._key(message), message, self._input(message), placement)

    def _refuse(self, message: Message, changed: Message | None = None) -> None:
        """The key is prepared for the message as it was before any change."""
        changed = changed or message
        call = message_call(self._function, self._key(message), changed, changed.text)
        length = call.arguments["out"] or 0
        assert isinstance(length, int)
        placement = Placement(in_place=self._random.random() < 0.5)
        self._expect(replace(call, placement=placement), bytes(length), Status.LENGTH)

    def _refuse_failed_key(self) -> None:
        """A key whose init failed has no tag length, so out is known to have room only for seal's text."""
        message = self._cases.message(ad=0)
        failing = _changed(init_call(self._entry, message), key=self._key(message), tag_length=17)
        struct = self._expect(failing, bytes(self._entry.key_bytes), Status.LENGTH)[1]
        call = message_call(self._function, struct, replace(message, tag_length=0), message.text)
        if self._function is OPEN:
            self._expect(_changed(call, out=b""), b"", Status.LENGTH)
        else:
            self._expect(call, bytes(len(message.text)), Status.LENGTH)

    def _refuse_wrapping(self) -> None:
        for tag in (self._reference.tag_lengths[0], self._reference.tag_lengths[-1]):
            message, untouched = self._cases.message(tag=tag), self._random.randbytes(32)
            call = self._genuine(message)
            for excess in (1, 2, tag):
                length = self._machine.size_max - tag + excess
                self._expect(_changed(call, out=untouched, in_length=length), untouched, Status.LENGTH)

    def _refuse_forgeries(self) -> None:
        """The trace must not show where a message was changed, nor which key was used."""
        in_place, *_, longest = Placement(in_place=True), *self._reference.tag_lengths
        for message, placement in ((self._cases.message(32, ad=18), ALIGNED), (self._cases.message(19), in_place)):
            twin, zeros = self._cases.twin(message), bytes(len(message.text))
            forged = [*self._forged(message, placement, "in"), *self._forged(message, placement, "ad")]
            forged.append(next(self._forged(twin, placement, "in")))
            self._alike([(call, zeros) for call in forged], Status.SIGNATURE)
            for call in self._forged(message, placement, "nonce"):
                self._expect(call, zeros, Status.SIGNATURE)
        for tag in self._reference.tag_lengths:
            message, placement = self._cases.message(0, ad=0, tag=tag), ANYWHERE if tag < longest else ALIGNED
            self._alike([(call, b"") for call in self._forged(message, placement, "in")], Status.SIGNATURE)

    def _forged(self, message: Message, placement: Placement, name: str) -> Iterator[Call]:
        """Forgeries, with each byte of that argument changed in turn."""
        call = self._genuine(message, placement)
        genuine = call.arguments[name]
        assert isinstance(genuine, bytes)
        for at, byte in enumerate(genuine):
            changed = bytes([byte ^ 1 << self._random.randrange(8)])
            yield _changed(call, **{name: genuine[:at] + changed + genuine[at + 1 :]})

    def _key(self, message: Message) -> bytes:
        """The struct starts as noise, or as the zeros of a static one. Either hides some word that init forgets."""
        before = self._random.choice((self._entry.key_bytes, bytes(self._entry.key_bytes)))
        return self._expect(_changed(init_call(self._entry, message), key=before), None, Status.OK)[1]

    def _alike(self, expectations: Sequence[Expectation], status: Status) -> None:
        seed, model = self._random.getrandbits(64), expectations[0][0]
        first, *others = (self._expect(call, wanted, status, Random(seed))[0] for call, wanted in expectations)
        for outcome, (call, _) in zip(others, expectations[1:], strict=True):
            if difference := trace_difference(first, outcome):
                raise CheckFailed(f"{difference} for{model}\nthan for{call}")

    def _expect(
        self, call: Call, wanted: bytes | None, status: Status, noise: Random | None = None
    ) -> tuple[Outcome, bytes]:
        self._calls += 1
        try:
            outcome, output = call.run(self._machine, noise or self._random)
            require(outcome, output, status, wanted)
            if (outcome.stack or 0) > (stated := self._entry.stack[call.function.name]):
                raise CheckFailed(f"it takes {outcome.stack} bytes of stack, and the header says {stated}")
            require_masked_within(outcome, self._longest_masked, is_exact=self._entry.is_accelerated)
        except CheckFailed as error:
            raise CheckFailed(f"{error}\nin {call.function.name}, for{call}") from None
        return outcome, output


def require(outcome: Outcome, output: bytes, status: Status, wanted: bytes | None) -> None:
    if outcome.returned != status:
        raise CheckFailed(f"the status is {outcome.returned}, not {status} ({status.name})")
    if wanted is not None and output != wanted:
        at = next(index for index, pair in enumerate(zip(output, wanted, strict=True)) if pair[0] != pair[1])
        what = "after a failure it should be" if status else "the reference gives"
        raise CheckFailed(f"the output is {abridged(output)}, but {what} {abridged(wanted)}; byte {at} differs first")


def _changed(call: Call, **arguments: bytes | int) -> Call:
    return replace(call, arguments={**call.arguments, **arguments})
