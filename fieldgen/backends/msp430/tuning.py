"""Choices that change a kernel's speed and nothing else, and the ways to vary them."""

from collections.abc import Callable, Iterable, Iterator
from enum import Flag, auto
from functools import partial
from typing import Any, NamedTuple


class PointerCosts(NamedTuple):
    """Pointers compete with caching, which runs later. These costs, in cycles, stand in for what it would gain."""

    per_move: float = 0.6  # on top of each move of a pointer: the word might have been cached instead
    per_instruction: float = 0.04  # per instruction during which a pointer takes up a register


class WaitWeights(NamedTuple):
    """A cycle in a wait for the multiplier is partly free. These are the weights of one, in eighths."""

    saved: int = 4
    spent: int = 6


class Order(Flag):
    """Of a column's products."""

    PLAIN = 0
    BACKWARDS = auto()
    EXCHANGED = auto()  # the second factor of each is written first
    TURNING = auto()  # every other column runs the other way, so that it starts where the pointers were left


class Tuning(NamedTuple):
    block: int = 4  # words summed at a time where there are no products
    held: int = 0  # words that stay in registers for a second pass
    doubles_late: bool = False  # whether a square doubles its finished words, rather than each column
    order: Order = Order.PLAIN
    exceptions: tuple[tuple[int, Order], ...] = ()  # changes to that order, by the number of the column
    pointer_costs: PointerCosts = PointerCosts()
    points_at_carry: bool = False  # whether SUMEXT has a pointer of its own, beside that to the other results
    wait_weights: WaitWeights = WaitWeights()
    overshoot: int = 1  # the cycles by which an instruction may outlast the wait that it fills

    def order_of(self, column: int) -> Order:
        order = self.order ^ Order.BACKWARDS if Order.TURNING in self.order and column % 2 else self.order
        for number, change in self.exceptions:
            order ^= change if number == column else Order.PLAIN
        return order


UNTUNED = Tuning()
Retuning = Callable[[Tuning], Tuning]  # changes one choice

_ORDERS = (Order.EXCHANGED, Order.BACKWARDS, Order.EXCHANGED | Order.BACKWARDS)


def trying(**choices: Iterable[Any]) -> list[Retuning]:
    """A retuning for each of the values of each of the named choices."""
    return [partial(Tuning._replace, **{name: value}) for name, values in choices.items() for value in values]


def every_retuning(columns: int) -> Iterator[Retuning]:
    """Those of the whole kernel first."""
    yield from trying(
        order=[order | turning for turning in (Order.PLAIN, Order.TURNING) for order in (Order.PLAIN, *_ORDERS)],
        doubles_late=[False, True],
        points_at_carry=[False, True],
        block=[2, 3, 4, 5, 6, 7, 8],
        held=[0, 2, 4, 5, 6, 7, 8, 9, 10],
        pointer_costs=[PointerCosts(move, hold) for move in (0, 0.6, 1.2, 2.5, 9) for hold in (0, 0.04, 0.08, 0.16)],
        wait_weights=[WaitWeights(saved, spent) for saved in (0, 2, 4, 8) for spent in (0, 2, 4, 6)],
        overshoot=[0, 1, 2, 3],
    )
    for column in range(columns):
        yield from (partial(_with_exception, column, change) for change in _ORDERS)


def _with_exception(column: int, change: Order, tuning: Tuning) -> Tuning:
    return tuning._replace(exceptions=(*tuning.exceptions, (column, change)))
