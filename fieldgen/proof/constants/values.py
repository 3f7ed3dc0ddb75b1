"""What an object of the C must be, and the means to compare its initialiser with that."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from fieldgen.interface.functions import Kind
from fieldgen.interface.storage import Storage
from fieldgen.proof.c_source import CSource, Initialised, Initialiser
from fieldgen.proof.verdicts import NotProved, Outcome, Refuted, Verdict

# An element of a field, or the members of a struct or an array of them.
Elements = int | Sequence["Elements"]


class Value(NamedTuple):
    """An initialiser or a part of one. Its place, such as COMB[3][1], counts the members of structs too."""

    place: str
    content: Initialiser

    def members(self, count: int | None = None) -> list["Value"]:
        if not isinstance(self.content, list):
            raise NotProved(f"{self.place} is not a list in braces")
        if count is not None and len(self.content) != count:
            raise Refuted(f"{self.place} has the length {len(self.content)}, and must have {count}")
        return [Value(f"{self.place}[{index}]", member) for index, member in enumerate(self.content)]

    def number(self, allowed: range) -> int:
        if not isinstance(self.content, int):
            raise NotProved(f"{self.place} is not a plain integer")
        if self.content not in allowed:
            raise Refuted(f"{self.place} is {self.content}, and must be from {allowed[0]} to {allowed[-1]}")
        return self.content

    def numbers(self, allowed: range, count: int | None = None) -> list[int]:
        return [member.number(allowed) for member in self.members(count)]

    def require(self, holds: bool, meaning: str) -> None:
        if not holds:
            raise Refuted(f"{self.place} is not {meaning}")


@dataclass(frozen=True)
class Specification:
    type: str
    meaning: str
    check: Callable[[Value], object]  # It raises `Refuted` or `NotProved`.

    def checked(self, name: str, found: Initialised) -> str:
        if found.type != self.type or not found.is_table:
            raise NotProved(f"{name} is not declared as a const {self.type} with FG_TABLE")
        self.check(Value(name, found.value))
        return self.meaning


def verdict_of(check: Callable[[], str]) -> Verdict:
    """The check says what it proved, or raises its failure."""
    try:
        return Verdict(Outcome.PROVED, check())
    except (NotProved, Refuted) as failure:
        return Verdict.of(failure)


def object_verdicts(
    source: CSource, known: Mapping[str, Specification], needed: Iterable[str]
) -> Iterator[tuple[str, Verdict]]:
    """For each object that the source has or needs, by its name in C."""
    for name in dict.fromkeys([*source.objects, *needed]):
        if name not in source.objects:
            yield name, Verdict(Outcome.NOT_PROVED, f"{name} is missing, and the C needs it")
        elif name not in known:
            yield name, Verdict(Outcome.NOT_PROVED, f"nothing specifies what {name} must be")
        else:
            yield name, verdict_of(partial(known[name].checked, name, source.objects[name]))


@dataclass(frozen=True)
class Field:
    """A field as C sees it: an element is a struct that holds an array of words."""

    storage: Storage
    word_bits: int

    @property
    def words(self) -> int:
        return 8 * self.storage.element_bytes // self.word_bits

    def words_in(self, value: Value) -> list[int]:
        return value.members(1)[0].numbers(range(1 << self.word_bits), self.words)

    def joined(self, words: Sequence[int]) -> int:
        return sum(word << self.word_bits * index for index, word in enumerate(words))

    def integer(self, value: Value) -> int:
        """For a struct whose words hold a plain number, and not an element in the field's form."""
        return self.joined(self.words_in(value))

    def meaning(self, value: Value, words: Sequence[int]) -> int:
        content = self.joined(words)
        value.require(content < self.storage.bound, "below the bound of the field's elements")
        return self.storage.meaning(Kind.IN, content)

    def element(self, value: Value) -> int:
        return self.meaning(value, self.words_in(value))

    def compare(self, value: Value, expected: Elements) -> None:
        if isinstance(expected, Sequence):
            for member, wanted in zip(value.members(len(expected)), expected, strict=True):
                self.compare(member, wanted)
        elif (found := self.element(value)) != expected:
            raise Refuted(f"{value.place} stands for {found:#x}, and must stand for {expected:#x}")

    def constant(self, type: str, meaning: str, expected: Callable[[], Elements]) -> Specification:
        """The value is computed only if the file has the object."""
        return Specification(type, meaning, lambda value: self.compare(value, expected()))
