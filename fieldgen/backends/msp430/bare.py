"""Bare routines, their wrappers, and the programs that call them. See `shared/bare.py`."""

from collections import Counter
from dataclasses import replace
from functools import partial
from operator import attrgetter

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.calls import Writer
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.isa import REGISTERS, SP, Instruction, Memory, Mode, Register, Symbol, Word
from fieldgen.backends.msp430.passes.frame import enclose, save_and_restore, to_save
from fieldgen.backends.msp430.passes.modes import changes_modes, save_and_restore_modes
from fieldgen.backends.msp430.passes.widening import widen
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.shared.bare import with_bare_routines
from fieldgen.interface.functions import Function, bare
from fieldgen.plan.formulas.runs import FLAG_AT
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Argument, Call, Loop, Program, Variable, spelling, walk
from fieldgen.plan.yielding import CLEAR

_FEWEST_USES = 4  # a pointer with an offset that is passed this often repays a stack slot of its own


def for_formulas(code: FieldCode, chip: Chip) -> FieldCode:
    return with_bare_routines(
        code,
        program_of=attrgetter("program"),
        without_saves=partial(_without_saves, chip),
        lowered=partial(lower_over_bare, chip=chip, layout=code.representation),
        wrapper=partial(_wrapper, chip, code.representation),
    )


def lower_over_bare(program: Program, chip: Chip, layout: Layout) -> Routine:
    saved = () if program.function.is_bare else chip.abi.preserved
    restores_modes = bool(saved) and _multiplies(layout)
    code = enclose(_SlotWriter(program, chip).body(), chip, 0, saved=saved, restores_modes=restores_modes)
    return Routine(program.function, program.method, code, tuple(program.constants))


def frame_bytes(chip: Chip, program: Program, layout: Layout) -> int:
    """All that its lowered code puts on the stack, with its return address."""
    return chip.abi.pointer_bytes + sum(map(_pushed, lower_over_bare(program, chip, layout).code))


def _pushed(instruction: Instruction) -> int:
    operation, source = instruction.operation, instruction.source
    if operation is isa.PUSH:
        return 2
    lowers_sp = instruction.destination is SP and operation in (isa.SUB, isa.SUBA)
    unit = 1 if lowers_sp else {isa.PUSHM: 2, isa.PUSHM_A: 4}.get(operation, 0)
    return unit * source.value if isinstance(source, isa.Immediate) else 0


def _multiplies(layout: Layout) -> bool:
    """Whether the field's bare routines may use the multiplier."""
    return not isinstance(layout, Polynomials)


def _without_saves(chip: Chip, routine: Routine) -> Routine | None:
    saves, restores = save_and_restore(chip, to_save(routine.code, chip))
    if not saves:
        return None
    if changes_modes(routine.code):
        save, restore = save_and_restore_modes(chip)
        saves, restores = saves + save, restore + restores
    code = [*routine.code[len(saves) : -1 - len(restores)], routine.code[-1]]
    return replace(routine, function=bare(routine.function), code=code)


def _wrapper(chip: Chip, layout: Layout, routine: Routine) -> Routine:
    call = widen([Instruction(isa.CALL, Symbol(bare(routine.function).name))], chip.abi)
    saved = chip.abi.preserved if routine.program else to_save(routine.code, chip)
    restores_modes = _multiplies(layout) if routine.program else changes_modes(routine.code)
    code = enclose(call, chip, 0, saved=saved, restores_modes=restores_modes)
    return Routine(routine.function, routine.method, code, rivals=routine.rivals)


class _SlotWriter(Writer):
    """A bare routine preserves no register, so variables are saved in stack slots, above the locals.

    The parameters' slots come last, since they are pushed. It makes the whole frame itself.
    """

    def __init__(self, program: Program, chip: Chip) -> None:
        super().__init__(program, chip)
        uses = Counter(x for call in program.calls for x in call.arguments if isinstance(x, Variable))
        self._frequent = [variable for variable, count in uses.items() if variable.offset and count >= _FEWEST_USES]
        kept = [register for register, x in self._parameters.items() if spelling(x) in self.live_across_calls]
        numbers = [REGISTERS.index(register) for register in kept]
        self._pushed = REGISTERS[min(numbers) : max(numbers) + 1] if kept else []
        self._push, self._pop = save_and_restore(chip, self._pushed[::-1])
        counters = [statement.counter for statement in walk(program.body) if isinstance(statement, Loop)]
        results = [call.result for call in program.calls if call.result and call.result.name in self.live_across_calls]
        stored = dict.fromkeys((*self._frequent, *counters, *results))
        self._below_pushed = 2 * program.frame_words + len(stored) * self._abi.pointer_bytes
        self._slots: dict[Argument, Memory] = {}
        for index, variable in enumerate((*stored, *(self._parameters[register] for register in self._pushed))):
            offset = 2 * program.frame_words + index * self._abi.pointer_bytes
            self._slots[variable] = Memory(
                Mode.INDEXED, SP, offset, Word(self._b.frame, offset // 2, spelling(variable))
            )

    def body(self) -> list[Instruction]:
        b, pointers = self._b, self._b.pointer_arguments
        slots = [self._slots[self._parameters[register]].word for register in self._pushed if register in pointers]
        b.move(SP, -self._below_pushed)
        self.receive_parameters()
        self.write_body()
        b.phase("drop the frame")
        b.move(SP, self._below_pushed + len(self._pushed) * self._abi.pointer_bytes)
        return [*self._push, *widen(b.code, self._abi, (*pointers, *slots))]

    def write_call(self, call: Call) -> None:
        if self._may_pop_for(call):
            self._b.code += self._pop
            self._received = {spelling(self._parameters[register]): register for register in self._pushed}
            self.live_across_calls, self._pushed = set(), []
        super().write_call(call)

    def save(self, variable: Variable, source: Register) -> None:
        if variable not in self._parameters.values():
            self._b.emit(isa.MOV, source, self._slots[variable])
        for pointer in (each for each in self._frequent if each.name == variable.name):
            self.copy(FROM_STACK, source, pointer.offset)
            self._b.emit(isa.MOV, FROM_STACK, self._slots[pointer])

    def restore(self, to: Register, variable: Variable) -> None:
        """From its own slot, or else from another argument that points into the same object."""
        if variable in self._slots:
            self.copy(to, self._stored(variable))
        elif near := [x for x in self.passed if isinstance(x, Variable) and x.name == variable.name]:
            self.copy(to, self.passed[near[0]], variable.offset - near[0].offset)
        else:
            self.copy(to, self._stored(Variable(variable.name)), variable.offset)

    def call(self, function: Function) -> None:
        if function is CLEAR:
            for register in (*self._abi.preserved, *self._abi.scratch):
                self._b.emit(isa.MOV, 0, register)
        elif function is FLAG_AT:
            self._fetch_flag()
        else:
            super().call(function)

    def _fetch_flag(self) -> None:
        b, (flags, position, offset, _) = self._b, self._abi.arguments
        b.copy([position], [offset])
        b.emit(isa.ADD, b.shift_right(offset, 3), flags)
        b.emit(isa.MOV, Memory(Mode.INDIRECT, flags), flags, byte=True)
        for distance in (1, 2, 4):
            b.shift_right(position)
            with b.skipped_by(isa.JNC):
                b.shift_right(flags, distance)
        b.emit(isa.AND, 1, flags)

    def _counter(self, loop: Loop) -> Memory:
        return self._slots[loop.counter]

    def _may_pop_for(self, call: Call) -> bool:
        """Whether it is the last call, the frame has nothing else, and the arguments' moves cannot form a cycle."""
        names = [*self.program.function.parameters]
        arguments = enumerate(call.arguments)
        is_in_order = all(
            names.index(x.name) <= at for at, x in arguments if isinstance(x, Variable) and x.name in names
        )
        is_alone = bool(self._pushed) and not self._below_pushed
        return call is self.program.body[-1] and is_alone and is_in_order and not self._abi.is_large

    def _stored(self, variable: Variable) -> Memory:
        """GNU as reads 0(Rn) as @Rn."""
        slot = self._slots[variable]
        return slot if slot.offset else replace(slot, mode=Mode.INDIRECT)
