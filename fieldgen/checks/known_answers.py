"""The inputs of the self-tests that run on a board, and the answers that the reference gives for them."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import count, product

from fieldgen.interface import functions as fn
from fieldgen.interface import pairings, protocols
from fieldgen.interface.ciphers import MODES, SEAL, Message
from fieldgen.interface.functions import RETURNED, Function, Kind
from fieldgen.interface.manifest import CipherEntry, SetEntry
from fieldgen.interface.storage import PrimeStorage, Storage
from fieldgen.reference import fields
from fieldgen.reference.ciphers.modes import KEY_BYTES, REFERENCES
from fieldgen.reference.protocols import answer, curve_of, pairings_of, scheme_of
from fieldgen.reference.schemes import Sec1

_FEW = 3  # as in fg_selftest.inc
_SMALL_FACTOR = 0xFFFFFFFF
_MESSAGES = {"digest": "MESSAGE", "message": "MESSAGE", "id": "MESSAGE", "tag": "TAG", "peer_id": "TAG"}
SIGNERS = {
    protocols.ECDSA_VERIFY: protocols.ECDSA_SIGN,
    protocols.ECSS_VERIFY: protocols.ECSS_SIGN,
    protocols.EDDSA_VERIFY: protocols.EDDSA_SIGN,
    pairings.ZSS.verify: pairings.ZSS.sign,
    pairings.BLS.verify: pairings.BLS.sign,
}
_KEY_MAKERS = {
    protocols.XDH: protocols.XDH_PUBLIC_KEY,
    protocols.EDDSA_VERIFY: protocols.EDDSA_PUBLIC_KEY,
    pairings.ZSS.verify: pairings.ZSS.public_key,
    pairings.BLS.verify: pairings.BLS.public_key,
}
_TEXT_BYTES, _AD_BYTES = 69, 22  # each has whole blocks and part of one
_MADE_UP = bytes(index ^ 0xA5 for index in range(_TEXT_BYTES))  # as in fg_cipher_selftest.inc


def _drawn(label: str, length: int) -> bytes:
    return hashlib.shake_128(label.encode()).digest(length)


def field_operands(storage: Storage) -> list[int]:
    """The operands, as they are stored. The slow functions take only the first few."""
    order, largest, size = storage.order, storage.bound - 1, storage.element_bytes
    first, second = (int.from_bytes(_drawn(label, size)) % storage.bound for label in "ab")
    alternating = int.from_bytes(b"\xff\xff\0\0" * size) % (1 << largest.bit_length() - 1)
    values = [first, largest, 0, second, storage.stored(1), alternating, 1 << largest.bit_length() - 1]
    if isinstance(storage, PrimeStorage):
        # Partners whose sum or product with an earlier one has carried into the top word, or stops just short of that.
        top = 1 << (order.bit_length() - 1) // 16 * 16
        partners = [top - largest, *(storage.stored(goal) * pow(first or 1, -1, order) for goal in (top, top - 1, -1))]
        values += [order - 1, *(range(partner % order, storage.bound, order)[-1] for partner in partners)]
    return list(dict.fromkeys(values))


def field_checksums(storage: Storage, operands: list[int], *, of_all: bool) -> Iterator[tuple[str, int]]:
    """The checksum that each function of fg_selftest.inc must reach, by that function's name."""
    values, result = [storage.meaning(Kind.IN, operand) for operand in operands], partial(fields.result, storage)

    def checksum(results: Iterable[int]) -> int:
        return zlib.crc32(b"".join(value.to_bytes(storage.size(Kind.BYTES_OUT)) for value in results))

    def of_pairs(compute: Callable[[int, int], int]) -> int:
        return checksum(compute(a, b) for a, b in product(values, repeat=2))

    for function in (fn.ADD, fn.SUB, fn.MUL):
        yield function.name, of_pairs(partial(result, function))
    yield "selected", of_pairs(lambda a, b: 1 if a == b else b if a == 0 else a)
    for function in (fn.NEG, fn.SQR):
        yield function.name, checksum(result(function, a) for a in values)
    yield "decoded", checksum(values)
    yield fn.INV.name, checksum(result(fn.INV, a) for a in values[:_FEW])
    if not of_all:
        return
    is_prime = isinstance(storage, PrimeStorage)
    if fn.ADD_WIDE in storage.functions:
        yield "wide_sums", of_pairs(lambda a, b: (2 * a * b - b * b) % storage.order)
    yield "swapped", of_pairs(lambda a, b: b if b else a)
    yield "root_of_square", checksum(storage.order - a if is_prime and a % 2 else a for a in values[:_FEW])
    if is_prime:
        yield "small_multiple", checksum(result(fn.MUL_SMALL, a, _SMALL_FACTOR) for a in values)
        return
    yield "traced", checksum(a if fields.expect(storage, fn.TRACE, a)[RETURNED] else 0 for a in values[:_FEW])
    if fn.HALF_TRACE in storage.functions:
        yield fn.HALF_TRACE.name, checksum(result(fn.HALF_TRACE, a) for a in values[:_FEW])


class KnownAnswers:
    """The inputs and answers of a set's protocols. One key serves for every party."""

    def __init__(self, entry: SetEntry) -> None:
        self._entry, self.answer = entry, cache(self._compute)
        self._scheme, self._pairings = cache(partial(scheme_of, entry)), cache(partial(pairings_of, entry))

    def pairing_of_hashes(self) -> bytes:
        return self._pairings().pairing(self.answer(pairings.G1.hash), self.answer(pairings.G2.hash))

    def array(self, function: Function, parameter: str) -> tuple[str, bytes]:
        """The name and the content of an input."""
        if parameter in _MESSAGES:
            return _MESSAGES[parameter], _drawn(_MESSAGES[parameter].lower(), 32)
        if parameter == "sig":
            scheme = next(each.scheme for each in protocols.OPERATIONS.values() if function in each.functions)
            return f"{scheme.upper()}_SIGNATURE", self.answer(SIGNERS[function])
        if parameter == "node_key":
            master = int.from_bytes(self._secret("BLS_SECRET"))
            return "NODE_KEY", self._pairings().node_key(master, _drawn("message", 32))
        if parameter in ("secret", "ephemeral_secret", "seed"):
            return function.lengths[parameter], self._secret(function.lengths[parameter])
        maker = _KEY_MAKERS.get(function, protocols.PUBLIC_KEY)
        return maker.name.upper(), self.answer(maker)

    def _secret(self, size: str) -> bytes:
        """Where ECDSA lowers s, it is one whose signature needs that, so that the self-test notices if it does not."""
        assert self._entry.curve
        order, length = int(self._entry.curve.numbers["order"], 16), self._entry.protocol_sizes[size]
        drawn = count(int.from_bytes(_drawn("secret", length)))
        secrets = ((1 + number % (min(order, 256**length) - 1)).to_bytes(length) for number in drawn)
        if size == "SECRET" and self._entry.curve.low_s:
            plain, digest = Sec1(curve_of(self._entry)), _drawn("message", 32)
            return next(d for d in secrets if 2 * int.from_bytes(plain.ecdsa_sign(d, digest, None)[length:]) > order)
        return next(secrets)

    def _compute(self, function: Function) -> bytes:
        kinds = {name: kind for name, kind in function.parameters.items() if kind in (Kind.BYTES_IN, Kind.RNG)}
        inputs = [None if kind is Kind.RNG else self.array(function, name)[1] for name, kind in kinds.items()]
        scheme = self._pairings() if function in pairings.FUNCTIONS else self._scheme()
        output: bytes = answer(scheme, function, *inputs)
        return output


def cipher_answers(entry: CipherEntry) -> list[tuple[Message, bytes]]:
    """A message with the usual lengths and one with the shortest, each with its sealed form."""
    reference, ad = REFERENCES[entry.mode], _MADE_UP[:_AD_BYTES] if SEAL in entry.functions else b""
    usual = MODES[entry.mode].usual_nonce, reference.tag_lengths[-1]
    shortest = reference.nonce_lengths[0], reference.tag_lengths[0]
    messages = (Message(_MADE_UP[:KEY_BYTES], tag, _MADE_UP[:nonce], ad, _MADE_UP) for nonce, tag in (usual, shortest))
    return [(message, reference.seal(message)) for message in messages]
