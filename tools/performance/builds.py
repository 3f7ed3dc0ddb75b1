"""The directories that figures are measured in. Tables that name the same one share its measurements."""

from fieldgen.backends.arm.chip import CHIPS as ARM_CHIPS
from fieldgen.bench.baselines import Baseline, pairing_baselines
from fieldgen.emitter.runtime.curve import supported_operations
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import Goal
from fieldgen.interface.protocols import PAIRING_OPERATIONS, by_image
from fieldgen.sets import CIPHERS, load_set
from tools.performance.measuring import Build

_PAIRING_ALONE_ON_ARM = ("bn254", "ss271t")


def field_build(target: str, name: str, goal: Goal = "speed") -> Build:
    return Build(target, name, ("field",), goal)


def curve_build(target: str, name: str, goal: Goal = "speed") -> Build:
    """With all protocols that need no pairing."""
    return Build(target, name, tuple(by_image(supported_operations(load_set(name)))[""]), goal)


def pairing_build(target: str, name: str) -> Build:
    return Build(target, name, tuple(PAIRING_OPERATIONS))


def arm_build(target: str, name: str, goal: Goal = "speed") -> Build:
    """On ARM, one directory serves a set's field and its protocols."""
    return Build(target, name, ("pairing",), goal) if name in _PAIRING_ALONE_ON_ARM else curve_build(target, name, goal)


def build_of(row: Baseline) -> Build:
    if row.set in CIPHERS:
        build = Build(row.target, row.set)
    elif row.target in ARM_CHIPS:
        build = arm_build(row.target, row.set)
    elif row.function.startswith("fe_"):
        build = field_build(row.target, row.set)
    elif row in pairing_baselines():
        build = pairing_build(row.target, row.set)
    else:
        build = curve_build(row.target, row.set)
    return build._replace(goal=row.optimize, choices=row.choices)


def default_build_of(row: Baseline) -> Build:
    """Without the options that give up a guarantee, as the published code does."""
    return build_of(row)._replace(choices=Choices(mcu=row.choices.mcu))
