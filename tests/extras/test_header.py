"""Whatever a team's licence lines hold, they stay comment text."""

import subprocess

import pytest

from fieldgen.backends.msp430.run.toolchain import find_tool
from fieldgen.commands.emit import emit
from fieldgen.commands.prove import prove
from fieldgen.emitter.extras.header import read_header
from fieldgen.interface.project import Options
from fieldgen.support.errors import BadInput
from tests.backends.msp430.firmware import STRICT
from tests.support import SMALL, contents, write_set

LINES = [
    "SPDX-License-Identifier: MIT",
    "© 2026 Müller & Söhne, 株式会社",
    "",
    "*/ #error escaped /* {{ 7 * 7 }} {% raw %} $(error expanded) ${UNSET} @X@",
    "#error first thing on a line",
    "[[ it's \"unbalanced --> ``` __INT8_C(",
    "C:\\licences\\",
    "really??/",
]


def emit_with(tmp_path, content, out="out"):
    (tmp_path / "notice").write_bytes(content)
    emit(Options([str(write_set(tmp_path, "small", SMALL))], "msp430", tmp_path / out, header=tmp_path / "notice"))
    return tmp_path / out


def test_every_file_has_the_text_and_still_builds_and_proves(tmp_path):
    out = emit_with(tmp_path, "\n".join([*LINES, "\x0cpage \x1b[2J \u202e", "last \\  "]).encode())
    for name, content in contents(out).items():
        assert name == "manifest.json" or all(line in content.decode() for line in [*LINES, "<U+001B>[2J <U+202E>"])
    (tmp_path / "Makefile").write_text("include out/fieldgen.mk\nall: $(FIELDGEN_OBJECTS)\n")
    flags = " ".join(["-mcpu=msp430", *STRICT])
    builds = [
        ["make", "-s", f"CC={find_tool('gcc')}", f"CFLAGS={flags}"],
        ["cmake", "-Werror=dev", "-Sout", "-Bcmake"],
    ]
    for command in builds:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
    prove(out)


def test_a_file_saved_on_windows_gives_the_same_bytes(tmp_path):
    clean = emit_with(tmp_path, "\n".join(LINES).encode(), "clean")
    assert contents(emit_with(tmp_path, (" \r\n".join(LINES) + "\r\n\r\n").encode("utf-8-sig"))) == contents(clean)


def test_forgetting_it_is_pointed_out(tmp_path, capsys):
    out = emit_with(tmp_path, b"ours")
    emit(Options([str(tmp_path / "small.yaml")], "msp430", out))
    assert "was emitted with --header" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("© us".encode("latin-1"), "not UTF-8"),
        ("ours".encode("utf-16-le"), "not UTF-8"),
        (b" \n", "is empty"),
        (b"x" * 20_000, "over 16 KiB"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_short_text_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "notice").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        read_header(tmp_path / "notice")
