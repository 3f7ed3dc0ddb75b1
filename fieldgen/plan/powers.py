"""Fixed powers, as programs."""

from collections.abc import Callable

from fieldgen.interface import functions as fn
from fieldgen.plan.chains import addition_chain
from fieldgen.plan.program import Argument, Local, Program, Variable


class Slots:
    """Stack slots of one element each. A slot that is given back is used again, which keeps the frame small."""

    def __init__(self, program: Program, words: int) -> None:
        self._program, self._words = program, words
        self._free: list[int] = []

    def take(self, name: str) -> Local:
        return Local(name, self._free.pop()) if self._free else self._program.local(name, self._words)

    def give_back(self, *slots: Argument) -> None:
        self._free += [slot.offset for slot in slots if isinstance(slot, Local)]


Power = Callable[[Program, Slots, Variable, int], Local]


def power_step(*, has_squares: bool = False) -> Program:
    """`has_squares` says that the field has a routine which squares many times in one call."""
    program = Program(fn.POWER_STEP, "one link of an addition chain")
    r, a, b, more = program.parameters
    if has_squares:
        program.call(fn.SQUARES, r, a, more)
    else:
        program.call(fn.SQR, r, a)
        square_repeatedly(program, r, more)
    program.call(fn.MUL, r, r, b)
    return program


def square_repeatedly(program: Program, x: Argument, times: int | Variable) -> None:
    with program.loop("squarings", times):
        program.call(fn.SQR, x, x)


def raise_to(program: Program, slots: Slots, a: Variable, exponent: int) -> Local:
    """Follows an addition chain, and returns the slot that holds the power."""
    chain = addition_chain(exponent)
    last_use = {used: index for index, step in enumerate(chain) for used in (step.source, step.factor)}
    powers: dict[int, Argument] = {1: a}
    if not chain:
        program.call(fn.COPY, power := slots.take("power"), a)
    for index, (source, squarings, factor) in enumerate(chain):
        if last_use[source] == index and source != factor:
            slots.give_back(powers[source])
        power = powers[chain[index].exponent] = slots.take(f"power{index}")
        if not factor:
            program.call(fn.SQR, power, powers[source])
            square_repeatedly(program, power, squarings - 1)
            continue
        if squarings:
            program.call(fn.POWER_STEP, power, powers[source], powers[factor], squarings - 1)
        else:
            program.call(fn.MUL, power, powers[source], powers[factor])
        if last_use[factor] == index:
            slots.give_back(powers[factor])
    return power
