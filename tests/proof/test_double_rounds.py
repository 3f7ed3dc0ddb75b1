"""The inversion on MPY32, whose limbs are two words: at each kind of length, under each option, and with faults."""

import shutil

import pytest
from gmpy2 import next_prime, prev_prime

from fieldgen.backends.registry import find_target, target_of
from fieldgen.commands.emitted import built
from fieldgen.commands.test import check_function
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.prover import FieldProver
from tests.runtime.library import MPY32, emit_protocols
from tests.support import edit_routine, emit_sets, needing, swept, usual_if, write_set

DENSE = "0xb5d3f1a7c9e246c9"


def verdict(directory):
    (entry,) = (manifest := read_manifest(directory)).sets
    code = target_of(manifest).parse(sorted(directory.glob("*.S")))
    return FieldProver(code, entry.prefix, entry.storage).verdict(fn.INV)


def emitted(root, prime, **choices):
    with needing(double_rounds=True):
        return emit_sets(root / "out", MPY32, write_set(root, "small", prime), **choices)


def check(tmp_path, prime, **choices):
    directory = emitted(tmp_path, prime, **choices)
    assert not (found := verdict(directory)).fails, found.detail
    with built(directory) as (manifest, harness):
        assert "rounds of 30" in manifest.sets[0].routines["fe_inv"].method
        assert check_function(harness, manifest.sets[0], fn.INV, 50, 1, manifest.longest_masked) > 0


@pytest.mark.parametrize("end", ["least", "greatest"])
@pytest.mark.parametrize("bits", [usual_if(bits in (62, 63, 64, 65), bits) for bits in (*range(31, 98), 521, 640)])
def test_lengths_around_the_end_of_a_limb(tmp_path, bits, end):
    """The numbers may fill their limbs, d and e may need one more than f and g, and an element may end in mid-limb."""
    check(tmp_path, hex(next_prime(1 << bits - 1) if end == "least" else prev_prime(1 << bits)))


@pytest.mark.parametrize(
    "choices",
    [
        {"max_masked": 100},
        {"memory_model": "large"},
        swept({"abi": "mspgcc"}),
        swept({"interrupts": "allow"}),
        swept({"mcu": "MSP430FR5969"}),
    ],
    ids=str,
)
def test_options(tmp_path, choices):
    check(tmp_path, "2^285 - 9", **choices)


def test_a_curve_and_its_order_share_one_inversion(tmp_path):
    (entry,) = read_manifest(emit_protocols(tmp_path, MPY32, "secp256r1", only=["ecdsa-sign"])).sets
    field, order = (each.routines["fe_inv"] for each in (entry, entry.curve.order))
    assert field.method == order.method and order.cycles < 1.02 * field.cycles


def test_directories_of_fields_alone_share_no_symbol(tmp_path):
    """So one image can link several."""
    directories = (emit_sets(tmp_path / name, MPY32, write_set(tmp_path, name, DENSE)) for name in ("one", "other"))
    one, other = ({*find_target(MPY32).parse(sorted(each.glob("*.S"))).routines} for each in directories)
    assert one and other and not one & other


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return emitted(tmp_path_factory.mktemp("double_rounds"), DENSE)


@pytest.mark.parametrize(
    ("routine", "pattern", "replacement", "cause"),
    [
        ("round", r"    call +#\w+_exact_row\n", r"    mov r13, r12\n\g<0>", "out and pair of loop_gcd32_exact_row"),
        ("round", r"    call +#\w+_steps\n", r"    mov r12, r13\n\g<0>", "matrix and state of loop_gcd32_steps"),
        ("round", "#fg_loop_gcd32_exact", "#fg_loop_gcd32_modular", "f and g are not divided exactly"),
        ("round", "#fg_loop_gcd32_modular", "#fg_loop_gcd32_exact", "d and e are not divided alike"),
        ("round", r"    call +#\w+_exact_row\n", r"    add #8, r15\n\g<0>", "a plan that is not the field's"),
        ("steps", r"    call +#\w+_batch\n", "", "gcd32_steps, which is"),
        ("halfway", r"rlc( +r\d+\n)", r"rla\1", "gcd32_steps, which is"),
        ("compose", "&MAC32L", "&MPY32L", "gcd32_steps, which is"),
        ("exact_row", r"    adc +r\d+\n", "", "gcd32_exact_row, which is"),
        ("modular_row", "&SUMEXT", "#0", "gcd32_modular_row, which is"),
        ("sign", "#2,", "#1,", "whole rounds"),
        ("gather", "jeq", "jne", "r is not shown"),
    ],
)
def test_a_fault_in_each_part_is_rejected(original, tmp_path, monkeypatch, routine, pattern, replacement, cause):
    monkeypatch.setattr("fieldgen.proof.prover.refutation", lambda *_: None)
    directory = shutil.copytree(original, tmp_path / "copy")
    edit_routine(directory / "fg_loops.S", f"fg_loop_gcd32_{routine}", pattern, replacement)
    assert (found := verdict(directory)).fails and cause in found.detail
