"""Faults in the private convention: in a wrapper, in a bare routine, or in a formula that calls one."""

import shutil
from dataclasses import replace

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.safety import Safety
from tests.runtime.library import MPY32, emit_protocols
from tests.support import edit_routine


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return emit_protocols(tmp_path_factory.mktemp("bare"), MPY32, "k163", only=["ecdh"])


@pytest.fixture(scope="module")
def proved_callee(original):
    return prover_of(original).proved_callee


def prover_of(directory):
    (entry,) = read_manifest(directory).sets
    return FieldProver(find_target(MPY32).parse(sorted(directory.glob("*.S"))), entry.prefix, entry.storage)


@pytest.fixture
def edited(original, tmp_path, monkeypatch):
    monkeypatch.setattr("fieldgen.proof.prover.refutation", lambda *_: None)

    def prover(*edits):
        directory = shutil.copytree(original, tmp_path / "copy")
        for routine, pattern, replacement in edits:
            path = directory / f"fg_k163_{'formulas' if 'formula' in routine else 'field'}.S"
            edit_routine(path, f"fg_k163_{routine}", pattern, replacement)
        return prover_of(directory)

    return prover


def before(instruction, added):
    return rf"    {instruction}", rf"    {added}\n\g<0>"


@pytest.mark.parametrize(
    ("function", "edits", "cause"),
    [
        (fn.SQR, [("fe_sqr", *before("call", "mov r12, r13"))], "just what"),
        (fn.SQR, [("fe_sqr", *before("ret", "clr 0(r12)"))], "not derived"),
        (fn.SQR, [("fe_sqr", *before("call", "clr 0(r13)"))], "outside"),
        (fn.SQR, [("bare_fe_sqr", *before("ret", "clr r4"))], "restore r4"),
        # Right through the wrapper, and wrong from a formula.
        (fn.SQR, [("fe_sqr", *before("call", "clr r11")), ("bare_fe_sqr", *before("mov", "add r11, r12"))], "address"),
        (fn.MUL, [("bare_part_mul_wide_prepared", *before("mov", "clr 0(r14)"))], "bare_part_prepare, which is"),
        (fn.MUL_PREPARED, [("bare_part_mul_wide_prepared", *before("mov", "clr 0(r14)"))], "may only be read"),
        (fn.MUL, [("bare_fe_mul", r"mov +r14, r13", "nop")], "prepare b's table"),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_the_fault_is_found(edited, function, edits, cause):
    verdict = edited(*edits).verdict(function)
    assert verdict.fails and cause in verdict.detail


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (("pushm.w +#7, r10", "pushm.w #7, r10"), None),
        ((r"call +#\w+\n", r"\g<0>    mov @r10, r11\n"), "not derived"),
        ((r"mov +sp, r12", "mov #0x2400, r12"), "fixed address"),
        ((r"mov +sp, r12", "mov sp, r12\n    add #2, r12"), "not shown to be valid"),
        (("^", "    add #2, r13\n"), "not one whole member"),
        ((r"    call +#\w+_sqr\n", r"    mov r12, r13\n    add #2, r13\n\g<0>"), "overlapping"),
        (("^", "    add #22, r13\n"), "outside q"),
        (("^", "    clr 0(r13)\n"), "may only be read"),
        (("^", "    inv 20(r12)\n"), "writes to p itself"),
    ],
)
def test_a_formula_is_checked_against_what_its_callees_touch(original, proved_callee, edited, edit, cause):
    prover, symbol = edited(("formula_point_add", *edit)), "fg_k163_formula_point_add"
    function = read_manifest(original).signatures[symbol].function(symbol)
    verdict = Safety(prover.code, symbol, prover.storage, proved_callee).verdict(function)
    assert verdict.fails == bool(cause) and (cause or "") in verdict.detail


def test_a_product_that_needs_its_result_apart_is_held_to_that(tmp_path):
    directory = emit_protocols(tmp_path, MPY32, "mote159", only=["xdh"])
    symbol, prover = "fg_mote159_formula_ladder_step_run", prover_of(directory)
    function = read_manifest(directory).signatures[symbol].function(symbol)

    def verdict(code, function):
        return Safety(code, symbol, prover.storage, prover.proved_callee).verdict(function)

    assert "if nothing overlaps low or high" in verdict(prover.code, function).detail
    assert "mul_apart may be one object" in verdict(prover.code, replace(function, apart=())).detail
    edit_routine(directory / "fg_mote159_formulas.S", symbol, *before(r"call +#\w+_mul_apart", "mov r14, r12"))
    assert "r and b of part_mul_apart overlapping" in verdict(prover_of(directory).code, function).detail
