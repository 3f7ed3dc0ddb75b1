"""Gives each value a register. When none is free, the one whose next use is furthest gives way (Belady 1966)."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from math import inf

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.isa import SP
from fieldgen.backends.arm.values import COPY, FETCH, RESCUE, RESULT, Value, mentions, substituted
from fieldgen.machine.load_store import LABEL, Address, Instruction, Register, instruction

Supply = Mapping[str, Sequence[Register]]  # by bank, the preferred first

_SIZES = {"r": 4, "wr": 8, "q": 16}


class TooFewRegisters(Exception):
    pass


def allocate(b: Builder, supply: Supply) -> tuple[list[Instruction], int]:
    """Also returns the size of the frame."""
    allocator = _Allocator(b, supply)
    for position, step in enumerate(b.steps):
        allocator.take(position, step)
    return allocator.code, allocator.frame_bytes


class _Allocator:
    def __init__(self, b: Builder, supply: Supply) -> None:
        self.code: list[Instruction] = []
        self.frame_bytes = b.frame_bytes
        self._chip, self._supply = b.chip, supply
        self._uses: dict[Value, deque[int]] = defaultdict(deque)
        self._kept: dict[object, list[Value]] = {}  # in registers throughout a loop, by its label
        self._open_loops: list[list[Value]] = []
        self._survey(b)
        self._homes = {value: value.home for value in self._uses if value.home}  # where a true copy lies
        self._dependants: dict[object, list[Value]] = defaultdict(list)  # by the pointer to their homes
        for value, home in self._homes.items():
            self._dependants[home.base].append(value)
        self._registers = {v: r for v, r in b.arrivals.items() if self._uses[v] or v in self._dependants}
        # The longest unused comes first, which leaves the most room to move a load up.
        self._free = {bank: [r for r in all_ if r not in self._registers.values()] for bank, all_ in supply.items()}
        self._slots: dict[Value, Address] = {}
        self._free_slots: dict[str, list[Address]] = defaultdict(list)

    def _survey(self, b: Builder) -> None:
        heads: dict[object, int] = {}
        first_seen = dict.fromkeys(b.arrivals, -1)
        for position, step in enumerate(b.steps):
            values = [value for value, _ in mentions(step)]
            if step.operation is LABEL:
                heads[step.operands[0]] = position
            elif step.operation is isa.BNE:
                head = heads[label := step.operands[0]]
                inside = [value for earlier in b.steps[head:position] for value, _ in mentions(earlier)]
                inside += [v.home.base for v in inside if v.home and first_seen[v] > head and v.home.base != SP]
                values = self._kept[label] = [value for value in dict.fromkeys(inside) if first_seen[value] < head]
            for value in dict.fromkeys(values):
                first_seen.setdefault(value, position)
                self._uses[value].append(position)

    def take(self, position: int, step: Instruction) -> None:
        operation, operands = step
        if operation is RESCUE:
            self._rescue(operands)
            return
        if operation is FETCH:
            self._fetch([value for value in operands if len(self._uses[value]) > 1])
            self._pass(position, operands)
        elif operation is LABEL:
            self._enter_loop(self._kept[operands[0]])
            self.code.append(step)
        elif operation is isa.BNE:
            self.code.append(step)
            self._pass(position, self._open_loops.pop())
        elif operation is COPY:
            self._copy(position, *operands)
        elif operation is RESULT:
            self._move(operands[0], abi.RESULT)
        else:
            self._place(position, step)

    def _place(self, position: int, step: Instruction) -> None:
        roles = list(mentions(step))
        fresh = [v for v, role in roles if role == "w" and not self._holds_something(v)]
        known = [v for v, _ in roles if v not in fresh]
        for value in known:
            self._load(value, known)
        placed = {value: self._registers[value] for value in known}
        changed = [value for value, role in roles if role != "r"]
        for value in changed:
            self._homes.pop(value, None)
        if step.operation in isa.PRODUCTS and not self._chip.is_v7:
            changed.append(step.operands[-2])  # no result may share its register
        self._pass(position, [value for value in known if value not in changed])
        for value in fresh:
            placed[value] = self._registers[value] = self._vacate(value.bank, changed, list(placed.values()))
        self.code.append(substituted(step, placed.__getitem__))
        self._pass(position, changed)

    def _holds_something(self, value: Value) -> bool:
        return value in self._registers or value in self._homes

    def _copy(self, position: int, copy: Value, source: Value) -> None:
        if copy is source:
            self._pass(position, [source])
            return
        if copy not in self._registers:
            if len(self._uses[source]) == 1 and not self._dependants.get(source):
                self._load(source, [source])
                self._registers[copy] = self._registers.pop(source)
            else:
                self._registers[copy] = self._vacate(copy.bank, [source])
                self._move(source, self._registers[copy], [copy])
        else:
            self._move(source, self._registers[copy], [copy])
        self._pass(position, [source, copy])

    def _fetch(self, values: Sequence[Value]) -> None:
        missing = [value for value in dict.fromkeys(values) if value not in self._registers]
        pointers = [self._homes[v].base for v in missing if v in self._homes and self._homes[v].base != SP]
        for pointer in pointers:
            self._load(pointer, [*values, *pointers])
        for value in missing:
            # The last load may overwrite the pointer, but not in a run that is to become one instruction.
            self._registers[value] = self._vacate(value.bank, [*values, *pointers])
        registers = sorted(self._registers.pop(value) for value in missing)
        for value, register in zip(sorted(missing, key=lambda value: value.bank), registers, strict=True):
            self._move(value, register)
            self._registers[value] = register
        for pointer in dict.fromkeys(pointers):
            self._release_if_dead(pointer)

    def _rescue(self, values: Sequence[Value]) -> None:
        for value in values:
            if self._uses[value] and value.home and self._homes.get(value) is value.home:
                self._load(value, [value])
                del self._homes[value]
                self._release_if_dead(value.home.base)

    def _enter_loop(self, kept: list[Value]) -> None:
        """Whatever else is in a register may have to give way in the loop, where it is too late to save it."""
        for value in kept:
            self._load(value, kept)
        for value in list(self._registers):
            if value not in kept and not any(value in outer for outer in self._open_loops):
                self._save(value)
        self._open_loops.append(kept)

    def _load(self, value: Value, busy: Collection[Value]) -> None:
        if value in self._registers:
            return
        pointer = self._homes[value].base if value in self._homes else SP
        if not isinstance(pointer, Value):
            self._move(value, register := self._vacate(value.bank, busy))
            self._registers[value] = register
            return
        self._load(pointer, busy)
        home = Address(self._registers[pointer], self._homes[value].offset)
        self._registers[value] = SP  # as good as loaded, so that the pointer may give way to it
        register = self._registers[value] = self._vacate(value.bank, [*busy, value])
        self._transfer(value, register, home, is_load=True)

    def _move(self, value: Value, register: Register, busy: Collection[Value] = ()) -> None:
        """From wherever it is."""
        if (source := self._registers.get(value)) is not None:
            operation, operands = (isa.MOV, (source,)) if value.bank == "r" else (isa.VORR, (source, source))
            self.code += [instruction(operation, register, *operands)] * (source != register)
        elif value.making:
            self.code += [substituted(step, lambda _: register) for step in value.making]
        else:
            base, offset, _ = self._homes[value]
            if base != SP:
                self._load(base, busy)
            self._transfer(value, register, Address(self._registers.get(base, SP), offset), is_load=True)

    def _transfer(self, value: Value, register: Register, home: Address, *, is_load: bool) -> None:
        operation = {"r": (isa.STR, isa.LDR), "q": (isa.VSTR, isa.VLDR), "wr": (isa.WSTRD, isa.WLDRD)}[value.bank]
        parts = [Register("d", 2 * register.number + half) for half in range(value.halves)]
        for index, part in enumerate(parts if value.bank == "q" else [register]):
            self.code.append(instruction(operation[is_load], part, Address(home.base, home.offset + 8 * index)))

    def _vacate(self, bank: str, busy: Collection[Value], preferred: Sequence[Register] = ()) -> Register:
        free = self._free[bank]
        if not free:
            pinned = {*busy, *(value for kept in self._open_loops for value in kept)}
            if not (others := [v for v in self._registers if v.bank == bank and v not in pinned]):
                raise TooFewRegisters
            self._save(victim := max(others, key=self._next_use))
            free.append(self._registers.pop(victim))
        in_turn = free[0] if bank == "r" else min(free, key=self._supply[bank].index)
        free.remove(register := next((register for register in preferred if register in free), in_turn))
        return register

    def _save(self, value: Value) -> None:
        if self._next_use(value) == inf:  # a pointer: it is cheaper to let what it points to lose their homes
            for dependant in self._dependants.pop(value, ()):
                if self._homes.get(dependant) is dependant.home:
                    del self._homes[dependant]
        elif not value.making and value not in self._homes:
            self._homes[value] = self._slots[value] = self._slots.get(value) or self._new_slot(value.bank)
            self._transfer(value, self._registers[value], self._homes[value], is_load=False)

    def _new_slot(self, bank: str) -> Address:
        if self._free_slots[bank]:
            return self._free_slots[bank].pop()
        self.frame_bytes += -self.frame_bytes % min(_SIZES[bank], 8) + _SIZES[bank]
        return Address(SP, self.frame_bytes - _SIZES[bank])

    def _next_use(self, value: Value) -> float:
        waiting = (v for v in self._dependants.get(value, ()) if self._homes.get(v) is v.home)
        users = (value, *(v for v in waiting if v not in self._registers))
        return min((self._uses[user][0] for user in users if self._uses[user]), default=inf)

    def _pass(self, position: int, values: Collection[Value]) -> None:
        for value in dict.fromkeys(values):
            if self._uses[value] and self._uses[value][0] == position:
                self._uses[value].popleft()
            self._release_if_dead(value)

    def _release_if_dead(self, value: Value | Register) -> None:
        if not isinstance(value, Value) or self._uses[value]:
            return
        if any(self._uses[v] and self._homes.get(v) is v.home for v in self._dependants.get(value, ())):
            return
        if register := self._registers.pop(value, None):
            self._free[value.bank].append(register)
        if slot := self._slots.pop(value, None):
            self._free_slots[value.bank].append(slot)
        if value.home:
            self._release_if_dead(value.home.base)
