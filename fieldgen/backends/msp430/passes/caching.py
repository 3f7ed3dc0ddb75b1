"""Keeps words in the registers that the kernel's variables leave free.

The choice is a minimum-cost flow. Each unit of flow is one register on its way through the routine: idle, holding a
variable (which it must), or carrying a word from one use to the next (which pays).
"""

from dataclasses import dataclass, field
from itertools import pairwise

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import MOV, Instruction, Memory, Mode, Register, Word, word_of
from fieldgen.backends.msp430.multiplier import PORTS
from fieldgen.backends.msp430.passes.flow import Network
from fieldgen.backends.msp430.passes.frame import saving_cycles
from fieldgen.backends.msp430.passes.liveness import live_ranges, pressure
from fieldgen.backends.msp430.passes.scheduling import shadows
from fieldgen.backends.msp430.timing import SOURCE_CYCLES, cycles
from fieldgen.backends.msp430.tuning import WaitWeights

_CYCLE = 8  # costs are integers, in these units
_MANDATORY = 1 << 20


@dataclass(eq=False)
class _Use:
    index: int
    saving: int
    load_point: int  # the program point where the word would be loaded into a register
    load_cost: int
    increments: bool  # it moves its pointer on, so it can be made earlier but never left out


@dataclass(eq=False)
class _Value:
    """The live range of a word in memory, from one write to the next."""

    store: int | None = None  # the instruction that stored it from a register
    uses: list[_Use] = field(default_factory=list)
    store_is_optional: bool = False  # nothing but `uses` reads it


def cache_words(code: list[Instruction], kernel: Builder) -> list[Instruction]:
    values = [value for value in _values(code, kernel) if value.uses]
    if not values:
        return code
    loaded, kept = _choose(code, kernel, values)

    before: dict[int, list[Instruction]] = {}
    dropped = set()
    for value in values:
        register = Register()
        if value.store is not None and value.uses[0] in kept:
            store = code[value.store]
            before.setdefault(value.store + 1, []).insert(0, Instruction(MOV, store.source, register, store.phase))
            if value.store_is_optional and kept.issuperset(value.uses):
                dropped.add(value.store)
        for use in value.uses:
            instruction = code[use.index]
            if use in loaded:
                register = Register()
                load = Instruction(MOV, _as_seen_from(code, use), register, code[use.load_point].phase)
                before.setdefault(use.load_point, []).append(load)
            if use in loaded or use in kept:
                instruction.source = register
    result: list[Instruction] = []
    for index, instruction in enumerate(code):
        result += before.get(index, ())
        if index not in dropped:
            result.append(instruction)
    return result


def _values(code: list[Instruction], kernel: Builder) -> list[_Value]:
    shadow, weights = shadows(code, kernel.chip), kernel.tuning.wait_weights
    current: dict[Word, _Value] = {}
    written_at: dict[Word, int] = {}
    values = []
    for index, instruction in enumerate(code):
        source = instruction.source
        if type(source) is Memory and (word := source.word) and word.buffer is not PORTS:
            if word not in current:
                values.append(current.setdefault(word, _Value()))
            if source.mode is Mode.INCREMENT or instruction.byte:
                current[word].store_is_optional = False
            if not instruction.byte and (use := _use(code, index, source, shadow, written_at.get(word, -1), weights)):
                current[word].uses.append(use)
        if word := word_of(instruction.destination):
            if word in current and instruction.operation.reads_destination:
                current[word].store_is_optional = False
            current.pop(word, None)
            written_at[word] = index
            if instruction.operation is MOV and type(source) is Register and word.buffer is not PORTS:
                values.append(current.setdefault(word, _Value(index, [], word.buffer is kernel.frame)))
    return values


def _use(
    code: list[Instruction], index: int, source: Memory, shadow: list[int | None], written_at: int, weights: WaitWeights
) -> _Use | None:
    increments = source.mode is Mode.INCREMENT
    read = SOURCE_CYCLES[source.mode]
    saving = (read - 1) * (_CYCLE if shadow[index] is None else weights.saved)
    # A load can move up into the multiplier's last wait, past anything but a change to its pointer or its word.
    for point in range(index, max(index - 4, written_at, 0), -1):
        if shadow[point] == point:
            passed = code[point:index]
            if increments and any(source.base in earlier.registers_read() for earlier in passed):
                break
            if not any(earlier.destination is source.base for earlier in passed):
                return _Use(index, saving, point, read * weights.spent, increments)
    return None if increments else _Use(index, saving, index, read * _CYCLE, increments)


def _as_seen_from(code: list[Instruction], use: _Use) -> Memory:
    """The operand of a use, before the auto-increments between its load point and itself."""
    source = code[use.index].source
    assert isinstance(source, Memory)
    count = sum(source.base in earlier.registers_written() for earlier in code[use.load_point : use.index])
    return Memory(Mode.INDEXED, source.base, source.offset + 2 * count, source.word) if count else source


def _choose(code: list[Instruction], kernel: Builder, values: list[_Value]) -> tuple[set[_Use], set[_Use]]:
    """The uses that load their word into a register, and those that find it there."""
    variables = pressure(code, live_ranges(code, kernel.incoming).values())
    uses = [use for value in values for use in value.uses]
    points = {0, len(variables), *(use.load_point for use in uses), *(use.index + 1 for use in uses)}
    points.update(value.store + 1 for value in values if value.store is not None)
    # Nodes in order of time. A use has two, so that only one register passes through it.
    keys = sorted([*((point, 0) for point in points), *((use.index, side) for use in uses for side in (1, 2))])
    node = {key: number for number, key in enumerate(keys)}

    network = Network(len(keys))
    for start, stop in pairwise(sorted(points)):
        network.connect(node[start, 0], node[stop, 0], 0, len(kernel.registers))
        network.connect(node[start, 0], node[stop, 0], -_MANDATORY, max(variables[start:stop]))
    loads, keeps = {}, {}
    for value in values:
        previous = None if value.store is None else node[value.store + 1, 0]
        bonus = 0
        if value.store is not None and value.store_is_optional and len(value.uses) == 1:
            bonus = cycles(code[value.store], kernel.chip.core) * _CYCLE
        for use in value.uses:
            arrive, leave = node[use.index, 1], node[use.index, 2]
            loads[use] = network.connect(node[use.load_point, 0], arrive, use.load_cost)
            if previous is not None and not use.increments:
                keeps[use] = network.connect(previous, arrive, -bonus)
            network.connect(arrive, leave, -use.saving)
            network.connect(leave, node[use.index + 1, 0], 0)
            previous = leave

    for count in range(len(kernel.registers)):
        saved, price = count - len(kernel.chip.abi.scratch), 0
        if saved >= 0 and not kernel.is_for_formulas:
            price = saving_cycles(kernel.chip, saved + 1) - saving_cycles(kernel.chip, saved)
        if network.find_path() + price * _CYCLE >= 0 and count >= max(variables):
            break
        network.send()
    loaded, kept = ({use for use, edge in edges.items() if network.carries(edge)} for edges in (loads, keeps))
    return loaded, kept
