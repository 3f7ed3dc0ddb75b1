"""Installed copies run the main job away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, contents, swept


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(scratch):
    run(sys.executable, "-m", "build", "--outdir", scratch, ROOT, cwd=scratch)  # by way of the source archive
    (built,) = scratch.glob("*.whl")
    return built


def git_url(scratch):
    """A repository of the files as they are now, committed or not."""
    copy = shutil.copytree(ROOT, scratch / "copy", ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache"))
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test", cwd=copy)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("source", [wheel, swept(git_url)])
def test_an_installed_copy_emits_the_committed_directory(source, tmp_path):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(tmp_path / "env/bin/pip", "install", source(tmp_path), cwd=tmp_path)
    (firmware := tmp_path / "firmware").mkdir()
    command, out = tmp_path / "env/bin/fieldgen", "generated/msp430x-mpy32"
    run(command, "emit", "--target", "msp430x-mpy32", cwd=firmware)
    assert contents(firmware / out) == contents(ROOT / out)
    for target, summary in (("msp430", "Geometric mean"), ("c", "xdh_public_key")):
        run(command, "emit", "mote159", "--target", target, "--optimize", "size", cwd=firmware)
        assert summary in run(command, "bench", f"generated/{target}", cwd=firmware)
    arduino = "--only", "field", "--mcu", "ATmega328P", "--layout", "arduino"
    run(command, "emit", "mote159", "--optimize", "size", *arduino, cwd=firmware)
    assert "fits" in run(command, "bench", "generated/avr", cwd=firmware)
    run(command, "emit", "mote159", "--only", "field", "--mcu", "nRF52840", cwd=firmware)
    uncached = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    bare = subprocess.run([command, "bench", "generated/cortex-m4"], cwd=firmware, env=uncached, capture_output=True)
    assert bare.returncode == 3 and b"its extra `arm`" in bare.stderr
    for folder in ("arm/run/hooks", "shared/run32/hooks"):
        (hooks,) = (tmp_path / "env").rglob(folder)
        assert contents(hooks) == contents(ROOT / "fieldgen/backends" / folder)
    assert list((tmp_path / "env").rglob("MspsimBridge.java"))
