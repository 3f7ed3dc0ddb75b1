"""The target `c` takes one path whatever its secrets are, in the linked image with the compiler's helpers."""

import re
import subprocess
from contextlib import contextmanager
from functools import partial
from itertools import product

import pytest

from fieldgen.backends.base import Build
from fieldgen.backends.registry import find_target
from fieldgen.commands.test import check_function
from fieldgen.interface import functions as interface
from fieldgen.interface.manifest import read_manifest
from fieldgen.sets import CIPHERS
from fieldgen.support.errors import CheckFailed
from tests.figures import FIGURES
from tests.runtime.library import PAIRINGS, emit_protocols
from tests.runtime.timing.comparing import CURVES, LEVELS, TimeOnly, check_fields, check_secret_functions
from tests.runtime.timing.cores import CORES
from tests.runtime.timing.traced import TracedHarness
from tests.support import ROOT, emit_sets, swept, write_set
from tools.performance.measuring import measured
from tools.performance.portable import product_costs

STRICT = ("-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wundef", "-Werror")
# Clang 14 cannot build for RV32E, so RV32IC stands for its cores without a multiplier.
BUILDS = [
    *((core, "gcc") for core in (*CORES, "msp430") if core != "rv32ic"),
    *((core, "clang") for core in (*CORES, "msp430") if core != "rv32ec"),
]
# Between them, each core and each compiler.
_USUAL_BUILDS = {
    *product(("cortex-m0plus", "cortex-m4", "arm7tdmi", "rv32ec", "rv32imc", "rv32imc_zkt"), ["gcc"]),
    *product(("cortex-m3", "rv32ic", "msp430"), ["clang"]),
}
# The second has words of all four kinds: 2^32 - 1, 0, 1 and any other.
MODULI = {"dense": "0xb5d3f1a7c9e246c9", "plain": "0x9e4a0000000100000000ffffffff", "binary": [47, 5, 0]}


@contextmanager
def opened(directory, core, compiler, *flags):
    manifest = read_manifest(directory)
    sources = [directory / name for name in manifest.files]
    if core in CORES:
        (scratch := directory.with_name("scratch")).mkdir(exist_ok=True)
        yield manifest, TracedHarness(CORES[core], compiler, [*flags, *STRICT], sources, scratch)
        return
    build = Build(compiler=["clang"] * (compiler == "clang"), flags=[*flags, *STRICT])
    with find_target(core).harness(sources, build) as harness:
        yield manifest, TimeOnly(harness)


def emit_fields(directory, names=MODULI):
    return emit_sets(directory / "out", "c", *(write_set(directory, name, MODULI[name]) for name in names))


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count == 1
    path.write_text(text)


@pytest.mark.parametrize(
    ("core", "compiler", "level"),
    [
        (*build, level) if level == "-O2" and build in _USUAL_BUILDS else swept(*build, level)
        for build, level in product(BUILDS, LEVELS)
    ],
)
def test_fields(tmp_path, core, compiler, level):
    names = MODULI if (core, compiler) == ("rv32imc", "gcc") or level != "-O2" else ("dense", "binary")
    with opened(emit_fields(tmp_path, names), core, compiler, level) as built:
        check_fields(*built)


def test_fields_with_a_compiler_that_takes_no_assembly(tmp_path):
    with opened(emit_fields(tmp_path, ["dense"]), "rv32ic", "clang", "-O2", "-U__clang__", "-U__GNUC__") as built:
        check_fields(*built)


@pytest.mark.parametrize("level", [level if level == "-Os" else swept(level) for level in LEVELS])
def test_products_and_masks_on_the_avr(tmp_path, level):
    """The other functions read constants, which the target `c` keeps in RAM there, and the simulator refuses that."""
    functions = (interface.MUL_WIDE, interface.SQR_WIDE, interface.IS_ZERO, interface.CMOV, interface.CSWAP)
    with opened(emit_fields(tmp_path, ["dense", "binary"]), "avr", "gcc", level) as (manifest, harness):
        for entry, function in product(manifest.fields, functions):
            assert check_function(harness, entry, function, cases=20, seed=1) > 0


USUAL = [
    ("cortex-m0plus", "gcc", "-O2", "secp160r1"),
    ("cortex-m3", "gcc", "-Os", "curve25519"),
    ("rv32ec", "gcc", "-Os", "k163"),
    ("rv32imc", "clang", "-O2", "aes_ocb3"),
    ("cortex-m3", "clang", "-O2", "aes_gcm"),
]
SETS = (*CURVES, "bn158", "ss271t", *CIPHERS)
# Each set meets each build, and the levels take turns. The MSP430 has no room for a pairing in C, or a curve at -O3.
SWEPT = [
    (*build, levels[(row + column) % len(levels)], name)
    for (row, build), (column, name) in product(enumerate(BUILDS), enumerate(SETS))
    for levels in [[level for level in LEVELS if (build[0], level) != ("msp430", "-O3") or name in CIPHERS]]
    if build[0] != "msp430" or name not in ("bn158", "ss271t")
]


@pytest.mark.parametrize(("core", "compiler", "level", "name"), [*USUAL, *(swept(*case) for case in SWEPT)])
def test_protocols_and_ciphers(tmp_path, core, compiler, level, name):
    out = emit_protocols(tmp_path / "out", "c", name, only=PAIRINGS * (name in ("bn158", "ss271t")))
    with opened(out, core, compiler, level) as built:
        check_secret_functions(*built, is_slow=True)


@pytest.mark.parametrize(
    ("core", "products"),
    [("cortex-m0plus", "LONG"), ("cortex-m3", "LONG"), ("rv32ec", "LONG"), ("rv32imc", "SHORT"), ("arm7tdmi", "SHORT")],
)
def test_a_product_whose_time_varies_is_noticed(tmp_path, core, products):
    out = emit_fields(tmp_path, ["dense"])
    edit(out / "fg_products.inc", "#define LOW_HALF", rf"#undef PRODUCTS\n#define PRODUCTS {products}_PRODUCTS\n\g<0>")
    with opened(out, core, "gcc", "-O2") as built, pytest.raises(CheckFailed, match="not constant-time"):
        check_fields(*built)


@pytest.mark.parametrize("core", ["cortex-m3", "rv32imc"])
def test_a_secret_address_is_noticed(tmp_path, core):
    out = emit_fields(tmp_path, ["binary"])
    edit(out / "fg_field_words.inc", r"bits \|= a->words\[i\]", r"\g<0> | a->words[a->words[0] & 1]")
    with opened(out, core, "gcc", "-O2") as built, pytest.raises(CheckFailed, match="other addresses"):
        check_fields(*built)


def test_without_the_barrier_clang_branches_on_the_key(tmp_path):
    out = emit_protocols(tmp_path / "out", "c", "aes_ocb3")
    edit(out / "fg_masks.inc", r'__asm__ __volatile__\(""[^;]*;', "")
    with opened(out, "rv32imc", "clang", "-O2") as built, pytest.raises(CheckFailed, match="not constant-time"):
        check_secret_functions(*built)


_ARM, _RISC_V = "arm-none-eabi-gcc -mcpu=", "riscv64-unknown-elf-gcc -mabi=ilp32 -march="
FORMS = {
    "LONG": [
        *(
            _ARM + cpu
            for cpu in ("cortex-m4", "cortex-m7", "cortex-m33+nodsp", "cortex-a7", "cortex-r5", "arm1176jz-s")
        ),
        *(f"clang --target={triple}" for triple in ("x86_64", "aarch64", "thumbv7em", "thumbv8m.main", "armv7a")),
        _RISC_V + "rv32imc_zkt",
    ],
    "SHORT": [
        *(_ARM + cpu for cpu in ("cortex-m0", "cortex-m0plus", "cortex-m3", "cortex-m23", "arm1176jz-s -mthumb")),
        *(f"clang --target={triple}" for triple in ("thumbv6m", "thumbv7m", "thumbv8m.base")),
        "arm-none-eabi-gcc -march=armv7 -mthumb",
        "avr-gcc -mmcu=atmega128",
    ],
    "NO": [
        *(_ARM + cpu for cpu in ("arm7tdmi", "arm926ej-s", "xscale")),
        *(_RISC_V + extensions for extensions in ("rv32imc", "rv32ic", "rv32ic_zkt")),
        *(f"clang --target={triple}" for triple in ("msp430", "mips", "powerpc", "riscv64", "i386 -march=i486")),
        "avr-gcc -mmcu=attiny85",
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_cpu_gets_its_form_of_product(form):
    source, runtime = (
        f'#include "fg_products.inc"\n#if PRODUCTS != {form}_PRODUCTS\n#error\n#endif\n',
        ROOT / "runtime-c",
    )
    flags = ["-ffreestanding", f"-I{runtime}/portable", f"-I{runtime}/shared", "-E", "-x", "c", "-"]
    for compiler in FORMS[form]:
        subprocess.run([*compiler.split(), *flags], input=source, text=True, stdout=subprocess.DEVNULL, check=True)


@pytest.mark.parametrize("core", [core if core == "cortex-m3" else swept(core) for core in CORES if core != "rv32ic"])
def test_the_manual_states_what_a_product_costs(core):
    assert measured(partial(product_costs, core)) == pytest.approx(product_costs(core, FIGURES), rel=0.02)
