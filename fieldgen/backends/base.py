"""What the commands need from an architecture."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from fieldgen.backends.accounts import Accountant
from fieldgen.checks.machine import Machine
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import PREPARE, bare, multiples_words
from fieldgen.interface.manifest import CipherEntry, Goal, SetEntry
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.plan.curves.stack import FieldStack, HashStack
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program as Calls
from fieldgen.sets import BinaryField, PrimeField

if TYPE_CHECKING:
    from fieldgen.proof.execution import Code

Frame = Mapping[str, object]  # what every template is told
Family = Literal["weierstrass", "edwards", "binary", "koblitz", "ate", "eta"]


@dataclass(frozen=True)
class Needs:
    """What a field's users would gain by, besides its public functions. A target may leave any of it out."""

    wide_sums: bool = False  # for lazy reduction
    kept_tables: bool = False  # PREPARE and MUL_PREPARED, where a product has a table
    bare_routines: bool = False  # for formulas in assembly
    trimmed: bool = False  # an unrolled prime field whose product also squares and inverts, to save flash


NO_NEEDS = Needs()


@dataclass(frozen=True)
class EmittedField:
    representation: Layout
    entry: SetEntry
    files: dict[str, str]
    rivals: dict[str, dict[str, int]]  # for each routine, the methods tried and their cycles
    stack: FieldStack
    flash: int  # of the routines that protocols call
    scan_cost: float  # of one word of a table, in products; 0 where a secret may pick an entry by its address
    longest_masked: int = 0  # in cycles
    paged_multiples: int = 0  # the words of a product's table, if it is laid out on pages

    @property
    def multiples_words(self) -> int:
        """Of a product's table, or 0 if none can be kept."""
        has_table = not self.entry.routines.keys().isdisjoint((PREPARE.name, bare(PREPARE).name))
        return self.paged_multiples or multiples_words(self.representation.words) if has_table else 0


@dataclass(frozen=True)
class Primitive:
    """AES or Hummingbird-2, as runtime-c/ciphers calls it."""

    method: str
    files: dict[str, str]
    stack: int  # the most that one of its functions takes
    accelerator: int | None = None  # the address of the hardware that does the work
    remark: str = ""  # for the header
    longest_masked: int = 0  # a bound, in cycles
    is_in_c: bool = False  # then it marks the stack itself
    has_tables: bool = False  # in which secrets pick addresses, on a target that has parts with a cache


# For the preprocessor. The first condition that holds decides: it stops the build, unless its message is empty.
Checks = list[tuple[str, str]]


@dataclass(frozen=True)
class Guard:
    """What stops a build that does not suit a directory."""

    architecture: str  # the condition that the compiler is for this one, and not for a host
    of_callers: Checks  # in every public header, since firmware may have other flags than the library
    of_assembly: Checks = field(default_factory=list)  # those that the assembly files do not all have


@dataclass(frozen=True)
class Loaded:
    """Some functions, linked with what they need and nothing else."""

    machine: Machine
    flash: int | None
    altered: list[str]  # the routines whose machine code is not what the manifest describes
    profile: Callable[[], dict[str, int]] = dict  # the cycles of all calls so far, by symbol
    is_relaxed: bool = False  # whether the user's flags let the linker shorten calls, which changes code and cycles


@dataclass(frozen=True)
class Capacity:
    part: str
    flash: int  # that the memory model reaches
    ram: int


@dataclass(frozen=True)
class Flash:
    fixed: int
    per_element_byte: int = 0  # for longer constants, and for frames past the reach of a displacement


@dataclass(frozen=True)
class Formulas:
    """How a target writes point formulas and towers in assembly, as programs that call bare routines."""

    file: Callable[[Sequence[Calls], Layout, str, Frame], str]  # from them, and the set's layout and prefix
    frame_bytes: Callable[[Calls, Layout], int]  # of one, with its return address but without its callees


@dataclass(frozen=True)
class RuntimePlan:
    """How the C runtime is best fitted to an architecture."""

    architecture: str = "portable"  # names its file in runtime-c/stack
    table_bytes: int = 0  # for speed, if the tables are not to get just what the code leaves of a small part's flash
    longest_scan: int = 4096  # in bytes
    # What the C, the formulas and the kernels take when all protocols of a curve, or one scheme of a pairing, link.
    code_flash: Mapping[Family, Flash] = field(default_factory=dict)
    generator_share: float = 1 / 3  # the most of the tables that may serve verification alone
    fewest_table_bytes: int = 1536  # to which tables shrink, if that makes a curve fit
    compact_table_bytes: int = 1792  # for --optimize size
    longest_unrolled_order: int = 192  # in bits; past this, the same flash buys more as tables
    spares_stack: bool = False  # whether a pairing gives a little speed for it
    stores_differences: bool = True  # whether a comb holds each entry XOR the next, which is quicker to scan
    has_program_space: bool = False  # whether constants lie where no pointer reaches, so that they are fetched
    indexes_constants: bool = False  # whether a secret may pick the address of one
    copies_multiples: bool = True  # whether a product's table still serves at another address, as one in a key must
    formulas: Formulas | None = None


@dataclass(frozen=True)
class Build:
    """How a directory is to be compiled and run."""

    simulator: str = "native"
    compiler: Sequence[str] = ()  # the command, if it is not the usual one
    flags: Sequence[str] = ()


def frame_of(target: "Target", goal: Goal) -> Frame:
    words = ["fieldgen emit --target", target.name, *target.choices.flags, *["--optimize size"] * (goal == "size")]
    return {"command": " ".join(words), "policy": target.policy}


def cost_unit(target: "Target") -> str:
    return "instructions" if target.timing == "none" else "cycles"


class Harness(Protocol):
    @property
    def place(self) -> str:
        """Where the code runs, as in "on simavr"."""

    def check_header(self, entry: SetEntry | CipherEntry) -> None:
        """Raises CheckFailed unless the set's header compiles, and its sizes are the manifest's."""

    def load(self, entry: SetEntry | CipherEntry | None, *functions: str) -> Loaded:
        """With no entry, they are functions that all sets share."""

    def flash(self, symbols: Sequence[str]) -> int | None:
        """Of these functions together, whether or not they would fit the simulator."""


class Target(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def summary(self) -> str: ...

    @property
    def policy(self) -> dict[str, str]:
        """What the code guarantees and assumes, by topic."""

    @property
    def choices(self) -> Choices:
        """Without those that are defaults."""

    @property
    def calling_convention(self) -> str: ...

    @property
    def capacity(self) -> Capacity | None: ...

    @property
    def accountant(self) -> Accountant | None:
        """What sorts a routine's cycles, if it has any."""

    @property
    def bench_notes(self) -> list[str]:
        """What a reader of its figures must know."""

    @property
    def has_baselines(self) -> bool:
        """Whether the published figures for its name are for such a chip."""

    @property
    def timing(self) -> str:
        """exact, modelled or none."""

    @property
    def word_bits(self) -> int: ...

    @property
    def hash_stack(self) -> HashStack: ...

    @property
    def runtime_plan(self) -> RuntimePlan: ...

    @property
    def yield_hook(self) -> str | None: ...

    def with_choices(self, choices: Choices) -> "Target":
        """Raises BadChoice."""

    def with_yield_hook(self, name: str) -> "Target":
        """Raises BadInput if the name would mean something else in this target's code."""

    def emit_field(
        self, set_name: str, field: PrimeField | BinaryField, goal: Goal, frame: Frame, needs: Needs = NO_NEEDS
    ) -> EmittedField:
        """Generates the routines and checks them, with no outside program."""

    def primitive(self, name: str, goal: Goal, frame: Frame) -> Primitive | None:
        """Of aes or hummingbird2. None leaves it to the portable C, which has no table."""

    def shared_files(self, fields: Sequence[SetEntry], frame: Frame) -> dict[str, str]:
        """The files that hold what these fields share."""

    def kernel_files(self, kernels: Collection[Kernel], goal: Goal, frame: Frame) -> dict[str, str]:
        """The kernels that runtime-c/shared/fg_private.inc declares, and these."""

    def guard(self, fields: Sequence[SetEntry], primitives: Sequence[Primitive]) -> Guard | None:
        """None if any build suits."""

    def harness(self, sources: Sequence[Path], build: Build) -> AbstractContextManager[Harness]: ...

    def parse(self, sources: Sequence[Path]) -> "Code":
        """Reads assembly files for the prover, with no outside program."""


@dataclass(frozen=True)
class Program:
    """An outside program, for `fieldgen doctor`."""

    purpose: str
    locate: Callable[[], object]  # raises MissingProgram
    optional: bool = False
