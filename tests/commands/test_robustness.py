"""What can happen to a directory in a firmware's repository, and to the run that writes it."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fieldgen.commands.emit import emit
from fieldgen.commands.options import choose_target
from fieldgen.emitter.directory import locked
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import read_manifest
from fieldgen.interface.project import Options, load_project
from fieldgen.support.errors import BadInput
from tests.support import SMALL, contents, fieldgen, write_set

# Runs the command, and sends itself a signal at the nth rename.
SIGNALLED = """
import itertools, os, pathlib, sys
from fieldgen.cli import main
number, nth, renames, replace = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count(), pathlib.Path.replace
def signalled(path, target):
    if next(renames) == nth:
        os.kill(os.getpid(), number)
    return replace(path, target)
pathlib.Path.replace = signalled
main()
"""


@pytest.fixture
def out(tmp_path, monkeypatch):
    """In a project whose paths have spaces."""
    (project := tmp_path / "my firmware").mkdir()
    monkeypatch.chdir(project)
    write_set(project, "one", SMALL)
    write_set(project, "two", "2^31 - 1")
    Path("fieldgen.yaml").write_text("sets: one.yaml\nmcu: F1611\nout: src/my crypto\n")
    emit(Options())
    return project / "src/my crypto"


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_full_or_read_only_directory_is_named_and_left_alone(out, monkeypatch, code):
    before, write_bytes = contents(out), Path.write_bytes

    def failing(path, content):
        write_bytes(path, content[:10])
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "write_bytes", failing)
    emit(Options())  # which has nothing to write
    for directory in (None, Path("new/deeper")):
        with pytest.raises(BadInput, match=f"cannot write to .*: {os.strerror(code)}; nothing was changed"):
            emit(Options(["two.yaml"], out=directory))
    assert contents(out) == before and not Path("new").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_the_middle_loses_nothing(out, number):
    (out / "notes.txt").write_text("ours")
    before = contents(out)
    result = subprocess.run(
        [sys.executable, "-c", SIGNALLED, str(int(number)), "6", "emit", "two.yaml"], capture_output=True
    )
    assert result.returncode != 0 and b"Traceback" not in result.stderr
    assert contents(out) == before if number == signal.SIGTERM else list(out.glob(".fieldgen-*"))
    emit(Options(["two.yaml"]))
    emit(Options(["two.yaml"], out=Path("fresh")))
    assert contents(out) == contents(Path("fresh")) | {"notes.txt": b"ours"}


def test_two_runs_at_once_leave_what_one_of_them_writes(out):
    """Both read the manifest before either has written."""
    write_set(Path(), "three", "2^47 - 115")
    with locked(out):
        command = [sys.executable, "-m", "fieldgen", "emit"]
        runs = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in ("two.yaml", "three.yaml")]
        with pytest.raises(subprocess.TimeoutExpired):
            runs[0].wait(timeout=4)
    assert [run.wait() for run in runs] == [0, 0]
    (entry,) = read_manifest(out).sets
    emit(Options([f"{entry.name}.yaml"], out=Path("fresh")))
    assert contents(out) == contents(Path("fresh"))


def test_a_missing_manifest_is_named_and_written_again(out):
    before = contents(out)
    (out / "manifest.json").unlink()
    for command in ("test", "prove", "bench"):
        result = fieldgen(command, out, cwd=".")
        assert result.returncode == 2 and "manifest.json is missing" in result.stderr
    with pytest.raises(BadInput, match=r"differ, and no manifest\.json lists them"):
        emit(Options(choices=Choices(mcu="f5529")))
    emit(Options())
    assert contents(out) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "newer fieldgen"),
        ('"mcu"', '"flavour": "mint", "mcu"', "the choice flavour, which this fieldgen does not know"),
        ('"mcu": "MSP430F1611"', '"mcu": "MSP430F9999"', "from a newer fieldgen: unknown part"),
        ('"files"', "<<<<<<< HEAD", "is damaged"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_named(out, old, new, message):
    (out / "manifest.json").write_text((out / "manifest.json").read_text().replace(old, new))
    result = fieldgen("prove", out, cwd=".")
    assert result.returncode == 2 and message in result.stderr


def test_a_crlf_checkout_is_tested_proved_and_up_to_date(out):
    for path in out.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    shutil.copy(shutil.which("true"), "no compiler")
    for arguments in (["emit", "--check"], ["prove", out], ["test", out, "--cases", 5]):
        assert fieldgen(*arguments, cwd=".").returncode == 0
    assert "no GCC for the MSP430" in fieldgen("test", out, "--cc", "./no compiler", cwd=".").stderr


def test_fieldgen_yaml_holds_every_choice_and_flags_override_them(out, capsys):
    Path("notice").write_text("ours")
    choices = "cpu: MSP430Xv2\nmultiplier: 32@0x04C0\nfram: yes\nmemory-model: Large\nmax-masked: 300\nabi: eabi\n"
    Path("fieldgen.yaml").write_text(f"sets: one.yaml\nout: there\nheader: notice\nextras: make, guard\n{choices}")
    emit(Options())
    manifest = read_manifest(Path("there"))
    expected = "--cpu msp430xv2 --multiplier 32@0x4c0 --fram --memory-model large --max-masked 300"
    assert (" ".join(manifest.choices.flags), manifest.extras, manifest.has_header) == (
        expected,
        ["guard", "make"],
        True,
    )
    emit(Options(choices=Choices(mcu="f1611", memory_model="small")))
    assert read_manifest(Path("there")).choices == Choices(mcu="MSP430F1611", max_masked=300)
    emit(Options(target="c"))
    assert read_manifest(Path("there")).choices == Choices()
    Path("fieldgen.yaml").unlink()
    emit(Options(["one.yaml"], "msp430", out))
    assert "was emitted with --mcu MSP430F1611" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mcu: f552", "unknown part"),
        ("memory-model: large", "needs the MSP430X"),
        ("max-masked: 1,000", "plain digits"),
        ("header: absent", "No such file"),
        ("extras: cmak", "did you mean cmake"),
    ],
)
def test_a_wrong_choice_in_fieldgen_yaml_is_reported_with_its_line(out, line, message):
    Path("fieldgen.yaml").write_text(f"sets: one.yaml\ntarget: msp430\n{line}\n")
    with pytest.raises(BadInput, match=f"fieldgen.yaml, line 3: .*{message}"):
        emit(Options())


@pytest.mark.parametrize(
    ("stored", "options", "flags"),
    [
        ("max-masked: 200", Options(target="msp430"), ["--max-masked 200"]),
        ("max-masked: 200", Options(target="c"), []),
        ("max-masked: 200", Options(choices=Choices(interrupts="allow")), ["--mcu MSP430F5529", "--interrupts allow"]),
        ("max-masked: None", Options(), ["--mcu MSP430F5529", "--max-masked none"]),
        ("max-masked: none", Options(choices=Choices(max_masked=500)), ["--mcu MSP430F5529"]),
        ("interrupts: allow", Options(choices=Choices(max_masked="none")), ["--mcu MSP430F5529", "--max-masked none"]),
        ("interrupts: allow", Options(choices=Choices(max_masked=300)), ["--mcu MSP430F5529", "--max-masked 300"]),
    ],
)
def test_the_interrupt_policy_gives_way_only_to_another(tmp_path, stored, options, flags):
    (tmp_path / "fieldgen.yaml").write_text(f"mcu: f5529\n{stored}\n")
    assert choose_target(options, load_project(tmp_path)).choices.flags == flags


def test_a_users_directories_stay(out):
    (out / ".fieldgen-mybackup").mkdir()
    emit(Options(["two.yaml"]))
    assert (out / ".fieldgen-mybackup").is_dir()
    (out / "fg_one.h").mkdir()
    with pytest.raises(BadInput, match=r"fg_one\.h is a directory"):
        emit(Options(["one.yaml"]))
