"""Bare routines, their wrappers, and the programs that call them. See `shared/bare.py`."""

from collections import Counter
from dataclasses import replace
from functools import partial

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.calls import Writer
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import SP, Buffer, Instruction, Memory, Mode, Operand, Register, Symbol, Word
from fieldgen.backends.msp430.passes.frame import enclose, save_and_restore, to_save
from fieldgen.backends.msp430.passes.modes import changes_modes, save_and_restore_modes
from fieldgen.backends.msp430.passes.widening import widen
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.shared.bare import Convention
from fieldgen.backends.shared.programs import lasting_variables
from fieldgen.interface.functions import bare
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Program, Variable

_FEWEST_USES = 4  # that repay a slot for a pointer with its offset


def convention(chip: Chip, layout: Layout) -> Convention[Routine]:
    lowered, wrapper = partial(lower_over_bare, chip=chip, layout=layout), partial(_wrapper, chip, layout)
    return Convention(lambda routine: routine.program, partial(_without_saves, chip), lowered, wrapper)


def lower_over_bare(program: Program, chip: Chip, layout: Layout) -> Routine:
    """No register outlasts a call, so its variables wait on the stack, above its locals."""
    abi, kinds = chip.abi, program.function.parameters.values()
    writer = _SlotWriter(chip, program)
    for parameter, register in zip(program.parameters, abi.word_registers(kinds), strict=True):
        writer.receive(parameter, register)
    writer.write(program.body)
    body, saved = (
        widen(writer.code, abi, abi.pointer_registers(kinds)),
        () if program.function.is_bare else abi.preserved,
    )
    code = enclose(body, chip, writer.frame_bytes, saved=saved, restores_modes=bool(saved) and _multiplies(layout))
    return Routine(program.function, program.method, code, tuple(program.constants))


def frame_bytes(chip: Chip, program: Program, layout: Layout) -> int:
    """All that its lowered code puts on the stack, with its return address."""
    return chip.abi.pointer_bytes + sum(map(_pushed, lower_over_bare(program, chip, layout).code))


def _pushed(instruction: Instruction) -> int:
    operation, source = instruction.operation, instruction.source
    if operation is isa.PUSH:
        return 2
    lowers_sp = instruction.destination is SP and operation in (isa.SUB, isa.SUBA)
    unit = {isa.PUSHM: 2, isa.PUSHM_A: 4}.get(operation, int(lowers_sp))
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
    def __init__(self, chip: Chip, program: Program) -> None:
        super().__init__(chip.abi, [], lasting_variables(program))
        uses = Counter(x for call in program.calls for x in call.arguments if isinstance(x, Variable))
        self._frequent = [variable for variable, count in uses.items() if variable.offset and count >= _FEWEST_USES]
        self._frame, self._slots = Buffer("frame"), dict[Variable, Memory]()
        self.frame_bytes = 2 * program.frame_words

    def receive(self, variable: Variable, register: Register) -> None:
        self._at_hand[variable.name] = register
        if variable.name in self._lasting:
            self.emit(isa.MOV, register, self._slot(variable))
            for pointer in (each for each in self._frequent if each.name == variable.name):
                self.emit(isa.MOV, register, FROM_STACK)
                self.code += isa.displace(FROM_STACK, 2 * pointer.offset)
                self.emit(isa.MOV, FROM_STACK, self._slot(pointer))

    def _fetch(self, variable: Variable, register: Register) -> None:
        if variable in self._frequent and variable in self._slots:
            self.emit(isa.MOV, self._stored(variable), register)
        else:
            super()._fetch(variable, register)

    def _source(self, variable: Variable, wanted_in: Register) -> Operand:
        at_hand = self._at_hand.get(variable.name)
        if at_hand and (at_hand is wanted_in or variable.name not in self._lasting):
            return at_hand
        return self._stored(Variable(variable.name))

    def _stored(self, variable: Variable) -> Memory:
        """GNU as reads 0(Rn) as @Rn."""
        slot = self._slots[variable]
        return slot if slot.offset else replace(slot, mode=Mode.INDIRECT)

    def _slot(self, variable: Variable) -> Memory:
        if variable not in self._slots:
            word = Word(self._frame, self.frame_bytes // 2, variable.name)
            self._slots[variable] = Memory(Mode.INDEXED, SP, self.frame_bytes, word)
            self.frame_bytes += self._abi.pointer_bytes
        return self._slots[variable]
