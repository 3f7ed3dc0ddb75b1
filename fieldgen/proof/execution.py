"""What the prover needs from an architecture: to run parsed assembly on symbolic values."""

from collections.abc import Callable, Collection, Container, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from fieldgen.interface.certificates import Claim
from fieldgen.interface.functions import Function, Role
from fieldgen.interface.storage import PrimeStorage, Storage
from fieldgen.machine.terms import Pool, Term, Value
from fieldgen.proof.memory import Memory
from fieldgen.proof.verdicts import NotProved, Refuted

Place = tuple[str, int]  # a file and a line
T = TypeVar("T")

MOST_INSTRUCTIONS = 2_000_000
MOST_TERMS = 1_400_000  # per run, which bounds the memory; the AVR's looped product of degree 640 just fits
DEEPEST_STACK = 0x4000


@dataclass(frozen=True)
class Summary:
    """Stands in for a callee that has its own proof. `apply` takes a value for each parameter, and gives any result."""

    function: Function
    apply: Callable[..., Value | None]

    def out_of_state(self) -> NotProved | Refuted:
        """The fault, if there is a yield hook and this is not called in the caller's interrupt state."""
        if self.function.role is Role.FOREIGN:
            return Refuted("the yield hook is not called in the caller's interrupt state")
        return NotProved(f"{self.function.name} may yield, but is not called in the caller's interrupt state")


@dataclass
class StackTooShallow(Exception):
    """The routine takes more stack than the run assumed, so that its addresses might wrap."""

    stack_bytes: int


@dataclass
class World:
    """All that one symbolic run shares between the processor and the specification."""

    pool: Pool
    memory: Memory
    stack_bytes: int  # that the routine is known to take
    tables: bool  # whether secret data may pick an address at all, where the target hides that
    prime_words: int = 0  # the length of an element, if the routine is a prime field's or one of its formulas
    most_instructions: int = MOST_INSTRUCTIONS
    summaries: Callable[[str], Summary | None] = lambda symbol: None
    # At each backward jump. It may replace any value, in a register or in memory, by one that covers it.
    at_loop: Callable[[MutableMapping[Any, Value]], None] = lambda registers: None
    at_instruction: Callable[[Any], None] = lambda instruction: None  # before each runs
    registers: MutableMapping[Any, Value] = field(default_factory=dict)  # of the run, which that may rename likewise
    reached: set[str] = field(default_factory=set)  # the routines whose instructions ran
    skipped: set[Place] = field(default_factory=set)  # those routines' instructions that never ran
    jumps: list[bool] = field(default_factory=list)  # whether each was taken
    quick_factors: list[int] = field(default_factory=list)  # what decides the time of each product, where that varies
    factors: list[Value] = field(default_factory=list)  # the words that were multiplied
    ports: list[Any] = field(default_factory=list)  # the multiplier's registers, as they were touched
    origins: dict[Value, Place] = field(default_factory=dict)  # the line that computed each sum
    claims: dict[Term, Claim] | None = None  # what certificates say of words, if the proof has a use for that


class Code(Protocol):
    """The assembly of one directory."""

    @property
    def word_bytes(self) -> int: ...

    @property
    def int_bytes(self) -> int:
        """The size of C's int."""

    @property
    def addresses(self) -> range:
        """Where operands, constants and the stack may lie."""

    @property
    def constant_addresses(self) -> range:
        """Where a table may lie that is passed by its address in flash."""

    @property
    def hides_addresses(self) -> bool:
        """Whether a secret may pick an address in RAM."""

    @property
    def forgets_at_loops(self) -> bool:
        """Whether a pass of a loop can leave a secret to the next only where `World.at_loop` sees it."""

    @property
    def scratch_registers(self) -> Mapping[Any, str]:
        """Those in which a callee may leave anything, as `World.registers` has them, with their names."""

    @property
    def routines(self) -> Mapping[str, bool]:
        """By symbol, whether other files can call it."""

    @property
    def faults(self) -> Collection[str]:
        """What is wrong outside the routines."""

    def multiples_words(self, storage: Storage) -> int:
        """The length of the table that PREPARE writes."""

    def has_accumulator(self, storage: Storage) -> bool:
        """Whether this field's bare routines take an element in registers."""

    def file_of(self, symbol: str) -> str:
        """The name of the file that defines a routine."""

    def callees(self, symbol: str) -> Collection[str]:
        """The routines that it names in a call."""

    def call(self, world: World, symbol: str, function: Function, arguments: Sequence[Value]) -> Value:
        """Runs a routine from any state that the calling convention allows, and checks the state that it leaves.

        Returns its result. Raises Refuted, NotProved or StackTooShallow.
        """


def prime_words(code: Code, storage: Storage | None) -> int:
    return storage.element_bytes // code.word_bytes if isinstance(storage, PrimeStorage) else 0


def with_room(attempt: Callable[[int], T]) -> T:
    """A caller promises room only for the stack that a routine takes, so each attempt assumes what the last took."""
    stack_bytes = 0
    while stack_bytes <= DEEPEST_STACK:
        try:
            return attempt(stack_bytes)
        except StackTooShallow as need:
            stack_bytes = need.stack_bytes
        except RecursionError:
            raise NotProved("its values are nested too deeply to follow") from None
    raise NotProved(f"it takes over {DEEPEST_STACK:,} bytes of stack")


def run_with_room(code: Code, pool: Pool, run: Callable[[World], T], *, tables: bool) -> T:
    """Repeats one run, each time in a new world, until it has assumed enough stack."""
    return with_room(lambda stack_bytes: run(World(pool, Memory(pool, code.addresses), stack_bytes, tables)))


def reachable(code: Code, symbol: str, ends: Container[str] = ()) -> list[str]:
    """The routines that one may call, directly or not, and without going on through the `ends`."""
    found = sorted(code.callees(symbol)) if symbol in code.routines else []
    for callee in found:  # grows as it goes
        found += () if callee in ends else sorted(set(code.callees(callee)).difference(found))
    return found
