"""Writes runtime-c/outline.json: what each file of the runtime includes, defines, keeps on the stack and calls.

`emit` must work with no compiler, so it reads this outline instead of the C. fieldgen/emitter/runtime/outline.py
describes the format. Run `python -m tools.outline` after a change to runtime-c/; a test fails until then.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from fieldgen.emitter.runtime.outline import INDIRECT, OUTLINE, Expression, Item
from fieldgen.support.locations import RUNTIME
from tools.c_syntax import DEFINES_FUNCTIONS, descendants, field, parse

# A cipher's primitive in C states its own stack, as one in assembly does.
_PATTERNS = ("shared/fg_*", "curves/fg_*", "pairings/fg_*", "ciphers/*.inc", "ciphers/fg_blocks.c")
_NAME = r"(?:\w*NAME|G|E)\(\w+\)|[A-Za-z_]\w*"
_NOT_CALLS = re.compile(r"if|for|while|switch|return|sizeof|offsetof|volatile|UINT\d+_C|__\w+")
_INLINE = "FG_(?:ALWAYS_)?INLINE"
_DECLARES = r"\b(?:unsigned|uint8_t) \*?\w+ ="
_CONDITIONALS = ("preproc_if", "preproc_ifdef", "preproc_elif")
_FIXED_SIZES = {"char": 1, "int8_t": 1, "uint8_t": 1, "uint16_t": 2, "uint32_t": 4}
_NO_LONGER_THAN_A_POINTER = ("int", "unsigned", "size_t")
# Variables of these types are part of what every frame is allowed.
_SCALARS = re.compile(r"u?int\w*|unsigned|char|size_t|fg_(\w*word|status|rom)|step_kind")
_HOLDS_A_FUNCTION = ["fg_sha2"]  # the address of a constant that names a kernel


def _without_comments(text: str) -> str:
    return re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\\\n', " ", text, flags=re.S)


def _with_functions_spelled_out(text: str) -> str:
    """Replaces each use of a macro that defines functions, if that macro is in the same file."""
    while definition := re.search(DEFINES_FUNCTIONS, text, re.M):
        name, parameters, body = re.findall(r"#define (\w+)\((.*?)\)(.*)", definition[0], re.S)[0]
        text = text.replace(definition[0], "")
        for use in re.finditer(rf"^{name}\((.*)\)$", text, re.M):
            copy = re.sub(r" *\\$", "", body, flags=re.M)
            for parameter, argument in zip(parameters.split(", "), use[1].split(", "), strict=True):
                copy = re.sub(rf"\b{parameter}\b", argument, copy)
            text = text.replace(use[0], copy.replace("##", ""))
    return text


@dataclass
class _File:
    source: str
    pointer_types: Collection[str]  # of the parameters that hand a function's address on
    addressable: Collection[str]  # the names that may stand for a function
    inlined: Collection[str]
    helpers: Collection[str]  # the functions that may be inlined

    def items(self, nodes: Iterable[Node]) -> list[Item]:
        return [item for node in nodes for item in self._items(node)]

    def _items(self, node: Node) -> Iterator[Item]:
        match node.type:
            case "preproc_include" if (path := self._text(field(node, "path"))).startswith('"'):
                yield ["include", path.strip('"')]
            case "preproc_def" | "preproc_function_def":
                yield self._macro(node)
            case "preproc_call" if self._text(node).startswith("#undef"):
                yield ["undef", self._text(node).split()[1]]
            case kind if kind in _CONDITIONALS:
                condition, then, otherwise = self._branches(node)
                yield ["if", condition, self.items(then), self.items(otherwise)]
            case "type_definition":
                for declarator in node.children_by_field_name("declarator"):
                    if declarator.type == "type_identifier" and not self._is_forward(field(node, "type")):
                        yield ["type", self._text(declarator), self._size(field(node, "type"))]
            case "struct_specifier":
                yield ["type", self._text(field(node, "name")), self._size(node)]
            case "declaration" if (declarator := field(node, "declarator")).type == "init_declarator":
                yield from self._constant(node, declarator)
            case "function_definition":
                yield self._function(node)

    def _branches(self, node: Node) -> tuple[Expression, list[Node], list[Node]]:
        if node.type == "preproc_ifdef":
            head = field(node, "name")
            condition: Expression = ["defined", self._text(head)]
            condition = ["!", condition] if self._text(node).startswith("#ifndef") else condition
        else:
            condition = self._expression(head := field(node, "condition"))
        alternative = node.child_by_field_name("alternative")
        then = [child for child in node.named_children if child not in (head, alternative)]
        if not alternative:
            return condition, then, []
        return condition, then, alternative.named_children if alternative.type == "preproc_else" else [alternative]

    def _macro(self, node: Node) -> Item:
        # The parser ends a macro's value at a comment, so the text is taken up to the end of the line.
        line = re.match(r"(?:.*\\\n)*.*", self.source[node.start_byte :])
        assert line
        name, listed, body = re.findall(r"#define (\w+)(?:\((.*?)\))?(.*)", _without_comments(line[0]), re.S)[0]
        parameters, body = re.findall(r"\w+", listed), body.strip()
        macro: dict[str, object] = {"parameters": parameters}
        if pasted := re.fullmatch(r"(?:(\w+)##)?name", body) if name in ("G", "E") else None:
            macro = {"prefix": pasted[1] or ""}
        else:
            macro |= self._references(body, parameters)
            if declared := re.findall(_DECLARES, body):
                macro["variables"] = len(declared)
            if (value := self._value(body)) is not None:
                macro["value"] = value
        return ["define", name, {key: value for key, value in macro.items() if value != []}]

    def _value(self, text: str) -> Expression | None:
        """None, unless the text is a constant expression."""
        file = _File(f"int value = {text};", (), (), (), ())
        root = parse(file.source)
        if root.has_error or len(root.named_children) > 1 or field(root.children[0], "declarator").type == "identifier":
            return None
        try:
            return file._expression(field(field(root.children[0], "declarator"), "value"))
        except ValueError:
            return None

    def _constant(self, node: Node, declarator: Node) -> Iterator[Item]:
        name, value = self._declared(declarator), field(declarator, "value")
        if addresses := self._references(self._text(value), [])["addresses"]:
            # A call through a constant's pointer is a call of the function that it names, with no frame between.
            yield ["function", name, {"inlining": "always"}, [["calls", *addresses]]]
        elif value.type == "string_literal":
            yield ["type", name, len(self._text(value).strip('"')) + 1]

    def _function(self, node: Node) -> Item:
        declarator, body = field(node, "declarator"), field(node, "body")
        if body.has_error:
            raise ValueError(f"{self._declared(declarator)} cannot be parsed; hide its macros in tools/c_syntax.py")
        head = self.source[self.source.rfind("\n", 0, node.start_byte) : body.start_byte]
        traits: dict[str, object] = {}
        if re.search(_INLINE, head):
            traits["inlining"] = "always"
        elif "FG_NOINLINE" in head:
            traits["inlining"] = "never"
        parameters = [each for each in descendants(declarator) if each.type == "parameter_declaration"]
        if any(self._text(field(each, "type")) in self.pointer_types for each in parameters):
            traits["takes_address"] = True
        declarations = (each for each in descendants(body) if each.type == "declaration")
        declarators = [d for each in (*parameters, *declarations) for d in each.children_by_field_name("declarator")]
        variables = [self._declared(each) for each in declarators]
        arrays = [array for each in descendants(body) if each.type == "declaration" for array in self._arrays(each)]
        traits["variables"] = len(variables) - len(arrays)
        return ["function", self._declared(declarator), traits, self._statements(body.named_children, variables, body)]

    def _statements(self, nodes: list[Node], variables: Collection[str], whole: Node | None = None) -> list[Item]:
        """The calls are read from the text, since some macros had to be hidden from the parser."""
        if not nodes:
            return []
        start, end = (whole or nodes[0]).start_byte, (whole or nodes[-1]).end_byte
        items, conditionals, text, pending = list[Item](), list[Item](), self.source[start:end], [*nodes]
        for node in pending:  # which grows as it goes
            if node.type in _CONDITIONALS:
                condition, *branches = self._branches(node)
                conditionals.append(["if", condition, *(self._statements(each, variables) for each in branches)])
                text = text.replace(self._text(node), "")
            else:
                items += (["array", size, *self._over_before(name, node)] for name, size in self._arrays(node))
                pending += node.named_children
        items += (["unreached", name] for name in re.findall(r"FG_NEVER_REACHES\((\w+)\)", text))
        items += ([key, *names] for key, names in self._references(text, variables).items() if names)
        return items + conditionals

    def _over_before(self, array: str, declaration: Node) -> list[str]:
        """The helpers that have returned for good before the array is first named, so that it can take their slots."""
        assert declaration.parent
        if not array or "=" in self._text(declaration):
            return []
        texts = [self._text(each) for each in declaration.parent.named_children if each != declaration]
        first = next((index for index, text in enumerate(texts) if re.search(rf"\b{array}\b", text)), 0)
        before, after = ({*re.findall(r"(\w+)\(", " ".join(part))} for part in (texts[:first], texts[first:]))
        return sorted(before.intersection(self.helpers) - after)

    def _arrays(self, node: Node) -> Iterator[tuple[str, Expression]]:
        """The names and sizes of the arrays and structs that it declares."""
        if node.type == "expression_statement" and (found := re.match(r"FG_FETCH_BUFFER\((.*)\);", self._text(node))):
            name, _, count = found[1].rstrip("]").partition("[")
            size = _size_of(name)
            yield "", ["*", "FG_HAS_PROGRAM_SPACE", ["*", size, self._value(count)] if count else size]
        if node.type == "declaration":
            is_scalar = _SCALARS.fullmatch(self._text(field(node, "type")))
            for declarator in node.children_by_field_name("declarator"):
                bare = field(declarator, "declarator") if declarator.type == "init_declarator" else declarator
                if bare.type == "array_declarator" or (bare.type == "identifier" and not is_scalar):
                    yield self._declared(declarator), self._declared_size(field(node, "type"), declarator)

    def _references(self, text: str, variables: Collection[str]) -> dict[str, list[str]]:
        calls, addresses = [], set()
        for member, name, called in re.findall(rf"(->|\.|\b)({_NAME})(\s*\()?", _without_comments(text)):
            is_variable = member or name in variables
            if called and not _NOT_CALLS.fullmatch(name):
                calls.append(INDIRECT if is_variable else name)
            elif not is_variable and name in self.addressable:
                addresses.add(name)
        # Each copy of inlined code has its own variables, so only such a callee is listed once for each call.
        calls = [name for index, name in enumerate(calls) if name in self.inlined or name not in calls[:index]]
        return {"calls": sorted(calls), "addresses": sorted(addresses)}

    def _declared(self, declarator: Node) -> str:
        return self._text(next(each for each in descendants(declarator) if each.type.endswith("identifier")))

    def _declared_size(self, type: Node, declarator: Node, initialiser: Node | None = None) -> Expression:
        match declarator.type:
            case "init_declarator":
                return self._declared_size(type, field(declarator, "declarator"), field(declarator, "value"))
            case "pointer_declarator" | "function_declarator":
                return _size_of("void *")
            case "array_declarator":
                length = declarator.child_by_field_name("size")
                assert length or initialiser
                count = self._expression(length) if length else initialiser and initialiser.named_child_count
                each = self._declared_size(type, field(declarator, "declarator"))
                return count if each == 1 else ["*", count, each]
        return self._size(type)

    def _is_forward(self, type: Node) -> bool:
        return type.type == "struct_specifier" and not type.child_by_field_name("body")

    def _size(self, type: Node) -> Expression:
        if type.type == "enum_specifier":
            return _size_of("void *")
        if type.type not in ("struct_specifier", "union_specifier"):
            return _size_of(self._text(type))
        return [type.type.removesuffix("_specifier"), *self._members(field(type, "body").named_children)]

    def _members(self, nodes: Iterable[Node]) -> Iterator[Expression]:
        for node in nodes:
            if node.type in _CONDITIONALS:
                condition, *branches = self._branches(node)
                yield ["?", condition, *(["struct", *self._members(each)] for each in branches)]
            elif node.type == "field_declaration":
                declarators = node.children_by_field_name("declarator")
                yield from (self._declared_size(field(node, "type"), each) for each in declarators)

    def _expression(self, node: Node) -> Expression:
        text, operands = self._text(node), [child for child in node.named_children if child.type != "comment"]
        match node.type:
            case "number_literal":
                return int(text.rstrip("uUlL"), 0)
            case "identifier":
                return 0 if text.startswith("_") else text  # what only some compilers define
            case "parenthesized_expression":
                return self._expression(operands[0])
            case "preproc_defined":
                return ["defined", self._text(operands[0])]
            case "sizeof_expression" if named := re.fullmatch(rf"sizeof\(({_NAME})\)", text):
                return _size_of(named[1])
            case "unary_expression" if text[0] == "!":
                return ["!", self._expression(operands[0])]
            case "binary_expression":
                return [self._text(field(node, "operator")), *map(self._expression, operands)]
            case "conditional_expression":
                return ["?", *map(self._expression, operands)]
            case "call_expression" if operands[0].type == "identifier" and self._text(operands[0]).isupper():
                return ["expand", self._text(operands[0]), *map(self._expression, operands[1].named_children)]
        raise ValueError(f"`{text}` is not a constant expression that {__name__} knows")

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte]


def _size_of(type: str) -> Expression:
    return _FIXED_SIZES.get(type) or ["sizeof", "void *" if type in _NO_LONGER_THAN_A_POINTER else type]


def _addressable(sources: Iterable[str]) -> set[str]:
    """The functions and kernels, and the constants and macros that name one without calling it."""
    text = _without_comments("\n".join(sources))
    names = {*re.findall(r"^\w[^\n=;(]*?(\w+)\([^;{]*\)\n\{", text, re.M), *re.findall(r"fg_kernel_\w+", text)}
    constants = re.findall(r"(\w+) FG_TABLE\(\w+\) = (.*)", text)
    for name, value in (*constants, *re.findall(r"^#define (\w+) (.*)", text, re.M)):
        if names & {*re.findall(r"\w+", value)}:
            names.add(name)
    return names


def _inlined(everything: str) -> set[str]:
    """The functions that are always inlined, and the macros that declare variables."""
    names = set[str]()
    for name, body in re.findall(r"^#define (\w+)\((.*)", _without_comments(everything), re.M):
        if re.search(_DECLARES, body) or names & {*re.findall(r"\w+", body)}:
            names.add(name)
    return names | {*re.findall(rf"^{_INLINE} .*?(\w+)\(", everything, re.M)}


def _needs(source: str, everything: str) -> list[str]:
    """The macros that it uses, and that no file of the runtime defines."""
    names = {*re.findall(r"\b(?!FG_)[A-Z][A-Z_0-9]+\b", _without_comments(source))}
    return sorted(name for name in names if not re.search(rf"#define {name}\b", everything))


def _lines(items: list[Item], depth: int) -> str:
    """One item a line, so that a change shows clearly in a diff."""

    def line(item: Item) -> str:
        if item[0] != "if":
            return json.dumps(item)
        return f'["if", {json.dumps(item[1])}, {_lines(item[2], depth + 1)}, {_lines(item[3], depth + 1)}]'

    return "[" + ",".join(f"\n{' ' * depth}{line(item)}" for item in items) + "]"


def outline() -> str:
    paths = sorted((path for pattern in _PATTERNS for path in RUNTIME.glob(pattern)), key=lambda path: path.as_posix())
    sources = {path: _with_functions_spelled_out(path.read_text("utf-8")) for path in paths}
    everything, addressable = "\n".join(sources.values()), _addressable(sources.values())
    pointer_types = re.findall(r"^typedef \w+ (\w+)\(", everything, re.M) + _HOLDS_A_FUNCTION
    inlined = _inlined(everything)
    helpers = re.findall(r"^FG_HELPER .*?(\w+)\(", everything, re.M)
    files = []
    for path, source in sources.items():
        plain = re.sub(r"#ifdef __cplusplus\n.*\n#endif|FG_MUST_USE", "", source)
        items = _File(plain, pointer_types, addressable, inlined, helpers).items(parse(plain).named_children)
        items = [["needs", *_needs(source, everything)], *items]
        files.append(f'"{path.parent.name}/{path.name}": {_lines(items, 1)}')
    return "{\n" + ",\n".join(files) + "\n}\n"


if __name__ == "__main__":
    OUTLINE.write_text(outline(), "utf-8")
