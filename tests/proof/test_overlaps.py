"""A callee's proof may stand in for it only where the operands lie as they did in that proof."""

import shutil

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.prover import FieldProver
from tests.runtime.library import MPY32, emit_protocols
from tests.support import edit_routine

ELEMENT = range(0, 22, 2)  # the offsets of its words
# The table lies at the top of the stack. These move the second argument there, and fetch the result from there.
ONTO_THE_STACK = "".join(f"    mov {at}(r13), {at}(sp)\n" for at in ELEMENT) + "    mov sp, r13\n"
OFF_THE_STACK = "    mov 512(sp), r12\n" + "".join(f"    mov {at}(sp), {at}(r12)\n" for at in ELEMENT)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return emit_protocols(tmp_path_factory.mktemp("overlaps"), MPY32, "k163", only=["ecdsa-sign"])


@pytest.mark.parametrize(
    ("field", "function", "callee", "before", "after", "cause"),
    [
        ("k163", fn.MUL, "prepare", ONTO_THE_STACK, "", "table and b of part_prepare"),
        ("k163", fn.MUL, "mul_prepared", "    mov sp, r12\n", OFF_THE_STACK, "r and table of part_mul_prepared"),
        ("k163", fn.INV, "power_step", f"{ONTO_THE_STACK}    add #2, r12\n", "", "r and a of fe_sqr"),
        ("k163_order", fn.TO_BYTES, "fe_mul", "    mov sp, r13\n    add #2, r13\n", "", "r and a of fe_mul"),
        ("k163_order", fn.INV, "gcd_steps", "    mov sp, r13\n", "", "matrix and state of part_gcd_steps"),
        ("k163_order", fn.INV, "gcd_exact_row", "    mov r13, r12\n", "", "out and pair of part_gcd_exact_row"),
        ("k163_order", fn.INV, "gcd_exact_row", "    mov r14, r12\n", "", "of part_gcd_exact_row"),
    ],
    ids=["factor", "product", "chain", "prime product", "matrix", "pair", "row"],
)
def test_overlapping_operands_are_refused(
    original, tmp_path, monkeypatch, field, function, callee, before, after, cause
):
    monkeypatch.setattr("fieldgen.proof.prover.refutation", lambda *_: None)
    directory = shutil.copytree(original, tmp_path / "copy")
    (entry,) = (entry for entry in read_manifest(directory).fields if entry.name == field)
    path = directory / f"fg_{field}_field.S"
    form = fn.bare(function) if f"\n{fn.bare(function).symbol(entry.prefix)}:" in path.read_text() else function
    edit_routine(path, form.symbol(entry.prefix), rf"    call +#\w+_{callee}\n", rf"{before}\g<0>{after}")
    code = find_target(MPY32).parse(sorted(directory.glob("*.S")))
    verdict = FieldProver(code, entry.prefix, entry.storage).verdict(function)
    assert verdict.fails and f"{cause} overlapping" in verdict.detail
