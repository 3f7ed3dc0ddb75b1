"""Runs one function on a machine, between guard bytes, and compares what it leaves with the reference."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, cycle, product
from random import Random
from typing import Literal

from fieldgen.checks.cases import Inputs
from fieldgen.checks.machine import Machine, Outcome
from fieldgen.interface.functions import RETURNED, Function, Kind
from fieldgen.interface.storage import Storage
from fieldgen.reference.fields import Root, expect, meaning
from fieldgen.support.errors import CheckFailed
from fieldgen.support.workers import in_order

_GUARD_BYTES = 16

Shared = tuple[str, ...]  # the parameters that are passed the same object
_Traces = dict[tuple[int, ...], tuple[Inputs, int | None]]  # the first case and its addresses, by where operands lie


def aliasings(function: Function) -> list[Shared]:
    """Only one of a group may be written. So a second group is only read, and is as good as separate operands."""
    names = function.may_coincide
    return [(), *(shared for count in range(2, len(names) + 1) for shared in combinations(names, count))]


def wrong_outputs(
    storage: Storage, function: Function, inputs: Inputs, outputs: Mapping[str, int]
) -> Iterator[tuple[str, str]]:
    """The name and the fault of each output that the reference rejects. All values are as memory holds them."""
    kinds = function.parameters
    meanings = (meaning(storage, kinds[name], value) for name, value in inputs.items())
    for name, expected in expect(storage, function, *meanings).items():
        actual = outputs[name] if name == RETURNED else meaning(storage, kinds[name], outputs[name])
        if name != RETURNED and outputs[name] >= storage.limit(kinds[name]):
            yield name, f"{name} is stored as {outputs[name]:#x}, past the bound that other functions accept"
        elif not (expected.matches(actual) if isinstance(expected, Root) else actual == expected):
            wanted = expected.description if isinstance(expected, Root) else f"{expected:#x}"
            yield name, f"{name} = {actual:#x}, but the reference gives {wanted}"


@dataclass
class Trial:
    machine: Machine
    storage: Storage
    function: Function
    random: Random
    form: Function | None = None  # that is called in the function's place
    _first: tuple[Inputs, Outcome] | None = None
    _traces: _Traces = field(default_factory=dict)
    _layouts: dict[Shared, tuple[dict[str, slice], int]] = field(default_factory=dict)  # those that never vary

    def run_all(self, cases: Iterable[Inputs], *, every_aliasing: bool) -> Iterator[Outcome]:
        """Each case under every aliasing, or else under the next in turn. All must run the same instructions."""
        for inputs, shared in self._runs(cases, every_aliasing):
            yield self._compared(inputs, self.run(inputs, shared))

    def run_on_all_cores(self, cases: Iterable[Inputs], *, every_aliasing: bool) -> Iterator[Outcome]:
        """As `run_all`, but each call has noise of its own, so it does not matter which core runs it."""

        def alone(inputs: Inputs, shared: Shared, seed: int) -> tuple[Inputs, Outcome, _Traces]:
            trial = Trial(self.machine, self.storage, self.function, Random(seed), self.form)
            return inputs, trial.run(inputs, shared), trial._traces

        jobs = [partial(alone, *run, self.random.getrandbits(64)) for run in self._runs(cases, every_aliasing)]
        for inputs, outcome, traces in in_order(jobs):
            for places, (given, addresses) in traces.items():
                try:
                    self._compare_addresses(places, given, addresses)
                except CheckFailed as error:
                    raise _with_operands(error, given) from None
            yield self._compared(inputs, outcome)

    def _runs(self, cases: Iterable[Inputs], every_aliasing: bool) -> Iterable[tuple[Inputs, Shared]]:
        all_shared = aliasings(self.function)
        if not every_aliasing:
            return zip(cases, cycle(all_shared), strict=False)
        pairs = product(cases, all_shared)  # where operands coincide, many cases become one
        return {(shared, *_aliased(case, shared).values()): (case, shared) for case, shared in pairs}.values()

    def _compared(self, inputs: Inputs, outcome: Outcome) -> Outcome:
        first_inputs, first = self._first = self._first or (inputs, outcome)
        if (outcome.path, outcome.cycles) != (first.path, first.cycles):
            raise CheckFailed(
                f"not constant-time: {_length(first)} on one path for{_show(first_inputs)}\n"
                f"but {outcome.cycles or outcome.instructions} on another for{_show(inputs)}"
            )
        return outcome

    def _compare_addresses(self, places: tuple[int, ...], inputs: Inputs, addresses: int | None) -> None:
        others, expected = self._traces.setdefault(places, (inputs, addresses))
        if addresses != expected:
            raise CheckFailed(f"not constant-time: it touches other addresses for{_show(others)}\nthan for these")

    def run(self, inputs: Inputs, shared: Shared = ()) -> Outcome:
        inputs = _aliased(inputs, shared)
        try:
            return self._run(inputs, shared)
        except CheckFailed as error:
            raise _with_operands(error, inputs, shared) from None

    def _run(self, inputs: Inputs, shared: Shared) -> Outcome:
        machine, storage, parameters = self.machine, self.storage, self.function.parameters
        places, end = self._layouts.get(shared) or self._lay_out(shared)
        before = bytearray(self.random.randbytes(end))
        for name, place in places.items():
            if name in inputs:
                before[place] = inputs[name].to_bytes(place.stop - place.start, _byte_order(parameters[name]))
        machine.write(machine.ram.start, bytes(before))
        arguments = [machine.ram.start + places[name].start if name in places else inputs[name] for name in parameters]

        outcome = machine.call(self.form or self.function, arguments, self.random)

        self._compare_addresses(tuple([place.start for place in places.values()]), inputs, outcome.addresses)
        after = machine.read(machine.ram.start, end)
        outputs = {RETURNED: outcome.returned}
        for name, place in places.items():
            if parameters[name].is_writable:
                outputs[name] = int.from_bytes(after[place], _byte_order(parameters[name]))
                before[place] = after[place]
        for _, fault in wrong_outputs(storage, self.function, inputs, outputs):
            raise CheckFailed(fault)
        if after != before:
            changed = next(offset for offset in range(end) if after[offset] != before[offset])
            inside = [f"the input {name}" for name, place in places.items() if place.start <= changed < place.stop]
            raise CheckFailed(f"{inside[0] if inside else 'a guard byte beside the operands'} was overwritten")
        return outcome

    def _lay_out(self, shared: Shared) -> tuple[dict[str, slice], int]:
        places: dict[str, slice] = {}
        end = _GUARD_BYTES
        for name, kind in self.function.parameters.items():
            if name in shared[1:]:
                places[name] = places[shared[0]]
            elif kind.is_pointer:
                start = end + (self.random.randrange(4) if _byte_order(kind) == "big" else 0)
                places[name] = slice(start, start + self.storage.size(kind))
                end = (places[name].stop + _GUARD_BYTES) // 4 * 4
        if not any(kind.is_bytes for kind in self.function.parameters.values()):
            self._layouts[shared] = places, end
        return places, end


def _with_operands(error: CheckFailed, inputs: Inputs, shared: Shared = ()) -> CheckFailed:
    aliased = f"\n  with {' and '.join(shared)} the same object" if shared else ""
    return CheckFailed(f"{error}\noperands, as stored:{_show(inputs)}{aliased}")


def _aliased(inputs: Inputs, shared: Shared) -> Inputs:
    if not shared:
        return inputs
    given = [name for name in shared if name in inputs]
    return {name: inputs[given[0]] if name in given else value for name, value in inputs.items()}


def _byte_order(kind: Kind) -> Literal["big", "little"]:
    return "big" if kind.is_bytes else "little"


def _length(outcome: Outcome) -> str:
    return f"{outcome.cycles} cycles" if outcome.cycles else f"{outcome.instructions} instructions"


def _show(inputs: Inputs) -> str:
    return "".join(f"\n  {name} = {value:#x}" for name, value in inputs.items()) or " none"
