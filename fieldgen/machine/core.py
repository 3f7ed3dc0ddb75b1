"""What an architecture must say about its instructions, so that they can run on integers and on terms.

A core computes on words with Python's operators and never looks at their values. It therefore works alike on the
interpreter's integers, on the prover's terms, and on the expressions from which `compiler.py` writes Python.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from fieldgen.interface.functions import Kind

Word = Any  # an integer, a term or an expression
Words = tuple[Word, ...]  # the lowest comes first

Instruction = TypeVar("Instruction")
Method = TypeVar("Method", bound=Callable[..., Any])

# What an instruction is to the loop that runs a routine. After a plain one comes the next, and a branch may have a
# condition. A label, a branch and a call each come with a target: the label, or the name of the callee.
Flow = Literal["plain", "label", "comment", "branch", "call", "return"]
Control = tuple[Flow, Any]


@dataclass(frozen=True)
class Convention:
    """A calling convention, as far as a run needs it. A register is whatever `Core.registers` has as a key."""

    word_bits: int
    register_bits: int  # these can be more, as on the MSP430X
    arguments: Callable[[Collection[Kind]], Sequence[Sequence[Any]]]  # each parameter's registers, the lowest first
    result: Sequence[Any]
    scratch: Sequence[Any]
    preserved: Mapping[Any, str]  # with their names
    stack_alignment: int = 1  # at a call
    has_bare_routines: bool = False  # whether a private routine may be excused from preserving any register
    kept_by_bare: Collection[Any] = ()  # those that it must preserve all the same
    # Where a bare routine of a prime field takes and leaves an element of that many words, and its other arguments.
    accumulator: Callable[[int], Sequence[Any]] = lambda words: ()
    beside_accumulator: Sequence[Any] = ()


def effect(method: Method) -> Method:
    """Marks a method that needs real values, or that changes more than registers and `Core.STATE`.

    Compiled code calls such a method, and its overrides, where it would inline any other. The registers and the state
    are out of date during that call, so the method must take what it needs of them as arguments.
    """
    vars(method)["is_effect"] = True
    return method


class Core(ABC, Generic[Instruction]):
    """An architecture supplies the first five methods. The others are left to whatever runs it."""

    FLAGS: ClassVar[tuple[tuple[str, int], ...]] = ()  # the attributes that a callee may change, with their bits
    STATE: ClassVar[tuple[str, ...]] = ()  # the other attributes that instructions compute with

    failure: ClassVar[type[Exception]]  # for code that the run cannot follow; a sure fault is a MachineFault

    convention: Convention
    registers: dict[Any, Word]
    interrupts: Word = 0  # 1 while they are enabled
    return_words = 1  # that a return address takes
    started = cycles = 0  # the clock before and after the current instruction, if the run keeps one

    @staticmethod
    @abstractmethod
    def control(instruction: Instruction) -> Control: ...

    @abstractmethod
    def execute(self, instruction: Instruction) -> None:
        """Carries out a plain instruction."""

    @abstractmethod
    def condition(self, branch: Instruction) -> Word:
        """1 if the branch is taken, and 0 if it is not."""

    @abstractmethod
    def link(self, return_address: Words) -> None:
        """Puts a return address where a call leaves it."""

    @abstractmethod
    def unlink(self, instruction: Instruction) -> Words:
        """Carries out a return, and gives the address that it goes to."""

    @effect
    @abstractmethod
    def load(self, address: Word, size: int) -> Word:
        """Reads that many bytes, lowest first, from a multiple of their number."""

    @effect
    @abstractmethod
    def store(self, address: Word, size: int, value: Word) -> None: ...

    @effect
    @abstractmethod
    def require_aligned(self, address: Word, alignment: int) -> None:
        """Checks an access that must be aligned to more than a word."""

    @effect
    @abstractmethod
    def move_stack(self, top: Word) -> None:
        """Is told the lowest address of the stack that is in use, whenever that changes."""

    @abstractmethod
    def address_of(self, constant: str) -> Word: ...

    @abstractmethod
    def unknown(self, bits: int) -> Word:
        """A value that the core does not follow, and that correct code therefore cannot rely on."""
