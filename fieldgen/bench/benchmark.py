"""All that `bench` found for one directory, for the tables, the JSON and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from fieldgen.backends.base import Target
from fieldgen.backends.registry import target_of
from fieldgen.bench.footprints import Footprint, Usage, fits
from fieldgen.bench.measurement import Result
from fieldgen.bench.operating_point import OperatingPoint
from fieldgen.interface.manifest import Manifest

_CIPHER_NOTE = (
    "Ciphers run on aligned buffers, out of place, with the usual nonce, the longest tag and no associated data. "
    "The key's set-up is the row init; RAM for the key and the messages is not counted."
)
_ENERGY_NOTE = "Energy is voltage times current times time, with the current that you gave taken as constant."
_NO_ENERGY_NOTE = "This target has no cycles, so --voltage and --current give no energy."


@dataclass(frozen=True)
class Benchmark:
    manifest: Manifest
    results: list[Result]
    images: list[Footprint]
    point: OperatingPoint
    limits: Sequence[Usage] = ()

    @cached_property
    def target(self) -> Target:
        return target_of(self.manifest)

    @property
    def chip(self) -> str:
        return self.manifest.choices.mcu or self.manifest.target

    @property
    def unit(self) -> str:
        return self.target.cost_unit

    @property
    def has_cycles(self) -> bool:
        return self.target.timing != "none"

    @property
    def has_energy(self) -> bool:
        return self.has_cycles and self.point.volts is not None

    @property
    def notes(self) -> list[str]:
        notes = [*self.target.bench_notes]
        if self.manifest.ciphers:
            notes.append(_CIPHER_NOTE)
        if self.point.volts:
            notes.append(_ENERGY_NOTE if self.has_cycles else _NO_ENERGY_NOTE)
        return notes

    @property
    def by_set(self) -> dict[str, list[Result]]:
        return {name: [r for r in self.results if r.set == name] for name in (r.set for r in self.results)}

    @property
    def mean_ratio(self) -> str | None:
        """A sentence with the mean ratio to the figures that papers give. Other baselines do not count."""
        if ratios := [result.ratio for result in self.results if result.ratio and result.baseline_kind == "paper"]:
            return f"Geometric mean of the {len(ratios)} ratios to published figures: {geometric_mean(ratios):.3f}"
        return None

    @property
    def missed(self) -> list[str]:
        """The results that are slower than a baseline of any kind, so that the mean hides none."""
        return [f"{r.set} {r.function} ({r.ratio:.3f})" for r in self.results if r.verdict]

    @property
    def too_large(self) -> list[str]:
        """The functions that do not fit the part even alone."""
        return [f"{r.set} {r.function}" for r in self.results if fits(self.target.capacity, r.flash, r.stack) is False]

    @property
    def images_title(self) -> str:
        part = "a part whose memory is not known"
        if capacity := self.target.capacity:
            part = f"the {capacity.part}, with {capacity.flash:,} bytes for code and {capacity.ram:,} of RAM"
        return (
            f"All protocols or cipher functions linked together, or all field functions where there are none, on {part}"
        )

    def fit(self, image: Footprint) -> str | None:
        if not (capacity := self.target.capacity):
            return None
        excess = {"flash": image.flash - capacity.flash, "RAM": image.stack - capacity.ram}
        if image.fits:
            return f"fits, with {-excess['flash']:,} bytes of flash and {-excess['RAM']:,} of RAM to spare"
        return "does not fit: " + " and ".join(f"{n:,} bytes of {what} short" for what, n in excess.items() if n > 0)
