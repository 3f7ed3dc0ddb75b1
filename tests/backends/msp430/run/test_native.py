"""The binding, the build, and those instructions on which no outside simulator can be trusted."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fieldgen.backends.msp430.run import native
from fieldgen.backends.msp430.run.cpu import CODE, OPERANDS, RETURN_ADDRESS, STACK
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.support.errors import BadInput, MissingProgram
from tests.backends.msp430.run.snippets import CLASSIC, CPUXV2, INITIAL_SP, UPPER_CODE, C, N, V, Z, assemble, call

RAM = OPERANDS.start


def test_a_run_reports_what_happened() -> None:
    cpu = NativeCpu(CLASSIC, assemble(CLASSIC, {"f": "push r4; call #g; pop r5; ret", "g": "add r4, 0(r6); ret"}))
    cpu.write(RAM, b"\x01\x02")
    run = call(cpu, "f", r0=0xDEAD, r3=0xDEAD, r4=0x1010, r6=RAM)
    assert run.registers == (RETURN_ADDRESS, INITIAL_SP + 2, 0, 0, 0x1010, 0x1010, RAM, *[0] * 9)
    assert (run.cycles, run.instructions, run.lowest_stack_pointer) == (3 + 5 + 4 + 3 + 2 + 3, 6, INITIAL_SP - 4)
    assert cpu.read(RAM, 2) == b"\x11\x12"


def test_the_path_tells_apart_branches_of_equal_cost_and_their_order() -> None:
    code = "mov #2, r6; 1: rra r4; jc 2f; nop; jmp 3f; 2: nop; jmp 3f; 3: dec r6; jnz 1b; ret"
    cpu = NativeCpu(CLASSIC, assemble(CLASSIC, {"f": code}))
    runs = [call(cpu, "f", r4=value) for value in range(8)]
    assert len({run.cycles for run in runs}) == 1
    assert len({run.path for run in runs}) == 4
    assert [run.path for run in runs[:4]] == [run.path for run in runs[4:]]


def test_only_ram_can_be_written_and_only_the_address_space_read() -> None:
    cpu = NativeCpu(CLASSIC, assemble(CLASSIC, {"f": "ret"}))
    assert cpu.read(CODE.start, 2) == b"\x30\x41"
    for address in (RAM - 1, STACK.stop - 1):
        with pytest.raises(ValueError, match="RAM"):
            cpu.write(address, b"ab")
    for address in (-1, (1 << 20) - 1):
        with pytest.raises(ValueError, match="address space"):
            cpu.read(address, 2)


@pytest.mark.parametrize(
    ("code", "before", "after", "flags"),
    [
        ("sxt r4", 0x12380, 0xFFF80, N | C),
        ("sxtx.w r4", 0xFFF7F, 0x7F, C),
        ("sxtx.a r4", 0x12300, 0, Z),
        ("swpbx.a r4", 0x12345, 0x14523, 0),
        (f"mova r4, &{RAM}; swpbx.a &{RAM}; mova &{RAM}, r4", 0x12345, 0x14523, 0),
        ("setc; daddx.a #0x09999, r4", 0x70000, 0x80000, N),
        ("daddx.a #0x50001, r4", 0x49999, 0, Z | C),
        ("suba #1, r4", 0x80000, 0x7FFFF, V | C),
        ("subx.a #-1, r4", 0x7FFFF, 0x80000, V | N),
        ("setc; rrcx.a r4", 0x00003, 0x80001, N | C),
        ("setc; rpt #3 { rrux.a r4", 0xFFFFF, 0x1FFFF, C),
        ("rpt #3 { incx.a r4", 0xFFFE, 0x10001, 0),
        ("setc; .word 0x1901, 0x6444", 0xC0001, 4, V | C),  # twice ADDCX.A R4, R4 with ZC
        ("mov #0xAB00, r5; push r5; pop r5; push.b r4; pop r4", 0x1234, 0xAB34, 0),
        ("push r4; pop.b r4", 0x1234, 0x34, 0),
        ("pushx.a sp; popx.a r4", 0, INITIAL_SP, 0),
        # Symbolic operands count from the word that holds the index. GNU ld 2.40 does not, hence the numbers.
        ("movx.a 4(pc), r4; jmp 1f; .long 0x54321; 1:", 0, 0x54321, 0),
        ("mova 4(pc), r4; jmp 1f; .long 0x54321; 1:", 0, 0x54321, 0),
        (".word 0x1390, 4; jmp 1f; .long 2f; 2: mov #7, r4; reta; 1:", 0, 7, 0),  # CALLA
    ],
)
def test_instruction(code: str, before: int, after: int, flags: int) -> None:
    run = call(NativeCpu(CPUXV2, assemble(CPUXV2, {"f": f"{code}; reta"}, UPPER_CODE)), "f", r4=before)
    assert (run.registers[4], run.registers[2]) == (after, flags)


def test_the_sources_compile_without_warnings() -> None:
    command = ["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", *map(str, native.SOURCES.glob("*.c"))]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_processes_that_build_at_once_all_get_a_library(tmp_path: Path) -> None:
    script = f"import ctypes, {native.__name__} as n; ctypes.CDLL(n.build_library()).machine_run"
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    processes = [subprocess.Popen([sys.executable, "-c", script], env=environment) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [path.suffix for path in (tmp_path / "fieldgen").iterdir()] == [".so"]


def test_the_library_is_rebuilt_only_when_a_source_changes(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(native, "SOURCES", tmp_path)
    (tmp_path / "a.c").write_text('#include "a.h"\n')
    (tmp_path / "a.h").write_text("int a;\n")
    first = native.build_library()
    with monkeypatch.context() as without_compiler:
        without_compiler.setenv("CC", "false")
        assert native.build_library() == first
    (tmp_path / "a.h").write_text("int b;\n")
    assert native.build_library() != first


@pytest.mark.parametrize(
    ("compiler", "message"), [("absent-cc -m64", "absent-cc is not there"), ("false", "could not")]
)
def test_a_compiler_that_is_missing_or_fails_is_explained(
    monkeypatch: pytest.MonkeyPatch, tmp_path: Path, compiler: str, message: str
) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CC", compiler)
    with pytest.raises(MissingProgram, match=f"{message}.*Install GCC"):
        native.build_library()
    assert not list((tmp_path / "fieldgen").iterdir())


def test_an_unusable_cache_is_explained(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(BadInput, match="Set XDG_CACHE_HOME"):
        native.build_library()
