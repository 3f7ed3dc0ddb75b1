"""The tables of our own figures that the MSP430 and the AVR share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from fieldgen.interface.manifest import Goal
from fieldgen.interface.protocols import MQV, functions_of
from fieldgen.sets import PrimeField, bundled_sets
from tools.performance.builds import Build, field_build, pairing_build
from tools.performance.figures import Figures
from tools.performance.layout import table

# One set for each field.
SETS = [s for s in bundled_sets() if s is next(first for first in bundled_sets() if first.field == s.field)]
FIELD_COLUMNS = ("mul", "sqr", "add", "sub", "mul_small", "inv", "sqrt")
PROTOCOL_COLUMNS = {
    "Public key": ("public_key", "xdh_public_key"),
    "Agree": ("ecdh", "xdh"),
    "Sign": ("ecdsa_sign", "eddsa_sign"),
    "Verify": ("ecdsa_verify", "eddsa_verify"),
}
PAIRING_COLUMNS = {
    "Pairing": "pairing",
    "SOK": "sok_agree",
    "ZSS sign": "zss_sign",
    "ZSS verify": "zss_verify",
    "BLS sign": "bls_sign",
    "BLS verify": "bls_verify",
}


def offered(build: Build, columns: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The protocol function that the build has for each column, if it has one."""
    names = {function.name for function in functions_of(build.operations)}
    return {title: name for title, choices in columns.items() for name in choices if name in names}


def every_field(target: str, goal: Goal, figures: Figures) -> str:
    rows = []
    for parameters in SETS:
        build, is_prime = field_build(target, parameters.name, goal), isinstance(parameters.field, PrimeField)
        cycles = (figures.cost(build, f"fe_{f}") if is_prime or f != "mul_small" else "" for f in FIELD_COLUMNS)
        memory = f"{figures.flash(build, 'fe_mul'):,} / {figures.stack(build, 'fe_mul'):,}"
        rows.append([parameters.name, *cycles, memory])
    return table(["Set", *(f"`{column}`" for column in FIELD_COLUMNS), "`mul` flash / stack"], 1, rows)


def main_fields(targets: Iterable[str], figures: Figures) -> str:
    rows, functions = [], ("mul", "sqr", "add", "inv")
    for target, name in product(targets, ("secp256r1", "curve25519", "k283")):
        build = field_build(target, name)
        rows.append([target, name, *(figures.cost(build, f"fe_{function}") for function in functions)])
    return table(["Target", "Set", *(f"`{function}`" for function in functions)], 2, rows)


def main_curves(builds: Iterable[Build], figures: Figures) -> str:
    """Only the curves that a new design would choose from."""
    return every_curve([b for b in builds if b.set in ("secp256r1", "secp256k1", "curve25519", "k283")], figures)


def every_curve(builds: Iterable[Build], figures: Figures) -> str:
    rows = []
    for build in sorted(set(builds), key=lambda build: (build.target, build.set, build.goal == "size")):
        functions = offered(build, PROTOCOL_COLUMNS | {"MQV": (MQV.name,)})
        cycles = (figures.cost(build, functions[title]) if title in functions else "" for title in PROTOCOL_COLUMNS)
        name = f"{build.set}, size" if build.goal == "size" else build.set
        rows.append([build.chip, name, *cycles, figures.flash(build), figures.stack(build, *functions.values())])
    return table(["Target", "Set", *PROTOCOL_COLUMNS, "Flash", "Stack"], 2, rows)


def every_pairing(target: str, names: Iterable[str], figures: Figures) -> str:
    """SOK's figure is that of its slower side, and the flash that of the largest scheme."""
    rows = []
    for name in names:
        build, functions = pairing_build(target, name), PAIRING_COLUMNS.values()
        cycles = (figures.cost(build, function) for function in functions)
        flash = figures.number(build, "", "flash of the largest scheme")
        rows.append([name, *cycles, flash, figures.stack(build, *functions)])
    return table(["Set", *PAIRING_COLUMNS, "Flash", "Stack"], 1, rows)
