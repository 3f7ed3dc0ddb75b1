"""Other people's figures, which we compare ours with. docs/performance/tables.md says where they come from."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import Role
from fieldgen.interface.manifest import CipherEntry, Entry, Goal, Manifest
from fieldgen.sets import CIPHERS, PrimeField, load_cipher, load_set


class Baseline(NamedTuple):
    # paper: the project's sources; guide: their cycles, where we count instructions; record: the best published since;
    # peer: another tool's code, simulated
    kind: str
    target: str
    options: str  # of `emit`, with which our code is comparable to theirs
    set: str
    function: str
    cycles: int
    ceiling: int | None  # what constant time may take, where it cannot be expected to reach the figure
    flash: str  # theirs, as precisely as the source states it, or empty
    flash_of: str  # the functions that this flash holds, as a+b, if that is more than the row's own
    source: str

    @property
    def optimize(self) -> Goal:
        return "size" if self._given.get("optimize") == "size" else "speed"

    @property
    def choices(self) -> Choices:
        return Choices.model_validate({key: value for key, value in self._given.items() if key != "optimize"})

    @property
    def accelerator(self) -> bool:
        """Whether it is for a chip's AES accelerator, which is the only reason for a row to name a part."""
        return "mcu" in self._given

    @property
    def is_of_field(self) -> bool:
        return self.function.startswith(Role.FIELD.value)

    @property
    def _given(self) -> dict[str, str | bool]:
        options = re.findall(r"--([a-z-]+)(?: (\w+))?", self.options)
        return {name.replace("-", "_"): value or True for name, value in options}


@cache
def baselines() -> list[Baseline]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return [
        Baseline(kind, target, options, name, function, int(cycles), int(ceiling or 0) or None, *rest)
        for kind, target, options, name, function, cycles, ceiling, *rest in rows
    ]


def verdict(ours: int, theirs: int, ceiling: int | None) -> str:
    """Empty unless ours is slower. A ceiling explains a miss, and does not undo it."""
    if ours <= theirs:
        return ""
    return f"missed, {'within' if ours <= ceiling else 'over'} the ceiling of {ceiling:,}" if ceiling else "missed"


def pairing_baselines() -> list[Baseline]:
    return [row for row in baselines() if row.function.startswith(("pairing", "sok_", "zss_", "bls_"))]


def cipher_baselines() -> list[Baseline]:
    return [row for row in baselines() if row.set in CIPHERS]


def curve_baselines() -> list[Baseline]:
    """Of the protocols that need no pairing."""
    others = {*pairing_baselines(), *cipher_baselines()}
    return [row for row in baselines() if not row.is_of_field and row not in others]


def find_baseline(manifest: Manifest, entry: Entry, function: str) -> Baseline | None:
    """A figure for code that masks no interrupts stands beside ours whether or not that does."""
    wanted = manifest.target, function
    rows = (row for row in baselines() if (row.target, row.function) == wanted and row.optimize == manifest.optimize)
    return next((row for row in rows if _is_comparable(row, entry, manifest.choices)), None)


def _is_comparable(row: Baseline, entry: Entry, choices: Choices) -> bool:
    """By the mode, or by the modulus and the order, so that it does not matter what a set is called."""
    if isinstance(entry, CipherEntry):
        return row.accelerator == entry.is_accelerated and load_cipher(row.set).mode == entry.mode
    if (row.choices.allow_cache_leaks and not choices.allow_cache_leaks) or (row.choices.fpu and not choices.fpu):
        return False
    parameters = load_set(row.set)
    field, curve = parameters.field, parameters.curve
    if entry.storage.modulus != (field.prime if isinstance(field, PrimeField) else field.polynomial):
        return False
    return row.is_of_field or bool(curve and entry.curve and entry.curve.numbers["order"] == hex(curve.order))
