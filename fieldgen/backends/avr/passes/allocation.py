"""Register allocation. When registers run out, the value whose next use is furthest is evicted (Belady 1966)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.builder import Buffer, Byte, Place, Pseudo, Step
from fieldgen.backends.avr.isa import FIRST_UPPER, Indirect, Instruction, Operation, Z

_PRODUCT = (0, 1)  # where MUL leaves its result

Occurrence = tuple[Byte, int]  # a value, at the index of a step that defines or uses it


class RegisterPool(NamedTuple):
    registers: tuple[int, ...]  # by preference
    pointer_halves: tuple[int, ...]  # pointers, which hold values too once the operands have been read
    reload_weight: float  # how much sooner a value is evicted if that needs no store
    runs: int  # of the allocator


@dataclass
class _LiveRange:
    """How long a register stays occupied: by a value, and then by each result that overwrites it in place."""

    end: int = 0


@dataclass
class _Feedback:
    """What one run of the allocator tells the next."""

    evicted_after: set[Occurrence] = field(default_factory=set)
    live_ranges: dict[Occurrence, _LiveRange] = field(default_factory=dict)


def allocate(
    steps: Sequence[Step], incoming: Mapping[Byte, int], pool: RegisterPool, *, has_zero: bool
) -> tuple[list[Instruction], Buffer]:
    """Returns the code, with places for its memory operands, and the spill slots. `has_zero` says that r1 holds 0.

    A first run shows which values are evicted, and when each live range ends. Each later run evicts those values as
    early as it can, and gives ranges that end together the two halves of a pair, since MOVW needs a whole free pair.
    """
    feedback, survey = _Feedback(), _Survey(steps)
    for _ in range(pool.runs):
        feedback = (last := _Allocator(survey, incoming, pool, has_zero, feedback)).feedback
    return last.code, last.spills


def _lookup_indices(steps: Sequence[Step], uses: Mapping[Byte, Sequence[int]]) -> set[Byte]:
    """The values that are best computed in Z: each index of a lookup, and what is overwritten to make one."""
    found = set()
    for index in reversed(range(len(steps))):
        operation, outputs, inputs, _ = steps[index]
        if operation is Pseudo.LOOKUP or (outputs and outputs[0] in found and uses[inputs[0]] == [index]):
            found.add(inputs[0])
    return found


class _Survey:
    """What every run of the allocator starts from."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = [(step, tuple(dict.fromkeys((*step.inputs, *step.outputs)))) for step in steps]  # with its values
        self.overwrites_zero = any(step.operation in (isa.MUL, isa.CALL) for step in steps)
        self.uses: dict[Byte, list[int]] = defaultdict(list)  # the next one last
        for index in reversed(range(len(steps))):
            for value in dict.fromkeys(steps[index].inputs):
                self.uses[value].append(index)
        self.lookup_indices = _lookup_indices(steps, self.uses)
        self.memory_operands = {value: value.memory_operand for value in self.uses if value.memory_operand}
        self.stored_at: dict[object, list[Byte]] = defaultdict(list)  # by `alias_key`
        self.last_read = -1
        for value, place in self.memory_operands.items():
            if place.buffer.argument_pair is not None:  # the frame's arrays are yet to be filled
                self.stored_at[place.alias_key].append(value)
                self.last_read = max(self.last_read, self.uses[value][0])
        stores = [step for step in steps if step.operation is isa.ST]
        counts = Counter(step.detail for step in stores)
        self.destinations = {step.inputs[0]: step.detail for step in stores if counts[step.detail] == 1}


class _Allocator:
    def __init__(
        self,
        survey: _Survey,
        incoming: Mapping[Byte, int],
        pool: RegisterPool,
        has_zero: bool,
        previous: _Feedback,
    ) -> None:
        self.code: list[Instruction] = []
        self.spills, self.feedback = Buffer("spills"), _Feedback()
        self._registers, self._reload_weight, self._previous = pool.registers, pool.reload_weight, previous
        self._has_zero = has_zero and not survey.overwrites_zero
        self._uses = defaultdict(list, {value: uses.copy() for value, uses in survey.uses.items()})
        self._lookup_indices, self._destinations = survey.lookup_indices, survey.destinations
        self._memory_operands = survey.memory_operands.copy()
        self._stored_at = defaultdict(list, {key: values.copy() for key, values in survey.stored_at.items()})
        self._register_of = {value: register for value, register in incoming.items() if value in self._uses}
        self._value_in = {register: value for value, register in self._register_of.items()}
        self._needing_a_save = set(abi.PRESERVED)  # the preserved registers that are not yet in use
        self._free_slots: list[int] = []
        self._last_seen: dict[Byte, int] = {}
        self._live_ranges: dict[Byte, _LiveRange] = defaultdict(_LiveRange)
        self._expected_end: dict[Byte, int] = defaultdict(int)
        self._pinned: Collection[Byte] = ()
        for now, (step, values) in enumerate(survey.steps):
            self._now, self._pinned = now, step.inputs
            if now == survey.last_read + 1:
                self._registers += pool.pointer_halves
            for value in values if previous.live_ranges else ():
                self._expected_end[value] = previous.live_ranges[value, now].end
            self._run(step)
            for value in values:
                self._after_use(value)

    def _after_use(self, value: Byte) -> None:
        """Frees the register of a value that this step defined or used, if it is dead or due for eviction."""
        live_range = self.feedback.live_ranges[value, self._now] = self._live_ranges[value]
        self._last_seen[value] = live_range.end = self._now
        if (uses := self._uses[value]) and uses[-1] == self._now:
            uses.pop()
        if not uses:
            self._forget(value)
        elif value in self._register_of and self._is_evicted_here(value):
            self._evict(value)

    def _run(self, step: Step) -> None:
        operation, outputs, inputs, detail = step
        if operation is isa.MUL:
            self._multiply(step)
        elif operation is isa.ST:
            self._store(detail, inputs[0])
        elif operation is isa.COMMENT:
            self._emit(isa.COMMENT, detail)
        elif operation is isa.CALL:
            for value in list(self._register_of):
                self._evict(value)
            function, pointers, results = detail
            self._emit(isa.CALL, function, pointers)
            for value, register in zip(outputs, results, strict=True):
                self._assign(value, register)
        elif isinstance(operation, Operation) or operation is Pseudo.COPY_BIT:
            self._compute(step)
        elif operation is Pseudo.MASK:
            self._assign(outputs[0], register := self._allocate(outputs[0]))
            self._emit(isa.SBC, isa.claimed(register, outputs[0].claim), register)
        elif operation is Pseudo.LOAD:
            self._in_register(inputs[0])
        elif operation is Pseudo.UNMASK:  # ASR leaves a mask as it is
            self._emit(isa.ASR, self._in_register(inputs[0]))
        elif operation is Pseudo.LOOKUP:
            self._move_into(inputs[0], Z)
            self._assign(outputs[0], register := self._allocate(outputs[0]))
            self._emit(isa.LPM, register, Indirect(Z))
        else:
            self._move_into(inputs[0], abi.RESULT)
            self._emit(isa.LDI, abi.RESULT + 1, 0)

    def _compute(self, step: Step) -> None:
        operation, (result,), inputs, detail = step
        x, y = inputs[0], inputs[-1]
        if operation in isa.COMMUTATIVE and self._overwrite_cost(y, result) < self._overwrite_cost(x, result):
            x, y = y, x
        immediate = isa.WITH_IMMEDIATE.get(operation) if isinstance(operation, Operation) and y.constant else None
        source = None if x is y or immediate else self._in_register(y)
        target = self._overwritable(x, result, upper=bool(immediate))
        self._assign(result, target)
        self._pinned = (*inputs, result)
        written = isa.claimed(target, result.claim)
        if immediate and target >= FIRST_UPPER:
            self._emit(immediate, written, y.constant)
        elif isinstance(operation, Pseudo):
            self._emit(isa.BST, target if source is None else source, detail[1])
            self._emit(isa.BLD, target, detail[0])
        elif len(inputs) == 1:
            self._emit(operation, written)
        else:
            self._emit(operation, written, target if x is y else self._in_register(y) if source is None else source)

    def _overwrite_cost(self, value: Byte, result: Byte) -> tuple[int, ...]:
        """Ranks the operands of a commutative operation. The one with the lower cost is overwritten."""
        register = self._register_of.get(value)
        stays = self._is_live_after(value) and not self._is_evicted_here(value)
        waste = 0 if register is None else self._pair_waste(register, result)
        breaks_pair = register is not None and register ^ 1 not in self._value_in
        is_outside_z = result in self._lookup_indices and register != Z
        return (
            stays,
            value.constant is not None,
            is_outside_z,
            register in _PRODUCT,
            register is None,
            waste,
            breaks_pair,
        )

    def _pair_waste(self, register: int, value: Byte) -> int:
        """For how many more steps the register's pair would be half free, if it took that value."""
        now, ends, neighbour = self._now, self._expected_end, self._value_in.get(register ^ 1)
        own = end - now if (end := ends[value]) > now else 0  # `max` takes too long here
        other = end - now if neighbour and (end := ends[neighbour]) > now else 0
        return abs(own - other) - other

    def _is_evicted_here(self, value: Byte) -> bool:
        """Whether the last run evicted it between this step and its next use."""
        return (value, self._now) in self._previous.evicted_after

    def _overwritable(self, value: Byte, result: Byte, *, upper: bool) -> int:
        """Returns a register that holds the value and may be overwritten, which is a copy if the value lives on."""
        is_needed = self._is_live_after(value)
        if value not in self._register_of and (
            not is_needed or value.constant is not None or self._is_evicted_here(value)
        ):
            self._load(value, register := self._allocate(result, upper=upper or bool(value.constant)))
            self.feedback.evicted_after.add((value, self._now))
            return register
        register = self._in_register(value)
        if is_needed and not self._is_evicted_here(value) and not self._is_next_victim(value):
            self._emit(isa.MOV, copy := self._allocate(result, upper=upper), register)
            return copy
        self._last_seen[value] = self._now
        self._live_ranges[result] = self._live_ranges.pop(value, _LiveRange())
        if is_needed:
            self._evict(value)
        else:
            self._release(value)
        return register

    def _multiply(self, step: Step) -> None:
        """MUL overwrites r1:r0, so live values there are moved or evicted first."""
        first, second = map(self._in_register, step.inputs)
        in_the_way = [
            self._value_in[r] for r in _PRODUCT if r in self._value_in and self._is_live_after(self._value_in[r])
        ]
        self._pinned = (*step.inputs, *in_the_way)
        for value in sorted(in_the_way, key=self._eviction_priority, reverse=True):
            if self._is_next_victim(value, len(in_the_way)):
                self._evict(value)
                in_the_way.remove(value)
        while len(free := self._free()) < len(in_the_way):
            self._evict(self._victim(self._registers))
        pairs = [register for register in free if register % 2 == 0 and register + 1 in free]
        if len(in_the_way) == 2 and pairs:
            self._emit(isa.MOVW, pair := min(pairs, key=self._needing_a_save.__contains__), 0)
            for offset, value in enumerate(in_the_way):
                self._release(value)
                self._assign(value, pair + offset)
        else:
            for value in in_the_way:
                self._relocate(value)
        self._emit(isa.MUL, isa.claimed(first, step.outputs[0].claim), second)
        for register, half in zip(_PRODUCT, step.outputs, strict=True):
            if register in self._value_in:
                self._release(self._value_in[register])
            self._assign(half, register)

    def _store(self, place: Place, value: Byte) -> None:
        """A live value that could be reloaded from an alias of the place is loaded before the store destroys it."""
        if self._memory_operands.get(value) == place:
            return
        for stored in self._stored_at.pop(place.alias_key, ()):
            source = self._memory_operands.get(stored)
            if source and source.alias_key == place.alias_key and self._is_live_after(stored):
                self._in_register(stored)
                self._pinned = (*self._pinned, stored)
                del self._memory_operands[stored]
        self._emit(isa.ST, place, self._in_register(value))
        if value.constant is None and value not in self._memory_operands:
            self._record_store(value, place)

    def _move_into(self, value: Byte, register: int) -> None:
        if self._register_of.get(value) == register:
            return
        if register in self._value_in:
            self._relocate(self._value_in[register])
        if value in self._register_of:
            self._emit(isa.MOV, register, self._register_of[value])
            self._release(value)
        else:
            self._load(value, register)
        self._assign(value, register)

    def _in_register(self, value: Byte) -> int:
        if value.constant == 0 and self._has_zero:
            return abi.ZERO
        return self._register_of[value] if value in self._register_of else self._reload(value)

    def _reload(self, value: Byte) -> int:
        is_used_once = (
            (not self._is_live_after(value) or self._is_evicted_here(value))
            and not value.constant
            and 0 not in self._value_in
        )
        self._load(value, register := 0 if is_used_once else self._allocate(value, upper=bool(value.constant)))
        self._assign(value, register)
        return register

    def _load(self, value: Byte, register: int) -> None:
        if value.constant is None:
            self._emit(isa.LD, register, self._memory_operands[value])
        elif register >= FIRST_UPPER:
            self._emit(isa.LDI, register, value.constant)
        else:
            assert value.constant == 0
            self._emit(isa.EOR, register, register)

    def _allocate(self, value: Byte, *, upper: bool = False) -> int:
        """Finds or frees a register. Whole pairs, and then upper registers, are kept for the values that need them."""
        if value in self._lookup_indices and Z not in self._value_in:
            return Z
        allowed = [register for register in self._registers if register >= FIRST_UPPER] if upper else self._registers
        while not (free := [register for register in allowed if register not in self._value_in]):
            if not self._free():
                self._evict(self._victim(self._registers))
            else:
                self._relocate(self._victim(allowed))
        unsaved, held, waste = self._needing_a_save, self._value_in, self._pair_waste
        ready = [r for r in free if r not in unsaved] or free
        register = ready[0]
        if len(ready) > 1:
            register = min(ready, key=lambda r: (waste(r, value), r ^ 1 not in held, r >= FIRST_UPPER))
        self._needing_a_save.discard(register)
        return register

    def _free(self) -> list[int]:
        return [register for register in self._registers if register not in self._value_in]

    def _victim(self, registers: Sequence[int]) -> Byte:
        held = (self._value_in[register] for register in registers if register in self._value_in)
        return max((value for value in held if value not in self._pinned), key=self._eviction_priority)

    def _is_next_victim(self, value: Byte, wanted: int = 1) -> bool:
        """Whether too few registers are free, and this value is the best one to evict."""
        return len(self._free()) < wanted and self._eviction_priority(value) >= self._eviction_priority(
            self._victim(self._registers)
        )

    def _eviction_priority(self, value: Byte) -> float:
        """The distance to its next use, weighted up if it is cheap to reload. The highest is evicted first."""
        uses = self._uses[value]
        following = uses[-2] if uses[-1] == self._now and len(uses) > 1 else uses[-1]
        weight = 4 if value.constant is not None else self._reload_weight if value in self._memory_operands else 1
        return (following - self._now) * weight

    def _is_live_after(self, value: Byte) -> bool:
        uses = self._uses[value]
        return bool(uses) and uses[0] > self._now

    def _relocate(self, value: Byte) -> None:
        self._pinned = (*self._pinned, value)
        self._emit(isa.MOV, register := self._allocate(value), self._register_of[value])
        self._release(value)
        self._assign(value, register)

    def _evict(self, value: Byte) -> None:
        self.feedback.evicted_after.add((value, self._last_seen.get(value, -1)))
        self._live_ranges.pop(value, None)
        if value.constant is None and value not in self._memory_operands:
            place = self._destinations.get(value, value.spill_slot)
            if place is None or any(self._uses[stored] for stored in self._stored_at[place.alias_key]):
                place = Place(self.spills, heappop(self._free_slots) if self._free_slots else self.spills.size)
                self.spills.size = max(self.spills.size, place.offset + 1)
            self._emit(isa.ST, place, self._register_of[value])
            self._record_store(value, place)
        self._release(value)

    def _record_store(self, value: Byte, place: Place) -> None:
        self._memory_operands[value] = place
        self._stored_at[place.alias_key].append(value)

    def _assign(self, value: Byte, register: int) -> None:
        self._register_of[value], self._value_in[register] = register, value
        self._needing_a_save.discard(register)

    def _release(self, value: Byte) -> None:
        del self._value_in[self._register_of.pop(value)]

    def _forget(self, value: Byte) -> None:
        if value in self._register_of:
            self._release(value)
        if (memory_operand := self._memory_operands.pop(value, None)) and memory_operand.buffer is self.spills:
            heappush(self._free_slots, memory_operand.offset)

    def _emit(self, operation: Operation, *operands: object) -> None:
        self.code.append(Instruction(operation, *operands))
