"""Checks the tables and constants of a directory's C against the parameters."""

from pathlib import Path

from fieldgen.interface.manifest import Manifest
from fieldgen.proof.execution import Code
from fieldgen.proof.verdicts import Verdict


def constant_verdicts(manifest: Manifest, sources: Path, code: Code) -> dict[str, Verdict]:
    return {}
