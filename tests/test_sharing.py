"""What the tests share must never stand in for something else."""

import pytest

from fieldgen.backends.shared import toolchain
from fieldgen.emitter import generation
from fieldgen.support.errors import CheckFailed
from tests.support import contents, emit_sets, write_set

TARGET = "cortex-m4"


def compiled(directory, value, *flags):
    directory.mkdir()
    (directory / "value.h").write_text(f"#define VALUE {value}\n")
    (source := directory / "main.c").write_text('#include "value.h"\nint f(int unused) { return VALUE; }\n')
    toolchain.run_compiler(["cc"], *flags, "-c", source, "-o", output := directory / "main.o")
    return output.read_bytes()


def test_an_object_is_shared_only_if_its_headers_and_flags_are_the_same(tmp_path):
    first = compiled(tmp_path / "first", 1, "-g")
    assert compiled(tmp_path / "elsewhere", 1, "-g") == first  # compiled anew, it would name its own directory
    plain = compiled(tmp_path / "plain", 1)
    assert len({first, plain, compiled(tmp_path / "edited", 2), compiled(tmp_path / "optimised", 1, "-O2")}) == 4
    with pytest.raises(CheckFailed, match="unused"):
        compiled(tmp_path / "strict", 1, "-Wunused-parameter", "-Werror")


def test_an_edit_reaches_no_other_directory_and_a_name_decides_nothing(tmp_path):
    source = write_set(tmp_path, "same", "2^31 - 1")
    first = contents(emit_sets(tmp_path / "first", TARGET, source))
    (tmp_path / "first/fg_same_field.S").write_text("edited")
    assert contents(emit_sets(tmp_path / "second", TARGET, source)) == first
    write_set(tmp_path, "same", "2^31 - 19")
    assert contents(emit_sets(tmp_path / "third", TARGET, source))["fg_same_field.S"] != first["fg_same_field.S"]


@pytest.fixture(scope="module")
def emitted_before(tmp_path_factory):
    source = write_set(directory := tmp_path_factory.mktemp("before"), "same", "2^31 - 1")
    emit_sets(directory / "out", TARGET, source)
    return source


def test_a_test_that_patches_the_generator_gets_what_that_generates(emitted_before, tmp_path, monkeypatch):
    monkeypatch.setattr(generation, "__version__", "0.0.0")
    assert '"0.0.0"' in (emit_sets(tmp_path, TARGET, emitted_before) / "manifest.json").read_text()
