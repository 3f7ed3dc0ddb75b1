"""`fieldgen prove`."""

import json
from collections import Counter
from pathlib import Path

from fieldgen.backends.registry import target_of
from fieldgen.commands.console import progress, say
from fieldgen.commands.emitted import checked_manifest
from fieldgen.emitter.runtime.numbers import curve_numbers, pairing_numbers
from fieldgen.interface.manifest import SetEntry
from fieldgen.proof.directory import DirectoryProver, Verdicts
from fieldgen.proof.moduli import modulus_of
from fieldgen.proof.verdicts import Outcome
from fieldgen.sets.catalogue import BUNDLED, load_set
from fieldgen.support.errors import CheckFailed

_OUTCOME_WIDTH = max(len(outcome.value) for outcome in Outcome)


def prove(directory: Path, as_json: bool = False) -> None:
    manifest = checked_manifest(directory)
    target = target_of(manifest)
    code = target.parse(sorted((directory / manifest.source_directory).glob("*.S")))
    say(f"Proving {directory} for {' '.join([manifest.target, *manifest.choices.flags])}")
    prover, verdicts = DirectoryProver(directory, manifest, code), Verdicts()
    if target.proof_warning:
        say(f"warning: {target.proof_warning}")
    for entry in manifest.sets:
        _warn_unless_as_bundled(entry)
    for title, found in prover.sections(progress):
        verdicts |= found
        if found and not as_json:
            _print_section(title, found)
    for name in prover.altered:
        say(f"warning: {name} differs from its digest in the manifest")
    if as_json:
        routines = [{"symbol": s, "verdict": v.outcome.value, "reason": v.detail} for s, v in verdicts.items()]
        print(json.dumps({"routines": routines}, indent=1))

    counts = Counter(verdict.outcome for verdict in verdicts.values())
    summary = ", ".join(f"{counts[outcome]} {outcome.value}" for outcome in Outcome if counts[outcome])
    if any(verdict.fails for verdict in verdicts.values()):
        raise CheckFailed(f"the proof of {directory} failed: {summary}")
    say(summary) if as_json else print(summary)


def _warn_unless_as_bundled(entry: SetEntry) -> None:
    if entry.name in BUNDLED:
        bundled = load_set(entry.name)
        if entry.storage.modulus != modulus_of(bundled.field):
            say(f"warning: the modulus of {entry.name} is not that of the bundled set with this name")
        elif entry.curve and bundled.curve:
            stated = entry.curve.numbers | entry.curve.pairing
            known = curve_numbers(bundled) | pairing_numbers(bundled, entry.storage.modulus)
            if other := [name for name in ("order", *stated) if stated[name] != known.get(name)]:
                say(f"warning: the {other[0]} of {entry.name} is not that of the bundled set with this name")


def _print_section(title: str, verdicts: Verdicts) -> None:
    width = max(map(len, verdicts))
    lines = (f"  {v.outcome.value:<{_OUTCOME_WIDTH}}  {s:<{width}}  {v.detail}".rstrip() for s, v in verdicts.items())
    print(title, *lines, "", sep="\n", flush=True)
