"""The MSP430's tables."""

from functools import partial

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.bench.baselines import baselines, curve_baselines
from fieldgen.interface.choices import Choices
from tools.performance.builds import Build, curve_build, default_build_of, field_build, pairing_build
from tools.performance.comparisons import comparisons
from tools.performance.figures import Figures, Table
from tools.performance.layout import table
from tools.performance.overviews import every_curve, every_field, every_pairing, main_curves, main_fields
from tools.performance.summary import family_tables

MPY32 = "msp430x-mpy32"
CURVES = [
    *(default_build_of(row) for row in curve_baselines() if row.target in CHIPS),
    curve_build(MPY32, "bn254"),
    curve_build(MPY32, "b163"),
    curve_build(MPY32, "secp256r1", "size"),
]
VERIFIER = Build("msp430", "secp256r1", ("ecdsa-verify",), "size")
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


def options(figures: Figures) -> str:
    rows = []
    for choices in map(Choices.model_validate, OPTIONS):
        prime, binary = (Build(None, name, ("ecdsa-sign",), choices=choices) for name in ("secp256r1", "k283"))
        jobs = [(prime, "fe_mul"), (prime, "ecdsa_sign"), (binary, "fe_mul"), (binary, "fe_sqr")]
        masked = max(figures.number(build, "", "longest masked") for build in (prime, binary))
        cycles = (figures.cost(*job) for job in jobs)
        rows.append([f"`{' '.join(choices.flags)}`", *cycles, figures.stack(binary, "fe_mul"), masked])
    titles = ["P-256 `mul`", "P-256 sign", "K-283 `mul`", "K-283 `sqr`", "K-283 `mul`, stack", "Longest masked"]
    return table(["Options", *titles], 1, rows)


def images(figures: Figures) -> str:
    def compact(name: str) -> Build:
        return field_build("msp430", name, "size")

    six = [f"fe_{name}" for name in ("add", "sub", "mul", "sqr", "mul_small", "inv")]
    four = compact("mote159 mote191 lite223 curve25519")
    whole = ("secp256r1", "secp256k1", "brainpoolp256r1", "bn254", "secp224r1", "k283")
    largest = figures.number(pairing_build("msp430", "bls12_381"), "", "flash of the largest scheme")
    rows = [
        ["ECDSA verification on `secp256r1`, with compressed keys", "size", figures.flash(VERIFIER, "ecdsa_verify")],
        ["Six functions of `mote159`, `mote191`, `lite223` and `curve25519`", "size", figures.flash(four, *six)],
        ["Six functions of `brainpoolp256r1`", "size", figures.flash(compact("brainpoolp256r1"), *six)],
        *([f"Every field function of `{name}`", "size", figures.flash(compact(name))] for name in whole),
        ["The largest scheme on `bls12_381`", "speed", largest],
    ]
    return table(["Image", "`--optimize`", "Bytes"], 2, rows)


def hashing(figures: Figures) -> str:
    rows = []
    for build in (curve_build(target, "secp160r1") for target in CHIPS):
        whole, hashed = figures.cost(build, "ecdsa_sign"), figures.number(build, "ecdsa_sign", "cycles in SHA-256")
        rows.append([build.chip, whole, f"{hashed:,} ({hashed / whole:.0%})"])
    return table(["Target", "Sign", "In SHA-256"], 1, rows)


TABLES: dict[str, Table] = {
    **comparisons("protocols", "compact-protocols", "records", "micro-ecc", "ate", "eta"),
    **comparisons("prime", "binary", "compact", "peer"),
    **family_tables("msp430", [row for row in baselines() if row.target in CHIPS]),
    "msp430-main-curves": partial(main_curves, CURVES),
    "msp430-main-fields": partial(main_fields, CHIPS),
    "images": images,
    "hashing": hashing,
    "curves": partial(every_curve, CURVES),
    "pairings": partial(every_pairing, MPY32, PAIRINGS),
    "options": options,
    **{f"{target}/speed": partial(every_field, target, "speed") for target in CHIPS},
    "msp430/size": partial(every_field, "msp430", "size"),
}
