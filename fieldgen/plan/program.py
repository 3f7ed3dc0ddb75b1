"""Functions that are sequences of calls. Each is written once, as data, and every backend turns it into code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fieldgen.interface.functions import Function


@dataclass(frozen=True)
class Variable:
    """A parameter, a value that a call returned, or a loop's counter. As a pointer it may be `offset` words on."""

    name: str
    offset: int = 0


@dataclass(frozen=True)
class Local:
    """The address of the word at `offset` in the program's stack frame."""

    name: str
    offset: int

    def part(self, name: str, words_in: int) -> "Local":
        return Local(f"{self.name}.{name}", self.offset + words_in)


@dataclass(frozen=True)
class Constant:
    """The address of an integer in flash, which is as long as an element unless `words` says otherwise."""

    name: str
    value: int
    words: int | None = None


Argument = Variable | Local | Constant | int


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: tuple[Argument, ...]
    result: Variable | None


@dataclass(frozen=True)
class Loop:
    """Runs its body a public number of times. The counter falls by `stride` each time, and is 0 the last time."""

    times: int | Variable
    counter: Variable
    stride: int
    body: list["Statement"]


Statement = Call | Loop


@dataclass
class Program:
    function: Function
    method: str
    body: list[Statement] = field(default_factory=list)
    frame_words: int = 0
    # A field descriptor, and how many more words the frame has for each word of that field's elements.
    growth: tuple[Variable, int] | None = None
    result: Argument | None = None

    @property
    def parameters(self) -> list[Variable]:
        return [*map(Variable, self.function.parameters)]

    def local(self, name: str, words: int) -> Local:
        self.frame_words += words
        return Local(name, self.frame_words - words)

    def last_local(self, name: str, field: Variable, per_word: int, words: int = 0) -> Local:
        """One whose length is known only at run time, so that no other can follow it."""
        self.growth = field, per_word
        return self.local(name, words)

    def call(self, function: Function, *arguments: Argument) -> None:
        self.body.append(Call(function, arguments, None))

    def evaluate(self, name: str, function: Function, *arguments: Argument) -> Variable:
        self.body.append(Call(function, arguments, Variable(name)))
        return Variable(name)

    @contextmanager
    def loop(self, counter: str, times: int | Variable, stride: int = 1) -> Iterator[Variable]:
        outer, self.body = self.body, []
        yield Variable(counter)
        inner, self.body = self.body, outer
        if times == 1 and not any(Variable(counter) in _uses(statement) for statement in walk(inner)):
            outer += inner
        elif times:
            outer.append(Loop(times, Variable(counter), stride, inner))

    @property
    def calls(self) -> list[Call]:
        return [statement for statement in walk(self.body) if isinstance(statement, Call)]

    @property
    def constants(self) -> list[Constant]:
        return [argument for call in self.calls for argument in call.arguments if isinstance(argument, Constant)]


def walk(statements: list[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        if isinstance(statement, Loop):
            yield from walk(statement.body)


def _uses(statement: Statement) -> tuple[Argument, ...]:
    return statement.arguments if isinstance(statement, Call) else (statement.times,)
