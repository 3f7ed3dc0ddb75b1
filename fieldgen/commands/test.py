"""`fieldgen test`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from math import inf
from pathlib import Path
from random import Random

from fieldgen.backends.base import Build, Harness
from fieldgen.bench.footprints import require_within, usages
from fieldgen.checks import effort, hashes
from fieldgen.checks.cases import Cases
from fieldgen.checks.ciphers.trial import CipherTrial
from fieldgen.checks.machine import require_masked_within
from fieldgen.checks.protocol_cases import run_protocol_cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.causes import cause_in
from fieldgen.commands.console import progress, say
from fieldgen.commands.emitted import built
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function, Role, Status, form_for_runtime
from fieldgen.interface.manifest import CipherEntry, Entry, Manifest, SetEntry
from fieldgen.support.errors import CheckFailed, FieldgenError
from fieldgen.support.workers import gathered, on_one_core

_FUNCTIONS_PER_LINE = 3


@dataclass(frozen=True)
class Check:
    """Of one function. Calling it returns the number of calls made."""

    run: Callable[[], int]
    cost: int | None = None  # of one call, if the manifest states it

    def __call__(self) -> int:
        return self.run()


Checks = dict[str, Check]  # by what they check
Verdicts = dict[str, int | CheckFailed]


def test(directory: Path, cases: int, seed: int, build: Build) -> None:
    failed: list[str] = []
    try:
        _test_all(directory, cases, seed, build, failed)
    except CheckFailed as error:
        if cause := cause_in(build, partial(_passes, directory, cases, seed, failed[:1])):
            raise CheckFailed(f"{error}\n{cause}") from None
        raise


@contextmanager
def _built(directory: Path, build: Build) -> Iterator[tuple[Manifest, Harness]]:
    with built(directory, build) as (manifest, harness), nullcontext() if harness.allows_workers else on_one_core():
        yield manifest, harness


def _passes(directory: Path, cases: int, seed: int, symbols: list[str], build: Build) -> bool:
    """Whether it builds within its limits, and these functions pass."""
    try:
        with _built(directory, build) as (manifest, harness):
            for _, checks in all_checks(manifest, harness, cases, seed):
                for symbol in checks.keys() & symbols:
                    checks[symbol]()
            require_within(manifest, usages(harness, manifest))
    except FieldgenError:
        return False
    return True


def _test_all(directory: Path, cases: int, seed: int, build: Build, failed: list[str]) -> None:
    """Adds the symbol of each function that fails to `failed`."""
    with _built(directory, build) as (manifest, harness):
        say(f"Testing {directory} on {harness.place}, with --seed {seed}")
        groups = list(all_checks(manifest, harness, cases, seed))
        verdicts = _run({symbol: check for _, checks in groups for symbol, check in checks.items()})
        for title, checks in groups:
            failed += _report(title, {symbol: verdicts[symbol] for symbol in checks}, f"--seed {seed} --cases {cases}")
        # Each function's stack was held against its stated bound, and `emit` held those against --max-stack.
        limits = usages(harness, manifest)
    if failed:
        raise CheckFailed(f"{len(failed)} of {len(verdicts)} functions failed with --seed {seed}")
    require_within(manifest, limits)
    for usage in limits:
        print(f"Everything together takes {usage}")


def _run(checks: Checks) -> Verdicts:
    """The functions share the cores, but a very slow one comes last and has them all for its cases."""
    last = [symbol for symbol, check in checks.items() if effort.is_very_slow(check.cost)]
    first = [symbol for symbol in checks if symbol not in last]
    costs = [checks[symbol].cost or inf for symbol in first]  # protocols have none stated, and take longest
    verdicts = gathered([partial(_verdict, checks[symbol]) for symbol in first], costs, progress, "Testing")
    verdicts += [_verdict(checks[symbol]) for symbol in progress(last, "Testing the slowest")]
    return dict(zip([*first, *last], verdicts, strict=True))


def _verdict(check: Check) -> int | CheckFailed:
    try:
        return check()
    except CheckFailed as error:
        return error


def _report(title: str, verdicts: Verdicts, options: str) -> list[str]:
    """Returns the functions that failed."""
    calls = {symbol: verdict for symbol, verdict in verdicts.items() if isinstance(verdict, int)}
    failed = [symbol for symbol in verdicts if symbol not in calls]
    for symbol in failed:
        print(f"FAILED {symbol} ({options}): {verdicts[symbol]}\n")
    agreeing = f"{len(calls)} of {len(verdicts)} functions agree with the reference"
    print(f"{title}: {agreeing}, in {sum(calls.values()):,} calls")
    cells = [f"{count:>9,} {s.removeprefix(f'fg_{title}_'):22}" for s, count in calls.items()]
    for start in range(0, len(cells), _FUNCTIONS_PER_LINE):
        print("".join(cells[start : start + _FUNCTIONS_PER_LINE]).rstrip())
    return failed


def all_checks(manifest: Manifest, harness: Harness, cases: int, seed: int) -> Iterator[tuple[str, Checks]]:
    masked = manifest.longest_masked
    for entry in manifest.fields:
        harness.check_header(entry)
        checks: Checks = {}
        for function in (*entry.storage.entry_points, *(entry.curve.functions if entry.curve else ())):
            check = check_protocol if function.role is Role.PUBLIC else check_function
            run = partial(check, harness, entry, function, cases, seed, masked)
            checks[function.symbol(entry.prefix)] = Check(run, _stated_cost(entry, function))
            if (form := form_for_runtime(function, entry.routines)) is not function:
                run = partial(check_function, harness, entry, function, cases, seed, masked, form)
                checks[form.symbol(entry.prefix)] = Check(run, _stated_cost(entry, form))
        yield entry.name, checks | _selftests(harness, entry, seed)
    for cipher in manifest.ciphers:
        harness.check_header(cipher)
        yield cipher.name, cipher_checks(harness, cipher, cases, seed, masked)
    if manifest.has_runtime:
        machine = harness.load(None, *(function.name for function in hashes.FUNCTIONS)).machine
        trial = partial(hashes.HashTrial, machine, seed, masked)
        yield "shared", {f"fg_{name}": Check(partial(trial().run, name)) for name in hashes.FAMILIES}


def _stated_cost(entry: SetEntry, function: Function) -> int | None:
    return entry.routines[function.name].cost if function.name in entry.routines else None


def cipher_checks(
    harness: Harness, entry: CipherEntry, cases: int, seed: int, longest_masked: int | None = None
) -> Checks:
    machine = harness.load(entry, *(function.name for function in entry.functions)).machine
    trials = {f.symbol(entry.prefix): CipherTrial(machine, entry, f, seed, longest_masked) for f in entry.functions}
    checks = {symbol: Check(partial(trial.run, effort.cipher_cases(cases))) for symbol, trial in trials.items()}
    return checks | _selftests(harness, entry, seed)


def _selftests(harness: Harness, entry: Entry, seed: int) -> Checks:
    return {
        f.symbol(entry.prefix): Check(partial(check_selftest, harness, entry, f, seed))
        for f in entry.selftest_functions
    }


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
    outcomes = run_protocol_cases(machine, entry, function, seed, cases)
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
    stated, cost = entry.routines.get(name), _stated_cost(entry, form or function)
    hard = [*operands.edges(effort.edge_values(cases, cost)), *operands.ripples()]
    drawn = islice(operands.drawn(), effort.field_cases(cases, function, cost))
    run = trial.run_on_all_cores if effort.is_very_slow(cost) else trial.run_all
    if effort.affords_every_aliasing(cost):
        outcomes = chain(run(hard, every_aliasing=True), run(drawn, every_aliasing=False))
    else:
        outcomes = chain(run([*hard, *drawn], every_aliasing=False))
    # Each outcome holds a whole stack, so only the first is kept.
    measured = next(outcomes)
    masked = [outcome.masked or 0 for outcome in chain([measured], outcomes)]

    if measured.stack is None:
        return len(masked)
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
    if longest_masked is not None and max(masked) > longest_masked:
        faults.append(f"it masks interrupts for {max(masked)} cycles, and the manifest says {longest_masked} at most")
    if faults:
        raise CheckFailed(
            f"its results are right, but {'; '.join(faults)}. It was edited, or the assembler changed it."
        )
    return len(masked)
