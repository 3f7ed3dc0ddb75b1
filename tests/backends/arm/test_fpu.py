"""`--fpu`, with which the Cortex-M4 keeps words in the FPU's registers."""

import re

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.commands.prove import prove
from fieldgen.commands.test import check_protocol
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import read_manifest
from fieldgen.support.errors import BadInput, CheckFailed, FieldgenError
from tests.runtime.library import Library, emit_protocols
from tests.support import check_directory, edit_routine, emit_sets, fieldgen

M4 = "cortex-m4"


def test_it_is_quicker_right_and_proved(tmp_path):
    plain, with_fpu = (emit_sets(tmp_path / str(fpu), M4, "secp256r1", fpu=fpu) for fpu in (False, True))
    (slower,), (quicker,) = read_manifest(plain).sets, check_directory(with_fpu, cases=20).sets
    assert quicker.routines["fe_mul"].cycles < slower.routines["fe_mul"].cycles
    assert not any("vmov" in path.read_text() for path in plain.glob("*.S"))
    prove(with_fpu)


def test_the_project_file_takes_it(tmp_path):
    (tmp_path / "fieldgen.yaml").write_text("sets: [secp160r1]\nmcu: nRF52840\nonly: [field]\nfpu: yes\nout: out\n")
    assert fieldgen("emit", cwd=tmp_path).returncode == 0
    assert read_manifest(tmp_path / "out").choices == Choices(mcu="NRF52840", fpu=True)


@pytest.mark.parametrize(
    ("target", "part", "message"),
    [
        *((target, None, "--fpu does not apply") for target in ("armv7-neon", "armv5te", "msp430", "avr", "c")),
        *((None, part, "has no FPU") for part in ("nRF52810", "STM32WLE5", "ATSAM4S16C")),
    ],
)
def test_it_is_refused_without_one(target, part, message):
    with pytest.raises(BadInput, match=message):
        find_target(target, Choices(mcu=part, fpu=True))


def test_a_build_that_would_not_enable_the_fpu_stops(tmp_path):
    with pytest.raises(FieldgenError, match="This code needs the FPU"):
        Library(emit_protocols(tmp_path, M4, "secp160r1", only=["ecdh"], fpu=True), ["-mfloat-abi=soft"])


def test_a_secret_left_there_is_seen(tmp_path):
    path = emit_protocols(tmp_path, M4, "secp256r1", only=["ecdh"], fpu=True) / "fg_kernels.S"
    path.write_text(re.sub(r" +vmov +s\d+, r0\n", "", path.read_text()))
    built = Library(tmp_path)
    with built.cleanup, pytest.raises(CheckFailed, match="secrets are left behind"):
        check_protocol(built.harness, built.entry, built.functions["ecdh"], cases=1, seed=1)


def test_the_callers_registers_are_preserved_even_by_a_bare_routine(tmp_path, capsys):
    path = emit_protocols(tmp_path, M4, "secp160r1", only=["ecdh"], fpu=True) / "fg_secp160r1_field.S"
    edit_routine(path, "fg_secp160r1_bare_fe_add", "^", "    vmov s17, r0\n")
    with pytest.raises(CheckFailed):
        prove(tmp_path)
    assert "not shown to restore d8" in capsys.readouterr().out
