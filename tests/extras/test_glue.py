"""A firmware is really built with the Make fragment and the CMake target, and runs the self-tests."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import find_tool
from fieldgen.backends.registry import target_of
from fieldgen.backends.shared.image import Image
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import read_manifest
from tests.backends.msp430.firmware import STRICT
from tests.runtime.library import emit_protocols
from tests.support import contents, fieldgen, small_sets, swept

LEVELS = ["-O0", "-Os", "-O2", "-O3"]
MAIN = """
#include "fg_binary.h"
#include "fg_secp160r1.h"
int main(void) { return fg_secp160r1_selftest() == FG_OK && fg_binary_selftest() == FG_OK ? 42 : 1; }
"""
SCRIPT = "ENTRY(main) SECTIONS {{ .text {:#x} : {{ *(.text* .rodata* .*.text* .*.rodata*) }} }}"
MAKEFILE = """
include crypto/fieldgen.mk
firmware: main.o $(FIELDGEN_OBJECTS)
\t$(LINKER) -nostdlib -T firmware.ld $(FIELDGEN_LDFLAGS) $^ -lgcc -o $@
main.o: $(MAIN)
\t$(MAIN_COMPILER) $(FIELDGEN_CPPFLAGS) -ffreestanding -c $< -o $@
"""
CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(firmware {languages})
add_subdirectory(crypto)
add_executable(firmware {main})
target_link_libraries(firmware fieldgen {libraries})
"""


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    """Copies of a project, in a path with a space, and with CRLF line ends as after a checkout on Windows."""
    emitted = {}

    def firmware(scratch, target=None, **choices):
        if (key := (target, *choices.items())) not in emitted:
            root = tmp_path_factory.mktemp("firmware")
            sets = "secp160r1", small_sets(root)[2]
            emitted[key] = emit_protocols(
                root / "out", target, *sets, only=["ecdsa", "ecdh"], extras=["all"], **choices
            )
        project = scratch / "my firmware"
        for path in shutil.copytree(emitted[key], project / "crypto").iterdir():
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
        for name, text in (("main.c", MAIN), ("main.cpp", MAIN), ("Makefile", MAKEFILE)):
            (project / name).write_text(text)
        (project / "firmware.ld").write_text(SCRIPT.format(0x40000 if "memory_model" in choices else 0x4400))
        return project

    return firmware


def quietly(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def run_main(project, elf):
    image = Image.load(project / elf)
    assert "fg_secp160r1_fe_mul_small" not in image.symbols  # the linker has dropped what is not used
    machine = Caller(NativeCpu(target_of(read_manifest(project / "crypto")).chip, image), "")
    return machine.call(Function("main", {}, "", "int"), [], Random(0)).returned


def make(project, compiler, flags, linker, main="main.c", main_compiler=None):
    flags = " ".join([*flags, *STRICT])
    variables = {"CC": compiler, "CFLAGS": flags, "LINKER": linker, "MAIN": main}
    variables["MAIN_COMPILER"] = main_compiler or f"{compiler} {flags}"
    return quietly("make", *(f"{name}={value}" for name, value in variables.items()), cwd=project)


def cmake(project, *definitions, **values):
    (project / "CMakeLists.txt").write_text(CMAKE.format(**values))
    quietly("cmake", "-S.", "-Bbuild", *(f"-D{definition}" for definition in definitions), cwd=project)
    quietly("cmake", "--build", "build", cwd=project)


@pytest.mark.parametrize("level", [*LEVELS[:2], *map(swept, LEVELS[2:])])
def test_make(firmware, tmp_path, level):
    project, gcc = firmware(tmp_path, mcu="f1611", assembler="clang"), f"{find_tool('gcc')} -mmcu=msp430f1611"
    before = contents(project / "crypto")
    make(project, gcc, [level, "-Wa,--fatal-warnings"], gcc)
    assert run_main(project, "firmware") == 42 and contents(project / "crypto") == before
    assert "up to date" in make(project, gcc, [level], gcc)


@pytest.mark.parametrize(
    ("level", "large"), [swept(LEVELS[0], True), swept(LEVELS[1], False), (LEVELS[2], False), (LEVELS[3], True)]
)
def test_cmake(firmware, tmp_path, level, large):
    project = firmware(tmp_path, mcu="f5529", max_masked=400, **{"memory_model": "large"} if large else {})
    flags = ["-mmcu=msp430f5529", *["-mlarge", "-mdata-region=none"] * large, "-ffreestanding", level, *STRICT]
    cmake(
        project,
        "CMAKE_SYSTEM_NAME=Generic",
        "CMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
        f"CMAKE_C_COMPILER={find_tool('gcc')}",
        f"CMAKE_C_FLAGS={' '.join(flags)} -Wa,--fatal-warnings",
        "CMAKE_EXE_LINKER_FLAGS=-nostdlib -T ../firmware.ld",
        languages="C",
        main="main.c",
        libraries="gcc",
    )
    assert run_main(project, "build/firmware") == 42


@pytest.mark.parametrize("part", ["f1611", "f5529"])
def test_clang_with_a_main_in_cpp(firmware, tmp_path, part):
    project, cpp = (
        firmware(tmp_path, mcu=part, assembler="clang"),
        "clang++ --target=msp430 -Wall -Wextra -fno-exceptions",
    )
    (project / "main.cpp").write_text(MAIN.replace("int main", 'extern "C" int main'))
    make(project, "clang --target=msp430", ["-Os"], f"{find_tool('gcc')} -mcpu=msp430", "main.cpp", cpp)
    assert run_main(project, "firmware") == 42


def test_cmake_on_the_host_from_cpp(firmware, tmp_path):
    project = firmware(tmp_path, "c")
    flags = f"CMAKE_C_FLAGS=-O2 {' '.join(STRICT)}", "CMAKE_CXX_FLAGS=-Wall -Wextra"
    cmake(project, *flags, languages="CXX", main="main.cpp", libraries="")
    assert subprocess.run([project / "build/firmware"]).returncode == 42


def test_make_names_a_space_in_the_fragments_path(firmware, tmp_path):
    firmware(tmp_path, "c")
    (tmp_path / "Makefile").write_text("include my\\ firmware/crypto/fieldgen.mk\n")
    assert (
        "splits a path at its spaces" in subprocess.run(["make"], cwd=tmp_path, capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "mote159 k163 --mcu fr5969 --optimize size --only xdh --memory-model large --max-masked 200 --yield-hook feed",
        "binary.yaml ss271t --cpu msp430 --multiplier none --only field --optimize size --extras readme,make",
        "ss271t k163 --target c --allow-insecure",
    ],
)
def test_the_readmes_command_writes_the_directory_again(tmp_path, arguments):
    small_sets(tmp_path)
    assert fieldgen("emit", *arguments.split(), "--out", "first", cwd=tmp_path).returncode == 0
    readme = (tmp_path / "first/README.md").read_text()
    _, *command = shlex.split(re.search(r"(?s)```sh\n(.*?)```", readme)[1].replace("\\\n", ""))
    assert fieldgen(*command, cwd=tmp_path).returncode == 0
    assert contents(tmp_path / "DIR") == contents(tmp_path / "first")
    assert ("never on silicon" in readme) == ("--target c" not in arguments) and "Calling convention" in readme
    assert "**Broken**" in readme if "ss271t" in arguments else "About **77 bits**" in readme
    assert not [name for name, content in contents(tmp_path / "DIR").items() if b"0.1.0" in content][1:]


def test_a_firmwares_own_readme_and_cmake_file_stay(tmp_path):
    for name in ("README.md", "CMakeLists.txt"):
        Path(tmp_path, name).write_text("ours")
    for flags in ([], ["--force", "--extras", "all"], ["--check"]):
        result = fieldgen("emit", "mote159", "--target", "c", "--out", ".", *flags, cwd=tmp_path)
        assert result.returncode == 0
    assert contents(tmp_path)["README.md"] == contents(tmp_path)["CMakeLists.txt"] == b"ours"
    assert "fieldgen.mk" in contents(tmp_path)
