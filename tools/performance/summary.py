"""What follows from the tables: the means beside the project's aims, and every miss."""

from collections.abc import Mapping
from statistics import geometric_mean
from typing import NamedTuple

from fieldgen.backends.arm.chip import CHIPS as ARM_CHIPS
from fieldgen.backends.arm.chip import CORTEX_M4
from fieldgen.bench.baselines import Baseline, baselines, cipher_baselines
from tools.performance.builds import build_of
from tools.performance.comparisons import is_protocol, marked
from tools.performance.layout import table
from tools.performance.page import default_figures, figures

Figures = Mapping[Baseline, int]  # ours

_X25519_ON_M4 = next(row for row in baselines() if (row.target, row.function) == (CORTEX_M4.name, "xdh"))
# No option of ours uses the FPU's registers, so baselines.csv has no row for this record. It is still the one to beat.
FPU_RECORD = _X25519_ON_M4._replace(cycles=476_007, flash="1,876", source="Lenngren, X25519-Cortex-M4 with the FPU")


class Mean(NamedTuple):
    ratios: list[float]
    aim: float

    @property
    def value(self) -> float:
        return geometric_mean(self.ratios)


def means(ours: Figures) -> dict[str, Mean]:
    """Of the five papers' figures for the MSP430 and the AVR."""
    ratios = {row: ours[row] / row.cycles for row in ours if row.kind == "paper"}
    return {
        "Field functions": Mean([ratio for row, ratio in ratios.items() if row.function.startswith("fe_")], 0.84),
        "Public-key protocols": Mean([ratio for row, ratio in ratios.items() if is_protocol(row)], 0.65),
        "Ciphers": Mean([ratios[row] for row in cipher_baselines() if row in ratios], 0.80),
    }


def published(ours: Figures) -> dict[Baseline, int]:
    """Beside hand-written code, which leaves out other tools' C."""
    return {row: ours[row] for row in ours if row.kind != "peer"} | {FPU_RECORD: ours[_X25519_ON_M4]}


def misses(ours: Figures) -> dict[Baseline, int]:
    return {row: count for row, count in {**ours, **published(ours)}.items() if count > row.cycles}


def family(row: Baseline) -> str:
    if row.target not in ARM_CHIPS:
        return "AVR" if row.target == "avr" else "MSP430"
    return "Cortex-M4, modelled" if row.target == CORTEX_M4.name else "Other ARM, our instructions to their cycles"


def page_tables(page: str) -> dict[str, str]:
    ours = figures(page)
    rows = [
        [name, len(mean.ratios), f"{mean.value:.3f}", f"{mean.aim:.2f}", f"{max(mean.ratios):.3f}"]
        for name, mean in means(ours).items()
    ]
    by_default = {row: count for row, count in default_figures(page).items() if count > row.cycles >= ours[row]}
    return {
        "summary": table(["", "Figures", "Ours over theirs, geometric mean", "Aim", "Worst"], 1, rows),
        "misses": _listed(misses(ours)),
        "default-misses": _listed(by_default),
    }


def readme_tables(page: str) -> dict[str, str]:
    ours, rows = published(figures(page)), []
    for name in dict.fromkeys(family(row) for row in sorted(ours, key=lambda row: row.kind == "guide")):
        ratios = {row: ours[row] / row.cycles for row in ours if family(row) == name}
        worst = max(ratios, key=ratios.__getitem__)
        mean = "" if worst.kind == "guide" else f"{geometric_mean(ratios.values()):.2f}"  # instructions are not cycles
        missed = sum(ratio > 1 for ratio in ratios.values())
        rows.append([name, len(ratios), missed, mean, f"{ratios[worst]:.2f}, `{worst.set}` `{worst.function}`"])
    return {"speed": table(["", "Figures", "Missed", "Ours over theirs, geometric mean", "Worst"], 1, rows)}


def _listed(missed: Figures) -> str:
    rows = [
        [build_of(r).chip, r.set, r.function, r.source, ours, r.cycles, f"{ours / r.cycles:.3f}", marked(r, ours)]
        for r, ours in sorted(missed.items(), key=lambda item: (item[0].target, -item[1] / item[0].cycles))
    ]
    return table(["Target", "Set", "Function", "Source", "Ours", "Their cycles", "Ratio", ""], 4, rows)
