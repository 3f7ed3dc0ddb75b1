"""Reads a generated C source as it stands, with no compiler: its macros, types, initialised objects and functions.

Whatever a compiler could read in another way is refused, so every name here has just one meaning in the file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import tree_sitter_c
from tree_sitter import Language, Node, Parser

from fieldgen.proof.verdicts import NotProved

# An expression that is not a literal integer is kept as its text.
Initialiser = int | str | list["Initialiser"]

_PARSER = Parser(Language(tree_sitter_c.language()))
_CONTINUATION = re.compile(r"\\[ \t\f\v\0]*\n")
_LITERAL_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//.*|/\*(?s:.*?)\*/""")
_TOKEN = re.compile(r"\w+|\S")
_INTEGER = re.compile(r"(0x[0-9a-f]{1,16}|0[0-7]{0,22}|[1-9][0-9]{0,19})u?l{0,2}", re.IGNORECASE)
_NEGATIVE = re.compile(r"-\s*([1-9][0-9]{0,3})")  # A longer one may be unsigned, where an int has 16 bits.
_BRACKETED = re.compile(r"(?:UINT32_C )?\( (.*) \)")
_DEFINE = re.compile(r"#[ \t]*define[ \t]+")
_PASTING = re.compile(r"#define (\w+)\( *(\w+) *\)[ \t]*(\w+)[ \t]*##[ \t]*\2[ \t]*$", re.MULTILINE)
# The runtime's macros that are no C to a parser, and what stands for each.
_PLAIN_FORMS = {
    r"FG_CONSTANT\b": "static const",
    r"FG_NOINLINE\b": "",
    r"FG_TABLE\s*\(\s*\w+\s*\)": "[[FG_TABLE]]",
    r"FG_DEFINE_DIGEST\s*\([\w\s,]*\)": "",
}
_RUNTIME_MACRO = re.compile(r"(?!FG_MARKED_STACK$|FG_PRIMITIVE_IN_C$)(FG_|fg_|_|UINT32_C$).*")
# A macro may yield, or note how deep the stack goes, before it makes its call.
_FORWARDING = re.compile(
    r"\( (?:(?:FG_YIELD \( \)|\( void \) stack|fg_mark_below \( stack , \d+ \)) , )*(\w+) \( __VA_ARGS__ \) \)"
    r"|(\w+) \( stack , __VA_ARGS__ \)"
)
_DEEPEST_INITIALISER = 8


class Macro(NamedTuple):
    parameters: str | None  # as in "( . . . )", or None if it has no list of them
    body: str

    @property
    def number(self) -> int | None:
        bracketed = _BRACKETED.fullmatch(self.body)
        return None if self.parameters else _integer(bracketed[1] if bracketed else self.body)


class Initialised(NamedTuple):
    type: str  # as in "fe" or "affine[]"
    value: Initialiser
    is_table: bool  # whether it is const and has FG_TABLE, which puts it where the runtime reads constants


@dataclass
class CSource:
    """Text is given as `tokens` gives it. Macros that paste a prefix are expanded, so NAME(fe) is fg_SET_fe."""

    includes: list[str] = field(default_factory=list)
    macros: dict[str, Macro] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)  # as in "struct { fe x , y ; }"
    objects: dict[str, Initialised] = field(default_factory=dict)
    functions: dict[str, Node] = field(default_factory=dict)  # their definitions
    numbers: dict[str, int] = field(default_factory=dict)  # the integer macros that come before every declaration

    def callee(self, name: str) -> str:
        """The function that a call reaches, through any macro."""
        if not (macro := self.macros.get(name)):
            return name
        found = _FORWARDING.fullmatch(macro.body) if macro.parameters == "( . . . )" else None
        if not found or ((callee := found[1] or found[2]) != name and callee in self.macros):
            raise NotProved(f"the macro {name} does not just pass its arguments on")
        return callee


def read_source(path: Path) -> CSource:
    """Raises `NotProved` if the file is missing or ambiguous."""
    try:
        text = _as_plain_c(path.read_text(encoding="utf-8-sig", errors="replace"))
        return _collected(_PARSER.parse(text.encode()).root_node, text)
    except OSError as error:
        raise NotProved(f"{path.name} cannot be read: {error.strerror}") from None
    except NotProved as error:
        raise NotProved(f"{path.name} cannot be read: {error}") from None


def tokens(text: str) -> str:
    """The words and the other characters, with one space between each two, so that formatting does not matter."""
    return " ".join(_TOKEN.findall(text))


def text_of(node: Node | None) -> str:
    return tokens(node.text.decode()) if node and node.text else ""


def descendants(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the text."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def _as_plain_c(text: str) -> str:
    if "??/" in text:
        raise NotProved("it has the trigraph ??/, which only some compilers take for a backslash")
    text = _LITERAL_OR_COMMENT.sub(lambda match: match[1] or " ", _CONTINUATION.sub("", text))
    text = _DEFINE.sub("#define ", text)
    pasted = {rf"{macro}\s*\(\s*(\w+)\s*\)": rf"{prefix}\1" for macro, _, prefix in _PASTING.findall(text)}
    for form, plain in (pasted | _PLAIN_FORMS).items():
        text = re.sub(rf"\b(?<!#define ){form}", plain, text)
    # The parser would take the next line for the body of an empty macro that ends in a space.
    return "".join(line.rstrip() + "\n" for line in text.split("\n"))


def _collected(root: Node, text: str) -> CSource:
    source, declared = CSource(), set[str]()
    for node in root.children:
        if node.has_error:
            raise NotProved(f"`{_start_of(node)}` is not plain C")
        if node.type == "preproc_include":
            source.includes.append(text_of(node.child_by_field_name("path")).replace(" ", "").strip('"'))
        elif node.type in ("preproc_def", "preproc_function_def"):
            _add_macro(source, node, is_early=not declared)
        elif node.type in ("type_definition", "declaration", "function_definition"):
            declared |= _add_declaration(source, node)
        else:
            raise NotProved(f"`{_start_of(node)}` is not an include, a definition or a declaration")
    directives = len(re.findall(r"^\s*#", text, re.MULTILINE))
    if root.has_error or directives != len(source.includes) + len(source.macros):
        raise NotProved("it has a directive inside a definition, or one that shares its line")
    if clash := next((name for name in source.macros if name in declared or _RUNTIME_MACRO.fullmatch(name)), None):
        raise NotProved(f"it makes a macro of `{clash}`, which has another meaning")
    return source


def _add_macro(source: CSource, node: Node, *, is_early: bool) -> None:
    name, parameters, body = (text_of(node.child_by_field_name(part)) for part in ("name", "parameters", "value"))
    if name in source.macros:
        raise NotProved(f"it defines `{name}` twice")
    source.macros[name] = macro = Macro(parameters or None, body)
    if is_early and macro.number is not None:
        source.numbers[name] = macro.number


def _add_declaration(source: CSource, node: Node) -> set[str]:
    """Returns the words whose meaning it relies on. A function's are its reader's concern."""
    declarator, *others = node.children_by_field_name("declarator") or [node]
    name = text_of(next((n for n in descendants(declarator) if n.type in ("identifier", "type_identifier")), None))
    if others or declarator is node:
        raise NotProved(f"`{_start_of(node)}` does not declare just one name")
    if name in source.types or name in source.objects or name in source.functions:
        raise NotProved(f"it defines `{name}` twice")
    if node.type == "function_definition":
        if not text_of(node).startswith(f"static void {name} ("):  # An attribute could have its calls dropped.
            raise NotProved(f"`{_start_of(node)}` is not a plain static void function")
        source.functions[name] = node
        return {"static", "void"}
    words = text_of(node).partition(" =")[0].split()
    if node.type == "type_definition":
        source.types[name] = " ".join(words[1:-2] if words[-2] == name else words[1:-1])
    elif value := declarator.child_by_field_name("value"):
        rest = " ".join(word for word in words if word not in ("static", "const", name))
        type = rest.replace("[ [ FG_TABLE ] ]", "").strip().replace(" [ ]", "[]")
        source.objects[name] = Initialised(type, _initialiser(value), {"const", "FG_TABLE"} <= {*words})
    elif any(each.type == "function_declarator" for each in descendants(declarator)):
        return {name}
    else:
        raise NotProved(f"it declares `{name}` with no value")
    return {*words}


def _initialiser(node: Node, depth: int = 0) -> Initialiser:
    if node.type == "initializer_list" and depth < _DEEPEST_INITIALISER:
        return [_initialiser(child, depth + 1) for child in node.named_children]
    number = _integer((node.text or b"").decode())
    return text_of(node) if number is None else number


def _integer(text: str) -> int | None:
    if negative := _NEGATIVE.fullmatch(text):
        return -int(negative[1])
    if not (literal := _INTEGER.fullmatch(text)):
        return None
    digits = literal[1].lower()
    return int(digits, 16 if digits.startswith("0x") else 8 if digits.startswith("0") else 10)


def _start_of(node: Node) -> str:
    return (node.text or b"").decode().strip().partition("\n")[0][:60]
