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
from fieldgen.backends.msp430.isa import SP, Instruction, Memory, Mode, Register, Symbol, Word
from fieldgen.backends.msp430.passes.frame import enclose, save_and_restore, to_save
from fieldgen.backends.msp430.passes.modes import changes_modes, save_and_restore_modes
from fieldgen.backends.msp430.passes.widening import widen
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.shared.bare import with_bare_routines
from fieldgen.interface.functions import bare
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Argument, Program, Variable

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
    writer = _SlotWriter(program, chip)
    saved = () if program.function.is_bare else chip.abi.preserved
    restores_modes = bool(saved) and _multiplies(layout)
    code = enclose(writer.body(), chip, writer.frame_bytes, saved=saved, restores_modes=restores_modes)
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
    """A bare routine preserves no register, so variables are saved in stack slots, above the locals."""

    def __init__(self, program: Program, chip: Chip) -> None:
        super().__init__(program, chip)
        uses = Counter(x for call in program.calls for x in call.arguments if isinstance(x, Variable))
        self._frequent = [variable for variable, count in uses.items() if variable.offset and count >= _FEWEST_USES]
        self._slots: dict[Variable, Memory] = {}
        self.frame_bytes = 2 * program.frame_words

    def save(self, variable: Variable, source: Register) -> None:
        self._b.emit(isa.MOV, source, self._slot(variable))
        for pointer in (each for each in self._frequent if each.name == variable.name):
            self.copy(FROM_STACK, source, pointer.offset)
            self._b.emit(isa.MOV, FROM_STACK, self._slot(pointer))

    def restore(self, to: Register, variable: Variable) -> None:
        self.copy(to, self._stored(Variable(variable.name)), variable.offset)

    def put(self, to: Register, argument: Argument) -> None:
        if isinstance(argument, Variable) and argument.offset and argument in self._slots:
            self.copy(to, self._stored(argument))
        else:
            super().put(to, argument)

    def _stored(self, variable: Variable) -> Memory:
        """GNU as reads 0(Rn) as @Rn."""
        slot = self._slots[variable]
        return slot if slot.offset else replace(slot, mode=Mode.INDIRECT)

    def _slot(self, variable: Variable) -> Memory:
        if variable not in self._slots:
            word = Word(self._b.frame, self.frame_bytes // 2, variable.name)
            self._slots[variable] = Memory(Mode.INDEXED, SP, self.frame_bytes, word)
            self.frame_bytes += self._abi.pointer_bytes
        return self._slots[variable]
