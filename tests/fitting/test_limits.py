"""The sizes that --max-flash and --max-stack take, and where they apply."""

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.interface.choices import Choices
from fieldgen.interface.project import load_project
from fieldgen.support.errors import BadInput


@pytest.mark.parametrize(
    "text", ["24576", "24K", "24k", "24KB", "24kb", "24 kB", "24KiB", "0x6000", "24,576", "24576 bytes"]
)
def test_a_size_is_read_as_people_type_it(text):
    assert Choices(max_flash=text).flags == ["--max-flash 24576"]


@pytest.mark.parametrize(
    ("text", "size"), [("1.5K", 1536), ("2.4K", 2457), ("1M", 1 << 20), ("0x60B", 0x60B), (700, 700)]
)
def test_other_units(text, size):
    assert Choices(max_stack=text).max_stack == size


@pytest.mark.parametrize(
    "text",
    ["", "0", "-1", "24Kb", "24 kbit", "1,5K", "24.000", "0600", "0x6K", "1e4", "24G", "9999M", "9" * 5000, True],
)
def test_what_is_ambiguous_or_absurd_is_refused(text):
    with pytest.raises(BadInput, match=r"--max-flash .*K is 1,024 bytes"):
        Choices(max_flash=text)


def test_the_project_file_gives_both_and_names_the_line_of_a_bad_one(tmp_path):
    (path := tmp_path / "fieldgen.yaml").write_text("max_flash: 0x6000\nmax-stack: 2K\n")
    assert load_project(tmp_path).choices.limits == {"max_flash": 24576, "max_stack": 2048}
    path.write_text("target: avr\n\nmax_stack: lots\n")
    with pytest.raises(BadInput, match=r"fieldgen.yaml, line 3.*'lots' is not a number of bytes"):
        load_project(tmp_path)


@pytest.mark.parametrize("name", ["msp430", "avr", "cortex-m4"])
def test_a_target_records_them(name):
    assert find_target(name, Choices(max_flash="8K", max_stack=900)).choices.flags == [
        "--max-flash 8192",
        "--max-stack 900",
    ]


@pytest.mark.parametrize(
    ("name", "choices", "cause"),
    [
        ("c", {"max_flash": 8192}, "--max-flash does not apply to the target c, whose sizes"),
        ("c", {"max_stack": 8192}, "--max-stack does not apply to the target c, whose sizes"),
        ("msp430", {"max_flash": 8192, "abi": "mspgcc"}, "no known sizes"),
    ],
)
def test_unknown_compilers_are_refused(name, choices, cause):
    with pytest.raises(BadInput, match=cause):
        find_target(name, Choices(**choices))
