"""How a proof can end."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Row, Term, Value


class Outcome(Enum):
    PROVED = "proved"
    SAFE = "safe"  # constant-time and within its memory, but with no specification
    NOT_CHECKED = "not checked"
    REFUTED = "refuted"
    NOT_PROVED = "not proved"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""

    @classmethod
    def of(cls, failure: "NotProved | Refuted") -> "Verdict":
        return cls(Outcome.REFUTED if isinstance(failure, Refuted) else Outcome.NOT_PROVED, str(failure))

    @property
    def fails(self) -> bool:
        return self.outcome in (Outcome.REFUTED, Outcome.NOT_PROVED)


class NotProved(Exception):
    """The code may be right or wrong. `suspects` are inputs that are worth a try."""

    def __init__(self, reason: str, suspects: Sequence[Row] = (), lost_carry: Term | None = None) -> None:
        super().__init__(reason)
        self.suspects, self.lost_carry = suspects, lost_carry


class Refuted(Exception):
    """The code breaks a rule of the machine or of its interface, and no search for operands is needed to show it."""


class Unsupported(NotProved):
    """It calls a routine whose own proof failed."""

    def __init__(self, reason: str, callee: Function) -> None:
        super().__init__(reason)
        self.callee = callee


class Leak(NotProved):
    """A value that has to be public is not known to be.

    An address that `is_untraced` is not seen to lie in any object. It may still be right, even if secrets pick it.
    """

    def __init__(self, reason: str, value: Value, *, is_untraced: bool = False) -> None:
        super().__init__(reason)
        self.value, self.is_untraced = value, is_untraced
