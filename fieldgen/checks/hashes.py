"""The functions that all sets share, against hashlib and hmac."""

import hashlib
import hmac
from collections.abc import Callable
from functools import partial
from itertools import chain
from random import Random

from fieldgen.checks.buffers import Arguments, call_with_buffers
from fieldgen.checks.machine import Machine, Outcome, require_masked_within, trace_difference
from fieldgen.interface.functions import Function, Kind, Status
from fieldgen.reference.hashes import Drbg, hkdf
from fieldgen.support.errors import CheckFailed

_OUT, _IN, _SIZE, _STATE = Kind.BYTES_OUT, Kind.BYTES_IN, Kind.SIZE, Kind.STATE
_DATA = {"in": _IN, "length": _SIZE}
_CONTEXT_BYTES, _DRBG_BYTES = {"sha256": 106, "sha384": 202, "sha512": 202}, 97
_LONGEST_KEY, _LONGEST_REQUEST = 255 * 32, 0x8000  # of HKDF, and of one step of the DRBG
_PIECE, _PIECES = 683, 12  # together their count of bits takes a third byte

DIGESTS = {name: Function(name, {"out": _OUT, **_DATA}, "") for name in _CONTEXT_BYTES}
_STEPS = {"init": {}, "update": _DATA, "final": {"out": _OUT}}
STEPS = {name: [Function(f"{name}_{s}", {"context": _STATE, **p}, "") for s, p in _STEPS.items()] for name in DIGESTS}
HMAC = Function("hmac_sha256", {"out": _OUT, "key": _IN, "key_length": _SIZE, **_DATA}, "")
HKDF = Function(
    "hkdf_sha256",
    {"out": _OUT, "out_length": _SIZE, **_DATA, "salt": _IN, "salt_length": _SIZE, "info": _IN, "info_length": _SIZE},
    "",
    "fg_status",
)
DRBG_INIT, DRBG_RESEED = (Function(f"drbg_{s}", {"drbg": _STATE, **_DATA}, "", "fg_status") for s in ("init", "reseed"))
DRBG_FILL = Function("drbg_fill", {"drbg": _STATE, "out": _OUT, "length": _SIZE}, "", "int")
FUNCTIONS = (*DIGESTS.values(), *chain(*STEPS.values()), HMAC, HKDF, DRBG_INIT, DRBG_RESEED, DRBG_FILL)
FAMILIES = (*DIGESTS, HMAC.name, HKDF.name, "drbg")


class HashTrial:
    """Every case runs twice, with other data of the same lengths, which must leave no trace."""

    def __init__(self, machine: Machine, seed: int, longest_masked: int | None = None) -> None:
        self._longest_masked = longest_masked
        self._machine, self._seed, self._data = machine, seed, Random(seed)
        self._noise, self._outcomes = Random(seed), list[tuple[Function, Outcome]]()

    def run(self, family: str) -> int:
        """Returns the number of calls."""
        for index, case in enumerate(self._cases(family)):
            traces = []
            for _ in range(2):
                self._noise, start = Random(f"{self._seed} {index}"), len(self._outcomes)
                case()
                traces.append(self._outcomes[start:])
            for (function, first), (_, second) in zip(*traces, strict=True):
                if difference := trace_difference(first, second):
                    raise CheckFailed(f"fg_{function.name}: {difference}")
        return len(self._outcomes)

    def _cases(self, family: str) -> list[Callable[[], None]]:
        """The longest outputs are left to the machines that have room for them."""
        room = len(self._machine.ram) - 256
        match family:
            case HMAC.name:
                sizes = ((0, 0), (31, 0), (32, 55), (33, 0), (63, 1), (64, 56), (65, 200))
                return [partial(self._hmac, *each) for each in sizes]
            case HKDF.name:
                lengths = [(0, 0, 0, 0), (32, 0, 9, 32), (21, 70, 0, 97), (1, 64, 1, 31), (65, 65, 23, 33)]
                lengths += [(32, 0, 0, length) for length in (_LONGEST_KEY, _LONGEST_KEY + 1) if length < room]
                return [partial(self._hkdf, *each) for each in lengths]
            case "drbg":
                requests = [(32, 1), (33, 31), (48, 32), (32, 33), (100, 70), (32, 2 * _LONGEST_REQUEST + 1)]
                requests += [(32, _LONGEST_REQUEST - 1), (32, _LONGEST_REQUEST), (32, _LONGEST_REQUEST + 1)]
                return [partial(self._drbg, seed, length) for seed, length in requests if length < room]
        block = hashlib.new(family).block_size
        padding = block - block // 8
        whole = [partial(self._digest, family, n) for n in (0, 1, padding - 1, padding, block - 1, block, 700)]
        return [*whole, partial(self._in_pieces, family, *[_PIECE] * _PIECES)]

    def _digest(self, name: str, length: int) -> None:
        data = self._data.randbytes(length)
        self._call(DIGESTS[name], {"in": data}, hashlib.new(name, data).digest())
        self._in_pieces(name, length // 3, 0, length - length // 3)

    def _in_pieces(self, name: str, *lengths: int) -> None:
        pieces, (init, update, final) = [*map(self._data.randbytes, lengths)], STEPS[name]
        expected = hashlib.new(name, b"".join(pieces)).digest()
        state = self._call(init, {"context": b"\xa5" * _CONTEXT_BYTES[name]})
        for piece in pieces:
            state = self._call(update, state | {"in": piece})
        if any(self._call(final, state, expected)["context"]):
            raise CheckFailed(f"fg_{final.name} does not wipe its context")

    def _hmac(self, *lengths: int) -> None:
        key, message = map(self._data.randbytes, lengths)
        self._call(HMAC, {"key": key, "in": message}, hmac.digest(key, message, "sha256"))

    def _hkdf(self, *lengths: int) -> None:
        secret, salt, info = map(self._data.randbytes, lengths[:3])
        inputs, length = {"in": secret, "salt": salt or None, "info": info or None}, lengths[3]
        if length > _LONGEST_KEY:
            self._call(HKDF, inputs, bytes(length), status=Status.LENGTH)
        else:
            self._call(HKDF, inputs, hkdf(secret, salt, info, length))

    def _drbg(self, seed_length: int, length: int) -> None:
        seed, blank = self._data.randbytes(seed_length), {"drbg": bytes(_DRBG_BYTES)}
        self._call(DRBG_RESEED, blank | {"in": seed}, status=Status.RANDOM)
        state = self._call(DRBG_INIT, blank | {"in": seed})
        self._call(DRBG_RESEED, state | {"in": seed[:31]}, status=Status.LENGTH)
        reference, more = Drbg(seed), self._data.randbytes(seed_length)
        for is_reseeded in (False, False, True):
            if is_reseeded:
                reference.mix(more)
                state = self._call(DRBG_RESEED, state | {"in": more})
            parts = (min(length - at, _LONGEST_REQUEST) for at in range(0, length, _LONGEST_REQUEST))
            state = {"drbg": self._call(DRBG_FILL, state, b"".join(map(reference.request, parts)))["drbg"]}
        state = self._call(DRBG_INIT, state | {"in": seed[:31]}, status=Status.LENGTH)
        self._call(DRBG_FILL, state, bytes(length), status=Status.RANDOM)

    def _call(
        self, function: Function, inputs: Arguments, out: bytes | None = None, status: int = 0
    ) -> dict[str, bytes]:
        outcome, outputs = call_with_buffers(self._machine, function, {"out": len(out or b""), **inputs}, self._noise)
        self._outcomes.append((function, outcome))
        if outputs.get("out") != out or (function.returns != "void" and outcome.returned != status):
            shown = "".join(f"\n  {name} = {value.hex()}" for name, value in inputs.items() if isinstance(value, bytes))
            raise CheckFailed(f"fg_{function.name} does not agree with the reference for{shown}")
        require_masked_within(outcome, self._longest_masked)
        return outputs
