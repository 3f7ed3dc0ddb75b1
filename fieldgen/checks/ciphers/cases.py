"""The messages that a cipher is tried on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from random import Random

from fieldgen.checks.buffers import ANYWHERE, Placement
from fieldgen.interface.ciphers import MODES, Message
from fieldgen.reference.ciphers.aes import BLOCK
from fieldgen.reference.ciphers.gcm import GCM, SGCM, SOPHIE_GERMAIN_PRIME, Gcm
from fieldgen.reference.ciphers.modes import KEY_BYTES, REFERENCES

Case = tuple[Message, Placement]

BUFFERS = ("bytes", "out", "nonce", "ad", "in")
ALIGNED = Placement(dict.fromkeys(BUFFERS, 0))
# Past the legal ones come those that a shift, a mask or a cast to a byte would take for legal.
TRIED_LENGTHS = (*range(19), 24, 28, 31, 32, 33, 36, 48, 80, 256, 264, 268, 269, 272)

_TEXT_LENGTHS = (0, 1, 2, 3, 15, 16, 17, 31, 32, 33, 47, 48, 49, 64, 65, 128)
_AD_LENGTHS = (1, 2, 13, 14, 15, 16, 17, 30, 31, 32, 33, 64, 258)  # CCM puts two bytes before it
_OFFSETS = range(4)
_PAST_A_BYTE_OF_BLOCKS = 257 * BLOCK + 5


class Cases:
    def __init__(self, mode: str, random: Random) -> None:
        self._mode, self._reference, self._random = mode, REFERENCES[mode], random

    def message(self, text: int = 21, ad: int = 6, nonce: int | None = None, tag: int | None = None) -> Message:
        """A random message with these lengths. That of the associated data is as near as the mode allows."""
        unit, draw = self._reference.ad_unit, self._random.randbytes
        nonce = MODES[self._mode].usual_nonce if nonce is None else nonce
        tag = self._reference.tag_lengths[-1] if tag is None else tag
        return Message(draw(KEY_BYTES), tag, draw(nonce), draw(unit and ad + -ad % unit), draw(text))

    def twin(self, message: Message) -> Message:
        """A message with the same public parts, and other secret ones."""
        return replace(self.message(len(message.text), len(message.ad), tag=message.tag_length), nonce=message.nonce)

    def edges(self) -> Iterator[Case]:
        yield from self._lengths()
        yield from self._alignments()
        for message in (*self._extremes(), *self._counters()):
            yield message, ANYWHERE
        yield self.message(_PAST_A_BYTE_OF_BLOCKS), ALIGNED
        if self._mode == "aes-ocb3":  # whose 256th and 512th blocks have offsets of their own
            yield self.message(2 * _PAST_A_BYTE_OF_BLOCKS), Placement(in_place=True)
            yield self.message(ad=_PAST_A_BYTE_OF_BLOCKS), ANYWHERE

    def drawn(self) -> Case:
        random, reference = self._random, self._reference
        nonce = random.choice([None, random.choice(reference.nonce_lengths[:40])])
        message = self.message(random.randrange(100), random.randrange(50), nonce, random.choice(reference.tag_lengths))
        return message, replace(random.choice([ALIGNED, ANYWHERE]), in_place=random.random() < 0.5)

    def _lengths(self) -> Iterator[Case]:
        for length in _TEXT_LENGTHS:
            yield self.message(length, ad=0), ALIGNED
            yield self.message(length), replace(ALIGNED, in_place=True)
            yield self.message(length), Placement(dict.fromkeys(BUFFERS, 1), in_place=length % 3 > 0)
        for index, length in enumerate(_AD_LENGTHS if self._reference.ad_unit else ()):
            yield self.message(text=(0, 16, 5)[index % 3], ad=length), ALIGNED
        for length in TRIED_LENGTHS:
            if length in self._reference.nonce_lengths:
                yield self.message(nonce=length), ANYWHERE
        for length in self._reference.tag_lengths:
            yield self.message(BLOCK, tag=length), ALIGNED

    def _alignments(self) -> Iterator[Case]:
        moved = [{"in": first, "out": second} for first, second in product(_OFFSETS, repeat=2)]
        moved += [{name: offset} for name in ("nonce", "ad") for offset in _OFFSETS[1:]]
        for offsets in moved:
            yield self.message(35, ad=34), Placement({**ALIGNED.offsets, **offsets})
        for offset in _OFFSETS:
            yield self.message(35, ad=34), Placement(dict.fromkeys(BUFFERS, offset), in_place=True)

    def _extremes(self) -> Iterator[Message]:
        for byte in (b"\0", b"\xff"):
            m = self.message(48, ad=48)
            yield Message(byte * KEY_BYTES, m.tag_length, byte * len(m.nonce), byte * len(m.ad), byte * len(m.text))

    def _counters(self) -> Iterator[Message]:
        match self._mode:
            case "aes-ctr":
                for carries in range(1, BLOCK + 1):
                    nonce = self._random.randbytes(BLOCK - carries) + (256**carries - 2).to_bytes(carries)
                    yield replace(self.message(3 * BLOCK + 1), nonce=nonce)
            case "aes-gcm":
                yield from self._hashed_counters(GCM)
            case "aes-sgcm":
                yield from self._hashed_counters(SGCM, 0, 2**128 - 1, 2**128, SOPHIE_GERMAIN_PRIME - 1)
            case "aes-ocb3":  # whose nonce ends in the distance of a shift
                for distance in range(64):
                    message = self.message(BLOCK, ad=0)
                    yield replace(message, nonce=message.nonce[:-1] + bytes([message.nonce[-1] & 0xC0 | distance]))

    def _hashed_counters(self, gcm: Gcm, *hashes: int) -> Iterator[Message]:
        ends = (0xFE, 0xFFFE, 0xFF_FFFE, 0xFFFF_FFFE, 0xFFFF_FFFF)
        counters = [gcm.element(self._random.randbytes(12) + end.to_bytes(4)) for end in ends]
        for element in (*counters, *hashes):
            message = self.message(3 * BLOCK + 1)
            yield replace(message, nonce=gcm.nonce_that_hashes_to(message.key, element))
