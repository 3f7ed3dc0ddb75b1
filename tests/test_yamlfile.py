from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import MAX_BYTES, Block, Scalar, excerpt


class Inner(Block):
    size: Scalar


class Sample(Block):
    title: Scalar
    tags: list[Scalar] | None = None
    names: dict[str, Scalar] | None = None
    inner: Inner | None = None


def read(directory: Path, content: str | bytes) -> Sample:
    path = directory / "sample.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Sample.read(path)


@pytest.mark.parametrize("text", ["010", "12:34", "no", "1e3", "0x1F", "2001-02-03", "1_0"])
def test_scalars_stay_text(tmp_path, text):
    assert read(tmp_path, f"title: {text}").title.text == text


def test_values_know_their_place(tmp_path):
    sample = read(tmp_path, "# note\ntitle: one\n  two\ntags:\n  - a\n  - b\ninner:\n  size: 3\n")
    assert (sample.inner.size.place.line, sample.inner.size.place.key) == (8, "inner.size")
    assert [tag.place.line for tag in sample.tags] == [5, 6]
    assert sample.title.locate("two").line == 3


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbftitle: x\r\n",
        b"# old Mac\rtitle: x\r",
        "title: x\n".encode("utf-16"),
        "title:\tx\t# note\n",
        "---\ntitle: x\n...\n",
        "---\ntitle: x\n---\n",
        '{"title": "x"}',
        "Title: x\ntags:\ninner: ~\n",
        "title: |\n  x\n",
    ],
)
def test_ways_of_saving_one_file(tmp_path, content):
    sample = read(tmp_path, content)
    assert (sample.title.text, sample.tags, sample.inner) == ("x", None, None)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("", 1, "the file has no title"),
        ("tags: a\ntitle:\n", 2, "the file has no title"),
        ("title: x\ninner: {}\n", 2, "inner has no size"),
        ("- title\n", 1, "the file must hold key: value pairs"),
        ("title: x\ninner:\n  size:3\n", 2, "put one after each colon"),
        ("title: x\ninner:\n  sise: 3\n", 3, "unknown key sise; did you mean size?"),
        ("title: x\nzzz:\n", 2, "use one of: title, tags, names, inner"),
        ("title: x\ntitle: y\n", 2, "title is given twice, first at line 1"),
        ("title: x\nTITLE: y\n", 2, "given twice"),
        ("title: x\nnames: {a: 1,\n  a: 2}\n", 3, "names.a is given twice"),
        ("title: [x]\n", 1, "must be a single value"),
        ("title: x\ntags: {a: b}\n", 2, "must be a list"),
        ("title: x\ntags:\n  - a\n  -\n", 4, "has no value"),
        ("title: x\nnames: a = 1\n", 2, "must hold name: value pairs"),
        ("title: x\n---\ntitle: y\n", 3, "second YAML document"),
        ("title: &a x\ntags: [*a, *a]\n", 2, "write the value out"),
        ("title: !!python/name:os.system x\n", 1, "tags such as"),
        ("title: !%ED%A0%80 x\n", 1, "tag"),
        ("? [a]\n: b\n", 1, "a key must be a plain word"),
        ("title: " + "[" * 20 + "]" * 20, 1, "nested more than 16 deep"),
        pytest.param("title: " + "[" * 60000, 1, "nest", id="deep"),
        ("title: x\ntags: [a,\n  b\n", 3, "from line 2"),
        ("title: x\ninner:\n\tsize: 3\n", 3, "replace the tabs"),
        ("title:\xa0x\ntags: a\n", 1, "non-breaking space"),
        ("title: x\ninner:\n\xa0\xa0size: 3\n", 3, "indent with plain spaces"),
        ("```yaml\ntitle: x\n```\n", 1, "Markdown fence"),
        (b"title: x\n# f\xfcr\n", 2, "save the file as plain UTF-8"),
        (b"title: x\n\x00", 2, "control characters"),
    ],
)
def test_refusals_name_file_line_and_cause(tmp_path, content, line, words):
    with pytest.raises(BadInput) as refusal:
        read(tmp_path, content)
    assert str(refusal.value).startswith(f"{tmp_path / 'sample.yaml'}, line {line}: ")
    assert words in str(refusal.value)


def test_size_limit(tmp_path):
    largest = "title: x\n#".ljust(MAX_BYTES, "#")
    assert read(tmp_path, largest).title.text == "x"
    with pytest.raises(BadInput, match="too large; shorten it to 64 KiB"):
        read(tmp_path, largest + "#")


@pytest.mark.parametrize("name", [".", "absent.yaml", "x" * 5000, "nul\0.yaml"], ids=lambda name: repr(name[:12]))
def test_unreadable_paths(tmp_path, name):
    with pytest.raises(BadInput, match="cannot be read"):
        Sample.read(tmp_path / name)


def test_excerpts_are_short_and_cannot_drive_a_terminal():
    assert excerpt("a\x1b[2J\nb") == "a<U+001B>[2J b"
    assert len(excerpt("9" * 10000)) <= 60


PIECES = [*"[]{}:,-?&*!|>'\"%#\n\t\r x\xa0\u2028", ": ", "- ", "\n  ", "---", "title", "tags", "names", "inner", "size"]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.binary())
def test_any_content_is_read_or_refused_with_a_line(tmp_path_factory, content):
    try:
        sample = read(tmp_path_factory.getbasetemp(), content)
    except BadInput as refusal:
        assert "sample.yaml, line " in str(refusal)
    else:
        assert isinstance(sample.title, Scalar)
