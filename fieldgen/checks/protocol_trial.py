"""Runs a set's protocol functions on a machine, and compares them with the reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from fieldgen.checks.buffers import Arguments, call_with_buffers
from fieldgen.checks.machine import Machine, Noise, Outcome, trace_difference
from fieldgen.interface import protocols
from fieldgen.interface.functions import Access, Content, Function, Kind, Status
from fieldgen.interface.storage import Storage
from fieldgen.reference.protocols import answer
from fieldgen.reference.schemes import Failure, Scheme
from fieldgen.support.errors import CheckFailed

Inputs = tuple[bytes | None, ...]  # the byte strings and the rng, in the order of the parameters

_SECRET_PARAMETERS = ("secret", "ephemeral_secret", "seed", "rng", "node_key", "point", "p", "q", "e")
_VERIFIER_BYTES = 298


@dataclass(frozen=True)
class Result:
    status: int
    outputs: tuple[bytes, ...]


@dataclass
class Protocols:
    """One set's functions, as Python sees them. A point, or a value of GT, is its numbers one after the other."""

    machine: Machine
    sizes: Mapping[str, int]
    in_pieces: bool = False  # whether init, update and final take the place of eddsa_verify
    storage: Storage | None = None  # for pairings

    def call(
        self, function: Function, inputs: Inputs, noise: Noise, stale: tuple[bytes, ...] = ()
    ) -> tuple[Result, Outcome]:
        """The outputs hold noise at first, or else the `stale` ones."""
        if self.in_pieces:
            return self._verify_in_pieces(inputs, noise)
        arguments = dict(zip(input_names(function), inputs, strict=True)) | self.output_sizes(function)
        arguments |= zip(self.output_sizes(function), stale, strict=False)
        structs = [name for name, kind in function.parameters.items() if kind.is_group_member]
        arguments |= {name: self._as_stored(arguments[name]) for name in structs}
        outcome, outputs = call_with_buffers(self.machine, function, arguments, noise)
        outputs |= {name: self._as_meant(outputs[name]) for name in structs if name in outputs}
        if function is protocols.TO_DER:
            return Result(Status.OK, (outputs["der"][: outcome.returned],)), outcome
        return Result(Status.OK if function.returns == "void" else outcome.returned, tuple(outputs.values())), outcome

    def output_sizes(self, function: Function) -> dict[str, int]:
        return {name: self.size(function, name) or 0 for name, kind in function.parameters.items() if not kind.is_input}

    def size(self, function: Function, name: str) -> int | None:
        """The length of a parameter in bytes, or None if the caller chooses it."""
        kind = function.parameters[name]
        if kind.content is Content.GT:
            return self.sizes["GT"]
        if kind.is_group_member:  # the two encodings of a point differ by one coordinate
            return 2 * (self.sizes[kind.content.name] - self.sizes[f"{kind.content.name}_COMPRESSED"])
        return self.sizes[function.lengths[name]] if name in function.lengths else None

    def _as_stored(self, numbers: bytes | int | None) -> bytes | int:
        """Turns numbers into the struct that holds them. An output is given as a length, and so is its struct."""
        assert self.storage and numbers is not None
        storage, size = self.storage, self.storage.size(Kind.BYTES_IN)
        if isinstance(numbers, int):
            return numbers // size * storage.element_bytes
        values = (int.from_bytes(numbers[at : at + size]) for at in range(0, len(numbers), size))
        return b"".join(storage.stored(value).to_bytes(storage.element_bytes, "little") for value in values)

    def _as_meant(self, struct: bytes) -> bytes:
        assert self.storage
        storage, size = self.storage, self.storage.element_bytes
        contents = [int.from_bytes(struct[at : at + size], "little") for at in range(0, len(struct), size)]
        if max(contents) >= storage.bound:
            raise CheckFailed("a coordinate is stored past the bound that other functions accept")
        return b"".join(storage.meaning(Kind.IN, x).to_bytes(storage.size(Kind.BYTES_IN)) for x in contents)

    def _verify_in_pieces(self, inputs: Inputs, noise: Noise) -> tuple[Result, Outcome]:
        (sig, pub, message), (init, update, final) = inputs, protocols.IN_PIECES
        cut = noise.randrange(len(message := message or b"") + 1)
        calls: list[tuple[Function, Arguments]] = [(init, {"sig": sig, "pub": pub})]
        calls += [(update, {"message": message[:cut]}), (update, {"message": message[cut:]}), (final, {})]
        state = {"verifier": noise.randbytes(_VERIFIER_BYTES)}
        for function, arguments in calls:
            outcome, state = call_with_buffers(self.machine, function, {**state, **arguments}, noise)
        return Result(outcome.returned, ()), outcome


@dataclass(frozen=True)
class _Background:
    """No `Random`, whose methods may draw until the bits are in range, which all ones never are."""

    bit: int

    def getrandbits(self, count: int) -> int:
        return (self.bit << count) - self.bit

    def randbytes(self, count: int) -> bytes:
        return self.getrandbits(8).to_bytes() * count

    def randrange(self, stop: int) -> int:
        return 0


# Zeros are what a wipe leaves in the stack and the registers. Ones enable interrupts, which noise may never do.
BACKGROUNDS = (_Background(0), _Background(1))


class ProtocolTrial:
    """Calls that differ only in their secrets must run the same instructions, and leave the same behind."""

    def __init__(self, functions: Protocols, scheme: Scheme, function: Function, seed: str) -> None:
        self._functions, self._scheme, self._function, self._seed = functions, scheme, function, seed
        self._output_sizes = functions.output_sizes(function)
        self._first: dict[object, tuple[Inputs, Outcome]] = {}
        self._last_valid: tuple[bytes, ...] = ()

    def run(self, inputs: Inputs, background: Noise | None = None) -> Outcome:
        """One of the BACKGROUNDS may take the place of the noise."""
        try:
            return self._run(inputs, background)
        except CheckFailed as error:
            raise CheckFailed(f"{error}\nfor the inputs{self._show(inputs)}") from None

    def expect(self, inputs: Inputs) -> Result:
        self._scheme.candidates = 0
        try:
            outputs = answer(self._scheme, self._function, *inputs)
        except Failure as failure:
            return Result(failure.status, tuple(map(bytes, self._output_sizes.values())))
        return Result(Status.OK, (outputs,) if isinstance(outputs, bytes) else outputs or ())

    def _run(self, inputs: Inputs, background: Noise | None) -> Outcome:
        expected, names = self.expect(inputs), input_names(self._function)
        shown = (len(x) if x and name in _SECRET_PARAMETERS else x for name, x in zip(names, inputs, strict=True))
        public = (*shown, int(expected.status), self._scheme.candidates, background or False)
        # A reader that forgot to refuse would find a valid point in its output.
        stale = self._last_valid if expected.status == Status.POINT and "point" in names else ()
        self._last_valid = self._last_valid if expected.status else expected.outputs
        noise = background or Random(f"{self._seed} {public}")
        result, outcome = self._functions.call(self._function, inputs, noise, stale)
        if result.status != expected.status:
            raise CheckFailed(f"the status is {result.status}, not {expected.status} ({Status(expected.status).name})")
        for name, actual, wanted in zip(self._output_sizes, result.outputs, expected.outputs, strict=True):
            if actual != wanted:
                raise CheckFailed(f"{name} = {actual.hex()}, but the reference gives {wanted.hex()}")
        is_refused_as_invalid = expected.status == Status.SECRET or (expected.status and "point" in names)
        if not is_refused_as_invalid and not set(names).isdisjoint(_SECRET_PARAMETERS):
            others, first = self._first.setdefault(public, (inputs, outcome))
            if difference := trace_difference(first, outcome):
                raise CheckFailed(f"{difference} for{self._show(others)}\nthan")
        return outcome

    def _show(self, inputs: Inputs) -> str:
        pairs = zip(input_names(self._function), inputs, strict=True)
        return "".join(f"\n  {name} = {'NULL' if value is None else value.hex()}" for name, value in pairs)


def input_names(function: Function) -> list[str]:
    return [name for name, kind in function.parameters.items() if kind.access is Access.READS]
