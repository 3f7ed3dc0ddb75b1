"""`fieldgen test`."""

from itertools import islice
from pathlib import Path
from random import Random

from fieldgen import interface as fn
from fieldgen.backends.base import Harness
from fieldgen.checks.cases import Cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.console import progress, say
from fieldgen.commands.emitted import built
from fieldgen.errors import CheckFailed
from fieldgen.interface import Function
from fieldgen.manifest import SetEntry


def test(directory: Path, cases: int, seed: int, simulator: str) -> None:
    failures = 0
    with built(directory, simulator) as (manifest, harness):
        say(f"Testing {directory} on the {simulator} simulator, with --seed {seed}")
        for entry in manifest.sets:
            calls = passed = 0
            for function in progress(fn.PUBLIC, entry.name):
                try:
                    calls += check_function(harness, entry, function, cases, seed)
                    passed += 1
                except CheckFailed as error:
                    print(f"FAILED {entry.prefix}{function.name} (--seed {seed} --cases {cases}): {error}\n")
            print(f"{entry.name}: {passed} of {len(fn.PUBLIC)} functions agree with gmpy2, in {calls:,} calls")
            failures += len(fn.PUBLIC) - passed
    if failures:
        raise CheckFailed(f"{failures} of {len(manifest.sets) * len(fn.PUBLIC)} functions failed with --seed {seed}")


def check_function(harness: Harness, entry: SetEntry, function: Function, cases: int, seed: int) -> int:
    """Returns the number of calls made."""
    if function.name not in entry.routines:
        raise CheckFailed("the manifest does not list it")
    loaded, random = harness.load(entry, function.name), Random(f"{seed} {entry.name} {function.name}")
    operands, trial = Cases(entry.storage, function, random), Trial(loaded.machine, entry.storage, function, random)
    outcomes = [
        *trial.run_all(operands.edges(), every_aliasing=True),
        *trial.run_all(islice(operands.drawn(), cases), every_aliasing=False),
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
