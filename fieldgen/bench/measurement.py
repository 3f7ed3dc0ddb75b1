"""What each function of an emitted directory costs, beside the published figure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from random import Random
from statistics import mean

from fieldgen.backends.accounts import ABOVE_THE_FLOOR, Account
from fieldgen.backends.base import Harness, Loaded
from fieldgen.backends.registry import target_of
from fieldgen.bench.baselines import find_baseline, verdict
from fieldgen.bench.ciphers import run_cipher
from fieldgen.checks.cases import Cases
from fieldgen.checks.machine import Outcome
from fieldgen.checks.pairings.cases import PairingCases
from fieldgen.checks.protocol_cases import protocol_cases
from fieldgen.checks.protocol_trial import Protocols, ProtocolTrial
from fieldgen.checks.trial import Trial
from fieldgen.interface import protocols
from fieldgen.interface.ciphers import INIT, INIT_WITH_AD
from fieldgen.interface.functions import Function, Role
from fieldgen.interface.manifest import CipherEntry, Entry, Manifest, SetEntry
from fieldgen.interface.pairings import SOK
from fieldgen.reference.pairings.schemes import Pairings
from fieldgen.reference.protocols import reference_for
from fieldgen.support.errors import CheckFailed

_INPUTS, _TO_SHOW_NO_VARIATION = 16, 4
_LEAST_SHARE = 0.005  # that a profile lists
# Two-pass MQV is published as the ephemeral key and the agreement together.
_SUMMED = (protocols.PUBLIC_KEY.name, protocols.MQV.name)


@dataclass(frozen=True)
class Floor:
    cycles: int  # of a kernel's products and table reads alone
    parts: dict[Account, int]  # all of the kernel's cycles

    @property
    def share(self) -> float:
        return self.cycles / sum(self.parts.values())

    @property
    def above(self) -> list[int]:
        return [self.parts[account] for account in ABOVE_THE_FLOOR]


@dataclass(frozen=True)
class Result:
    """What a target cannot count is None."""

    set: str
    function: str  # with its case, if it is timed in several, as in seal/16
    cycles: int | None
    instructions: int | None
    flash: int | None
    stack: int | None
    baseline: int | None = None
    baseline_kind: str | None = None
    baseline_source: str | None = None
    baseline_ceiling: int | None = None
    baseline_flash: str | None = None  # as its source states it, with the functions that it holds if they are more
    ratio: float | None = None
    yield_gap: int | None = None
    profile: dict[str, int] = field(default_factory=dict)  # a protocol's cycles by symbol, the most first
    proved_share: float | None = None  # of that profile, in routines that are proved; only `--profile` finds it
    per_byte: float | None = None  # a cipher's cost
    floor: Floor | None = None

    @property
    def cost(self) -> int | None:
        return self.cycles or self.instructions

    @property
    def verdict(self) -> str:
        """Empty unless it is slower than its baseline."""
        return verdict(self.cost, self.baseline, self.baseline_ceiling) if self.cost and self.baseline else ""

    def hot_spots(self, most: int | None = None) -> list[tuple[str, int]]:
        """The profile, with its small entries as one."""
        total = sum(self.profile.values())
        listed = [(symbol, cost) for symbol, cost in self.profile.items() if cost >= _LEAST_SHARE * total][:most]
        rest = total - sum(cost for _, cost in listed)
        return [*listed, ("the rest", rest)] if rest else listed


def timed_functions(entry: Entry) -> list[Function]:
    return [function for function in entry.functions if function not in (*protocols.IN_PIECES, INIT_WITH_AD)]


def cases_of(entry: Entry, function: Function) -> list[str | None]:
    """A cipher's cases are the bytes of its text. SOK takes longer for the node that hashes its peer's name to G2."""
    if isinstance(entry, CipherEntry):
        return [None] if function is INIT else ["16", "4096"]
    return ["g1", "g2"] if function is SOK and entry.curve and entry.curve.encoding != "symmetric" else [None]


def measure(harness: Harness, manifest: Manifest, entry: Entry, function: Function, case: str | None = None) -> Result:
    loaded, length = harness.load(entry, function.name), 0
    try:
        if isinstance(entry, CipherEntry):
            length = int(case or 0)
            outcomes = run_cipher(harness, loaded.machine, entry, function, length)
        else:
            outcomes = _run(loaded, entry, function, case)
    except CheckFailed as error:
        raise CheckFailed(f"{entry.prefix}{function.name} is wrong, so it was not timed: {error}") from None
    spent = {} if function.role is Role.FIELD else loaded.profile()  # in all these calls together
    result = Result(
        set=entry.name,
        function=f"{function.name}/{case}" if case else function.name,
        cycles=_summary(mean, (outcome.cycles for outcome in outcomes)),
        instructions=_summary(mean, (outcome.instructions for outcome in outcomes)),
        flash=loaded.flash,
        stack=_summary(max, (outcome.stack for outcome in outcomes)),
        yield_gap=_summary(max, (outcome.yield_gap for outcome in outcomes)),
        profile={symbol: round(spent[symbol] / len(outcomes)) for symbol in sorted(spent, key=lambda s: -spent[s])},
    )
    if result.cost and length:
        result = replace(result, per_byte=round(result.cost / length, 1))
    return _compared(result, manifest, entry)


def sums(results: Sequence[Result], harness: Harness, manifest: Manifest, entry: SetEntry) -> list[Result]:
    """Those of a set's results that have a published figure."""
    parts = [result for result in results if result.set == entry.name and result.function in _SUMMED]
    total = Result(
        entry.name,
        "+".join(part.function for part in parts),
        cycles=_summary(sum, (part.cycles for part in parts)),
        instructions=_summary(sum, (part.instructions for part in parts)),
        flash=harness.flash([entry.prefix + part.function for part in parts]) if parts else None,
        stack=_summary(max, (part.stack for part in parts)),
    )
    total = _compared(total, manifest, entry)
    return [total] if total.baseline else []


def _run(loaded: Loaded, entry: SetEntry, function: Function, case: str | None) -> list[Outcome]:
    random = Random(0)
    if function in entry.storage.functions:
        operands, trial = Cases(entry.storage, function, random), Trial(loaded.machine, entry.storage, function, random)
        return [trial.run(operands.uniform()) for _ in range(_INPUTS)]
    scheme = reference_for(entry, function)
    checked = ProtocolTrial(
        Protocols(loaded.machine, entry.protocol_sizes, storage=entry.storage), scheme, function, ""
    )
    cases = partial(PairingCases, role=case) if isinstance(scheme, Pairings) else protocol_cases
    runs = (checked.run(cases(scheme, function, random).usual()) for _ in range(_INPUTS))  # type: ignore[arg-type]
    outcomes = list(islice(runs, _TO_SHOW_NO_VARIATION))
    is_sampling = "rng" in function.parameters  # and so may take one path several times by chance
    return [*outcomes, *runs] if is_sampling or len({outcome.path for outcome in outcomes}) > 1 else outcomes


def _summary(statistic: Callable[[list[int]], float], values: Iterable[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return round(statistic(known)) if known else None


def _compared(result: Result, manifest: Manifest, entry: Entry) -> Result:
    """Adds the baseline. Figures are published for speed or for size, so code that was fitted to a limit has none."""
    found = find_baseline(manifest, entry, result.function)
    if manifest.fit or not (found and result.cost and target_of(manifest).has_baselines):
        return result
    return replace(
        result,
        baseline=found.cycles,
        baseline_kind=found.kind,
        baseline_source=found.source,
        baseline_ceiling=found.ceiling,
        baseline_flash=f"{found.flash} for {found.flash_of}" if found.flash_of else found.flash or None,
        ratio=round(result.cost / found.cycles, 4),
    )
