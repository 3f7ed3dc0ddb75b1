"""The MSP430's tables."""

from functools import partial

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.bench.baselines import curve_baselines
from fieldgen.interface.choices import Choices
from tools.performance.builds import curve_build, default_build_of
from tools.performance.comparisons import comparisons
from tools.performance.layout import table
from tools.performance.measuring import Answers, Build, Table
from tools.performance.overviews import every_curve, every_field, every_pairing

MPY32 = "msp430x-mpy32"
CURVES = [
    *(default_build_of(row) for row in curve_baselines() if row.target in CHIPS),
    curve_build(MPY32, "bn254"),
    curve_build(MPY32, "b163"),
    curve_build(MPY32, "secp256r1", "size"),
]
PAIRINGS = ("bn158", "bn254", "alt_bn128", "bls12_381")
OPTIONS: list[dict[str, str | int]] = [
    {"mcu": "F5529"},
    {"mcu": "F5529", "interrupts": "allow"},
    {"mcu": "F5529", "max_masked": "none"},
    {"mcu": "F5529", "max_masked": 100},
    {"mcu": "F5529", "memory_model": "large"},
    {"mcu": "FR5969"},
    {"mcu": "F1611"},
    {"mcu": "F1611", "abi": "mspgcc"},
    {"mcu": "F4783"},
    {"mcu": "G2553"},
]


def options(answers: Answers) -> str:
    rows = []
    for choices in map(Choices.model_validate, OPTIONS):
        prime, binary = (Build(None, name, ("ecdsa-sign",), choices=choices) for name in ("secp256r1", "k283"))
        jobs = [(prime, "fe_mul"), (prime, "ecdsa_sign"), (binary, "fe_mul"), (binary, "fe_sqr")]
        masked = max(map(answers.longest_masked, (prime, binary)))
        rows.append([f"`{' '.join(choices.flags)}`", *(answers.cost(*job) for job in jobs), masked])
    return table(["Options", "P-256 `mul`", "P-256 sign", "K-283 `mul`", "K-283 `sqr`", "Longest masked"], 1, rows)


TABLES: dict[str, Table] = {
    **comparisons("protocols", "compact-protocols", "records", "micro-ecc", "ate", "eta"),
    **comparisons("prime", "binary", "compact", "peer"),
    "curves": partial(every_curve, CURVES),
    "pairings": partial(every_pairing, MPY32, PAIRINGS),
    "options": options,
    **{f"{target}/speed": partial(every_field, target, "speed") for target in CHIPS},
    "msp430/size": partial(every_field, "msp430", "size"),
}
