"""Nothing that `emit` or `test` gives may depend on the number of cores."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from fieldgen.checks import effort
from fieldgen.commands.emitted import built
from fieldgen.commands.test import check_function
from fieldgen.interface import functions as fn
from fieldgen.support.errors import CheckFailed
from fieldgen.support.workers import LIMIT
from tests.support import ROOT, contents, edit_routine, fieldgen, swept, write_set

CURVE, BINARY_CURVE = (ROOT / f"tools/mutation/sets/{name}.yaml" for name in ("full_bytes", "koblitz"))


def on(cores, *arguments, cwd):
    return fieldgen(*arguments, cwd=cwd, env={**os.environ, LIMIT: str(cores)})


@pytest.mark.parametrize(
    "options",
    [
        "--target msp430x-mpy32 --yield-hook tick",
        "--target avr",
        "--target cortex-m4",
        "--target c",
        swept("--target msp430x-mpy32 --max-flash 40K"),
        swept("--target msp430 --optimize size"),
        swept("--target armv7-neon"),
        swept("--target armv5te-wmmx"),
    ],
)
def test_emit_writes_the_same_bytes(tmp_path, options):
    for cores in (1, 3):
        arguments = CURVE, BINARY_CURVE, "aes_ctr", *options.split(), "--allow-insecure", "--out", cores
        assert on(cores, "emit", *arguments, cwd=tmp_path).returncode == 0
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


@pytest.mark.parametrize("target", [swept("msp430x-mpy32"), "avr", swept("cortex-m4")])
def test_the_long_search_finds_the_same(tmp_path, target):
    source = write_set(tmp_path, "small", "2^47 - 115")
    for cores in (1, 3):
        result = on(cores, "emit", source, "--target", target, "--search", "long", "--out", cores, cwd=tmp_path)
        assert result.returncode == 0
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


@pytest.mark.parametrize("target", ["avr", "c", swept("msp430"), swept("cortex-m4")])
def test_test_reports_the_same(tmp_path, target):
    arguments = CURVE, "aes_ctr", "--target", target, "--allow-insecure", "--out", "out"
    assert on(1, "emit", *arguments, cwd=tmp_path).returncode == 0
    one, three = (on(cores, "test", "out", "--cases", 20, "--seed", 1, cwd=tmp_path) for cores in (1, 3))
    assert (one.returncode, three.returncode) == (0, 0) and one.stdout == three.stdout
    assert re.search(r"\b21 fe_zero\b", one.stdout)


def test_failures_are_reported_alike(emitted):
    for name in ("folded", "dense"):
        edit_routine(emitted / f"fg_{name}_field.S", f"fg_{name}_fe_add", "addc ", "add  ")
    one, three = (on(cores, "test", emitted, "--cases", 5, "--seed", 1, cwd=emitted) for cores in (1, 3))
    assert one.returncode == 1 and (one.stdout, one.stderr) == (three.stdout, three.stderr)


@pytest.mark.parametrize(
    ("function", "planted", "message"),
    [
        (fn.CMOV, "    tst r14\n    jz 1f\n    nop\n1:\n", "not constant-time"),
        (fn.NEG, "    clr 0(r12)\n", "r and a the same object"),
    ],
)
def test_a_very_slow_functions_cases_still_find_faults(emitted, monkeypatch, function, planted, message):
    monkeypatch.setattr(effort, "is_very_slow", lambda cost: True)
    monkeypatch.setattr(effort, "affords_every_aliasing", lambda cost: False)
    edit_routine(emitted / "fg_dense_field.S", f"fg_dense_{function.name}", r"\A", planted)
    failures = set()
    with built(emitted) as (manifest, harness):
        for cores in "13":
            monkeypatch.setenv(LIMIT, cores)
            with pytest.raises(CheckFailed, match=message) as failure:
                check_function(harness, manifest.sets[1], function, cases=5, seed=1)
            failures.add(str(failure.value))
    assert len(failures) == 1


def test_only_the_slowest_functions_lose_edge_values_and_only_with_few_cases():
    assert [effort.edge_values(5, cost) for cost in (None, 10**8, 10**9)] == [None, None, 4]
    assert effort.edge_values(3000, 10**9) == 60


def test_random_cases_shrink_with_the_cost():
    costs = (None, 100, 30_000, 10**6, 10**9)
    assert [effort.field_cases(3000, fn.SQRT, cost) for cost in costs] == [300, 3000, 3000, 90, 3]
    assert [effort.field_cases(5, fn.MUL, cost) for cost in costs] == [5, 5, 5, 1, 1]
    assert [effort.protocol_cases(3000, cost) for cost in (None, 10**6, 10**7, 10**10)] == [8, 8, 4, 3]
    assert effort.protocol_cases(5, 10**10) == 2


def test_progress_shows_on_a_terminal_and_keeps_out_of_the_results(emitted):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "fieldgen", "test", emitted, "--cases", "5"]
    env, shown = {**os.environ, LIMIT: "2", "TERM": "xterm"}, b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=env) as process:
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):  # which is how its end shows
            while chunk := terminal.read(4096):
                shown += chunk
        results = process.stdout.read()
    assert process.returncode == 0 and b"40/40" in shown
    assert results.count(b"functions agree") == 2 and b"\x1b" not in results
