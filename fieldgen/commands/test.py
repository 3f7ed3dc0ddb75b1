"""`fieldgen test`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

from fieldgen.backends.base import Build, Harness
from fieldgen.bench.footprints import require_within, usages
from fieldgen.checks import hashes
from fieldgen.checks.cases import Cases
from fieldgen.checks.ciphers.trial import CipherTrial
from fieldgen.checks.machine import require_masked_within
from fieldgen.checks.protocol_cases import run_protocol_cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.causes import cause_in
from fieldgen.commands.console import progress, say
from fieldgen.commands.emitted import built
from fieldgen.interface import functions as fn
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function, Role, Status, form_for_runtime
from fieldgen.interface.manifest import CipherEntry, Entry, Manifest, SetEntry
from fieldgen.support.errors import CheckFailed, FieldgenError

# Inversions and roots get fewer cases: each is thousands of cases for their parts.
_QUICK_CYCLES, _SLOWDOWN = 100_000, 10
_CASES_PER_PROTOCOL_CASE, _CASES_PER_MESSAGE = 500, 20

Checks = dict[str, Callable[[], int]]  # by what they check; each returns the number of calls made


def test(directory: Path, cases: int, seed: int, build: Build) -> None:
    failed: list[str] = []
    try:
        _test_all(directory, cases, seed, build, failed)
    except CheckFailed as error:
        if cause := cause_in(build, partial(_passes, directory, cases, seed, failed[:1])):
            raise CheckFailed(f"{error}\n{cause}") from None
        raise


def _passes(directory: Path, cases: int, seed: int, symbols: list[str], build: Build) -> bool:
    """Whether it builds within its limits, and these functions pass."""
    try:
        with built(directory, build) as (manifest, harness):
            for _, checks in all_checks(manifest, harness, cases, seed):
                for symbol in checks.keys() & symbols:
                    checks[symbol]()
            require_within(manifest, usages(harness, manifest))
    except FieldgenError:
        return False
    return True


def _test_all(directory: Path, cases: int, seed: int, build: Build, failed: list[str]) -> None:
    """Adds the symbol of each function that fails to `failed`."""
    tried = 0
    with built(directory, build) as (manifest, harness):
        say(f"Testing {directory} on {harness.place}, with --seed {seed}")
        for title, checks in all_checks(manifest, harness, cases, seed):
            calls = passed = 0
            for symbol in progress(checks, title):
                try:
                    calls += checks[symbol]()
                    passed += 1
                except CheckFailed as error:
                    print(f"FAILED {symbol} (--seed {seed} --cases {cases}): {error}\n")
                    failed.append(symbol)
            print(f"{title}: {passed} of {len(checks)} functions agree with the reference, in {calls:,} calls")
            tried += len(checks)
        # Each function's stack was held against its stated bound, and `emit` held those against --max-stack.
        limits = usages(harness, manifest)
    if failed:
        raise CheckFailed(f"{len(failed)} of {tried} functions failed with --seed {seed}")
    require_within(manifest, limits)
    for usage in limits:
        print(f"Everything together takes {usage}")


def all_checks(manifest: Manifest, harness: Harness, cases: int, seed: int) -> Iterator[tuple[str, Checks]]:
    masked = manifest.longest_masked
    for entry in manifest.fields:
        harness.check_header(entry)
        checks: Checks = {}
        for function in (*entry.storage.entry_points, *(entry.curve.functions if entry.curve else ())):
            check = check_protocol if function.role is Role.PUBLIC else check_function
            checks[function.symbol(entry.prefix)] = partial(check, harness, entry, function, cases, seed, masked)
            if (form := form_for_runtime(function, entry.routines)) is not function:
                checks[form.symbol(entry.prefix)] = partial(
                    check_function, harness, entry, function, cases, seed, masked, form
                )
        yield entry.name, checks | _selftests(harness, entry, seed)
    for cipher in manifest.ciphers:
        harness.check_header(cipher)
        yield cipher.name, cipher_checks(harness, cipher, cases, seed, masked)
    if manifest.has_runtime:
        machine = harness.load(None, *(function.name for function in hashes.FUNCTIONS)).machine
        trial = partial(hashes.HashTrial, machine, seed, masked)
        yield "shared", {f"fg_{name}": partial(trial().run, name) for name in hashes.FAMILIES}


def cipher_checks(
    harness: Harness, entry: CipherEntry, cases: int, seed: int, longest_masked: int | None = None
) -> Checks:
    machine = harness.load(entry, *(function.name for function in entry.functions)).machine
    trials = {f.symbol(entry.prefix): CipherTrial(machine, entry, f, seed, longest_masked) for f in entry.functions}
    checks: Checks = {symbol: partial(trial.run, cases // _CASES_PER_MESSAGE) for symbol, trial in trials.items()}
    return checks | _selftests(harness, entry, seed)


def _selftests(harness: Harness, entry: Entry, seed: int) -> Checks:
    return {f.symbol(entry.prefix): partial(check_selftest, harness, entry, f, seed) for f in entry.selftest_functions}


def check_selftest(harness: Harness, entry: Entry, function: Function, seed: int) -> int:
    if harness.load(entry, function.name).machine.call(function, [], Random(seed)).returned != Status.OK:
        raise CheckFailed("the self-test finds a wrong answer")
    return 1


def check_protocol(
    harness: Harness, entry: SetEntry, function: Function, cases: int, seed: int, longest_masked: int | None = None
) -> int:
    assert entry.curve
    linked = protocols.IN_PIECES if function in protocols.IN_PIECES else (function,)
    machine = harness.load(entry, *(each.name for each in linked)).machine
    outcomes = run_protocol_cases(machine, entry, function, seed, 2 + cases // _CASES_PER_PROTOCOL_CASE)
    stated, measured = entry.curve.stack[function.name], max(outcome.stack or 0 for outcome in outcomes)
    if measured > stated:
        raise CheckFailed(f"it takes {measured} bytes of stack, and the header says {stated}")
    for outcome in outcomes:
        require_masked_within(outcome, longest_masked)
    return len(outcomes)


def check_function(
    harness: Harness,
    entry: SetEntry,
    function: Function,
    cases: int,
    seed: int,
    longest_masked: int | None = None,
    form: Function | None = None,
) -> int:
    """Calls the function, or that form of it. Returns the number of calls made."""
    name = (form or function).name
    loaded, random = harness.load(entry, name), Random(f"{seed} {entry.name} {name}")
    operands = Cases(entry.storage, function, random, loaded.machine.int_bits)
    trial = Trial(loaded.machine, entry.storage, function, random, form)
    stated = entry.routines.get(name)
    quick = (stated.cost or 0) < _QUICK_CYCLES if stated else function not in fn.LONG
    outcomes = [
        *trial.run_all([*operands.edges(), *operands.ripples()], every_aliasing=True),
        *trial.run_all(islice(operands.drawn(), cases if quick else -(-cases // _SLOWDOWN)), every_aliasing=False),
    ]

    if (measured := outcomes[0]).stack is None:
        return len(outcomes)
    if not stated:
        raise CheckFailed("the manifest does not list it")
    faults = [f"the machine code of {name} is not what the generator meant" for name in loaded.altered]
    is_shortened = loaded.is_relaxed and (measured.cycles or 0) < (stated.cycles or 0)
    if measured.cycles != stated.cycles and not is_shortened:
        faults.append(f"it takes {measured.cycles} cycles, and the manifest says {stated.cycles}")
    if stated.instructions and measured.instructions != stated.instructions:
        faults.append(f"it takes {measured.instructions} instructions, and the manifest says {stated.instructions}")
    if measured.stack > stated.stack:
        faults.append(f"it takes {measured.stack} bytes of stack, and the manifest says {stated.stack}")
    if longest_masked is not None and (masked := max(outcome.masked or 0 for outcome in outcomes)) > longest_masked:
        faults.append(f"it masks interrupts for {masked} cycles, and the manifest says {longest_masked} at most")
    if faults:
        raise CheckFailed(
            f"its results are right, but {'; '.join(faults)}. It was edited, or the assembler changed it."
        )
    return len(outcomes)
