"""One edit to an emitted routine, which both the prover and `fieldgen test` must notice for the right reason."""

import json
import re
import shutil

import pytest

from fieldgen.backends.registry import target_of
from fieldgen.commands.emitted import built
from fieldgen.commands.prove import prove
from fieldgen.commands.test import check_function
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.verdicts import Outcome
from fieldgen.support.errors import CheckFailed
from tests.support import edit_routine, emit_sets, fieldgen, swept, write_set

M4, V5, WMMX, NEON = "cortex-m4", "armv5te", "armv5te-wmmx", "armv7-neon"
WRONG = "the reference gives|past the bound"
SECRET_ADDRESS = "ldr r3, [r1]\nand r3, r3, #4\nldr r3, [r1, r3]\n"
SECRET_BRANCH = "subs r3, r2, #0\nbeq 9f\nmov r3, r2\n9:\n"
MISALIGNED_WLDRD = "sub sp, sp, #16\nwldrd wr0, [sp, #4]\nadd sp, sp, #16\n"
MISALIGNED_CALL = "sub sp, sp, #4\n\\g<0>add sp, sp, #4\n"
# A target, a field, a routine, a pattern, its replacement, and what the prover and the tests say.
FAULTS = {
    "dropped carry": (M4, "dense", fn.ADD, r"adcs", "adds", "a = 0x", WRONG),
    "half of an odd value": (M4, "dense", fn.HALF, r"adcs", "adds", "a = 0x", WRONG),
    "dropped borrow": (V5, "dense", fn.MUL_WIDE, r"sbc ", "sub ", "a = 0x", WRONG),
    "umlal for umaal": (M4, "dense", fn.MUL, "umaal", "umlal", "a = 0x", WRONG),
    "shift": (V5, "binary", fn.MUL_WIDE, "lsl #29", "lsl #30", "a = 0x", WRONG),
    "vector shift": (NEON, "long", fn.SQR, r"(vshr.u64 .*)#63", r"\1#62", "a = 0x", WRONG),
    "vext": (NEON, "long", fn.MUL_WIDE, r"(vext.8 .*)#2\n", r"\1#3\n", "a = 0x", WRONG),
    "holes left full": (M4, "binary", fn.MUL_WIDE, r"(umlal .*\n) +and.*\n", r"\1", "", WRONG),
    "half a flag": (M4, "dense", fn.CMOV, "^", "lsl r2, r2, #16\n", "", WRONG),
    "secret branch": (M4, "dense", fn.CMOV, "^", SECRET_BRANCH, "a branch depends", "not constant-time"),
    "secret address": (NEON, "dense", fn.CMOV, "^", SECRET_ADDRESS, "address", "other addresses"),
    "secret address on the M4": (M4, "dense", fn.CMOV, "^", SECRET_ADDRESS, "address", "other addresses"),
    "unmarked factor": (V5, "dense", fn.CMOV, "^", "mul r3, r1, r2\n", "finish early", "not constant-time"),
    "unmarked long factor": (WMMX, "dense", fn.CMOV, "^", "umull r3, r12, r1, r2\n", "finish early", "not constant"),
    "unsaved r4": (M4, "dense", fn.CMOV, "^", "mov r4, #0\n", "restore r4", "r4 were not restored"),
    "unsaved d8": (NEON, "long", fn.ADD, "^", "veor d8, d8, d8\n", "restore d8", "d8 were not restored"),
    "unsaved wr10": (WMMX, "dense", fn.CMOV, "^", "wxor wr10, wr10, wr10\n", "restore wr10", "wr10 were not"),
    "r9 borrowed": (V5, "dense", fn.CMOV, "^", "mov r3, r9\nmov r9, #0\nmov r9, r3\n", "r9", None),
    "store below SP": (V5, "dense", fn.CMOV, "^", "str r2, [sp, #-4]\n", "frame", "below"),
    "misaligned call": (M4, "dense", fn.EQUAL, r" +bl .*\n", MISALIGNED_CALL, "no multiple of 8", None),
    "misaligned wldrd": (WMMX, "dense", fn.CMOV, "^", MISALIGNED_WLDRD, "multiple of 8", "aligned"),
    "one square more": (NEON, "long", fn.SQUARES, r"(add +r\d+, r2), #1", r"\1, #2", "", WRONG),
    "squares counted in twos": (NEON, "long", fn.SQUARES, r"(subs .*)#1", r"\1#2", "", None),
    "square unreduced": (NEON, "long", fn.SQUARES, r"(vshr.u64 .*)#63", r"\1#62", "", WRONG),
    "square not kept": (NEON, "long", fn.SQUARES, r" +vorr +q.*\n", "", "", WRONG),
}


def verdict(directory, function):
    manifest = read_manifest(directory)
    (entry,) = manifest.sets
    code = target_of(manifest).parse(sorted(directory.glob("*.S")))
    return FieldProver(code, entry.prefix, entry.storage).verdict(function)


def check(directory, function):
    with built(directory) as (manifest, harness):
        return check_function(harness, manifest.sets[0], fn.INV if function is fn.SQUARES else function, 20, 1)


@pytest.fixture
def edited(small, tmp_path):
    def edit(target, name, function, pattern, replacement, **options):
        out = shutil.copytree(small(target, name, **options), tmp_path / "edited")
        edit_routine(out / f"fg_{name}_field.S", f"fg_{name}_{function.name}", pattern, replacement)
        return out

    return edit


@pytest.mark.parametrize("fault", FAULTS)
def test_the_prover_accepts_the_routine_and_rejects_the_fault(small, edited, fault):
    target, name, function, *edit, complaint, _ = FAULTS[fault]
    assert verdict(small(target, name), function).outcome is Outcome.PROVED
    found = verdict(edited(target, name, function, *edit), function)
    assert found.fails and re.search(complaint, found.detail), found


@pytest.mark.parametrize("fault", [fault for fault, row in FAULTS.items() if row[-1]])
def test_the_tests_notice_the_fault(edited, fault):
    target, name, function, *edit, _, complaint = FAULTS[fault]
    with pytest.raises(CheckFailed, match=complaint):
        check(edited(target, name, function, *edit), function)


@pytest.mark.parametrize(
    ("target", "prologue"),
    [
        (M4, "mul r3, r1, r2\n"),
        (V5, "orr r12, r2, #0x80000000\numull r3, r12, r1, r12\n"),
        (WMMX, MISALIGNED_WLDRD.replace("#4", "#8")),
        (NEON, "veor d7, d7, d7\n"),
    ],
)
def test_a_harmless_twin_is_proved_and_only_found_to_be_edited(edited, target, prologue):
    out = edited(target, "dense", fn.CMOV, "^", prologue)
    assert verdict(out, fn.CMOV).outcome is Outcome.PROVED
    with pytest.raises(CheckFailed, match="its results are right, but"):
        check(out, fn.CMOV)


@pytest.mark.parametrize("step", [5, swept(1)])
def test_a_product_that_lacks_a_mask_is_proved_only_if_its_fullest_columns_fit(tmp_path, step):
    out = emit_sets(tmp_path / "out", M4, write_set(tmp_path, "word", [32, 7, 3, 2, 0]))
    right = (path := out / "fg_word_field.S").read_text()
    routine = re.search(r"(?s)\nfg_word_fe_mul_wide:.*?\.size", right)
    masks, rejected = list(re.compile(r"and\.w +(\w+), \1, #\w+").finditer(right, *routine.span()))[::step], 0
    for mask in masks:
        path.write_text(right[: mask.start()] + right[mask.end() :])
        if verdict(out, fn.MUL_WIDE).fails:
            rejected += 1
            continue
        with pytest.raises(CheckFailed, match="its results are right"):
            check(out, fn.MUL_WIDE)
    assert rejected > len(masks) / 2 >= 3


@pytest.mark.parametrize("target", [swept(V5), WMMX, swept(M4)])
def test_tables_pass_only_where_the_manifest_allows_cache_leaks(small, tmp_path, target):
    out = shutil.copytree(small(target, "binary", leaks=True), tmp_path / "out")
    assert verdict(out, fn.MUL_WIDE).outcome is Outcome.PROVED and check(out, fn.MUL_WIDE) > 0
    manifest = json.loads((out / "manifest.json").read_text())
    del manifest["choices"]["allow_cache_leaks"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    assert (found := verdict(out, fn.MUL_WIDE)).fails and "address" in found.detail
    with pytest.raises(CheckFailed, match="other addresses"):
        check(out, fn.MUL_WIDE)


def test_cache_leaks_do_not_extend_to_prime_fields(edited):
    """The manifest promises that only binary fields use them."""
    out = edited(V5, "dense", fn.CMOV, "^", SECRET_ADDRESS, leaks=True)
    assert verdict(out, fn.CMOV).fails
    with pytest.raises(CheckFailed, match="other addresses"):
        check(out, fn.CMOV)


@pytest.mark.parametrize(
    ("target", "name", "leaks"),
    [(V5, "dense", False), (NEON, "long", False), swept(WMMX, "long", True), swept(M4, "binary", False)],
)
def test_a_whole_directory_is_proved(small, capsys, target, name, leaks):
    prove(small(target, name, leaks=leaks))
    assert re.search(rf"proved +fg_{name}_fe_inv", capsys.readouterr().out)


def test_the_commands_fail_on_a_leak(edited):
    out = edited(V5, "dense", fn.CMOV, "^", "mul r3, r1, r2\n")
    tested, proved = fieldgen("test", out, "--cases", 1, cwd=out), fieldgen("prove", out, cwd=out)
    assert (tested.returncode, proved.returncode) == (1, 1)
    assert "FAILED fg_dense_fe_cmov" in tested.stdout and re.search(r"fg_dense_fe_cmov .* finish early", proved.stdout)
