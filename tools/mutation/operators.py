"""The small faults that are planted in the runtime's C."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from tree_sitter import Node

from fieldgen.support.locations import RUNTIME
from tools.c_syntax import field, functions

FOLDERS = ("shared", "curves", "pairings", "ciphers")

_OTHER_OPERATOR = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&"}
_OTHER_OPERATOR |= {"&": "|", "|": "&", "^": "|", "|=": "=", "&=": "=", "^=": "|=", "+=": "="}
_LENGTH = re.compile(r"[A-Z_0-9]+_(BYTES|BITS|WORDS|LENGTH)|(MOST|LONGEST)_\w+")
_GIVEN_LENGTH = re.compile(r"(\w+(->|\.))?(\w*length|size|count|taken|half)")
# Their arguments are names and types, or they compute nothing.
_NOT_COMPUTING = re.compile(
    r"(FG_(FETCH_BUFFER|NEVER_REACHES|ROM|ROM_END|FETCH|COUNT|YIELD|STACK|NO_STACK)|MARK_ONCE|fg_mark|fg_mark_below|CONSTANTS|ELEMENTS|UINT32_C)\(|\(void\)\w+;"
)
_LEFT_OUT = re.compile(r".*\.h|fg_stack.*")  # the tests of wiping hold the stack's record to its depth
_CONSTANT = ("sizeof_expression", "offsetof_expression", "array_declarator", "enum_specifier")


class Role(IntEnum):
    """What the changed text is. Of two with the same extent, the first encloses the second."""

    STATEMENT = 0
    EFFECT = 1  # an expression whose value is not used
    TRUTH = 2
    VALUE = 3


Change = tuple[Node, Role, str]


@dataclass(frozen=True)
class Mutant:
    file: str  # within runtime-c/
    function: str
    text: str  # its line, with the change as «old→new»
    start: int
    end: int
    role: Role
    replacement: str

    def __str__(self) -> str:
        return f"{self.file}: {self.function}: {self.text}"

    @property
    def drops_a_scrub(self) -> bool:
        return bool(re.search(r"«\w*scrub\w*\(.*→»", self.text))

    def applied_to(self, source: str) -> str:
        form = {Role.STATEMENT: "{{}}", Role.EFFECT: "(void)0"}.get(self.role, "({})")
        return source[: self.start] + form.format(self.replacement) + source[self.end :]


@cache
def source_of(file: str) -> str:
    return (RUNTIME / file).read_text()


def all_mutants(*folders: str) -> list[Mutant]:
    paths = (path for folder in folders or FOLDERS for path in sorted((RUNTIME / folder).glob("fg_*")))
    files = (f"{path.parent.name}/{path.name}" for path in paths if not _LEFT_OUT.fullmatch(path.name))
    return [mutant for file in files for mutant in mutants_of(file)]


@cache
def mutants_of(file: str) -> list[Mutant]:
    source, mutants, seen = source_of(file), [], Counter[tuple[str, str]]()
    for function, body in functions(source):
        for node, role, replacement in _Operators(source).within(body):
            text = _marked(source, node, replacement)
            seen[function, text] += 1
            text += f" ({seen[function, text]})" if seen[function, text] > 1 else ""
            mutants.append(Mutant(file, function, text, node.start_byte, node.end_byte, role, replacement))
    return mutants


def _marked(source: str, node: Node, replacement: str) -> str:
    """The words that the old and the new text share stay outside the marks."""
    old, new = (re.findall(r" ?(?:\w+|[<>=!&|^+]+|\S)", " " + _plain(s)) for s in (_text(source, node), replacement))
    head = source[source.rfind("\n", 0, node.start_byte) : node.start_byte]
    tail = source[node.end_byte : source.index("\n", node.end_byte)]
    while old and new and old[0] == new[0] and old[-len(new) :] != new:
        head, old, new = head + old[0].removeprefix(" " * (head[-1] in "([")), old[1:], new[1:]
    while old and new and old[-1].strip() == new[-1].strip():
        tail, old, new = old[-1] + tail, old[:-1], new[:-1]
    return _plain(f"{head} «{''.join(old).strip()}→{''.join(new).strip()}»{tail}")


def _plain(text: str) -> str:
    return " ".join(re.sub(r"/\*.*?\*/|\\", "", text).split())


def _text(source: str, node: Node) -> str:
    return source[node.start_byte : node.end_byte]


@dataclass
class _Operators:
    source: str

    def within(self, node: Node) -> Iterator[Change]:
        text = self._text(node)
        if node.type in ("call_expression", "expression_statement") and _NOT_COMPUTING.match(text):
            return
        yield from self._of(node, text)
        if node.type in _CONSTANT or text.startswith("static "):
            return
        is_fixed = node.type.startswith("preproc_") or node.type == "case_statement"
        fixed = [node.child_by_field_name(name) for name in ("condition", "name", "value")] if is_fixed else []
        for child in node.named_children:
            if child not in fixed:
                yield from self.within(child)

    def _of(self, node: Node, text: str) -> Iterator[Change]:
        match node.type:
            case "expression_statement" | "break_statement" | "continue_statement":
                if not self._declares(re.split("[(;]", text)[0]):
                    yield node, Role.STATEMENT, ""
            case "return_statement" if [child.type for child in node.named_children] == ["call_expression"]:
                yield from (
                    (call, Role.VALUE, f"{self._text(call)}, {n}") for call in node.named_children for n in "01"
                )
            case "comma_expression":
                yield from ((part, Role.EFFECT, "") for part in node.named_children if part.type != node.type)
            case "if_statement" | "conditional_expression":
                condition = field(node, "condition")
                condition = condition.named_children[0] if node.type == "if_statement" else condition
                yield from ((condition, Role.TRUTH, truth) for truth in "01")
            case "unary_expression" if text[0] in "!~-" and not text[1:].isdigit():
                yield node, Role.TRUTH if text[0] == "!" else Role.VALUE, text[1:]
            case "binary_expression" | "assignment_expression":
                yield from self._of_operator(node)
            case "number_literal":
                yield from self._of_number(node, text)
            case "identifier" if text == "FG_OK" or text.startswith("FG_ERROR_"):
                yield from self._of_status(node, text)
            case "sizeof_expression" | "identifier" | "field_expression" if self._is_length(node, text):
                yield from ((node, Role.VALUE, f"{text} {sign} {self._unit(node)}") for sign in "+-")

    def _of_operator(self, node: Node) -> Iterator[Change]:
        left, operator, right = (self._text(field(node, name)) for name in ("left", "operator", "right"))
        role = Role.TRUTH if operator in ("&&", "||") else Role.VALUE
        if operator in _OTHER_OPERATOR:
            yield node, role, f"{left} {_OTHER_OPERATOR[operator]} {right}"
        if operator in ("&&", "||", "&", "|", "^"):
            yield from ((node, role, operand) for operand in (left, right))
        if operator == "|=" and "^" in right:  # a comparison that is blind to one bit of each byte
            yield from ((field(node, "right"), role, f"({right}) & ~{bit}") for bit in ("0x01u", "0x80u"))

    def _of_number(self, node: Node, text: str) -> Iterator[Change]:
        """A 1 that is not computed with is a truth, and 2 would be the same."""
        assert node.parent
        digits = text.rstrip("uUlL")
        value, is_truth = int(digits, 0), node.parent.type in ("return_statement", "argument_list")
        for other in (value - 1, value + 1):
            if other >= 0 and not (is_truth and (value, other) == (1, 2)):
                yield node, Role.VALUE, (hex(other) if "x" in digits else str(other)) + text[len(digits) :]

    def _of_status(self, node: Node, text: str) -> Iterator[Change]:
        assert node.parent
        if node.parent.type != "binary_expression":
            yield node, Role.VALUE, "FG_ERROR_POINT" if text == "FG_ERROR_SIGNATURE" else "FG_ERROR_SIGNATURE"
            if text != "FG_OK":
                yield node, Role.VALUE, "FG_OK"

    def _unit(self, length: Node) -> str:
        """A copy of words would round a byte away."""
        call = length.parent
        while call and call.type in ("argument_list", "binary_expression"):
            call = call.parent
        return "FG_WORD_BYTES" if call and self._text(call).startswith(("fg_copy_words(", "FG_READ_TABLE(")) else "1"

    def _declares(self, macro: str) -> bool:
        return bool(re.search(rf"#define {re.escape(macro)}\b.*\\\n +const ", self.source))

    def _is_length(self, node: Node, text: str) -> bool:
        assert node.parent
        if node.parent.type == "call_expression":
            return False
        is_passed = node.parent.type in ("argument_list", "initializer_list")
        return bool(
            node.type == "sizeof_expression" or _LENGTH.fullmatch(text) or (is_passed and _GIVEN_LENGTH.fullmatch(text))
        )

    def _text(self, node: Node) -> str:
        return _text(self.source, node)
