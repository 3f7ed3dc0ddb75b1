"""Renders the templates in templates/."""

import re
import textwrap
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from fieldgen.support.locations import RUNTIME, TEMPLATES

_WORDS_WIDTH, _COMMENT_WIDTH, _LINE_WIDTH = 96, 112, 120


# What is the same for every file of a directory: the `command` that wrote it, and the target's `policy`.
Context = Mapping[str, object]


class Template:
    """A file that lacks only its directory's context, so that whoever makes it need not know that."""

    def __init__(self, template: str, /, **values: object) -> None:
        self._template, self._values = template, values

    def text(self, context: Context) -> str:
        return render(self._template, **context, **self._values)


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def runtime_files(*names: str) -> dict[str, str]:
    """These files of runtime-c/ and all that they may include. They are emitted as they are."""
    paths, texts, wanted = {path.name: path for path in RUNTIME.glob("*/fg_*")}, dict[str, str](), [*names]
    for name in wanted:  # which grows as it goes
        if name not in texts:
            texts[name] = paths[name].read_text(encoding="utf-8")
            wanted += (each for each in re.findall(r'^#include "(.*)"', texts[name], re.M) if each in paths)
    return texts


def stack_files(architecture: str) -> dict[str, str]:
    """Those that measure and clear the stack."""
    (pointer,) = runtime_files(f"fg_stack_{architecture}.inc").values()
    return runtime_files("fg_stack.c") | {"fg_stack_pointer.inc": pointer}


def c_words(value: int, count: int, bits: int) -> str:
    """An integer's words, lowest first, for an initialiser."""
    words = [_hex_word((value >> index * bits) % (1 << bits), bits) for index in range(count)]
    return textwrap.fill(", ".join(words), _WORDS_WIDTH)


def _hex_word(word: int, bits: int) -> str:
    return f"0x{word:0{bits // 4}x}"


def _comment_lines(text: str) -> str:
    """For the inside of a block comment."""
    return "\n".join(f" * {line}" for line in textwrap.wrap(text, _COMMENT_WIDTH, break_on_hyphens=False))


def _comment(text: str) -> str:
    return "/*" + _comment_lines(text)[2:] + " */"


def _declaration(text: str) -> str:
    """Wrapped between parameters."""
    unbreakable = text.replace(" ", "\0").replace(",\0", ", ")
    return "\n".join(textwrap.wrap(unbreakable, _LINE_WIDTH, subsequent_indent="    ", break_long_words=False)).replace(
        "\0", " "
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2", "svg.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "comment_lines": _comment_lines,
        "comment": _comment,
        "declaration": _declaration,
        "grouped": "{:,}".format,
        "hex": hex,
        "hex_word": _hex_word,
    }
    return environment
