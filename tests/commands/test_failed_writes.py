"""Whichever write fails, a command leaves every file as it was, so that the same command then succeeds."""

import errno
import os
import resource
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from fieldgen.commands import bench, keys, provision
from fieldgen.commands.emit import emit
from fieldgen.interface.project import Options
from fieldgen.support.errors import BadInput
from fieldgen.support.saving import File, save
from tests.support import SMALL, emit_sets, fieldgen, write_set

WRITING = [(os, "mkdir"), (os, "fsync"), (Path, "touch"), (Path, "write_bytes"), (Path, "replace")]
COMMANDS = {
    "new": lambda: keys.new("secp160r1", Path("a.pem"), Path("public/a.h"), None, None, False),
    "new over old": lambda: keys.new("secp160r1", Path("old.pem"), Path("public/old.h"), None, None, True),
    "new over one old": lambda: keys.new("secp160r1", Path("a.pem"), Path("public/old.h"), None, None, True),
    "convert": lambda: keys.convert(Path("old.pem"), Path("a.der"), False, None, None, None, False),
    "master": lambda: provision.master("bn158", Path("a.json"), True, False),
    "master over old": lambda: provision.master("bn158", Path("master.json"), True, True),
    "provision": lambda: provision.provision(Path("master.json"), Path("nodes.txt"), Path("empty"), "bin", None),
    "emit": lambda: emit(Options(["two.yaml"], "c", Path("crypto"), extras=["none"])),
    "emit anew": lambda: emit(Options(["two.yaml"], "c", Path("new/crypto"), extras=["none"])),
    "report": lambda: bench.bench(Path("crypto"), False, None, report=Path("old.html")),
}


def tree():
    return {path: (path.is_file() and path.read_bytes(), path.stat().st_mode) for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("public", "empty"):
        Path(name).mkdir()
    keys.new("secp160r1", Path("old.pem"), Path("public/old.h"), None, None, False)
    provision.master("bn158", Path("master.json"), True, False)
    Path("nodes.txt").write_text("a\nb\n")
    Path("old.html").write_text("the last report")
    write_set(tmp_path, "two", "2^31 - 1")
    emit_sets(Path("crypto"), "c", write_set(tmp_path, "one", SMALL))


def fail_at(step, failure, patch):
    """Makes one of the coming operations fail. A write gets half-way first."""
    steps = count()

    def failing(real):
        def operation(*arguments, **options):
            if next(steps) != step:
                return real(*arguments, **options)
            if real.__name__ == "write_bytes":
                real(arguments[0], arguments[1][:10])
            raise failure

        return operation

    for owner, name in WRITING:
        patch.setattr(owner, name, failing(getattr(owner, name)))


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()], ids=["full", "stopped"])
@pytest.mark.parametrize("command", COMMANDS)
def test_each_write_in_turn_fails(monkeypatch, command, failure):
    if command == "report":
        found = bench._measure(Path("crypto"), None, bench.operating_point(None, None, None))
        monkeypatch.setattr(bench, "_measure", lambda *_: found)
    before = tree()
    for step in count():
        with monkeypatch.context() as patch:
            fail_at(step, failure, patch)
            try:
                COMMANDS[command]()
                break
            except (BadInput, KeyboardInterrupt) as error:
                assert error is failure or str(error).endswith("No space; nothing was changed")
        assert tree() == before, step
    assert step >= 4 and tree() != before and not list(Path().rglob(".*"))


@pytest.mark.parametrize(
    "arguments",
    [
        "keys new secp160r1 a.der --public a.h",
        "keys new secp160r1 old.pem --public public/old.h --force",
        "keys master bn158 a.json --allow-insecure",
        "keys provision master.json nodes.txt keys",
        "emit two.yaml --target c --out crypto",
    ],
)
def test_a_real_limit_on_the_size_of_files(arguments):
    """The first case has room for its secret key, and none for its public one."""
    before = tree()
    result = subprocess.run(
        [sys.executable, "-B", "-m", "fieldgen", *arguments.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (128, 128)),
    )
    assert result.returncode == 2 and "File too large; nothing was changed" in result.stderr and tree() == before
    assert fieldgen(*arguments.split(), cwd=".").returncode == 0


def test_the_figures_are_printed_even_if_the_report_cannot_be_written(monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(BadInput, match=r"cannot write to old\.html"):
        COMMANDS["report"]()
    assert "fe_mul" in capsys.readouterr().out


def test_an_old_key_that_cannot_be_put_back_is_kept_and_its_place_named(monkeypatch):
    old, replace = Path("old.pem").read_bytes(), Path.replace

    def only_moving_aside(path, target):
        if not Path(target).name.startswith("old-"):
            raise OSError(errno.EIO, "Input/output error")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", only_moving_aside)
    with pytest.raises(BadInput, match=r"old\.pem is now ") as caught:
        COMMANDS["new over old"]()
    assert Path(str(caught.value).rpartition(" is now ")[2]).read_bytes() == old


def test_a_file_that_appears_meanwhile_is_not_replaced():
    before = tree()
    with pytest.raises(FileExistsError):
        save({Path("a.pem"): File(b"new"), Path("old.pem"): File(b"new")}, overwrite=False)
    assert tree() == before
