"""`fieldgen test` must pass what is right, and say what is wrong with everything else."""

import json
import os
import re

import pytest

from fieldgen.backends.msp430.run.toolchain import find_tool
from fieldgen.commands.emitted import built
from fieldgen.commands.test import check_function
from fieldgen.interface import functions as fn
from fieldgen.support.errors import CheckFailed
from tests.support import edit_routine, emit_sets, fieldgen

RET = r"    ret\n"

FAULTS = {
    "lost carry": (fn.MUL, r"addc ", "add  ", "reference gives|past the bound"),
    "saved register": (fn.ZERO, RET, "    clr r9\n    ret\n", "saved registers r9"),
    "overrun": (fn.ZERO, RET, "    clr 12(r12)\n    ret\n", "guard byte"),
    "changed input": (fn.IS_ZERO, r"\A", "    mov @r12, r13\n    xor #1, 0(r12)\n", "input a|reference gives"),
    "only when aliased": (fn.NEG, r"\A", "    clr 0(r12)\n", "r and a the same object"),
    "dirty register": (fn.ZERO, r"clr +0\(r12\)", "mov r11, 0(r12)", "reference gives"),
    "dirty carry": (fn.SUB, r"sub ", "subc", "reference gives|past the bound"),
    "branch": (fn.CMOV, r"\A", "    tst r14\n    jz 1f\n    nop\n1:\n", "not constant-time"),
    "interrupts enabled": (fn.MUL, r"pop +sr", "incd sp\n    nop\n    eint", "interrupt state"),
    "no masking": (fn.SQR, r"dint", "nop", "interrupt|GIE"),
    "early read": (fn.MUL_WIDE, r"(&OP2H.*\n)", r"\1    tst &RES3\n    mov &RES3, r3\n", "RES3"),
    "below the stack": (fn.ONE, r"\A", "    mov r12, -2(sp)\n", "below"),
    "unaligned": (fn.FROM_BYTES, r"call +#fg_dense_part_decode", r"mov @r13, r15\n    \g<0>", "odd"),
    "slower": (fn.ADD, RET, "    nop\n    ret\n", "cycles, and the manifest says"),
    "other instruction": (fn.CSWAP, r"cmp +#1, r14", "sub #1, r14", "not what the generator meant"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_named(emitted, fault):
    function, pattern, replacement, message = FAULTS[fault]
    edit_routine(emitted / "fg_dense_field.S", f"fg_dense_{function.name}", pattern, replacement)
    with built(emitted) as (manifest, harness), pytest.raises(CheckFailed, match=message):
        check_function(harness, manifest.sets[1], function, cases=60, seed=1)


def test_every_lost_carry_of_a_last_pass_is_found_by_its_value(tmp_path):
    """Uniform operands reach the later of these once in 2^200."""
    path = emit_sets(tmp_path, "msp430x-mpy32", "secp256k1") / "fg_secp256k1_field.S"
    text = path.read_text()
    start = text.index("fold what is left", text.index("\nfg_secp256k1_fe_mul:"))
    carries = list(re.compile(r"adc +(\d+\(r\d+\)|r\d+)").finditer(text, start, text.index(".size", start)))
    assert len(carries) >= 8
    for carry in carries:
        path.write_text(text[: carry.start()] + "clrc" + text[carry.end() :])
        with built(tmp_path) as (manifest, harness), pytest.raises(CheckFailed) as failure:
            check_function(harness, manifest.sets[0], fn.MUL, cases=3000, seed=1)
        assert "reference gives" in str(failure.value), carry


def test_it_passes_with_edited_comments_and_crlf(emitted):
    path = emitted / "fg_dense_field.S"
    path.write_bytes(b"/* Reviewed. */\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    result = fieldgen("test", emitted, "--cases", 5, cwd=emitted)
    assert result.returncode == 0 and result.stdout.count("20 of 20 functions agree") == 2


def test_a_failure_prints_operands_and_a_seed_that_repeats_it(emitted):
    edit_routine(emitted / "fg_folded_field.S", "fg_folded_fe_add", "addc ", "add  ")
    first = fieldgen("test", emitted, "--cases", 5, cwd=emitted)
    assert first.returncode == 1 and re.search(r"FAILED fg_folded_fe_add.*\n.*\n  a = 0x\w+\n  b = 0x", first.stdout)
    seed = re.search(r"--seed (\d+)", first.stdout)[1]
    assert fieldgen("test", emitted, "--cases", 5, "--seed", seed, cwd=emitted).stdout == first.stdout


def test_a_run_that_would_test_nothing_fails(emitted):
    assert fieldgen("test", emitted, "--cases", 0, cwd=emitted).returncode == 2
    path = emitted / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sets": []}))
    result = fieldgen("test", emitted, cwd=emitted)
    assert result.returncode == 1 and "nothing to run" in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("manifest.json", None, 2, "manifest.json"),
        ("manifest.json", "<<<<<<< HEAD", 2, "damaged"),
        ("fg_dense_field.S", None, 2, "lacks fg_dense_field.S"),
        ("fg_dense_field.S", "frobnicate r4\n", 1, "frobnicate"),
        ("fg_dense_field.S", "", 1, "failed"),
        ("fg_dense.h", "not C", 1, "fg_dense.h"),
        ("fg_dense.h", "typedef int fg_dense_fe, fg_dense_wide;", 1, "sizeof(fg_dense_fe) is wrong"),
    ],
)
def test_a_broken_directory_gets_a_message(emitted, name, content, status, message):
    (emitted / name).unlink()
    if content is not None:
        (emitted / name).write_text(content)
    result = fieldgen("test", emitted, "--cases", 1, cwd=emitted)
    assert result.returncode == status and message in result.stderr


@pytest.mark.parametrize("command", ["test", "bench"])
def test_a_missing_compiler_exits_3_with_the_way_to_get_one(emitted, command):
    result = fieldgen(command, emitted, cwd=emitted, env={**os.environ, "PATH": "", "XDG_CACHE_HOME": str(emitted)})
    assert result.returncode == 3 and "msp430-elf-gcc" in result.stderr and "make toolchain" in result.stderr


def test_mspsim_is_refused_without_a_jar_or_beyond_the_classic_core(pristine, tmp_path):
    env = {**os.environ, "MSPSIM_JAR": ""}
    for target, status, message in (("msp430", 3, "MSPSIM_JAR"), ("msp430x-mpy32", 2, "MPY32")):
        result = fieldgen("test", pristine(target), "--simulator", "mspsim", cwd=tmp_path, env=env)
        assert result.returncode == status and message in result.stderr


@pytest.mark.skipif(not os.environ.get("MSPSIM_JAR"), reason="MSPSIM_JAR names no mspsim jar")
def test_mspsim_agrees_on_results_and_cycles(pristine, tmp_path):
    result = fieldgen("test", pristine("msp430"), "--simulator", "mspsim", "--cases", 10, cwd=tmp_path)
    assert result.returncode == 0 and result.stdout.count("20 of 20 functions agree") == 2


def test_the_users_own_compiler_and_flags_are_used(emitted, tmp_path):
    (own := tmp_path / "my gcc").write_text(f'#!/bin/sh\necho "$@" >> "$0.log"\nexec {find_tool("gcc")} "$@"\n')
    own.chmod(0o755)

    def run(cc, flags):
        return fieldgen("test", emitted, "--cases", 1, "--cc", cc, "--cflags", flags, cwd=tmp_path)

    assert run(own, "-mmcu=msp430f5438a -Og '-DWORDS=a b'").returncode == 0
    calls = (tmp_path / "my gcc.log").read_text().splitlines()[1:]
    assert all("-mmcu=msp430f5438a" in call and "-mcpu" not in call for call in calls)
    assert any("-Og -DWORDS=a b" in call and "fg_dense_field.S" in call for call in calls)
    for cc, flags, status, message in (
        (own, "-mmcu=msp430f2417", 1, "which this part lacks"),
        (own, "'-O2", 2, "no closing quotation"),
        ("gcc", "-O2", 2, "no GCC for the MSP430"),
        ("no-such-gcc", "-O2", 3, "no-such-gcc"),
    ):
        result = run(cc, flags)
        assert result.returncode == status and message in result.stderr
