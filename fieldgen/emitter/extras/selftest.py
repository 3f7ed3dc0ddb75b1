"""The operands and answers of `fg_NAME_selftest`. The answers come from the reference, and are kept as checksums."""

import hashlib
import textwrap
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import count, product
from typing import NamedTuple

from fieldgen.interface import functions as fn
from fieldgen.interface import pairings, protocols
from fieldgen.interface.functions import RETURNED, Function, Kind
from fieldgen.interface.manifest import SetEntry
from fieldgen.interface.storage import PrimeStorage, Storage
from fieldgen.reference import fields
from fieldgen.reference.schemes import Sec1
from fieldgen.support.rendering import Template, c_words

_FEW = 3  # as in fg_selftest.inc
_SMALL_FACTOR = 0xFFFFFFFF
_MESSAGES = {"digest": "MESSAGE", "message": "MESSAGE", "id": "MESSAGE", "tag": "TAG", "peer_id": "TAG"}
_SIGNERS = {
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
_COMPUTING = (
    *(protocols.PUBLIC_KEY, protocols.ECDH, protocols.MQV, protocols.XDH_PUBLIC_KEY, protocols.XDH),
    *(protocols.EDDSA_PUBLIC_KEY, *_SIGNERS.values()),
    *(pairings.SOK, pairings.ZSS.public_key, pairings.BLS.public_key),
)


def selftest_source(entry: SetEntry, word_bits: int, hook: str | None) -> Template:
    storage, answers = entry.storage, _KnownAnswers(entry)
    images = protocols.by_image(entry.curve.operations if entry.curve else ())
    schemes = {scheme: answers.check(protocols.functions_of(names)) for scheme, names in images.items()}
    operands, words = _operands(storage), 8 * storage.element_bytes // word_bits
    return Template(
        "selftest.c",
        entry=entry,
        has_hook=bool(hook),
        operands=[c_words(operand, words, word_bits) for operand in operands],
        checksums=dict(_checksums(storage, operands, of_all=fn.FIELD_SELFTEST.name in entry.selftests)),
        schemes=schemes,
        arrays={name: _c_bytes(data) for name, data in answers.used.items()},
    )


def _drawn(label: str, length: int) -> bytes:
    return hashlib.shake_128(label.encode()).digest(length)


def _operands(storage: Storage) -> list[int]:
    """As they are stored. The first few are for the slow functions too."""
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


def _checksums(storage: Storage, operands: list[int], *, of_all: bool) -> Iterator[tuple[str, int]]:
    """Each follows the function of fg_selftest.inc that has its name."""
    values, result = [storage.meaning(Kind.IN, operand) for operand in operands], partial(fields.result, storage)

    def checksum(results: Iterable[int]) -> int:
        return zlib.crc32(b"".join(value.to_bytes(storage.size(Kind.BYTES_OUT)) for value in results))

    def of_pairs(compute: Callable[[int, int], int]) -> int:
        return checksum(compute(a, b) for a, b in product(values, repeat=2))

    for function in (fn.ADD, fn.SUB, fn.MUL):
        yield function.name, of_pairs(lambda a, b, function=function: result(function, a, b))  # type: ignore[misc]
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


class _Check(NamedTuple):
    variables: list[str]
    conditions: list[str]
    arrays: list[str]


class _KnownAnswers:
    """One call of each protocol, and for a verification also one that must fail. One key plays every part."""

    def __init__(self, entry: SetEntry) -> None:
        self._entry, self._answer = entry, cache(self._compute)
        self._scheme, self._pairings = cache(entry.scheme), cache(entry.pairings)
        self.used: dict[str, bytes] = {}

    def check(self, functions: Sequence[Function]) -> _Check:
        self._arrays: dict[str, None] = {}
        if pairings.PAIRING in functions:
            return self._check_pairing()
        conditions, longest = [], 0
        for function in functions:
            if function in _COMPUTING:
                conditions += [f"{self._call(function)} == FG_OK", _is_in_out(answer := self._answer(function))]
                longest = max(longest, len(answer))
            elif function in _SIGNERS:
                conditions.append(f"{self._call(function)} == FG_OK")
                conditions.append(f"{self._call(function, other_message=True)} == FG_ERROR_SIGNATURE")
        return _Check([f"uint8_t out[{longest}]"] * bool(longest), conditions, [*self._arrays])

    def _check_pairing(self) -> _Check:
        answer = self._pairings().pairing(self._answer(pairings.G1.hash), self._answer(pairings.G2.hash))
        hashing = (self._call(pairings.G1.hash, "&p"), self._call(pairings.G2.hash, "&q"))
        pairing = f"(NAME(pairing)(&e, &p, &q), NAME(gt_to_bytes)(out, &e), {_is_in_out(answer)})"
        variables = ["NAME(g1) p", "NAME(g2) q", "NAME(gt) e", f"uint8_t out[{len(answer)}]"]
        return _Check(variables, [*(f"{call} == FG_OK" for call in hashing), pairing], [*self._arrays])

    def _array(self, function: Function, parameter: str) -> tuple[str, bytes]:
        scheme = function.name.partition("_")[0].upper()
        if parameter in _MESSAGES:
            return _MESSAGES[parameter], _drawn(_MESSAGES[parameter].lower(), 32)
        if parameter == "sig":
            return f"{scheme}_SIGNATURE", self._answer(_SIGNERS[function])
        if parameter == "node_key":
            return "NODE_KEY", self._pairings().node_key(
                int.from_bytes(self._secret("BLS_SECRET")), _drawn("message", 32)
            )
        if parameter.endswith(("secret", "seed")):
            return (size := f"{scheme}_SECRET" if function in pairings.FUNCTIONS else "SECRET"), self._secret(size)
        maker = _KEY_MAKERS.get(function, protocols.PUBLIC_KEY)
        return maker.name.upper(), self._answer(maker)

    def _secret(self, size: str) -> bytes:
        """Where ECDSA lowers s, it is one whose signature needs that, so that the self-test notices if it does not."""
        assert self._entry.curve
        order, length = int(self._entry.curve.numbers["order"], 16), self._entry.protocol_sizes[size]
        drawn = count(int.from_bytes(_drawn("secret", length)))
        secrets = ((1 + number % (min(order, 256**length) - 1)).to_bytes(length) for number in drawn)
        if size == "SECRET" and self._entry.curve.low_s:
            plain, digest = Sec1(self._scheme().curve), _drawn("message", 32)
            return next(d for d in secrets if 2 * int.from_bytes(plain.ecdsa_sign(d, digest, None)[length:]) > order)
        return next(secrets)

    def _compute(self, function: Function) -> bytes:
        kinds = {name: kind for name, kind in function.parameters.items() if kind in (Kind.BYTES_IN, Kind.RNG)}
        inputs = [None if kind is Kind.RNG else self._array(function, name)[1] for name, kind in kinds.items()]
        scheme = self._pairings() if function in pairings.FUNCTIONS else self._scheme()
        answer: bytes = getattr(scheme, function.name)(*inputs)
        return answer

    def _call(self, function: Function, out: str = "out", *, other_message: bool = False) -> str:
        arguments: list[str] = []
        for name, kind in function.parameters.items():
            if kind is Kind.BYTES_IN:
                array, self.used[array] = self._array(function, name)
                self._arrays[array], skipped = None, other_message and array == "MESSAGE"
                arguments.append(array.lower() + " + 1" * skipped)
            elif kind is Kind.SIZE:
                arguments.append("sizeof " + arguments[-1].upper().replace("+", "-"))
            else:
                arguments.append("NULL" if kind is Kind.RNG else out)
        return f"NAME({function.name})({', '.join(arguments)})"


def _is_in_out(answer: bytes) -> str:
    return f"checksum(0, out, {len(answer)}) == UINT32_C({zlib.crc32(answer):#010x})"


def _c_bytes(data: bytes) -> str:
    return textwrap.fill(", ".join(f"{byte:#04x}" for byte in data), 96)
