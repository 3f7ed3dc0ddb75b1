"""Interprets every function on edge cases before `emit` writes anything."""

from collections.abc import Callable, Container, MutableMapping, Sequence
from functools import partial
from itertools import islice
from random import Random

from fieldgen.checks.cases import Cases
from fieldgen.checks.machine import Machine
from fieldgen.checks.trial import Trial
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, form_for_runtime
from fieldgen.interface.storage import Storage
from fieldgen.reference.fields import result
from fieldgen.support.errors import CheckFailed, MachineFault

StandIns = MutableMapping[str, Callable[[Sequence[int]], None]]  # what runs in a routine's place, on its arguments

_EDGE_DEPTH, _DRAWN = 3, 2
_STOOD_IN_FOR = (fn.MUL, fn.SQR, fn.ADD)


def check_all(machine: Machine, stand_ins: StandIns, storage: Storage, routines: Container[str] = ()) -> None:
    """Also runs the wrapped forms that are among the `routines`."""
    random = Random(0)
    # These call products, which have been checked by their turn. A factor of 32 bits is no element of a shorter field.
    composite = [*fn.LONG, fn.FROM_BYTES, fn.TO_BYTES]
    if storage.order > 2**32:
        composite.append(fn.MUL_SMALL)
    for function in sorted(storage.entry_points, key=lambda function: function in composite):
        cases = Cases(storage, function, random, machine.int_bits)
        operands = [*cases.edges(_EDGE_DEPTH), *islice(cases.drawn(), _DRAWN)]
        if function in fn.LONG:
            square = storage.stored(result(storage, fn.SQR, cases.uniform()["a"]))
            operands = [{"a": square}] if function is fn.INV else [{"a": 0}, {"a": square}]  # a GCD is slow
        if function in composite:
            stand_ins.update({f.name: partial(_by_contract, machine, storage, f) for f in _STOOD_IN_FOR})
        try:
            for form in dict.fromkeys((function, form_for_runtime(function, routines))):
                list(Trial(machine, storage, function, random, form).run_all(operands, every_aliasing=False))
        except CheckFailed as error:
            raise CheckFailed(f"{function.name} failed its self-check, which is a fault in fieldgen: {error}") from None


def _by_contract(machine: Machine, storage: Storage, function: Function, arguments: Sequence[int]) -> None:
    """Leaves the largest result that the contract allows."""
    out, *addresses = arguments[: len(function.parameters)]
    operands = [int.from_bytes(machine.read(address, storage.element_bytes), "little") for address in addresses]
    if max(operands) >= storage.bound:
        raise MachineFault(f"{function.name} is given an operand past its bound")
    value = result(storage, function, *(storage.meaning(Kind.IN, operand) for operand in operands))
    loosest = range(storage.stored(value), storage.bound, storage.order)[-1]
    machine.write(out, loosest.to_bytes(storage.element_bytes, "little"))
