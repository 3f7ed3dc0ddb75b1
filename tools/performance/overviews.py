"""The tables of our own figures that the MSP430 and the AVR share."""

from collections.abc import Iterable, Mapping, Sequence

from fieldgen.interface.manifest import Goal
from fieldgen.interface.protocols import MQV, by_image, functions_of
from fieldgen.plan.pairings.model import pairing_encoding
from fieldgen.sets import PrimeField, bundled_sets, load_set
from tools.performance.builds import field_build, pairing_build
from tools.performance.layout import table
from tools.performance.measuring import Answers, Build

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
    names = {function.name for function in functions_of(build.only)}
    return {title: name for title, choices in columns.items() for name in choices if name in names}


def every_field(target: str, goal: Goal, answers: Answers) -> str:
    rows = []
    for parameters in SETS:
        build, is_prime = field_build(target, parameters.name, goal), isinstance(parameters.field, PrimeField)
        cycles = (answers.cost(build, f"fe_{f}") if is_prime or f != "mul_small" else "" for f in FIELD_COLUMNS)
        product = answers.result(build, "fe_mul")
        rows.append([parameters.name, *cycles, f"{product.flash:,} / {product.stack:,}"])
    return table(["Set", *(f"`{column}`" for column in FIELD_COLUMNS), "`mul` flash / stack"], 1, rows)


def every_curve(builds: Iterable[Build], answers: Answers) -> str:
    rows = []
    for build in sorted(set(builds), key=lambda build: (build.target, build.set, build.goal == "size")):
        functions = offered(build, PROTOCOL_COLUMNS | {"MQV": (MQV.name,)})
        cycles = (answers.cost(build, functions[title]) if title in functions else "" for title in PROTOCOL_COLUMNS)
        name = f"{build.set}, size" if build.goal == "size" else build.set
        rows.append([build.chip, name, *cycles, answers.flash(build), answers.deepest(build, functions.values())])
    return table(["Target", "Set", *PROTOCOL_COLUMNS, "Flash", "Stack"], 2, rows)


def every_pairing(target: str, names: Iterable[str], answers: Answers) -> str:
    """SOK's figure is that of its slower side, and the flash that of the largest scheme."""
    rows = []
    for name in names:
        build, cases = pairing_build(target, name), {function: [function] for function in PAIRING_COLUMNS.values()}
        if pairing_encoding(load_set(name)) != "symmetric":
            cases["sok_agree"] = ["sok_agree/g1", "sok_agree/g2"]
        cycles = (max(answers.cost(build, case) for case in sides) for sides in cases.values())
        schemes = ([function.name for function in functions_of(names)] for names in by_image(build.only).values())
        flash = max(answers.flash(build, *functions) for functions in schemes)
        rows.append([name, *cycles, flash, max(answers.deepest(build, sides) for sides in cases.values())])
    return table(["Set", *PAIRING_COLUMNS, "Flash", "Stack"], 1, rows)
