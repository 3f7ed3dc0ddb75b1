"""Runs parsed routines on terms, and holds them to the calling convention. A back end adds its core."""

from abc import abstractmethod
from collections.abc import Container, Sequence
from typing import Any

from fieldgen.backends.shared.reading import Assembly
from fieldgen.interface.certificates import Claim
from fieldgen.interface.functions import Function, Kind, hook_function
from fieldgen.machine.core import Instruction, Words
from fieldgen.machine.executor import Block, Executor
from fieldgen.machine.terms import Field, Sum, Term, Value, joined, named, split
from fieldgen.proof.execution import MOST_TERMS, Place, Summary, World
from fieldgen.proof.frame import Frame
from fieldgen.proof.memory import Region
from fieldgen.proof.verdicts import Leak, NotProved, Refuted
from fieldgen.support.errors import MachineFault


class SymbolicRun(Executor[Instruction]):
    """One call of one routine, from any state that the convention allows."""

    failure = NotProved
    _frame: Frame

    def __init__(self, assembly: Assembly[Instruction], world: World, *, indexes_constants: bool, yields: bool) -> None:
        """The core's `convention` and `interrupts` must be set by now. Code that `yields` calls a yield hook."""
        super().__init__(world.most_instructions)
        self._assembly, self._world, self._memory = assembly, world, world.memory
        self._indexes_constants, self._yields = indexes_constants and world.tables, yields
        self._most_terms = len(world.pool) + MOST_TERMS
        self._constants: dict[str, Region] = {}
        self._constant_space: range | None = None  # if the constants have addresses of their own
        self._place: Place | None = None
        self._callers_interrupts = self.interrupts
        self.registers = world.registers = {}
        self._forget([*self.convention.preserved, *self.convention.scratch])

    def call(
        self, symbol: str, function: Function, arguments: Sequence[Value], keeping: Container[Any] | None = None
    ) -> Value:
        """Returns the result. The routine must restore the registers in `keeping`, or else those of the convention."""
        convention, kinds = self.convention, function.parameters.values()
        self._open_frame(function)
        for value, kind, registers in zip(arguments, kinds, self._argument_registers(function), strict=False):
            self._pass(value, kind, registers)
        before = dict(self.registers)
        try:
            self._enter(symbol, self._return_address())
        except (NotProved, Refuted) as fault:
            fault.args = (self._with_place(fault),)
            raise
        except MachineFault as fault:
            raise Refuted(self._with_place(fault)) from None
        if keeping is None:
            keeping = self._kept_by(function)
        changed = (r for r, value in before.items() if r in keeping and self.registers[r] is not value)
        if names := dict.fromkeys(convention.preserved.get(r, "a scratch register") for r in changed):
            raise NotProved(f"it is not shown to restore {', '.join(names)}")
        if self.interrupts != self._callers_interrupts:
            raise Refuted("it does not restore the caller's interrupt state")
        self._check_return(symbol, function)
        return self._number_in(convention.result)

    def load(self, address: Value, size: int) -> Value:
        return self._memory.read(address, size)

    def store(self, address: Value, size: int, value: Value) -> None:
        self._memory.write(address, size, value)

    def require_aligned(self, address: Value, alignment: int) -> None:
        """Only the frame is known to be aligned to more than a word."""
        region, offset = self._memory.locate(address)
        parts = [offset.constant, *(factor for _, factor in offset.parts)] if isinstance(offset, Sum) else [offset]
        is_aligned = region is self._frame.region and self.convention.stack_alignment % alignment == 0
        if not is_aligned or not all(isinstance(part, int) and part % alignment == 0 for part in parts):
            raise Refuted(f"{region.name} is accessed at an address that may not be a multiple of {alignment}")

    def move_stack(self, top: Value) -> None:
        self._stack_top = self._frame.move_to(top)

    def address_of(self, constant: str) -> Value:
        if constant not in self._constants:
            words, unit = self._assembly.constants[constant], self.convention.word_bits // 8
            extent, space = range(unit * len(words)), self._constant_space
            region = self._memory.add(
                constant, extent, unit, writable=False, secret_index=self._indexes_constants, space=space
            )
            region.cells = dict(zip(extent[::unit], words, strict=True))
            self._constants[constant] = region
        return self._constants[constant].address

    def unknown(self, bits: int) -> Value:
        return self._memory.unknown(bits)

    @abstractmethod
    def _open_frame(self, function: Function) -> None:
        """Makes `_frame`, and points the stack pointer at it."""

    def _pass(self, value: Value, kind: Kind, registers: Sequence[Any]) -> None:
        """Puts an argument into its registers."""
        if kind.is_pointer:
            self.registers[registers[0]] = value
        else:
            self._put_number(value, registers)

    def _put_number(self, value: Value, registers: Sequence[Any]) -> None:
        self.registers.update(zip(registers, split(value, len(registers), self.convention.word_bits), strict=True))

    def _number_in(self, registers: Sequence[Any]) -> Value:
        return joined((self.registers[register] for register in registers), self.convention.word_bits)

    def _pointer_in(self, registers: Sequence[Any]) -> Value:
        pointer: Value = self.registers[registers[0]]
        return pointer

    def _check_return(self, symbol: str, function: Function) -> None:
        """Checks whatever the convention promises besides the registers and the interrupt state."""

    def _argument_registers(self, function: Function) -> Sequence[Sequence[Any]]:
        if function.is_beside_held:
            return [[register] for register in self.convention.beside_accumulator]
        return self.convention.arguments(function.parameters.values())

    def _kept_by(self, function: Function) -> Container[Any]:
        is_bare = function.is_bare and self.convention.has_bare_routines
        return self.convention.kept_by_bare if is_bare else self.convention.preserved

    def _with_place(self, fault: Exception) -> str:
        return "{}:{}: {}".format(*self._place, fault) if self._place else str(fault)

    def _code_of(self, routine: str) -> Sequence[Instruction]:
        listing = self._assembly.routines[routine]
        if listing.fault:
            self._place = None  # the fault names its own
            raise NotProved(listing.fault)
        self._world.reached.add(routine)
        numbered = zip(listing.lines, map(self.control, listing.code), strict=True)
        self._world.skipped.update((listing.file, line) for line, (flow, _) in numbered if flow != "label")
        return listing.code

    def _return_address(self) -> Words:
        return tuple(self.unknown(self.convention.register_bits) for _ in range(self.return_words))

    def _run_block(self, block: Block[Instruction]) -> None:
        listing, world, plain_count = self._assembly.routines[block.routine], self._world, block.plain_count
        for index, instruction in enumerate(block.instructions):
            self._place = listing.file, listing.lines[block.positions[index]]
            world.skipped.discard(self._place)
            world.at_instruction(instruction)
            if len(world.pool) > self._most_terms:
                raise NotProved(f"it has not returned after computing {MOST_TERMS:,} values")
            self._begin(instruction)
            if index < plain_count:
                self.execute(instruction)
                if world.claims is not None:
                    for name, claim in listing.claims.get(self._place[1], ()):
                        self._note_claim(*self._named(name), claim, world.claims)

    @abstractmethod
    def _named(self, name: str) -> tuple[Any, Value | None]:
        """The register that a claim speaks of, if there is one, and the word."""

    def _note_claim(self, register: Any, word: Value | None, claim: Claim, claims: dict[Term, Claim]) -> None:
        """Nothing is assumed here. A sum only gets a name, so that it does not dissolve in the next one."""
        if not isinstance(word, Term) or word.low < 0 or word.high >> self.convention.word_bits:
            return  # It is a constant or an address.
        if claim.low <= word.low and word.high <= claim.high and not claim.has_cases:
            return
        if isinstance(word, Sum) and len(word.parts) > 1 and claim.low >= 0 and register is not None:
            word, self.registers[register] = named(word)
        claims[word] = claim.narrowed(claims.get(word))

    def _begin(self, instruction: Instruction) -> None:
        """Is told of each instruction before it runs, even of a branch, call or return."""

    def _decide(self, block: Block[Instruction], condition: Value) -> bool:
        if not isinstance(condition, int):
            raise Leak("a branch depends on secret data", condition)
        self._world.jumps.append(bool(condition))
        if condition and block.target < block.positions[-1]:
            self._repeat()
        return bool(condition)

    def _repeat(self) -> None:
        """Is told of each jump backwards."""
        self._world.at_loop(self.registers)

    def _stand_in(self, callee: str) -> bool:
        """A callee that has a proof of its own is replaced by its contract, and the yield hook by doing nothing."""
        is_hook = callee not in self._assembly.routines
        summary = Summary(hook_function(callee), lambda: None) if is_hook else self._world.summaries(callee)
        if summary:
            if self._yields and self.interrupts != self._callers_interrupts:
                raise summary.out_of_state()
            self._summarise(callee, summary)
        return summary is not None

    def _summarise(self, callee: str, summary: Summary) -> None:
        convention, kinds = self.convention, summary.function.parameters.values()
        passed = zip(kinds, self._argument_registers(summary.function), strict=False)
        result = summary.apply(*(self._pointer_in(r) if kind.is_pointer else self._number_in(r) for kind, r in passed))
        kept = self._kept_by(summary.function)
        self._forget([*convention.scratch, *(register for register in convention.preserved if register not in kept)])
        if result is not None:
            self._put_number(result, convention.result)

    def _note_origin(self, result: Value) -> None:
        """Remembers the line of the sum that a result is cut from, so that a lost carry can name it."""
        if self._place and isinstance(result, Field):
            self._world.origins.setdefault(result.base, self._place)
