"""Preprocesses the runtime's C for one set: which files it includes, and what each function declares and calls.

`emit` has no compiler, so this reads runtime-c/outline.json, which `python -m tools.outline` extracts from the C.
Each file there is a list of items, each named by its first member:

    ["include", file]    ["if", condition, items, other items]    ["needs", macros of the set's source...]
    ["define", name, {parameters, value, variables, calls, addresses, prefix}]    ["undef", name]
    ["function", name, {inlining, variables, takes_address}, items]    ["type", name, size]

A function's items are "if", ["array", size, callees...], and lists of names: "calls", "addresses" and "unreached".
An expression is a number, a macro's name, or a list of an operator and its operands.
"""

import json
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from fieldgen.support.locations import RUNTIME

OUTLINE = RUNTIME / "outline.json"
INDIRECT = "*"  # among a function's callees, for a call through a pointer

Expression = int | str | list[Any]
Item = list[Any]

_OPERATORS: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    "==": operator.eq,
    "!": operator.not_,
    "union": max,
}


class Array(NamedTuple):
    """An array or a struct on a function's stack."""

    size: Expression
    follows: list[str]  # the callees that are over before it is first used


class CFunction(NamedTuple):
    arrays: list[Array]
    calls: Mapping[str, int]  # how often, which is exact only for a callee that is always inlined
    addresses: frozenset[str] = frozenset()  # the functions that it passes by pointer
    unreached: frozenset[str] = frozenset()  # those that it states its callees never get to
    variables: int = 0  # its parameters, and the variables that are not among its arrays
    takes_address: bool = False  # whether its caller may pass it one
    inlining: Literal["always", "allowed", "never"] = "allowed"


def evaluate(expression: Expression, value_of: Callable[[str], int]) -> int:
    """`value_of` gives the set's macros, and the sizes of its types under names such as "sizeof(fe)"."""
    if not isinstance(expression, list):
        return value_of(expression) if isinstance(expression, str) else expression
    kind, *operands = expression
    values = (evaluate(operand, value_of) for operand in operands)
    match kind:
        case "&&":
            return all(values)
        case "||":
            return any(values)
        case "?":
            return evaluate(operands[1 if next(values) else 2], value_of)
        case "struct":
            alignment = value_of("sizeof(fg_word)")
            return sum(size + -size % alignment for size in values)
    return _OPERATORS[kind](*values)


@dataclass(eq=False)
class Unit:
    """A translation unit. What it calls and does not define is for the set's source or the assembly to give."""

    switches: Mapping[str, int]  # the macros that conditions may test
    files: list[str] = field(default_factory=list)  # within runtime-c/
    needs: set[str] = field(default_factory=set)  # the macros and constants that they name and do not define
    functions: dict[str, CFunction] = field(default_factory=dict)
    types: dict[str, Expression] = field(default_factory=dict)  # their sizes
    _macros: dict[str, dict[str, Any]] = field(default_factory=dict)

    def includes(self, name: str) -> bool:
        """Whether fg_NAME.inc is among its files."""
        return _paths().get(f"fg_{name}.inc") in self.files

    @cached_property
    def callees(self) -> set[str]:
        return {name for function in self.functions.values() for name in function.calls}

    @cached_property
    def linked(self) -> dict[str, "Unit"]:
        """The source that defines each shared function. These are the .c files of the folders that it draws on."""
        folders = {file.partition("/")[0] for file in self.files}
        sources = (name for name, path in _paths().items() if name.endswith(".c") and path.partition("/")[0] in folders)
        of_target = {name: value for name, value in self.switches.items() if name.startswith(("FG_", "__"))}
        units = (preprocess([name], of_target) for name in sources)
        return {name: unit for unit in units for name in unit.functions}

    def texts(self) -> dict[str, str]:
        return {file.partition("/")[2]: (RUNTIME / file).read_text(encoding="utf-8") for file in self.files}

    def function(self, items: Iterable[Item], variables: int = 0, **traits: Any) -> CFunction:
        """With its macros expanded, as they stand now."""
        arrays, found = [], {kind: list[str]() for kind in ("calls", "addresses", "unreached")}

        def refer(kind: str, name: str, expanding: tuple[str, ...] = ()) -> None:
            nonlocal variables
            name = self._pasted(name)
            if name not in self._macros or name in expanding:
                found[kind].append(name)
            elif self._is_alias(name):
                refer(kind, self._macros[name]["value"], (*expanding, name))
            else:
                variables += self._macros[name].get("variables", 0)
                for inner_kind in found:
                    for inner in self._macros[name].get(inner_kind, ()):
                        refer(inner_kind, inner, (*expanding, name))

        for kind, *rest in self._active(items):
            if kind == "array":
                arrays.append(Array(self._expanded(rest[0], {}), rest[1:]))
            else:
                for name in rest:
                    refer(kind, name)
        calls, addresses, unreached = found.values()
        return CFunction(arrays, Counter(calls), frozenset(addresses), frozenset(unreached), variables, **traits)

    def include(self, name: str) -> None:
        if not (path := _paths().get(name)):
            return  # It is generated, or has only the marks of the stack, which stack.py knows.
        if path not in self.files:
            self.files.append(path)
        for item in self._active(_outline()[path]):
            match item:
                case ["include", other]:
                    self.include(other)
                case ["needs", *macros]:
                    self.needs.update(macros)
                case ["define", macro, definition]:
                    self._macros[macro] = definition
                case ["undef", macro]:
                    self._macros.pop(macro, None)
                case ["type", type, size]:
                    self.types[type] = self._expanded(size, {})
                case ["function", function, traits, body]:
                    self.functions[self._pasted(function)] = self.function(body, **traits)

    def _active(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if item[0] == "if":
                holds = evaluate(self._expanded(item[1], {}), self.switches.__getitem__)
                yield from self._active(item[2] if holds else item[3])
            else:
                yield item

    def _is_alias(self, name: str) -> bool:
        macro = self._macros.get(name, {})
        return "parameters" not in macro and isinstance(macro.get("value"), str)

    def _pasted(self, name: str) -> str:
        """G(point) is twist_point, where G has that prefix."""
        macro, _, rest = name.partition("(")
        return str(self._macros[macro]["prefix"] + rest[:-1]) if rest and macro in self._macros else name

    def _expanded(self, expression: Expression, arguments: Mapping[str, Expression]) -> Expression:
        """In terms of only the set's own macros and types."""
        match expression:
            case str(name) if name in arguments:
                return arguments[name]
            case str(name) if name in self._macros:
                return self._expanded(self._macros[name]["value"], {})
            case ["defined", name]:
                return name in self._macros or bool(self.switches.get(name))
            case ["sizeof", name]:
                name = self._macros[name]["value"] if self._is_alias(name) else self._pasted(name)
                return self.types.get(name, f"sizeof({name})")
            case ["expand", name, *given]:
                macro, values = self._macros[name], (self._expanded(each, arguments) for each in given)
                return self._expanded(macro["value"], dict(zip(macro["parameters"], values, strict=True)))
            case [kind, *operands]:
                return [kind, *(self._expanded(operand, arguments) for operand in operands)]
        return expression


def preprocess(files: Iterable[str], switches: Mapping[str, int]) -> Unit:
    """Of a source that includes these files. The result is shared, and must not be changed."""
    return _preprocess(tuple(files), tuple(switches.items()))


@cache
def _preprocess(files: tuple[str, ...], switches: tuple[tuple[str, int], ...]) -> Unit:
    unit = Unit(dict(switches))
    for name in files:
        unit.include(name)
    return unit


@cache
def _outline() -> dict[str, list[Item]]:
    return dict(json.loads(OUTLINE.read_bytes()))


@cache
def _paths() -> dict[str, str]:
    return {path.partition("/")[2]: path for path in _outline()}
