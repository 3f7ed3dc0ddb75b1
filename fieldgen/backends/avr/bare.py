"""Bare routines, their wrappers, and the programs that call them. See `shared/bare.py`."""

from dataclasses import replace
from functools import partial
from itertools import takewhile

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.calls import Writer, with_constants_read
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.fields.recipes import UNROLLED, FieldCode
from fieldgen.backends.avr.isa import Indirect, Instruction, X, Y, after
from fieldgen.backends.avr.kernels.elements import COUNTER, READ
from fieldgen.backends.avr.routine import Routine
from fieldgen.backends.shared.bare import Convention, with_bare_routines
from fieldgen.backends.shared.programs import lasting_variables
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import bare
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable, walk

_FEWEST_SAVES = 3  # that cost more than a wrapper's call
_SLOT_BYTES = 2


def for_formulas(code: FieldCode) -> FieldCode:
    """A binary field's squares are so short that its inversion gains as a formula does."""
    lowered = partial(lower_over_bare, chip=code.chip, element_bytes=code.representation.words)
    convention = Convention(lambda routine: routine.program, _without_saves, lowered, partial(_wrapper, code.chip))
    code = with_bare_routines(code, convention)
    step = code.routines.get(fn.POWER_STEP.name)
    if not (step and step.program and isinstance(code.representation, Polynomials)):
        return code

    def quickest(statement: Statement) -> Statement:
        if isinstance(statement, Loop):
            return replace(statement, body=[*map(quickest, statement.body)])
        form = bare(statement.function)
        return replace(statement, function=form) if form.name in code.routines else statement

    step = lowered(replace(step.program, body=[*map(quickest, step.program.body)]))
    return replace(code, routines=code.routines | {step.function.name: step})


def lower_over_bare(program: Program, chip: Chip, element_bytes: int) -> Routine:
    """No register outlasts a call, so its variables wait on the stack, below its locals."""
    program = with_constants_read(program, element_bytes)
    writer = _SlotWriter(a := Assembler(chip), _in_slots(program), element_bytes)
    a.open_frame(size := writer.slot_bytes + program.frame_words)
    writer.receive_arguments(program)
    writer.write(program.body)
    writer.find_frame()
    a.move_stack(size)
    a.clobber(abi.PRESERVED)
    routine = a.finish(program.function, program.method)
    return replace(routine, code=_unsaved(routine)) if program.function.is_bare else routine


def frame_bytes(chip: Chip, program: Program, layout: Layout) -> int:
    """All that its lowered code puts on the stack, with its return address."""
    program = with_constants_read(program, layout.words)
    saved = 0 if program.function.is_bare else len(abi.PRESERVED)
    return chip.return_bytes + saved + _SLOT_BYTES * len(_in_slots(program)) + program.frame_words


def _in_slots(program: Program) -> set[str]:
    counters = {statement.counter.name for statement in walk(program.body) if isinstance(statement, Loop)}
    return lasting_variables(program) | counters


def _saved(routine: Routine) -> list[int]:
    return [
        push.first for push in takewhile(lambda i: i.operation is isa.PUSH and i.first in abi.PRESERVED, routine.code)
    ]


def _unsaved(routine: Routine) -> list[Instruction]:
    count = len(_saved(routine))
    return [*routine.code[count : -1 - count], routine.code[-1]]


def _without_saves(routine: Routine) -> Routine | None:
    if len(_saved(routine)) < _FEWEST_SAVES:
        return None
    return replace(routine, function=bare(routine.function), code=_unsaved(routine))


def _wrapper(chip: Chip, routine: Routine) -> Routine:
    (a := Assembler(chip)).call(bare(routine.function))
    a.clobber(abi.PRESERVED if routine.program else _saved(routine))
    return replace(a.finish(routine.function, routine.method), rivals=routine.rivals)


class _SlotWriter(Writer):
    def __init__(self, a: Assembler, lasting: set[str], element_bytes: int) -> None:
        super().__init__(a, lasting, element_bytes)
        self._slots = {name: 1 + _SLOT_BYTES * index for index, name in enumerate(sorted(lasting))}
        self.slot_bytes, self._has_frame_in_y = _SLOT_BYTES * len(lasting), True
        self._passed: dict[Argument, int] = {}  # the pairs that are set for the next call

    def find_frame(self) -> None:
        if not self._has_frame_in_y:
            self._a.in_(Y, isa.SPL)
            self._a.in_(Y + 1, isa.SPH)
        self._has_frame_in_y = True

    def put(self, argument: Argument, pair: int) -> None:
        self.find_frame()
        if argument in self._passed:
            self._a.movw(pair, self._passed[argument])
        elif isinstance(argument, Variable) and self._source(argument, pair) == Y:
            self._fetch(argument, pair)
        elif isinstance(argument, Local):
            super().put(replace(argument, offset=self.slot_bytes + argument.offset), pair)
        else:
            super().put(argument, pair)
        self._passed[argument] = pair

    def _fetch(self, variable: Variable, pair: int) -> None:
        relatives = [x for x in self._passed if isinstance(x, Variable) and x.name == variable.name]
        if relatives:
            self._a.point(pair, self._passed[relatives[0]], variable.offset - relatives[0].offset)
            return
        for half in (0, 1):
            self._a.ld(pair + half, Indirect(Y, self._slots[variable.name] + half))
        self._a.move(pair, variable.offset)

    def _keep(self, variable: Variable, pair: int) -> None:
        self.find_frame()
        for half in (0, 1):
            self._a.st(Indirect(Y, self._slots[variable.name] + half), pair + half)

    def _home(self, variable: Variable) -> int:
        return Y

    def _call(self, call: Call) -> None:
        self._passed.clear()
        self._read(*call.arguments) if call.function is READ else super()._call(call)
        self._passed.clear()
        self._has_frame_in_y &= not call.function.is_bare

    def _read(self, place: Argument, constant: Argument) -> None:
        """In line, since the field need not have the routine for it."""
        a = self._a
        assert isinstance(constant, Constant)

        def one_byte() -> None:
            a.load_constant(0)
            a.st(after(X), 0)

        a.phase(f"fetch {constant.name}")
        self.put(place, X)
        a.point_at_constant(constant)
        a.repeat(COUNTER, self._element_bytes, one_byte, UNROLLED["speed"])
        self._at_hand.clear()
