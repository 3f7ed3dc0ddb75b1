"""MPY32's mode bits, which the caller, a handler or the yield hook may have set."""

import shutil
from dataclasses import replace
from random import Random

import pytest

from fieldgen.backends.base import Build
from fieldgen.backends.msp430.multiplier import MODE_BITS
from fieldgen.checks.protocol_cases import protocol_cases
from fieldgen.checks.protocol_trial import Protocols, ProtocolTrial
from fieldgen.commands.emitted import built
from fieldgen.commands.prove import prove
from fieldgen.commands.test import test as run_test
from fieldgen.interface import functions as fn
from fieldgen.interface import protocols
from fieldgen.reference.protocols import scheme_of
from fieldgen.support.errors import CheckFailed
from tests.backends.msp430.test_interrupts import run
from tests.runtime.library import MPY32, emit_protocols
from tests.support import edit_routine, swept

FIELD, FORMULAS = "fg_mote159_field.S", "fg_mote159_formulas.S"
CLEAR, RESTORE = r"clr +&MPY32CTL0", r"pop +&MPY32CTL0"
HOOK = f"""
.text
.balign 2
.global feed
feed:
    mov #{MODE_BITS}, &0x4ec
    ret
.size feed, . - feed
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return emit_protocols(tmp_path_factory.mktemp("modes"), MPY32, "mote159", only=["xdh"])


@pytest.mark.parametrize(
    ("file", "routine", "pattern", "replacement"),
    [
        swept(FIELD, "fe_mul_wide", CLEAR, "nop"),
        (FIELD, "bare_part_mul_apart", rf"(?s)(bis +@sp, sr.*?){CLEAR}", r"\1nop"),
        swept(FIELD, "fe_sqr", RESTORE, "pop r15"),
        (FORMULAS, "formula_ladder_step_run", RESTORE, "pop r15"),
    ],
    ids=["at the start", "after a window", "in a wrapper", "in a formula"],
)
def test_code_that_does_not_clear_or_restore_them_fails(
    original, tmp_path, capsys, file, routine, pattern, replacement
):
    out = shutil.copytree(original, tmp_path / "copy")
    edit_routine(out / file, f"fg_mote159_{routine}", pattern, replacement)
    for check in (lambda: prove(out), lambda: run_test(out, 5, 1, Build())):
        with pytest.raises(CheckFailed) as failure:
            check()
        assert "MPY32CTL0" in "".join([*capsys.readouterr(), str(failure.value)])


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("choices", [{}, {"interrupts": "allow"}], ids=str)
def test_a_yield_hook_may_leave_them_set(tmp_path, optimize, choices):
    out = emit_protocols(tmp_path, MPY32, "mote159", optimize=optimize, only=["xdh"], hook="feed", **choices)
    with built(out) as (manifest, harness):
        (entry,) = manifest.sets
        harness = replace(harness, objects=[*harness.objects[:-1], harness.toolchain.assemble("setting", HOOK)])

        def load(entry, function):
            machine = harness.load(entry, function.name).machine
            machine.modes = MODE_BITS  # as the hook leaves them
            return machine

        assert run(load, entry, fn.INV)[0].yield_gap < entry.routines["fe_inv"].cycles / 2
        scheme, function = scheme_of(entry), protocols.XDH
        trial = ProtocolTrial(Protocols(load(entry, function), entry.protocol_sizes), scheme, function, "")
        assert trial.run(protocol_cases(scheme, function, Random(0)).usual()).cycles
