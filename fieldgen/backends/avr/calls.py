"""Turns a program of calls into a routine. Its locals live on the stack, and its variables in preserved registers."""

from dataclasses import replace

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.isa import Label, Y
from fieldgen.backends.avr.kernels.elements import READ
from fieldgen.backends.avr.routine import Routine
from fieldgen.backends.shared.programs import lasting_variables, spelling
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import hook_function
from fieldgen.plan.program import Argument, Call, Constant, Local, Loop, Program, Statement, Variable
from fieldgen.plan.yielding import with_yields

_HOMES = range(16, 0, -2)


def lower(program: Program, chip: Chip, element_bytes: int) -> Routine:
    if chip.yield_hook:
        program = with_yields(program, hook_function(chip.yield_hook))
    original, program = program, with_constants_read(program, element_bytes)
    writer = Writer(a := Assembler(chip), lasting_variables(program), element_bytes)
    writer.receive_arguments(program)
    if program.frame_words:
        a.open_frame(program.frame_words)
    writer.write(program.body)
    if program.result is not None:
        writer.put(program.result, abi.RESULT)
    if program.frame_words:
        a.move_stack(program.frame_words)
    return replace(a.finish(program.function, program.method), program=original)


def with_constants_read(program: Program, element_bytes: int) -> Program:
    """No routine takes an operand in flash, so a constant is first copied to the frame."""
    needs_room = any(isinstance(x, Constant) for c in program.calls if c.function is not fn.COPY for x in c.arguments)
    room = Local("constant", program.frame_words)

    def rewritten(statement: Statement) -> list[Statement]:
        if isinstance(statement, Loop):
            return [replace(statement, body=[new for old in statement.body for new in rewritten(old)])]
        if not (constants := [argument for argument in statement.arguments if isinstance(argument, Constant)]):
            return [statement]
        if statement.function is fn.COPY:
            return [Call(READ, statement.arguments, None)]
        (constant,) = constants
        arguments = tuple(room if argument is constant else argument for argument in statement.arguments)
        return [Call(READ, (room, constant), None), replace(statement, arguments=arguments)]

    body = [new for old in program.body for new in rewritten(old)]
    return replace(program, body=body, frame_words=program.frame_words + element_bytes * needs_room)


class Writer:
    def __init__(self, a: Assembler, lasting: set[str], element_bytes: int) -> None:
        self._a, self._lasting, self._element_bytes = a, lasting, element_bytes
        self._homes: dict[str, int] = {}
        self._at_hand: dict[str, int] = {}  # until the next call

    def receive_arguments(self, program: Program) -> None:
        pairs = abi.argument_pairs(program.function.parameters.values())
        for parameter, pair in zip(program.parameters, pairs, strict=True):
            self._receive(parameter, pair)

    def _receive(self, variable: Variable, pair: int) -> None:
        self._at_hand[variable.name] = pair
        if variable.name in self._lasting:
            self._keep(variable, pair)

    def _keep(self, variable: Variable, pair: int) -> None:
        self._a.movw(self._home(variable), pair)

    def write(self, statements: list[Statement]) -> None:
        for statement in statements:
            self._call(statement) if isinstance(statement, Call) else self._loop(statement)

    def put(self, argument: Argument, pair: int) -> None:
        a = self._a
        match argument:
            case Variable():
                a.point(pair, self._source(argument, pair), argument.offset)
            case Local():
                a.point(pair, Y, argument.offset + 1)
            case Constant():  # for READ, whose second argument is the length
                a.point_at_constant(argument)
                a.ldi(pair, self._element_bytes)
            case int():
                a.ldi(pair, argument & 0xFF)
                a.ldi(pair + 1, argument >> 8)

    def _home(self, variable: Variable) -> int:
        if variable.name not in self._homes:
            self._homes[variable.name] = _HOMES[len(self._homes)]
        return self._homes[variable.name]

    def _source(self, variable: Variable, wanted_in: int) -> int:
        at_hand = self._at_hand.get(variable.name)
        return (
            at_hand
            if at_hand and (at_hand == wanted_in or variable.name not in self._lasting)
            else self._home(variable)
        )

    def _call(self, call: Call) -> None:
        self._a.phase(f"{call.function.name}({', '.join(map(spelling, call.arguments))})")
        moves = dict(zip(abi.argument_pairs(call.function.parameters.values()), call.arguments, strict=True))
        while moves:  # a pair is filled once no other argument is waiting to be read from it
            sources = {to: self._source(given, to) for to, given in moves.items() if isinstance(given, Variable)}
            pair = next(
                pair for pair in moves if pair not in {source for to, source in sources.items() if source != to}
            )
            self.put(moves.pop(pair), pair)
        self._a.call(call.function)
        self._at_hand.clear()
        if call.result:
            self._receive(call.result, abi.RESULT)

    def _loop(self, loop: Loop) -> None:
        """The counter is stepped in r25:r24, which takes an immediate."""
        a, body, test = self._a, Label(), Label()
        a.phase(f"repeat {spelling(loop.times)} times")
        self.put(loop.times if isinstance(loop.times, Variable) else loop.times * loop.stride, abi.RESULT)
        self._at_hand.clear()
        a.rjmp(test)
        a.emit(isa.LABEL, body)
        self._keep(loop.counter, abi.RESULT)
        self.write(loop.body)
        self._at_hand.clear()
        self.put(loop.counter, abi.RESULT)
        a.emit(isa.LABEL, test)
        a.sbiw(abi.RESULT, loop.stride)
        a.branch_back(body, isa.BRCC)
