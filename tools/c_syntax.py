"""Parses the runtime's C as it is written, before the preprocessor, so that a place means the same for every set."""

import re
from collections.abc import Iterator

import tree_sitter_c
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_c.language()))
DEFINES_FUNCTIONS = r"^#define \w+\(.*\\\n(?= +\w[\w *]+[\w#()]+\(.*(\\\n.*)?\) +\\\n +\{)(.*\\\n)+.*"
_HIDDEN = (
    r"^[A-Z_]+(?= \w)",  # a storage class
    r"(?<!define )(FG_NOINLINE|FG_TABLE\(\w+\))",  # an attribute
    r"^ *[A-Z_]+(\(.*\))?$",  # a macro that needs no semicolon
    r"else(?=\n#endif)",
)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _as_plain_c(text: str) -> str:
    """Hides the macros and the assembly that are no C to a parser. Every character keeps its place."""
    text = re.sub(DEFINES_FUNCTIONS, lambda m: re.sub(r"\A.*|\\$", _blank, m[0], flags=re.M), text, flags=re.M)
    text = re.sub(r"(?<=    )__asm__\b[^;]*;", lambda match: "{" + _blank(match)[2:] + "}", text)
    text = re.sub(r"(?<=\w)##(?=\w)", "__", text)
    text = re.sub(r"\b(\w*NAME|G|E)\((\w+)\)", r"\1_\2_", text)
    text = re.sub("|".join(_HIDDEN), _blank, text, flags=re.M)
    text = re.sub(r"^ +[A-Z_]+\(.*(?=\);$)", lambda match: match[0].replace(";", ","), text, flags=re.M)
    return re.sub(r"(?<=    )EACH_[A-Z]+(?=\(\w+\) )", lambda match: "while".ljust(len(match[0])), text)


def parse(text: str) -> Node:
    """The nodes' offsets hold for `text` itself."""
    return _PARSER.parse(_as_plain_c(text).encode("ascii")).root_node


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child
    return child


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from descendants(child)


def functions(text: str) -> Iterator[tuple[str, Node]]:
    """Each one's name and body, in every branch of the preprocessor and in the macros that define functions."""
    for node in descendants(parse(text)):
        if node.type == "function_definition":
            declarator, body = field(node, "declarator"), field(node, "body")
            name = next(each for each in descendants(declarator) if each.type == "identifier")
            shown = re.sub(r"^\w+\((.*)\)$", r"\1", text[name.start_byte : name.end_byte])
            if body.has_error:
                raise ValueError(f"{shown} cannot be parsed; hide its macros in {__name__}")
            yield shown, body
