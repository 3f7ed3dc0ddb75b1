"""What a kernel writes with: variables instead of registers, words instead of addresses, and no waits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import NamedTuple

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import (
    Buffer,
    Instruction,
    Label,
    Location,
    Memory,
    Mode,
    Operand,
    Operation,
    Phase,
    Register,
    Symbol,
    Word,
)
from fieldgen.backends.msp430.tuning import UNTUNED, Tuning
from fieldgen.interface.certificates import Claim
from fieldgen.interface.functions import Function, Kind
from fieldgen.plan.formulas.operations import frequent_functions
from fieldgen.plan.program import Constant

Source = Operand | int
Kernel = Callable[["Builder"], None]  # writes the body of a routine


class Unsuitable(Exception):
    """This variant of a kernel cannot be built for this field, so the search passes it over."""


class FirstOperand(NamedTuple):
    """What the multiplier holds: it keeps its first operand and its mode between products."""

    ports: tuple[Word, ...]
    words: tuple[Operand, ...]


def link_of_chain(is_first: bool, *, subtract: bool = False) -> Operation:
    """The operation for one word of a long sum or difference. All but the first take the carry."""
    first, later = (isa.SUB, isa.SUBC) if subtract else (isa.ADD, isa.ADDC)
    return first if is_first else later


class Builder:
    """As in the assembly, a source comes before its destination. A mask is a word of all ones or all zeros."""

    def __init__(
        self, chip: Chip, function: Function, tuning: Tuning = UNTUNED, longest_run: int | None = None
    ) -> None:
        self.chip, self.tuning = chip, tuning
        # Interrupts are masked while the multiplier holds something. To keep that short, a column's products or a
        # loop's iterations can be split into runs of at most this many. None splits nothing, which often suffices.
        self.longest_run = longest_run
        self.code: list[Instruction] = []
        self.frame = Buffer("frame")
        self.first_operand: FirstOperand | None = None
        self.held_since = 0  # where in the code the multiplier last held nothing that is still needed
        self.incoming: dict[Register, Register] = {}  # the variables that hold arguments, with their registers
        self._kinds, self._may_coincide = function.parameters, function.may_coincide
        self._registers = dict(zip(self._kinds, chip.abi.argument_registers(self._kinds.values()), strict=True))
        self.pointer_arguments = chip.abi.pointer_registers(self._kinds.values())
        self.registers = chip.abi.registers  # that variables may get
        self.tables: list[Constant] = []
        self.exposes_frame = False  # whether the kernel has taken the address of a scratch word
        self.columns = 0  # how many columns of products have been written
        # Formulas call such a routine's bare form, which saves no register, so using more of them costs nothing.
        self.is_for_formulas = chip.has_bare_routines and function in frequent_functions()
        self._arrays: dict[str, list[Word]] = {}
        self._frame_top = self.frame_words = 0
        self._phase: Phase | None = None

    # Parameters, scratch words and pointers

    def scalar(self, name: str) -> list[Register]:
        """A parameter passed by value, low word first."""
        variables = [Register() for _ in self._registers[name]]
        self.incoming.update(zip(variables, self._registers[name], strict=True))
        return variables

    def parameters(self) -> list[Register]:
        """All of them as variables, for a kernel that moves its pointers itself."""
        return [variable for name in self._kinds for variable in self.scalar(name)]

    def array(self, name: str, length: int, *, as_bytes: bool = False) -> list[Word]:
        """The words, or bytes, that a parameter points to."""
        if name in self._arrays:
            return self._arrays[name]
        kind = self._kinds[name]
        unit = 1 if as_bytes or kind in (Kind.BYTES_IN, Kind.BYTES_OUT) else 2
        (pointer,) = self.scalar(name)
        may_coincide = name in self._may_coincide
        buffer = Buffer("elements" if may_coincide else name, unit, pointer, may_coincide)
        self._arrays[name] = [Word(buffer, index, f"{name}[{index}]") for index in range(length)]
        return self._arrays[name]

    def scratch(self, name: str, length: int) -> list[Word]:
        """Words in the stack frame. The caching pass may keep them in registers instead."""
        self._frame_top += length
        self.frame_words = max(self.frame_words, self._frame_top)
        names = [f"{name}[{index}]" for index in range(length)] if length > 1 else [name] * length
        return [Word(self.frame, index, word) for index, word in enumerate(names, self._frame_top - length)]

    def spill(self, name: str, values: Sequence[Source]) -> list[Word]:
        words = self.scratch(name, len(values))
        self.copy(values, words)
        return words

    def spill_pointer(self, name: str, pointer: Source) -> Word:
        slot = replace(self.scratch(name, self.chip.abi.pointer_bytes // 2)[0], name=name)
        self.copy([pointer], [slot])
        return slot

    def reserve(self, *registers: Register) -> None:
        self.registers = tuple(register for register in self.registers if register not in registers)

    def address_of(self, word: Word) -> Register:
        """A pointer to a scratch word."""
        self.exposes_frame = True
        return self.moved(isa.SP, 2 * word.index)

    def moved(self, pointer: Source, distance: Source) -> Register:
        result = self.load(pointer)
        self.move(result, distance)
        return result

    def move(self, pointer: Register | Word, distance: Source) -> None:
        if isinstance(pointer, Word) and self.chip.abi.is_large:  # 20-bit arithmetic needs a register
            self.copy([self.moved(pointer, distance)], [pointer])
        elif not isinstance(distance, int):
            self.emit(isa.ADD, distance, pointer)
        elif distance:
            self.emit(isa.ADD if distance > 0 else isa.SUB, abs(distance), pointer)

    def put(self, value: Source, pointer: Register, stride: int = 2) -> None:
        """Stores a word and moves the pointer on, since a destination cannot auto-increment."""
        self.emit(isa.MOV, value, isa.at(pointer))
        self.move(pointer, stride)

    def compare(self, pointer: Register, end: Source) -> None:
        self.emit(isa.CMP, self.load(end) if isinstance(end, Word) and self.chip.abi.is_large else end, pointer)

    def lookup(self, table: Constant, offset: Register) -> Memory:
        """In the large model, reading the entry clobbers the offset."""
        if table not in self.tables:
            self.tables.append(table)
        return Memory(Mode.INDEXED, offset, table=Symbol(table.name))

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Scratch words taken inside are free again afterwards."""
        top = self._frame_top
        yield
        self._frame_top = top

    # Loops and jumps

    def repeat(self, times: Source, most: int | None = None) -> AbstractContextManager[None]:
        return self.counting_down(self.load(times), most)

    @contextmanager
    def counting_down(self, counter: Location, most: int | None = None, *, is_run: bool = False) -> Iterator[None]:
        with self.loop(isa.JNE, most, is_run=is_run):
            yield
            self.emit(isa.SUB, 1, counter)

    @contextmanager
    def until(self, pointer: Register, end: Source, most: int | None = None, *, passes: bool = False) -> Iterator[None]:
        """Ends when the pointer has reached `end`. Say so if it `passes` that, rather than meeting it exactly."""
        with self.loop(isa.JNC if passes else isa.JNE, most):
            yield
            self.compare(pointer, end)

    @contextmanager
    def loop(self, jump: Operation, most: int | None = None, *, is_run: bool = False) -> Iterator[None]:
        """The body runs at least once, and must reach arguments through variables, not through `array`.

        Under a limit on masking, a loop can lie in a critical section only if `most` bounds its iterations.
        """
        start = Label(most, is_run) if most else Label()
        self.emit(isa.LABEL, start)
        yield
        self.emit(jump, start)

    @contextmanager
    def skipped_by(self, jump: Operation) -> Iterator[None]:
        """The jump skips the body, so its condition must be public."""
        end = Label()
        self.emit(jump, end)
        yield
        self.emit(isa.LABEL, end)

    # Instructions

    def phase(self, comment: str) -> None:
        self._phase = Phase(comment)

    def emit(
        self, operation: Operation, source: Source | None, destination: Location | None = None, *, byte: bool = False
    ) -> None:
        if self.first_operand and destination in self.first_operand.words:
            self.first_operand = None
        operand = isa.constant(source) if isinstance(source, int) else source
        self.code.append(Instruction(operation, operand, destination, self._phase, byte))

    def claim(self, word: Source, claim: Claim) -> None:
        """Notes it on the instruction that computed the word, since the passes may remove any copy."""
        for instruction in reversed(self.code) if isinstance(word, Register | Word) else ():
            if instruction.operation is isa.CALL and word in isa.REGISTERS:
                return  # The callee computed it.
            if instruction.destination is word and instruction.operation.writes_destination:
                source = instruction.source
                is_kept = isinstance(source, Word) and source.buffer is not self.frame
                if instruction.operation is not isa.MOV or instruction.byte or is_kept:
                    instruction.claim = claim.narrowed(instruction.claim)
                    return
                if not isinstance(source, Register | Word):
                    return
                word = source

    def each(self, operation: Operation, sources: Iterable[Source], destinations: Iterable[Location]) -> None:
        for source, destination in zip(sources, destinations, strict=True):
            self.emit(operation, source, destination)

    def load(self, source: Source, *, byte: bool = False) -> Register:
        variable = Register()
        self.emit(isa.MOV, source, variable, byte=byte)
        return variable

    def copy(self, sources: Sequence[Source], destinations: Sequence[Location]) -> None:
        for source, destination in zip(sources, destinations, strict=True):
            if source is not destination:
                self.emit(isa.MOV, source, destination)

    def set_result(self, source: Source) -> None:
        """Must come last, when no variable needs the result's register any more."""
        self.emit(isa.MOV, source, self.chip.abi.result)

    # Arithmetic in place, on words with the lowest first

    def ripple(self, sources: Sequence[Source], words: Sequence[Location], *, subtract: bool = False) -> None:
        """words += sources, or -=. The carry flag is left for the caller."""
        for index, (source, word) in enumerate(zip(sources, words, strict=True)):
            self.emit(link_of_chain(index == 0, subtract=subtract), source, word)

    def negate_if(self, mask: Register, words: Sequence[Location]) -> None:
        self.each(isa.XOR, [mask] * len(words), words)
        self.ripple([mask] * len(words), words, subtract=True)

    def double(self, words: Sequence[Location], times: int = 1) -> None:
        for _ in range(times):
            self.ripple(words, words)

    def halve(self, words: Sequence[Location]) -> None:
        self.emit(isa.BIT, 0, words[-1])  # clears the carry
        for word in reversed(words):
            self.emit(isa.RRC, None, word)

    def shift_right(self, word: Register, bits: int = 1) -> Register:
        """The sign bit stays, and the last bit to leave is in the carry flag."""
        for _ in range(bits):
            self.emit(isa.RRA, None, word)
        return word

    def swap_bytes(self, word: Register) -> Register:
        self.emit(isa.SWPB, None, word)
        return word

    # Arithmetic into a new variable

    def computed(self, operation: Operation, source: Source, word: Source) -> Register:
        """What the operation would leave in `word`, which stays as it is."""
        self.emit(operation, source, result := self.load(word))
        return result

    def xor(self, word: Source, other: Source) -> Register:
        return self.computed(isa.XOR, other, word)

    def inverted(self, word: Source) -> Register:
        return self.xor(word, isa.WORD_MASK)

    def masked(self, mask: Source, word: Source) -> Register:
        return self.computed(isa.AND, mask, word)

    def unless(self, mask: Source, word: Source) -> Register:
        """The word, or zero if the mask is set. Unlike `masked`, this leaves the carry flag alone."""
        return self.computed(isa.BIC, mask, word)

    def no_carry_mask(self) -> Register:
        """All ones if the carry flag is clear, as it is after a borrow, and otherwise zero."""
        mask = Register()
        self.emit(isa.SUBC, mask, mask)
        return mask

    def zero_mask(self, word: Location) -> Register:
        """All ones if the word is zero."""
        self.emit(isa.CMP, 1, word)
        return self.no_carry_mask()

    def positive_mask(self, word: Source) -> Register:
        """All ones unless the word's sign bit is set."""
        self.double([self.load(word)])
        return self.no_carry_mask()

    def sign_mask(self, word: Source) -> Register:
        return self.inverted(self.positive_mask(word))

    def sign_and_magnitude(self, word: Source, negatives: Register) -> tuple[Register, Register]:
        """A signed word's mask and magnitude. The magnitude is added to `negatives` if the word is negative."""
        sign = self.sign_mask(size := self.load(word))
        self.negate_if(sign, [size])
        self.emit(isa.ADD, self.masked(size, sign), negatives)
        return sign, size
