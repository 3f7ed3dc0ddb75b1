"""Each mode's result, and the lengths that it takes. They are stated anew here, so that a slip elsewhere shows."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from fieldgen.interface.ciphers import Message
from fieldgen.reference.ciphers import ccm, hummingbird, ocb
from fieldgen.reference.ciphers.aes import Aes, counter_mode
from fieldgen.reference.ciphers.gcm import GCM, SGCM

KEY_BYTES = 16


@dataclass(frozen=True)
class Reference:
    algorithm: Callable[[bytes, int, bytes, bytes, bytes], bytes]
    nonce_lengths: Sequence[int]
    tag_lengths: Sequence[int]
    ad_unit: int = 1  # associated data is a multiple of this many bytes; 0 if there is none
    # By the tag's length, the most bytes of text and associated data together.
    longest_packets: Mapping[int, int] = field(default_factory=dict)

    def seal(self, message: Message) -> bytes:
        """The ciphertext, and then the tag."""
        return self.algorithm(message.key, message.tag_length, message.nonce, message.ad, message.text)


def _ctr(key: bytes, tag_length: int, nonce: bytes, ad: bytes, text: bytes) -> bytes:
    return counter_mode(Aes(key), int.from_bytes(nonce), text)


_GCM_LENGTHS = range(1, sys.maxsize), (4, 8, 12, 13, 14, 15, 16)
_GCM_PACKETS = {4: 2**10, 8: 2**25}
REFERENCES = {
    "aes-ctr": Reference(_ctr, (16,), (0,), ad_unit=0),
    "aes-ccm": Reference(ccm.seal, range(7, 14), (4, 6, 8, 10, 12, 14, 16)),
    "aes-gcm": Reference(GCM.seal, *_GCM_LENGTHS, longest_packets=_GCM_PACKETS),
    "aes-sgcm": Reference(SGCM.seal, *_GCM_LENGTHS, longest_packets=_GCM_PACKETS),
    "aes-ocb3": Reference(ocb.seal, range(1, 16), range(4, 17)),
    "hummingbird2": Reference(hummingbird.seal, (8,), range(2, 17, 2), ad_unit=2),
}
