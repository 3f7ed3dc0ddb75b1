"""The AVR instructions for a program of calls. Y points just below the frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.isa import Label, Y
from fieldgen.backends.avr.kernels.elements import READ
from fieldgen.backends.avr.routine import Routine
from fieldgen.codegen.calls import CallWriter
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.plan.program import Call, Constant, Local, Loop, Program, Statement, Variable
from fieldgen.plan.yielding import with_yields

_PRESERVED_PAIRS = range(16, 0, -2)


def lower(program: Program, chip: Chip, element_bytes: int) -> Routine:
    program = with_yields(program, chip.yield_hook)
    writer = Writer(program, a := Assembler(chip), element_bytes)
    writer.receive_parameters()
    if frame_bytes := writer.program.frame_words:
        a.open_frame(frame_bytes)
    writer.write_body()
    if frame_bytes:
        a.move_stack(frame_bytes)
    return replace(a.finish(program.function, program.method), program=program)


def _with_constants_read(program: Program, element_bytes: int) -> Program:
    """No routine takes an operand in flash, so a constant is first copied to the frame."""
    needs_room = any(isinstance(x, Constant) for c in program.calls if c.function is not fn.COPY for x in c.arguments)
    room = Local("constant", program.frame_words)

    def rewritten(statement: Statement) -> list[Statement]:
        if isinstance(statement, Loop):
            return [replace(statement, body=[new for old in statement.body for new in rewritten(old)])]
        if not (constants := [argument for argument in statement.arguments if isinstance(argument, Constant)]):
            return [statement]
        if statement.function is fn.COPY:
            return [replace(statement, function=READ)]
        (constant,) = constants
        arguments = tuple(room if argument is constant else argument for argument in statement.arguments)
        fetch = Call(READ, (room, constant), comment=f"fetch {constant.name}")
        return [fetch, replace(statement, arguments=arguments)]

    body = [new for old in program.body for new in rewritten(old)]
    return replace(program, body=body, frame_words=program.frame_words + (element_bytes if needs_room else 0))


class Writer(CallWriter[int]):
    def __init__(self, program: Program, a: Assembler, element_bytes: int) -> None:
        self._a, self._element_bytes = a, element_bytes
        super().__init__(_with_constants_read(program, element_bytes), abi.RESULT, _PRESERVED_PAIRS)

    def argument_registers(self, function: Function) -> list[range]:
        return [registers[::2] for registers in abi.argument_registers(function.parameters.values())]

    def comment(self, text: str) -> None:
        self._a.phase(text)

    def copy(self, to: int, source: int, offset: int = 0) -> None:
        self._a.point(to, source, offset)

    def point_at_local(self, to: int, offset: int) -> None:
        self.copy(to, Y, offset + 1)

    def point_at_constant(self, to: int, constant: Constant) -> None:
        """Only READ takes one. It wants the address in Z, and the length in the argument's place."""
        self._a.point_at_constant(constant)
        self._a.ldi(to, self._element_bytes)

    def set_number(self, to: int, number: int) -> None:
        self._a.ldi(to, number & 0xFF)
        self._a.ldi(to + 1, number >> 8)

    def call(self, function: Function) -> None:
        self._a.call(function)

    @contextmanager
    def counting(self, loop: Loop) -> Iterator[None]:
        """SBIW takes no preserved pair, so the counter is stepped in r25:r24."""
        a, body, test = self._a, Label(), Label()
        self.put(abi.RESULT, loop.times if isinstance(loop.times, Variable) else loop.times * loop.stride)
        a.rjmp(test)
        a.label(body)
        self.save(loop.counter, abi.RESULT)
        yield
        self.restore(abi.RESULT, loop.counter)
        a.label(test)
        a.sbiw(abi.RESULT, loop.stride)
        a.branch_back(body, isa.BRCC)
