"""`fieldgen test`."""

from itertools import islice
from pathlib import Path
from random import Random

from fieldgen.backends.base import Harness
from fieldgen.checks.cases import Cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.console import progress, say
from fieldgen.commands.emitted import built
from fieldgen.errors import CheckFailed
from fieldgen.interface import Function
from fieldgen.manifest import SetEntry

# Inversions and roots get fewer cases: each is thousands of cases for their parts.
_QUICK_CYCLES, _SLOWDOWN = 100_000, 10


def test(directory: Path, cases: int, seed: int, simulator: str) -> None:
    tried = failures = 0
    with built(directory, simulator) as (manifest, harness):
        say(f"Testing {directory} on the {simulator} simulator, with --seed {seed}")
        for entry in manifest.sets:
            harness.check_header(entry)
            functions, calls, passed = entry.storage.functions, 0, 0
            for function in progress(functions, entry.name):
                try:
                    calls += check_function(harness, entry, function, cases, seed)
                    passed += 1
                except CheckFailed as error:
                    print(f"FAILED {entry.prefix}{function.name} (--seed {seed} --cases {cases}): {error}\n")
            print(f"{entry.name}: {passed} of {len(functions)} functions agree with the reference, in {calls:,} calls")
            tried += len(functions)
            failures += len(functions) - passed
    if failures:
        raise CheckFailed(f"{failures} of {tried} functions failed with --seed {seed}")


def check_function(harness: Harness, entry: SetEntry, function: Function, cases: int, seed: int) -> int:
    """Returns the number of calls made."""
    if function.name not in entry.routines:
        raise CheckFailed("the manifest does not list it")
    loaded, random = harness.load(entry, function.name), Random(f"{seed} {entry.name} {function.name}")
    operands, trial = Cases(entry.storage, function, random), Trial(loaded.machine, entry.storage, function, random)
    quick = (entry.routines[function.name].cycles or 0) < _QUICK_CYCLES
    outcomes = [
        *trial.run_all([*operands.edges(), *operands.ripples()], every_aliasing=True),
        *trial.run_all(islice(operands.drawn(), cases if quick else -(-cases // _SLOWDOWN)), every_aliasing=False),
    ]

    stated, measured = entry.routines[function.name], outcomes[0]
    faults = [f"the machine code of {name} is not what the generator meant" for name in loaded.altered]
    if measured.cycles != stated.cycles:
        faults.append(f"it takes {measured.cycles} cycles, and the manifest says {stated.cycles}")
    if measured.stack > stated.stack:
        faults.append(f"it takes {measured.stack} bytes of stack, and the manifest says {stated.stack}")
    if faults:
        raise CheckFailed(
            f"its results are right, but {'; '.join(faults)}. It was edited, or the assembler changed it."
        )
    return len(outcomes)
