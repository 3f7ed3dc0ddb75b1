from pathlib import Path

import pytest

from fieldgen.interface.project import Options, load_project
from fieldgen.support.errors import BadInput


def load(directory: Path, text: str) -> Options:
    (directory / "fieldgen.yaml").write_text(text, encoding="utf-8")
    return load_project(directory)


def test_the_file_is_optional(tmp_path):
    assert load_project(tmp_path) == Options()


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "sets:\ntarget:\nout:\n"])
def test_every_key_is_optional(tmp_path, text):
    assert load(tmp_path, text) == Options()


def test_out_is_relative_to_the_file(tmp_path):
    project = load(tmp_path, "sets: [P-256, params/mine.yaml]\ntarget: msp430x\nout: src/generated\n")
    assert project == Options(("P-256", "params/mine.yaml"), "msp430x", tmp_path / "src/generated")


@pytest.mark.parametrize("sets", ["[a, b]", "\n  - a\n  - b", "a, b", "a,b", "a b", "\n  a\n  b"])
def test_ways_of_listing_sets(tmp_path, sets):
    assert load(tmp_path, f"sets: {sets}\n").sets == ("a", "b")


def test_one_set_needs_no_list(tmp_path):
    (tmp_path / "my field.yaml").touch()
    assert load(tmp_path, "sets: bn254").sets == ("bn254",)
    assert load(tmp_path, "sets: my field.yaml").sets == ("my field.yaml",)


@pytest.mark.parametrize(
    "only", ["[ecdsa-verify, ecdh]", "ecdsa-verify,ecdh", "ecdsa-verify, ecdh", "ecdsa-verify ecdh"]
)
def test_ways_of_listing_operations(tmp_path, only):
    assert load(tmp_path, f"only: {only}\n").only == ("ecdsa-verify", "ecdh")


def test_optimize_and_one_operation(tmp_path):
    assert load(tmp_path, "optimize: Size\nonly: field\n") == Options((), None, None, "size", ("field",))


@pytest.mark.parametrize("key", ["allow-insecure", "allow_insecure", "Allow-Insecure"])
@pytest.mark.parametrize(
    ("word", "meaning"), [("true", True), ("Yes", True), ("FALSE", False), ("no", False), ("", None)]
)
def test_allow_insecure(tmp_path, key, word, meaning):
    assert load(tmp_path, f"{key}: {word}\n").allow_insecure is meaning


def test_both_spellings_of_a_key_are_one_key(tmp_path):
    with pytest.raises(BadInput, match="line 2: allow_insecure is given twice, first at line 1"):
        load(tmp_path, "allow-insecure: no\nallow_insecure: yes\n")


def test_paths_written_on_windows(tmp_path):
    project = load(tmp_path, "sets: params\\mine.yaml\r\nout: src\\generated\r\n")
    assert (project.sets, project.out) == (("params/mine.yaml",), tmp_path / "src/generated")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tagret: avr", "unknown key tagret; did you mean target"),
        ("set: bn254", "did you mean sets"),
        ("sets: []", "must be a list with an entry"),
        ("target: [avr, msp430]", "must be a single value"),
        ("optimize: fast", "fast is unknown; use one of: speed, size"),
        ("allow-insecure: maybe", "allow-insecure: maybe is unknown; use one of: true, false, yes, no"),
        ("out: ''", "empty"),
        ('out: "src\\new"', "without double quotes"),
        ("out: ~/generated", "~ is not expanded"),
    ],
)
def test_refusals(tmp_path, line, words):
    with pytest.raises(BadInput, match=rf"fieldgen\.yaml, line 2: .*{words}"):
        load(tmp_path, f"# choices\n{line}\n")


def test_the_other_suffix_is_not_ignored(tmp_path):
    (tmp_path / "fieldgen.yml").write_text("target: avr")
    with pytest.raises(BadInput, match=r"rename it to fieldgen\.yaml"):
        load_project(tmp_path)
