"""Turns a formula that stays in C into a trace. Its body may hold only declarations and calls."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.interface.manifest import SetEntry
from fieldgen.proof.c_source import CSource, Initialiser, text_of
from fieldgen.proof.declarations import protocol_types
from fieldgen.proof.formulas.trace import Constant, Flag, Invocation, Operand, Parameter, Place, Span, Step, Trace
from fieldgen.proof.formulas.trial import FE2_INV, FE2_IS_ZERO, FETCH, FLIP
from fieldgen.proof.verdicts import NotProved

_ELEMENT, _PAIR, _WIDE = Extent(1, "elements"), Extent(2, "elements"), Extent(1, "wides")
_BOOKKEEPING = re.compile(r"(fg_mark|FG_NO_STACK) \( stack \) ;|FG_FETCH_BUFFER \( \w+ \) ;")
_DECLARATION = re.compile(r"(\w+) (\w+(?: , \w+)*) ;")
_CALL = re.compile(r"(?:(\w+) = )?(\w+) \( ((?:FG_FETCH \([^()]*\)|[^()])*) \) ;")
_PARAMETER = re.compile(r"(?:const )?(\w+) (\* )?(\w+)")
_SELECTOR = re.compile(r"(?: (?:\.|- >) (\w+)|^(?= \[))(?: \[ (0|[1-9]\d*) \])?")
_FETCH = re.compile(r"FG_FETCH \( (\w+)(?: \[ (0|[1-9]\d*) \])? \)")
_STRUCT = re.compile(r"struct \{ (\w+) (?:(\w+) \[ ([1-9]\d*) \]|(\w+(?: , \w+)*)) ; \}")
# The helpers of the runtime's C that formulas call, with what each pointer leads to. None is a flag.
_HELPERS: dict[str, tuple[Extent | None, ...]] = {
    "fe_copy": (_ELEMENT, _ELEMENT),
    "wide_copy": (_WIDE, _WIDE),
    "fe_flip": (_ELEMENT, None),
    "fe2_copy": (_PAIR, _PAIR),
    "fe2_zero": (_PAIR,),
    "fe2_one": (_PAIR,),
    "fe2_is_zero": (_PAIR,),
    "fe2_cmov": (_PAIR, _PAIR, None),
    "fe2_unless_zero": (_PAIR,) * 4,
    "fe2_inv": (_PAIR, _PAIR),  # a formula, but its result is much shorter as an inverse than as a quotient
}
_DEEPEST_TYPE = 8


class _Type(NamedTuple):
    extent: Extent
    member: "_Type | None" = None
    selectors: tuple[tuple[str, str], ...] = ()  # each member's name, and its index if it is an array's

    def joined(self, selectors: list[tuple[str, str]]) -> "_Type":
        """The struct or array with such a member for each selector."""
        return _Type(self.extent._replace(length=self.extent.length * len(selectors)), self, tuple(selectors))


@dataclass
class CFormulas:
    source: CSource
    entry: SetEntry
    word_bits: int
    field_function: Callable[[str], Function | None]  # the proved one that has this symbol
    require_proved: Callable[[str], None]  # of another formula

    def trace(self, name: str) -> Trace:
        return _Reader(self).trace(name)

    def elements(self, name: str, index: int | None = None) -> list[int]:
        """What a constant stands for."""
        found = self.source.objects.get(name)
        if not found or not found.is_table or found.type.endswith("[]") == (index is None):
            raise NotProved(f"the C has no constant {name} of the right type")
        size = self.entry.element_bytes * 8 // self.word_bits
        length, words = self.type(found.type.removesuffix("[]")).extent.length * size, [*_flat(found.value, size)]
        words = words if index is None else words[index * length : (index + 1) * length]
        if len(words) != length or not all(0 <= word < 1 << self.word_bits for word in words):
            raise NotProved(f"{name} is not written out word by word")
        stored = [
            sum(w << self.word_bits * i for i, w in enumerate(words[at:][:size])) for at in range(0, length, size)
        ]
        if max(stored) >= self.entry.storage.bound:
            raise NotProved(f"{name} is not a valid element")
        return [self.entry.storage.meaning(Kind.IN, value) for value in stored]

    def type(self, name: str, depth: int = 0) -> _Type:
        prefix = self.entry.prefix
        if name in (f"{prefix}fe", f"{prefix}wide"):
            return _Type(_WIDE if name.endswith("wide") else _ELEMENT)
        public = {prefix + short: " ".join(re.findall(r"\w+|\S", body)) for short, body in protocol_types(self.entry)}
        body = (self.source.types | public).get(name)
        if body is None or depth > _DEEPEST_TYPE:
            raise NotProved(f"{name} is not a type of elements")
        if not (struct := _STRUCT.fullmatch(body)):
            return self.type(body, depth + 1)
        member, array, length, names = self.type(struct[1], depth + 1), *struct.groups()[1:]
        selectors = [(array, str(i)) for i in range(int(length))] if array else [(n, "") for n in names.split(" , ")]
        return member.joined(selectors)


def _flat(value: Initialiser, size: int) -> Iterator[int]:
    """C fills a short list with zeros, so each list of words must be whole."""
    if isinstance(value, list) and len(value) == size and all(isinstance(word, int) for word in value):
        yield from value  # type: ignore[misc]
    elif isinstance(value, list) and value:
        for each in value:
            yield from _flat(each, size)
    else:
        raise NotProved("a constant is not written out word by word")


class _Reader:
    def __init__(self, formulas: CFormulas) -> None:
        self._formulas, self._source = formulas, formulas.source
        self._types: dict[str, _Type | None] = {}  # of the variables; None for a flag
        self._pointers: set[str] = set()
        self._steps: list[Step | Invocation] = []

    def trace(self, name: str) -> Trace:
        definition, parameters = self._source.functions[name], []
        declarator, body = (definition.child_by_field_name(part) for part in ("declarator", "body"))
        assert body
        for text in text_of(declarator).removeprefix(f"{name} ( ").removesuffix(" )").split(" , "):
            if text != "fg_stack * stack":
                if not (found := _PARAMETER.fullmatch(text)) or bool(found[2]) == (found[1] == "int"):
                    raise NotProved(f"`{text}` is neither a flag nor a pointer to elements")
                type = self._declare(found[1], found[3])
                if type and (indices := re.findall(rf"& {found[3]} \[ (\d\d?) \]", text_of(body))):
                    type = self._types[found[3]] = type.joined(
                        [("", str(i)) for i in range(max(map(int, indices)) + 1)]
                    )
                self._pointers |= {found[3]} if type else set()
                parameters.append(Parameter(found[3], type.extent if type else None))
        for statement in map(text_of, body.children[1:-1]):
            if found := _DECLARATION.fullmatch(statement):
                for variable in found[2].split(" , "):
                    self._declare(found[1], variable)
            elif not _BOOKKEEPING.fullmatch(statement):
                self._call(statement)
        return Trace(parameters, self._steps)

    def _declare(self, type: str, name: str) -> _Type | None:
        if name in self._types or name in self._source.macros or name in self._source.objects:
            raise NotProved(f"{name} has two meanings")
        self._types[name] = None if type == "int" else self._formulas.type(type)
        return self._types[name]

    def _call(self, statement: str) -> None:
        # Where constants are fetched from flash, they share one buffer.
        if not (found := _CALL.fullmatch(statement)) or statement.count("FG_FETCH") > 1:
            raise NotProved(f"`{statement}` is not a plain call")
        arguments, callee = [*map(self._argument, found[3].split(" , "))], self._source.callee(found[2])
        if found[1] and self._types.get(found[1], True) is not None:
            raise NotProved(f"{found[1]} is no flag")
        returned = (Flag(found[1]),) if found[1] else ()
        name = callee.removeprefix(f"{self._formulas.entry.prefix}formula_")
        shapes = tuple(x.extent if isinstance(x, Span) else None for x in arguments)
        if function := self._formulas.field_function(callee):
            self._call_field(function, arguments, returned)
        elif _HELPERS.get(name) == shapes and (name == "fe2_inv" or name not in self._source.functions):
            self._call_helper(name, [_members(x) for x in arguments], returned)
        elif (
            returned
            or any(isinstance(x, int) for x in arguments)
            or (name == callee) != (name in self._source.functions)
        ):
            raise NotProved(f"`{statement}` calls nothing that is proved")
        else:
            self._steps.append(Invocation(name, tuple(x for x in arguments if not isinstance(x, int))))

    def _call_field(self, function: Function, arguments: list[Span | Flag | int], returned: tuple[Flag, ...]) -> None:
        kinds = [*function.parameters.values()]
        wanted = [_WIDE if kind.is_wide else _ELEMENT if kind.is_element else None for kind in kinds]
        is_for_c = not function.is_bare and not any(kind.is_loose for kind in kinds)
        shapes = [x.extent if isinstance(x, Span) else None for x in arguments]
        if wanted != shapes or not is_for_c or bool(returned) != (function.returns != "void"):
            raise NotProved(f"it does not call {function.name} as its contract asks")
        passed = [(kind, _members(x)[0]) for kind, x in zip(kinds, arguments, strict=True)]
        results = (x for kind, x in passed if kind.is_writable and isinstance(x, Place))
        self._steps.append(Step(function, (*results, *returned), tuple(x for kind, x in passed if kind.is_input)))

    def _call_helper(self, name: str, arguments: list[tuple[Operand, ...]], returned: tuple[Flag, ...]) -> None:
        if bool(returned) != (name == "fe2_is_zero"):
            raise NotProved(f"it takes a result from {name}, or drops one")
        r = tuple(place for place in arguments[0] if isinstance(place, Place))
        match name.partition("_")[2], arguments[1:]:
            case "copy", [a]:
                self._steps.append(Step(fn.COPY, r, a))
            case "zero" | "one" as value, []:
                self._steps.append(Step(fn.COPY, r, (Constant(int(value == "one")), Constant(0))))
            case "is_zero", []:
                self._steps.append(Step(FE2_IS_ZERO, returned, r))
            case "flip", [flag]:
                self._steps.append(Step(FLIP, r, (*r, *flag)))
            case "inv", [a]:
                self._formulas.require_proved(name)
                self._steps.append(Step(FE2_INV, r, a))
            case "cmov", [a, flag]:
                self._steps += (Step(fn.CMOV, (x,), (x, y, *flag)) for x, y in zip(r, a, strict=True))
            case _, [a, test, otherwise]:
                chosen, is_zero = (Place("the choice"), Place("the choice", 1)), Flag("the test")
                self._steps.append(Step(FE2_IS_ZERO, (is_zero,), test))
                self._steps += (
                    Step(fn.CMOV, (x,), (y, z, is_zero)) for x, y, z in zip(chosen, a, otherwise, strict=True)
                )
                self._steps.append(Step(fn.COPY, r, chosen))

    def _argument(self, text: str) -> Span | Flag | int:
        if text in self._source.numbers and 0 <= self._source.numbers[text] < 1 << 32:
            return self._source.numbers[text]
        if self._types.get(text, True) is None:
            return Flag(text)
        if fetch := _FETCH.fullmatch(text):
            values = self._formulas.elements(fetch[1], int(fetch[2]) if fetch[2] else None)
            span = Span(Place(f"constant {len(self._steps)}"), Extent(len(values), "elements"))
            self._steps.append(Step(FETCH, _members(span), tuple(map(Constant, values))))  # type: ignore[arg-type]
            return span
        variable, _, path = text.removeprefix("& ").partition(" ")
        type, start, selectors = self._types.get(variable), 0, _SELECTOR.findall(path := path and f" {path}")
        is_address = text.startswith("& ") == (bool(path) or variable not in self._pointers)
        for selector in selectors:
            if not (type and type.member and selector in type.selectors):
                raise NotProved(f"`{text}` names no member")
            start += type.selectors.index(selector) * type.member.extent.length
            type = type.member
        if not type or not is_address or _SELECTOR.sub("", path):
            raise NotProved(f"`{text}` is not the address of a variable or of a member")
        return Span(Place(variable, start), type.extent)


def _members(argument: Span | Flag | int) -> tuple[Operand, ...]:
    if not isinstance(argument, Span):
        return (argument,)
    (variable, start), extent = argument
    return tuple(Place(variable, start + index) for index in range(extent.length))
