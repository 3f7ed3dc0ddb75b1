"""How much of each function's time lies in assembly that is proved."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from fieldgen.backends.registry import target_of
from fieldgen.bench.measurement import Result
from fieldgen.interface.manifest import Manifest
from fieldgen.proof.directory import DirectoryProver, Verdicts
from fieldgen.proof.verdicts import Outcome
from fieldgen.support.workers import Progress


def with_proved_shares(
    results: Sequence[Result], manifest: Manifest, directory: Path, progress: Progress
) -> list[Result]:
    """Runs the prover, unless no result has a profile, as with the target c."""
    if not any(result.profile for result in results):
        return list(results)
    proved = _proved_routines(manifest, directory, progress)
    return [replace(result, proved_share=_share(result.profile, proved)) for result in results]


def _proved_routines(manifest: Manifest, directory: Path, progress: Progress) -> set[str]:
    """Only assembly counts, since no proof covers what a compiler makes of C."""
    code = target_of(manifest).parse(sorted((directory / manifest.source_directory).glob("*.S")))
    verdicts = Verdicts()
    for _, found in DirectoryProver(directory, manifest, code).sections(progress):
        verdicts |= found
    return {symbol for symbol, verdict in verdicts.items() if verdict.outcome is Outcome.PROVED} & code.routines.keys()


def _share(profile: dict[str, int], proved: Collection[str]) -> float | None:
    total = sum(profile.values())
    return sum(cost for symbol, cost in profile.items() if symbol in proved) / total if total else None
