"""Short routines that are right only under some assumption that the prover must not make, each beside a safe twin."""

import pytest

from fieldgen.backends.registry import find_target, target_of
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.interface.manifest import read_manifest
from fieldgen.plan.sha2 import SHA256
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import Outcome
from tests.backends.avr import written
from tests.backends.msp430.test_symbolic_faults import build
from tests.support import NO_CONTEXT, SMALL, edit_routine, emit_sets, write_set

MPY32 = "msp430x-mpy32"
TWO_OBJECTS = Function(
    "routine",
    {"r": Kind.STATE, "s": Kind.STATE},
    "",
    extents={"r": Extent(4, "halfwords"), "s": Extent(4, "halfwords")},
)


@pytest.fixture
def edited(tmp_path):
    """Gives the verdict on a function of a small field, after edits to its routines."""

    def verdict(target, function, *edits, appended="", hook=None, modulus=SMALL):
        out = emit_sets(tmp_path / "out", target, write_set(tmp_path, "small", modulus))
        original = (path := out / "fg_small_field.S").read_text()
        for name, pattern, replacement in edits:
            edit_routine(path, f"fg_small_{name}", pattern, replacement.replace("; ", "\n"))
        path.write_text(path.read_text() + appended.replace("; ", "\n"))
        (entry,) = (manifest := read_manifest(out)).sets
        code = target_of(manifest.model_copy(update={"yield_hook": hook})).parse(sorted(out.glob("*.S")))
        path.write_text(original)
        return FieldProver(code, entry.prefix, entry.storage).verdict(function)

    return verdict


@pytest.mark.parametrize(
    ("parse", "store", "other_store", "branch"),
    [
        (
            lambda directory, body: build(find_target(MPY32).chip, directory, body),
            "clr 0(r12)",
            "mov r15, 2(r13)",
            "tst 0(r12); jz 1f; 1: ret",
        ),
        (
            lambda directory, body: written.parsed(written.NEAR, directory, body),
            "movw r30, r24; st Z, r1",
            "movw r26, r22; st X, r18",
            "movw r30, r24; ld r0, Z; tst r0; breq 1f; 1: ret",
        ),
    ],
    ids=["msp430", "avr"],
)
def test_objects_may_overlap(tmp_path, parse, store, other_store, branch):
    def verdict(*statements):
        return Safety(parse(tmp_path, "; ".join(statements)), "routine").verdict(TWO_OBJECTS)

    assert verdict(other_store, store, branch).outcome is Outcome.SAFE
    assert "a branch depends on secret data" in verdict(store, other_store, branch).detail


def test_a_hashs_state_is_aligned_only_as_its_type_says(tmp_path):
    target = find_target("cortex-m4")
    ((name, unit),) = target.kernel_files([], "size").items()
    (path := tmp_path / name).write_text(unit.text(NO_CONTEXT))
    edit_routine(path, "fg_kernel_sha256", "^", "ldr r12, [r0]\n")
    verdict = Safety(target.parse([path]), "fg_kernel_sha256").verdict(SHA256.function)
    assert verdict.outcome is Outcome.REFUTED and "unaligned" in verdict.detail


@pytest.mark.parametrize(("steps", "is_right"), [("add r12, r0, #4", True), ("sub r12, r0, #4", False)])
def test_a_difference_of_addresses_wraps(edited, steps, is_right):
    """The top bit of -4 is 1, which flips a bit of the flag."""
    code = f"{steps}; sub r12, r12, r0; lsr r12, r12, #31; add r12, r12, #1; lsr r12, r12, #1; eor r2, r2, r12; "
    assert edited("cortex-m4", fn.CMOV, ("fe_cmov", "^", code)).fails != is_right


def test_a_constant_is_not_the_operand_of_its_name(edited):
    constant = ".section .rodata; .balign 2; a:; .word 0, 0, 0, 0; "
    branch = "cmp {}, r13; jeq 9f; clr r4; 9: "
    assert not edited(MPY32, fn.NEG, ("fe_neg", "^", branch.format("r13"))).fails
    verdict = edited(MPY32, fn.NEG, ("fe_neg", "^", branch.format("#a")), appended=constant)
    assert "a branch depends" in verdict.detail


@pytest.mark.parametrize(("target", "is_right"), [("armv5te", False), ("cortex-m4", True)])
def test_a_factor_is_not_fixed_because_each_case_fixes_it(edited, target, is_right):
    """The status is 0 or 2, which makes the factor 0 or 2^24."""
    code = r"lsl r2, r0, #23; mul r3, r1, r2; \g<0>"
    verdict = edited(target, fn.ROOT_RESULT, ("part_root_result", r" +(bx|pop.*pc)", code))
    assert verdict.fails != is_right and is_right != ("the time of a product" in verdict.detail)


@pytest.mark.parametrize(
    ("target", "masked"),
    [
        (MPY32, r"push sr; dint; nop; \g<0>pop sr; "),
        ("avr", r"in r0, 0x3f; push r0; cli; \g<0>pop r0; out 0x3f, r0; "),
    ],
)
def test_a_callee_that_may_yield_is_called_in_the_callers_interrupt_state(edited, target, masked):
    edit = ("fe_equal", r" +call +#?\w+is_zero\n", masked)
    assert "may yield" in edited(target, fn.EQUAL, edit, hook="feed").detail
    assert not edited(target, fn.EQUAL, edit).fails


def test_passes_are_not_renamed_where_a_flag_could_outlast_one(edited):
    routine = ".text; .balign 2; .global fg_small_part_squares; fg_small_part_squares:; call #fg_small_fe_sqr; ret; "
    assert "a flag might carry" in edited(MPY32, fn.SQUARES, appended=routine, modulus=[31, 3, 0]).detail


def test_a_table_on_the_stack_of_an_fram_part_passes_only_as_version_1_promised(tmp_path):
    out = emit_sets(tmp_path / "out", None, write_set(tmp_path, "small", [31, 3, 0]), mcu="fr5969")
    lookup = "mov @r13, r11; and #2, r11; push r11; push r11; add sp, r11; mov @r11, r11; add #4, sp; "
    edit_routine(out / "fg_small_field.S", "fg_small_fe_neg", "^", lookup.replace("; ", "\n"))
    (entry,) = (manifest := read_manifest(out)).sets

    def verdict(version):
        code = target_of(manifest.model_copy(update={"version": version})).parse(sorted(out.glob("*.S")))
        return FieldProver(code, entry.prefix, entry.storage).verdict(fn.NEG)

    assert "secret data picks an address in the frame" in verdict(manifest.version).detail
    assert verdict(1).outcome is Outcome.PROVED
