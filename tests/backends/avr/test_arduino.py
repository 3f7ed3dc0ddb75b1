"""`--layout arduino`, built by Debian's Arduino tools and run on simavr."""

import re
import shlex
import subprocess

import pytest

from fieldgen import Simulator
from fieldgen.interface.manifest import read_manifest
from fieldgen.support.errors import BadInput
from tests.runtime.library import emit_protocols
from tests.support import emit_sets, fieldgen, small_sets, swept

BOARDS = {"atmega328p": "uno", "atmega2560": "mega:cpu=atmega2560"}
DEBIAN = [
    *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder", "-tools", "/usr/bin"),
    # Its core needs a macro that its compiler's float.h withholds from C++.
    *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
]
EMIT = ["emit", "folded.yaml", "--mcu", "atmega328p", "--optimize", "size", "--out", "library"]
ARDUINO = ["--layout", "arduino"]


def compile_sketch(library, part, sketch):
    (build := library.parent.parent / "build").mkdir(exist_ok=True)
    options = ["-libraries", library.parent, "-fqbn", f"arduino:avr:{BOARDS[part]}", "-build-path", build]
    command = ["arduino-builder", *DEBIAN, *options, "-warnings", "all", library / f"examples/{sketch}/{sketch}.ino"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return result, build / f"{sketch}.ino.elf"


def files(directory):
    return {str(path.relative_to(directory)): path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize(
    ("part", "sketch", "name", "options"),
    [
        ("atmega328p", "Signature", "secp160r1", {"only": ["keygen", "ecdsa"], "optimize": "size", "hook": "feed"}),
        ("atmega2560", "Arithmetic", "k163", {"only": ["field"]}),
        swept("atmega328p", "Signature", "secp256r1", {"only": ["keygen", "ecdsa"], "optimize": "size"}),
        swept("atmega328p", "SelfTest", "curve25519", {"only": ["xdh"], "optimize": "size", "hook": "yield"}),
        swept("atmega2560", "SelfTest", "k163", {}),
        swept("atmega2560", "Signature", "secp256k1", {}),
    ],
)
def test_a_sketch_builds_and_runs(tmp_path, board, part, sketch, name, options):
    library = tmp_path / "libraries/crypto"
    emit_protocols(library, None, name, extras=["all"], mcu=part, layout="arduino", **options)
    result, elf = compile_sketch(library, part, sketch)
    assert result.returncode == 0, result.stdout
    assert "WARNING" not in result.stdout and str(library) not in result.stdout
    (line,) = board(part, elf)
    assert re.fullmatch(r"OK in \d+ ms", line)


@pytest.mark.sweep
def test_the_wrong_board_is_told_what_to_do(tmp_path):
    library = emit_sets(tmp_path / "libraries/crypto", None, "mote159", mcu="atmega328p", layout="arduino")
    result, _ = compile_sketch(library, "atmega2560", "Arithmetic")
    assert result.returncode != 0 and "This code is for the ATmega328P" in result.stdout


def test_every_command_takes_the_library(tmp_path):
    def run(*arguments):
        result = fieldgen(*arguments, cwd=tmp_path)
        return result.returncode, result.stdout + result.stderr

    small_sets(tmp_path)
    (tmp_path / "licence").write_text("Ours.\n")
    assert run(*EMIT, *ARDUINO, "--header", "licence")[0] == 0
    library, before = tmp_path / "library", files(tmp_path / "library")
    assert {"library.properties", "src/fg_folded.h", "examples/SelfTest/SelfTest.ino"} < before.keys()
    assert (
        before["library.properties"].startswith(b"# Ours.\n")
        and b"\nincludes=fg_folded.h\n" in before["library.properties"]
    )
    _, *command = shlex.split(re.search(r"(?s)```sh\n(.*?)```", before["README.md"].decode())[1].replace("\\\n", ""))
    assert run(*({"FILE": "licence", "DIR": "library"}.get(word, word) for word in command), "--check")[0] == 0

    (library / "src/fg_stray.c").write_text("")
    status, text = run("test", "library", "--cases", 1)
    assert status == 0 and "on simavr" in text and "src/fg_stray.c" in text
    assert re.search(r"\nfolded .* fits", run("bench", "library")[1])
    status, text = run("prove", "library")
    assert status == 0 and re.search(r"proved +fg_folded_fe_mul", text)
    (tmp_path / "mine.c").write_text('#include "fg_folded.h"\nint mine(void) { return FG_FOLDED_FE_BYTES; }\n')
    with Simulator(library, sources=tmp_path / "mine.c") as simulator:
        assert simulator.call_c("mine").returned == 8


def test_the_layout_can_be_changed_but_not_at_the_cost_of_an_edit(tmp_path):
    path = small_sets(tmp_path)[0]

    def emit(out, layout):
        return emit_sets(tmp_path / out, "avr", path, optimize="size", extras=["all"], layout=layout)

    plain, arduino = files(emit("first", "plain")), files(emit("second", "arduino"))
    assert files(emit("first", "arduino")) == arduino and files(emit("second", "plain")) == plain

    (sketch := tmp_path / "first/examples/Arithmetic/Arithmetic.ino").write_text("mine")
    with pytest.raises(BadInput, match=r"edited by hand.*Arithmetic\.ino"):
        emit("first", "plain")
    assert sketch.read_text() == "mine" and read_manifest(tmp_path / "first").choices.layout == "arduino"

    (tmp_path / "second/src").write_text("mine")
    with pytest.raises(BadInput, match="src is a file"):
        emit("second", "arduino")
    assert files(tmp_path / "second") == plain | {"src": b"mine"}
