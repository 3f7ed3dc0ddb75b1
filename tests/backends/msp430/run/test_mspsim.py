"""The bridge to mspsim. What needs the real program runs only where MSPSIM_JAR names it."""

import dataclasses
import os
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import CODE, OPERANDS
from fieldgen.backends.msp430.run.mspsim import Mspsim
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.support.errors import BadInput, MachineFault, MissingProgram
from tests.backends.msp430.run.random_code import RECORD, Generator, Quirk, differences, ignoring, program
from tests.backends.msp430.run.snippets import CLASSIC, CLASSIC_WITHOUT_ERRATA, CPUX, CPUXV2, C, assemble, call

# Its faults, each found in core/MSP430Core.java or core/Multiplier.java.
QUIRKS = [
    # A byte pop leaves SP odd.
    Quirk(r"\.b @sp\+"),
    # Byte subtraction inverts 16 bits of its source, so it never borrows.
    Quirk(r"^subc?\.b", then=ignoring(C)),
    # DADD adds in binary.
    Quirk(r"^dadd"),
    # PUSH moves SP before it reads its operand.
    Quirk(r"^push\.. (sp|\d+\(sp\))"),
    # PUSH of an immediate takes 5 cycles, not 4, and of most generated constants 2, not 3.
    Quirk(r"^push\.. #"),
    # A symbolic destination is charged the extra cycle of a branch, unless the source is @Rn, indexed or generated.
    Quirk(r" (r\d+|s[pr]|pc|@r\d+\+|#(?!(-1|[01248]),)\d+), zero\+"),
    # Signed multiplication takes 0x8000 for positive, and after MACS, SUMEXT has the product's sign, not the sum's.
    Quirk(r"&MPYS.*#32768,|#32768, &MPYS|&MACS"),
]


@pytest.fixture(scope="module")
def mspsim() -> Iterator[Mspsim]:
    if not os.environ.get("MSPSIM_JAR"):
        pytest.skip("MSPSIM_JAR is not set, and no package registry has mspsim")
    with closing(Mspsim(CLASSIC, instruction_limit=1_000_000)) as process:
        yield process


@pytest.mark.parametrize("seed", range(4))
def test_random_code_takes_the_same_cycles_and_path_to_the_same_state(mspsim: Mspsim, seed: int) -> None:
    chip = CLASSIC_WITHOUT_ERRATA
    cases = Generator(chip, seed, QUIRKS).cases(250)
    image = assemble(chip, program(chip, cases, report="nop"))
    cpus = NativeCpu(chip, image), mspsim.load(image)
    reports = []
    for case in cases:
        ours, theirs = (call(cpu, case.name) for cpu in cpus)
        report = differences(case, *(cpu.read(RECORD.start, len(RECORD)) for cpu in cpus))
        reports.append(report or ("" if ours == theirs else f"{case.body}\n  ours {ours}\n  theirs {theirs}"))
    assert not any(reports), "\n\n".join(filter(None, reports))


def test_images_keep_their_own_memory(mspsim: Mspsim) -> None:
    cpus = [mspsim.load(assemble(CLASSIC, {"f": f"add #{n}, &{OPERANDS.start}; ret"})) for n in (3, 5)]
    for cpu in cpus * 2:
        call(cpu, "f")
    assert [cpu.read(OPERANDS.start, 2) for cpu in cpus] == [b"\6\0", b"\12\0"]


def test_code_runs_at_every_address_of_the_map(mspsim: Mspsim) -> None:
    words = len(CODE) // 2 - 1
    cpu = mspsim.load(assemble(CLASSIC, {"f": f".rept {words}; inc r4; .endr; ret"}))
    assert call(cpu, "f").registers[4] == words


def test_a_long_run_meets_no_watchdog(mspsim: Mspsim) -> None:
    run = call(mspsim.load(assemble(CLASSIC, {"f": "1: dec r4; jnz 1b; ret"})), "f", r4=60_000)
    assert run.cycles == 3 * 60_000 + 3


@pytest.mark.parametrize(
    ("code", "cause"),
    [(f"mov &{OPERANDS.start + 1}, r4", "misaligned"), ("1: jmp 1b", "runaway"), ("bis #16, sr", "has stopped")],
)
def test_a_fault_is_located_and_the_process_carries_on(mspsim: Mspsim, code: str, cause: str) -> None:
    cpu = mspsim.load(assemble(CLASSIC, {"good": "ret", "bad": f"nop; {code}; ret"}))
    with pytest.raises(MachineFault, match=rf"{cause}.*\(bad\+0x[26]\)"):
        call(cpu, "bad")
    assert call(cpu, "good").cycles == 3


@pytest.mark.usefixtures("mspsim")
def test_a_jar_of_something_else_is_explained(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    with zipfile.ZipFile(tmp_path / "other.jar", "w") as jar:
        jar.writestr("readme", "")
    monkeypatch.setenv("MSPSIM_JAR", str(tmp_path / "other.jar"))
    with pytest.raises(MissingProgram, match=r"could not start mspsim from .*other\.jar"):
        Mspsim(CLASSIC)


@pytest.mark.parametrize(
    ("chip", "reason"),
    [
        (CPUX, "classic table"),
        (CPUXV2, "MPY32"),
        (dataclasses.replace(CLASSIC, multiplier_bits=32), "MPY32"),
        (dataclasses.replace(CLASSIC, multiplier_base=0x4C0), "multiplier at 0x130"),
    ],
)
def test_other_chips_are_refused(chip: Chip, reason: str) -> None:
    with pytest.raises(BadInput, match=reason):
        Mspsim(chip)


def test_what_is_missing_is_named(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.delenv("MSPSIM_JAR", raising=False)
    with pytest.raises(MissingProgram, match="MSPSIM_JAR is not set"):
        Mspsim(CLASSIC)
    monkeypatch.setenv("MSPSIM_JAR", str(tmp_path / "mspsim.jar"))
    with pytest.raises(MissingProgram, match="not a file"):
        Mspsim(CLASSIC)
    (tmp_path / "mspsim.jar").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingProgram, match=r"needs java.*Install a JDK"):
        Mspsim(CLASSIC)
