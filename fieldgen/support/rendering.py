"""Fills the frames in templates/."""

import textwrap
from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from fieldgen.support.locations import RUNTIME, TEMPLATES

_WORDS_WIDTH, _COMMENT_WIDTH, _LINE_WIDTH = 96, 112, 120


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def runtime_files(folder: str, names: Iterable[str]) -> dict[str, str]:
    """Those of runtime-c/, which are emitted as they are."""
    return {name: (RUNTIME / folder / name).read_text(encoding="utf-8") for name in names}


def stack_files(architecture: str) -> dict[str, str]:
    """Those that measure and clear the stack."""
    (pointer,) = runtime_files("stack", [f"fg_stack_{architecture}.inc"]).values()
    return runtime_files("stack", ["fg_stack.c", "fg_stack.inc"]) | {"fg_stack_pointer.inc": pointer}


def c_words(value: int, count: int, bits: int) -> str:
    """An integer's words, lowest first, for an initialiser."""
    words = [f"0x{(value >> index * bits) % (1 << bits):0{bits // 4}x}" for index in range(count)]
    return textwrap.fill(", ".join(words), _WORDS_WIDTH)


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
    }
    return environment
