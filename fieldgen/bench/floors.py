"""The cycles that a field kernel's products or table reads would take alone, and where the others go.

The prover's processor runs the files' text. On its symbolic operands a table shows as a read whose address is no
fixed place, so nothing rests on a name or on the manifest.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from fieldgen.backends.accounts import FLOOR, Account, Executed
from fieldgen.backends.registry import target_of
from fieldgen.bench.measurement import Floor, Result
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Manifest, SetEntry
from fieldgen.machine.terms import Pool
from fieldgen.proof.execution import Code, World, with_room
from fieldgen.proof.subject import Call, Subject
from fieldgen.proof.verdicts import NotProved, Refuted

KERNELS = {function.name: function for function in (fn.MUL, fn.SQR, fn.MUL_WIDE, fn.SQR_WIDE, fn.REDUCE, fn.MUL_SMALL)}


def with_floors(results: Sequence[Result], manifest: Manifest, directory: Path) -> list[Result]:
    """A kernel gets none if the prover cannot follow it, or counts other cycles than were measured."""
    target, entries = target_of(manifest), {entry.name: entry for entry in manifest.sets}
    if not (entries and (accountant := target.accountant)):
        return list(results)
    code = target.parse(sorted((directory / manifest.source_directory).glob("*.S")))

    def floor(result: Result) -> Floor | None:
        entry, spent = entries[result.set], Counter[Account]()
        try:
            trace = _trace(code, entry, KERNELS[result.function])
        except (NotProved, Refuted):
            return None
        for account, cycles in accountant(trace, entry.kind == "binary"):
            spent[account] += cycles
        if spent.total() != result.cycles:
            return None
        return Floor(sum(spent[account] for account in FLOOR), {account: spent[account] for account in Account})

    return [replace(result, floor=floor(result)) if result.function in KERNELS else result for result in results]


def _trace(code: Code, entry: SetEntry, function: Function) -> list[Executed]:
    marks: list[tuple[Any, int, int, int]] = []  # each instruction, with the world's counts before it

    def attempt(stack_bytes: int) -> World:
        def mark(instruction: Any) -> None:
            marks.append((instruction, len(world.jumps), world.memory.lookups, len(world.ports)))

        marks.clear()
        call = Call(Subject(code, entry.prefix, entry.storage, _no_verdict, set(), stack_bytes), function, Pool())
        world = call.world
        world.at_instruction = mark
        call.run()
        mark(None)
        return world

    world = with_room(attempt)
    return [
        Executed(instruction, any(world.jumps[jumps : after[1]]), after[2] > lookups, world.ports[ports : after[3]])
        for (instruction, jumps, lookups, ports), after in pairwise(marks)
    ]


def _no_verdict(function: Function) -> NoReturn:
    raise AssertionError("every callee is run, so none needs a proof")
