"""`--optimize size`: the flash that it takes, and the interface that takes its field at run time."""

import re
from random import Random

import pytest
from gmpy2 import next_prime, prev_prime

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.shared.image import Image
from fieldgen.interface.functions import PRIME_FUNCTIONS, Function, Kind, Status
from fieldgen.interface.manifest import read_manifest
from tests.backends.msp430.firmware import build
from tests.support import TARGET_NAMES, emit_sets

ARITHMETIC = ("add", "sub", "mul", "sqr", "mul_small", "inv")
PSEUDO_MERSENNE = ("mote159", "mote191", "lite223", "curve25519")


def flash(directory, target, functions, scratch):
    """Of an image with these functions, less the table that names them."""
    declarations = "".join(f"void {name}(void);" for name in functions)
    source = f"{declarations} void (*const table[])(void) = {{ {', '.join(functions)} }};"
    return Image.load(build(directory, target, source, "table", scratch)).size - 2 * len(functions)


@pytest.mark.parametrize("target", TARGET_NAMES)
def test_four_pseudo_mersenne_fields_share_2300_bytes(target, tmp_path):
    out = emit_sets(tmp_path / "out", target, *PSEUDO_MERSENNE, optimize="size")
    functions = [f"fg_{name}_fe_{function}" for name in PSEUDO_MERSENNE for function in ARITHMETIC]
    assert flash(out, target, functions, tmp_path) <= 2300
    assert "18 * words + 120 bytes of stack" in (out / "fg_pm.h").read_text()
    for entry in read_manifest(out).sets:
        stacks = [routine.stack for name, routine in entry.routines.items() if name.startswith("pm_")]
        assert max(stacks) <= 9 * entry.element_bytes + 120


@pytest.mark.parametrize(
    "choices", [{"mcu": "f5529", "memory_model": "large"}, {"mcu": "f4783", "abi": "mspgcc"}], ids=str
)
def test_the_stack_that_fg_pm_states_holds_in_every_convention(choices, tmp_path):
    out = emit_sets(tmp_path, None, "mote159", "curve25519", optimize="size", **choices)
    (fixed,) = re.findall(r"18 \* words \+ (\d+) bytes of stack", (out / "fg_pm.h").read_text())
    for entry in read_manifest(out).sets:
        stacks = [routine.stack for name, routine in entry.routines.items() if name.startswith("pm_")]
        assert int(fixed) - 20 < max(stacks) - 9 * entry.element_bytes <= int(fixed)


@pytest.mark.parametrize("name", ["secp256r1", "secp256k1", "brainpoolp256r1", "bn254"])
def test_another_256_bit_field_takes_3000_bytes_with_every_function(name, tmp_path):
    out = emit_sets(tmp_path / "out", "msp430", name, optimize="size")
    assert flash(out, "msp430", [f"fg_{name}_{function.name}" for function in PRIME_FUNCTIONS], tmp_path) <= 3000


def test_sets_of_all_three_kinds_link_together(tmp_path):
    out = emit_sets(tmp_path / "out", "msp430x", "mote159", "bn158", "k163", optimize="size")
    functions = [entry.prefix + f.name for entry in read_manifest(out).sets for f in entry.storage.functions]
    assert flash(out, "msp430x", functions, tmp_path) < 6000


# bytes = -1 / (k x^2 + x - 1), in the field that comes with them.
USER = """
#include "fg_pm.h"
int demo(uint8_t *bytes, const fg_pm_field *field);
int demo(uint8_t *bytes, const fg_pm_field *field) {
    uint16_t x[FG_PM_MAX_WORDS], y[FG_PM_MAX_WORDS];
    fg_status status = fg_pm_from_bytes(x, bytes, field);
    if (status != FG_OK) return (int)status;
    fg_pm_sqr(y, x, field);
    fg_pm_mul_small(y, y, 0xfedcba98ul, field);
    fg_pm_add(y, y, x, field);
    fg_pm_one(x, field);
    fg_pm_sub(x, x, y, field);
    fg_pm_inv(x, x, field);
    fg_pm_to_bytes(bytes, x, field);
    return fg_pm_is_zero(x, field);
}
"""
DEMO = Function("demo", {"bytes": Kind.BYTES_OUT, "field": Kind.PM_FIELD}, "", "int")


@pytest.mark.parametrize("target", TARGET_NAMES)
def test_firmware_changes_field_without_regenerating(target, tmp_path):
    out = emit_sets(tmp_path / "out", target, "mote159", optimize="size")
    machine, random = (
        Caller(NativeCpu(CHIPS[target], Image.load(build(out, target, USER, "demo", tmp_path))), ""),
        Random(0),
    )
    for words in range(3, 41):
        top = 1 << 16 * words - 1
        for p in (int(prev_prime(top)), int(next_prime(top - 2**14))):
            x = random.randrange(p)
            machine.write(0xB00, words.to_bytes(2, "little") + (top - p).to_bytes(2, "little"))
            machine.write(0xB11, x.to_bytes(2 * words, "big"))
            assert machine.call(DEMO, [0xB11, 0xB00], random).returned == 0
            assert int.from_bytes(machine.read(0xB11, 2 * words), "big") == pow(1 - x - 0xFEDCBA98 * x * x, -1, p)
            machine.write(0xB11, p.to_bytes(2 * words, "big"))
            assert machine.call(DEMO, [0xB11, 0xB00], random).returned == Status.ENCODING
