"""Faults in ARM's private convention, where an element passes in registers."""

import json
import shutil
from functools import cache

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.directory import DirectoryProver
from fieldgen.proof.verdicts import Outcome
from tests.runtime.library import emit_protocols
from tests.support import edit_routine

M4 = "cortex-m4"
OPERATIONS = {"secp160r1": "ecdh", "mote159": "xdh", "bls12_381": "pairing"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return cache(lambda name: emit_protocols(tmp_path_factory.mktemp(name), M4, name, only=[OPERATIONS[name]]))


@pytest.fixture
def edited(original, tmp_path):
    def provers(name, routine, pattern, replacement):
        directory = shutil.copytree(original(name), tmp_path / "copy")
        path = directory / f"fg_{name}_{'formulas' if 'formula' in routine else 'field'}.S"
        edit_routine(path, f"fg_{name}_{routine}", pattern, replacement)
        return provers_of(directory)

    return provers


def provers_of(directory):
    manifest, code = read_manifest(directory), find_target(M4).parse(sorted(directory.glob("*.S")))
    (entry,) = manifest.sets
    return (prover := DirectoryProver(directory, manifest, code)), prover.formula_prover(entry)


def before(instruction, added):
    return rf"    {instruction}", rf"    {added}\n\g<0>"


@pytest.mark.parametrize(
    ("function", "routine", "edit"),
    [
        (fn.ADD, "bare_fe_add", (r"adcs(\.\w)?", "adds")),
        (fn.ADD, "fe_add", (r"adcs(\.\w)?", "adds")),  # No formula calls this one.
        (fn.ADD, "wrapped_fe_add", before("stm", "mov r3, r2")),
        (fn.ADD, "wrapped_fe_add", before("bl", "mov r1, #0")),
        (fn.ADD, "wrapped_fe_add", ("_bare_fe_add\n", "_bare_fe_sub\n")),
        (fn.ADD, "bare_fe_add", before("bx", "add r0, r0, r7")),  # An element of five words ends in r4.
        (fn.ADD, "bare_fe_add", ("^", "    str r0, [r8]\n")),
        (fused.SUB_FROM, "bare_part_sub_from", before("bx", "eor r4, r4, #1")),
    ],
)
def test_a_fault_in_any_form_fails_the_function(original, edited, function, routine, edit):
    assert provers_of(original("secp160r1"))[1].of_field.verdict(function).outcome is Outcome.PROVED
    assert edited("secp160r1", routine, *edit)[1].of_field.verdict(function).fails


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (("^", ""), None),
        (before("bl", "mov r1, r0"), "not shown to be valid"),
        (before(r"add\S* +sp, sp", "ldr r12, [sp, #60]\n    str r0, [r12]"), "writes to p itself"),
        ((r"    stm.*\n(?=    add\S* +sp, sp)", r"    mov r2, #7\n\g<0>"), "writes to p itself"),
        ((r"    stm.*\n(?=    add\S* +sp, sp)", r"    sub r12, r12, #4\n\g<0>"), "writes to p itself"),
        (before("ldm", "add lr, lr, #4"), "not shown to be valid|outside"),
        ((r"    bl .*\n", r"\g<0>    ldr r11, [r8]\n"), "not derived"),
    ],
)
def test_a_formula_passes_and_stores_only_whole_valid_elements(edited, edit, cause):
    directory, field = edited("secp160r1", "formula_point_add", *edit)
    (verdict,) = directory.of_signed("fg_secp160r1_formula_point_add", field).values()
    assert verdict.fails == bool(cause) and any(part in verdict.detail for part in (cause or "").split("|"))


def test_a_run_is_checked_for_its_highest_count(edited):
    leak = "subs r12, r1, #8\n    bne 9f\n    ldr r12, [r0, #60]\n9:"
    directory, field = edited("secp160r1", "formula_point_double_run", "^", f"    {leak}\n")
    (verdict,) = directory.of_signed("fg_secp160r1_formula_point_double_run", field).values()
    assert verdict.fails


def test_a_manifest_cannot_call_a_flag_a_public_count(original, tmp_path):
    directory, symbol = shutil.copytree(original("secp160r1"), tmp_path / "copy"), "fg_secp160r1_formula_negate_if"
    manifest = json.loads((path := directory / "manifest.json").read_text())
    manifest["signatures"][symbol]["parameters"]["flag"]["kind"] = "COUNT"
    path.write_text(json.dumps(manifest))
    prover, field = provers_of(directory)
    assert "C may pass it a secret" in prover.of_signed(symbol, field)[symbol].detail


def test_the_ladders_flags_are_secret(edited):
    directory, field = edited("mote159", "formula_ladder_step_run", r"    ror.*\n", r"\g<0>    ror r0, r1, r0\n")
    (verdict,) = directory.of_signed("fg_mote159_formula_ladder_step_run", field).values()
    assert "not shown to be fixed" in verdict.detail


@pytest.mark.parametrize(
    ("routine", "edit", "cause"),
    [
        ("bare_formula_fe2_add", ("bare_fe_add", "bare_part_add_loose"), "not reduced in r"),
        ("bare_formula_wide2_sqr", ("bare_fe_sub", "bare_part_add_loose"), "b of part_mul_loose"),
        ("bare_formula_wide2_sqr", ("bare_part_mul_loose", "bare_fe_mul_wide"), "a of fe_mul_wide"),
    ],
)
def test_a_loose_sum_is_no_element(edited, routine, edit, cause):
    directory, field = edited("bls12_381", routine, *edit)
    (verdict,) = directory.of_signed(f"fg_bls12_381_{routine}", field).values()
    assert verdict.fails and cause in verdict.detail
