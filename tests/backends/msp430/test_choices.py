"""Code for other parts, memory models and calling conventions is run and proved as the presets' is."""

import re
from itertools import product
from random import Random

import pytest

from fieldgen.backends.base import Build
from fieldgen.backends.registry import target_of
from fieldgen.commands.emitted import built
from fieldgen.commands.prove import prove
from fieldgen.commands.test import check_function, check_protocol, check_selftest
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.prover import FieldProver
from fieldgen.support.errors import CheckFailed
from tests.runtime.library import emit_protocols
from tests.support import GOALS, check_directory, edit_routine, emit_sets, small_sets, swept, write_set

LARGE, MSPGCC, CLANG = {"memory_model": "large"}, {"abi": "mspgcc"}, {"assembler": "clang"}
# Between them, each choice with each goal.
ALWAYS = [
    ("speed", {"mcu": "fr5969", "max_masked": 100, **LARGE}),
    ("size", {"mcu": "fr4133", **LARGE}),
    ("speed", {"mcu": "g2553", **MSPGCC}),
    ("size", {"mcu": "f47197", "max_masked": 100, **MSPGCC}),
    ("speed", {"mcu": "f4783", "interrupts": "allow", **CLANG}),
]
PARTS = ("g2553", "f1611", "f4783", "f2417", "f47197", "fr5969", "fr4133")
MASKING = ({}, {"interrupts": "allow"}, {"max_masked": 100}, {"max_masked": 1500})
EVERY = [
    swept(goal, {"mcu": part, **masking, **convention})
    for goal, part, masking, convention in product(GOALS, PARTS, MASKING, ({}, LARGE, MSPGCC, CLANG))
    if convention is not LARGE or part not in PARTS[:3]
]


@pytest.mark.parametrize(("optimize", "choices"), [*ALWAYS, *EVERY], ids=str)
def test_fields_are_right_and_proved(tmp_path, optimize, choices):
    out = emit_sets(tmp_path / "out", None, *small_sets(tmp_path), optimize=optimize, **choices)
    manifest = check_directory(out, cases=20)
    prove(out)
    masks = choices["mcu"] not in ("g2553", "fr4133") and "interrupts" not in choices
    assert masks == any("dint" in path.read_text() for path in out.glob("*.S"))
    assert 0 < manifest.longest_masked <= choices.get("max_masked", 500) if masks else manifest.longest_masked == 0


@pytest.mark.parametrize(
    ("name", "choices", "build"),
    [
        ("secp160r1", {"mcu": "fr5969", **LARGE}, Build(flags=["-O0"])),
        ("k163", {"mcu": "f1611", **MSPGCC}, Build()),
        swept("curve25519", {"mcu": "f2417", **LARGE}, Build(flags=["-O0"])),
        swept("k163", {"mcu": "fr5969", "max_masked": 100, **LARGE}, Build(flags=["-O3"])),
        swept("secp256k1", {"mcu": "f5529", **LARGE}, Build(flags=["-Os"])),
        swept("secp160r1", {"mcu": "g2553"}, Build()),
        swept("curve25519", {"mcu": "f5529", **CLANG}, Build(compiler=["clang"])),
    ],
    ids=str,
)
def test_protocols(tmp_path, name, choices, build):
    out = emit_protocols(tmp_path, None, name, hook="feed", extras=["all"], **choices)
    with built(out, build) as (manifest, harness):
        (entry,) = manifest.sets
        assert check_selftest(harness, entry, fn.SELFTEST, 1)
        for function in entry.curve.functions:
            if function.name in ("ecdsa_sign", "mqv_agree", "xdh", "eddsa_sign"):
                assert check_protocol(harness, entry, function, cases=1, seed=1) > 2


def rejected(directory, function):
    """What the simulator says of it, and what the prover says."""
    manifest = read_manifest(directory)
    (entry,) = manifest.sets
    with built(directory) as (_, harness), pytest.raises(CheckFailed) as failure:
        check_function(harness, entry, function, 20, 1)
    code = target_of(manifest).parse(sorted(directory.glob("*.S")))
    verdict = FieldProver(code, entry.prefix, entry.storage).verdict(function)
    assert verdict.fails
    return str(failure.value), verdict.detail


@pytest.mark.parametrize(
    ("function", "old", "new", "complaint"),
    [
        (fn.MUL, r"pushm\.a (.*)((?s:.*?))popm\.a", r"pushm.w \1\2popm.w", "were not restored"),
        (fn.EQUAL, r"mova( +sp)", r"mov\1", "outside the operands"),
        (fn.FROM_BYTES, r"mova( +r12)", r"mov\1", "unmapped"),
        (fn.EQUAL, r"suba( +#\d+, sp)", r"sub\1", "stack overflow"),
        (fn.NEG, "reta", "ret", "outside the image"),
    ],
)
def test_16_bit_handling_of_20_bit_values_is_caught(tmp_path, function, old, new, complaint):
    out = emit_sets(tmp_path / "out", "msp430x", small_sets(tmp_path)[1], **LARGE)
    edit_routine(out / "fg_dense_field.S", f"fg_dense_{function.name}", old, new)
    assert complaint in rejected(out, function)[0]


def test_an_index_from_below_an_operand_is_not_proved_in_the_large_model(tmp_path):
    """It would wrap for an operand at 64 KiB, where the simulator has none."""
    out = emit_sets(tmp_path / "out", "msp430x", small_sets(tmp_path)[0], **LARGE)
    edit_routine(
        out / "fg_folded_field.S", "fg_folded_fe_zero", r"clr +0\(r12\)", "mova r12, r13\nsuba #2, r13\nclr 2(r13)"
    )
    assert "indexed from below" in rejected(out, fn.ZERO)[1]


def test_mspgccs_order_of_arguments_and_its_saved_r11(tmp_path):
    out = emit_sets(tmp_path / "out", "msp430", small_sets(tmp_path)[0], **MSPGCC)
    text = (out / "fg_folded_field.S").read_text()
    assert "Arguments: r (r15), a (r14), k (r13:r12)." in text
    assert re.search(
        r"(?s)fg_folded_fe_is_zero:.*?, r15\n(?: +(/\*|pop).*?\n)* +ret\n +\.size +fg_folded_fe_is_zero", text
    )
    edit_routine(out / "fg_folded_field.S", "fg_folded_fe_zero", "ret", "clr r11\nret")
    assert all("r11" in complaint for complaint in rejected(out, fn.ZERO))


def test_a_fault_in_the_product_of_words_is_caught(tmp_path):
    out = emit_sets(tmp_path / "out", None, write_set(tmp_path, "tiny", "2^31 - 1"), mcu="g2553")
    edit_routine(out / "fg_loops.S", "fg_loop_word_product", r"(bit 15 (?s:.*?))rrc( +r4)", r"\1rra\2")
    assert "the reference gives" in rejected(out, fn.SQR_WIDE)[0]


def test_a_tuning_gives_way_where_registers_are_short(tmp_path):
    with built(emit_sets(tmp_path, None, "secp256r1", mcu="g2553")) as (manifest, harness):
        assert check_function(harness, manifest.sets[0], fn.MUL_SMALL, 20, 1)


def test_the_large_model_reads_several_tables_by_one_byte(tmp_path):
    out = emit_sets(tmp_path / "out", "msp430x", write_set(tmp_path, "ghash", [128, 7, 2, 1, 0]), **LARGE)
    assert "folded" in check_directory(out, cases=20).sets[0].routines["fe_sqr"].method


def test_the_large_model_runs_above_64_kib(tmp_path):
    out = emit_sets(tmp_path, "msp430x", "k163", **LARGE)
    with built(out) as (manifest, harness):
        machine = harness.load(manifest.sets[0], "fe_sqr").machine
        symbols = machine._cpu._image.symbols
        machine.call(fn.SQR, [machine.ram.start] * 2, Random(0))
    assert min(symbols["fg_k163_fe_sqr"].start, symbols["fg_k163_squares"].start, machine.ram.start) > 0xFFFF
