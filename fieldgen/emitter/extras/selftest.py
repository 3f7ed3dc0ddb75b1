"""Writes `fg_NAME_selftest`, which keeps its known answers as checksums."""

import textwrap
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from fieldgen.checks.known_answers import SIGNERS, KnownAnswers, field_checksums, field_operands
from fieldgen.interface import functions as fn
from fieldgen.interface import pairings, protocols
from fieldgen.interface.functions import Function, Kind
from fieldgen.interface.manifest import SetEntry
from fieldgen.support.rendering import Template, c_words

_COMPUTING = (
    *(protocols.PUBLIC_KEY, protocols.ECDH, protocols.MQV, protocols.XDH_PUBLIC_KEY, protocols.XDH),
    *(protocols.EDDSA_PUBLIC_KEY, *SIGNERS.values()),
    *(pairings.SOK, pairings.ZSS.public_key, pairings.BLS.public_key),
)


def selftest_source(entry: SetEntry, word_bits: int, hook: str | None) -> Template:
    storage, answers = entry.storage, _Checks(entry)
    images = protocols.by_image(entry.curve.operations if entry.curve else ())
    schemes = {scheme: answers.check(protocols.functions_of(names)) for scheme, names in images.items()}
    operands, words = field_operands(storage), 8 * storage.element_bytes // word_bits
    return Template(
        "selftest.c",
        entry=entry,
        has_hook=bool(hook),
        operands=[c_words(operand, words, word_bits) for operand in operands],
        checksums=dict(field_checksums(storage, operands, of_all=fn.FIELD_SELFTEST.name in entry.selftests)),
        schemes=schemes,
        arrays={name: _c_bytes(data) for name, data in answers.used.items()},
    )


class _Check(NamedTuple):
    variables: list[str]
    conditions: list[str]
    arrays: list[str]


class _Checks:
    """One call of each protocol, and for a verification also one that must fail."""

    def __init__(self, entry: SetEntry) -> None:
        self._known = KnownAnswers(entry)
        self.used: dict[str, bytes] = {}

    def check(self, functions: Sequence[Function]) -> _Check:
        self._arrays: dict[str, None] = {}
        if pairings.PAIRING in functions:
            return self._check_pairing()
        conditions, longest = [], 0
        for function in functions:
            if function in _COMPUTING:
                conditions += [f"{self._call(function)} == FG_OK", _is_in_out(answer := self._known.answer(function))]
                longest = max(longest, len(answer))
            elif function in SIGNERS:
                conditions.append(f"{self._call(function)} == FG_OK")
                conditions.append(f"{self._call(function, other_message=True)} == FG_ERROR_SIGNATURE")
        return _Check([f"uint8_t out[{longest}]"] if longest else [], conditions, [*self._arrays])

    def _check_pairing(self) -> _Check:
        answer = self._known.pairing_of_hashes()
        hashing = (self._call(pairings.G1.hash, "&p"), self._call(pairings.G2.hash, "&q"))
        pairing = f"(NAME(pairing)(&e, &p, &q), NAME(gt_to_bytes)(out, &e), {_is_in_out(answer)})"
        variables = ["NAME(g1) p", "NAME(g2) q", "NAME(gt) e", f"uint8_t out[{len(answer)}]"]
        return _Check(variables, [*(f"{call} == FG_OK" for call in hashing), pairing], [*self._arrays])

    def _call(self, function: Function, out: str = "out", *, other_message: bool = False) -> str:
        arguments: list[str] = []
        for name, kind in function.parameters.items():
            if kind is Kind.BYTES_IN:
                array, self.used[array] = self._known.array(function, name)
                self._arrays[array] = None
                arguments.append("message + 1" if other_message and array == "MESSAGE" else array.lower())
            elif kind is Kind.SIZE:
                arguments.append("sizeof " + arguments[-1].upper().replace("+", "-"))
            else:
                arguments.append("NULL" if kind is Kind.RNG else out)
        return f"NAME({function.name})({', '.join(arguments)})"


def _is_in_out(answer: bytes) -> str:
    return f"checksum(0, out, {len(answer)}) == UINT32_C({zlib.crc32(answer):#010x})"


def _c_bytes(data: bytes) -> str:
    return textwrap.fill(", ".join(f"{byte:#04x}" for byte in data), 96)
