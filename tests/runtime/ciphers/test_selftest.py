"""A cipher's self-test passes on right code, and fails on wrong code."""

import pytest

from fieldgen.api import Simulator
from fieldgen.backends.base import Build
from fieldgen.commands.test import test as fieldgen_test
from fieldgen.interface.functions import Status
from fieldgen.sets import CIPHERS
from fieldgen.support.errors import CheckFailed
from tests.runtime.ciphers.builds import emit_for
from tests.support import swept


def statuses(directory, *names):
    with Simulator(directory, cflags="-Wall -Wextra -Wconversion -Werror -O2") as simulator:
        return {simulator.call(f"fg_{name}_selftest").returned for name in names}


@pytest.mark.parametrize("chip", ["c", "fr5969", *map(swept, ("msp430", "large", "mspgcc", "avr", "cortex-m4"))])
def test_every_cipher_passes(tmp_path, chip):
    assert statuses(emit_for(tmp_path, chip, *CIPHERS, extras=["selftest"]), *CIPHERS) == {Status.OK}


@pytest.mark.parametrize(
    ("name", "file", "old", "new"),
    [
        ("aes_ocb3", "fg_aes_accelerator.inc", "FG_AES_DECRYPTS = 1", "FG_AES_DECRYPTS = 0"),
        ("aes_ccm", "fg_aes_accelerator.inc", "add.b #1", "add.b #2"),
        ("aes_ccm", "fg_blocks.c", "*in++ ^ *byte++", "*in++ | *byte++"),
        ("aes_ccm", "fg_aead.inc", "FG_ERROR_SIGNATURE", "FG_OK"),
    ],
    ids=["decryption", "aligned", "unaligned", "accepts all"],
)
def test_a_fault_is_noticed(tmp_path, name, file, old, new):
    source = emit_for(tmp_path, "cc430f6137", name, extras=["selftest"]) / file
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    assert statuses(tmp_path, name) == {Status.SELFTEST}


def test_fieldgen_test_runs_it(tmp_path, capsys):
    source = emit_for(tmp_path, "c", "aes_ctr", extras=["selftest"]) / "fg_aes_ctr_selftest.c"
    source.write_text(source.read_text().replace("is_right(1,", "!is_right(1,"))
    with pytest.raises(CheckFailed):
        fieldgen_test(tmp_path, 0, 1, Build())
    assert "FAILED fg_aes_ctr_selftest" in capsys.readouterr().out
