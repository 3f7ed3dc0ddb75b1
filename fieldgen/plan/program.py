"""Functions that are sequences of calls. Each is written once, as data, and every back end turns it into code."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function

# How a comment shows a call, by the function's parameters.
_NOTATIONS = {
    fn.ZERO: "{r} = 0",
    fn.ONE: "{r} = 1",
    fn.COPY: "{r} = {a}",
    fn.NEG: "{r} = -{a}",
    fn.ADD: "{r} = {a} + {b}",
    fn.SUB: "{r} = {a} - {b}",
    fn.MUL: "{r} = {a} * {b}",
    fn.SQR: "{r} = {a}^2",
    fn.CMOV: "{r} = {a} if {flag}",
    fn.EQUAL: "whether {a} equals {b}",
    fn.LOW_BIT: "bit 0 of {a}",
    fn.CANONICAL: "{r} = {a}, fully reduced",
    fn.SQUARES: "{r} = {a}^(2^({count} + 1))",
    fn.POWER_STEP: "{r} = {a}^(2^({count} + 1)) * {b}",
    fn.GCD_STEPS: "{matrix} = one round of divsteps on {state}",
    fn.GCD_EXACT_ROW: "{out} = {row} times the pair at {pair}",
    fn.GCD_MODULAR_ROW: "{out} = {row} times the pair at {pair}, modulo p",
}


@dataclass(frozen=True)
class Variable:
    """A parameter, a value that a call returned, or a loop's counter. A pointer may have `offset` words added."""

    name: str
    offset: int = 0
    member: str = field(default="", compare=False)  # what lies at that offset, for comments

    def part(self, name: str, words_in: int) -> "Variable":
        return Variable(self.name, self.offset + words_in, name)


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
    result: Variable | None = None
    comment: str = ""  # what the emitted code says that it does; a call that has none is shown as C would write it

    @property
    def description(self) -> str:
        call = f"{self.function.name}({', '.join(map(spelling, self.arguments))})"
        return self.comment or (f"{self.result.name} = {call}" if self.result else call)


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
    """The body of `function`. `method` names its algorithm in the comment above the emitted routine."""

    function: Function
    method: str
    body: list[Statement] = field(default_factory=list)
    frame_words: int = 0
    # A field descriptor, and how many more words the frame has for each word of that field's elements.
    growth: tuple[Variable, int] | None = None
    result: Argument | None = None
    coinciding: Collection[str] | None = None  # the parameters that may be one object, or None if any may overlap

    @property
    def parameters(self) -> list[Variable]:
        return [*map(Variable, self.function.parameters)]

    def local(self, name: str, words: int) -> Local:
        self.frame_words += words
        return Local(name, self.frame_words - words)

    def last_local(self, name: str, field: Variable, per_word: int, words: int = 0) -> Local:
        """A local whose length is known only at run time. No other can follow it in the frame."""
        self.growth = field, per_word
        return self.local(name, words)

    def call(self, function: Function, *arguments: Argument, comment: str = "") -> None:
        self.body.append(Call(function, arguments, None, comment or _notation(function, arguments)))

    def evaluate(self, name: str, function: Function, *arguments: Argument, comment: str = "") -> Variable:
        """A call whose returned value is kept in the variable of this name."""
        if not comment and function in _NOTATIONS:
            comment = f"{name} = {_notation(function, arguments)}"
        self.body.append(Call(function, arguments, Variable(name), comment))
        return Variable(name)

    @contextmanager
    def loop(self, counter: str, times: int | Variable, stride: int = 1) -> Iterator[Variable]:
        """The calls inside the `with` block become its body. A loop that runs once or never is left out."""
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


def with_calls(program: Program, replacement: Callable[[Call], list[Statement]]) -> Program:
    """In place of each call, also inside loops."""

    def rewritten(statements: list[Statement]) -> list[Statement]:
        parts = (replacement(x) if isinstance(x, Call) else [replace(x, body=rewritten(x.body))] for x in statements)
        return [statement for part in parts for statement in part]

    return replace(program, body=rewritten(program.body))


def spelling(argument: Argument) -> str:
    if isinstance(argument, Variable) and argument.member:
        return f"{argument.name}.{argument.member}"
    return str(argument) if isinstance(argument, int) else argument.name


def _notation(function: Function, arguments: tuple[Argument, ...]) -> str:
    names = dict(zip(function.parameters, map(spelling, arguments), strict=True))
    return _NOTATIONS.get(function, "").format_map(names)


def _uses(statement: Statement) -> tuple[Argument, ...]:
    return statement.arguments if isinstance(statement, Call) else (statement.times,)
