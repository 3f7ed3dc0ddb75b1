"""Bounds on the stack that the runtime's functions take, from the arrays and the calls in their C.

The arrays and the assembly are counted exactly. The rest of a frame, and what is inlined, are up to the compiler, so a
bound is the largest of three estimates, for GCC and clang at three levels of optimisation. Headers state the bounds,
and `fieldgen test` fails if one is too low. How much is cleared does not rest on them: it is measured as code runs.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import zip_longest
from typing import NamedTuple

from fieldgen.backends.base import Target
from fieldgen.emitter.runtime.outline import INDIRECT, CFunction, Expression, Unit, evaluate

_MARKS = ("FG_STACK", "FG_NO_STACK", "fg_mark_below", "fg_clear_stack")  # of fg_stack.inc, besides fg_mark
# At -O3 a helper with this many arrays is copied into each caller. A longer one may be too, which the margins cover.
_FEW_ARRAYS = 2
_MOST_SAVED = 8  # of the variables of an optimised function, with its parameters and those of what is inlined


class _Level(NamedTuple):
    """What a compiler does at some levels of optimisation."""

    # In whole frames, what is allowed below the deepest callee. A mark is itself a call, and clearing overshoots it.
    margin_if_cleared: float
    margin: float
    optimises: bool = True  # Then most variables lie in registers, and a helper with one caller is inlined.
    inlines_freely: bool = False  # Then short helpers are too, and their arrays may lie where the caller's will.


_LEVELS = (
    _Level(1.5, 1, optimises=False),  # -O0
    _Level(0.5, 1),  # -O1
    _Level(1.25, 0.75, inlines_freely=True),  # -O2 and -O3
)


class _Context(NamedTuple):
    """What a function's callers have settled."""

    level: _Level
    clears: bool = False  # whether the stack is to be cleared, down to the marks
    addresses: frozenset[str] = frozenset()  # the functions that a pointer may lead to
    unreached: frozenset[str] = frozenset()


class _Use(NamedTuple):
    """The stack that a function's body takes, with what is inlined in it."""

    arrays: tuple[int, ...]
    variables: int
    below: int  # what its callees take
    inputs: dict[str, int]  # the macros, sizes and routines that all this rests on


# Fitting tries hundreds of choices of tables for one curve, and each leaves most functions as they were.
Remembered = dict[tuple[Unit, str, _Context], _Use]


def _beyond(arrays: Iterable[int], slots: Iterable[int]) -> tuple[int, ...]:
    """What these arrays need besides those slots, each of which can hold one of them."""
    pairs = zip_longest(sorted(arrays, reverse=True), sorted(slots, reverse=True), fillvalue=0)
    return tuple(size - slot for size, slot in pairs if size > slot)


def target_switches(target: Target) -> dict[str, int]:
    """The macros of fg_target.inc and of the compiler, as far as the runtime's conditions test them."""
    return {
        "FG_WORD_BYTES": target.word_bits // 8,
        "FG_KERNELS_IN_C": target.runtime_plan.is_all_in_c,
        "FG_COMPACT": 0,  # It only decides whether a leaf's loop is unrolled.
        "__AVR__": target.stack_costs.fetches_constants,
    }


@dataclass
class StackBounds:
    target: Target
    unit: Unit
    formulas: Mapping[str, CFunction]  # those that the set's source defines in C
    routines: Mapping[str, int]  # the bytes that each callee outside the C takes
    values: Mapping[str, Callable[[], int]]  # of the set's macros
    sizes: Mapping[str, Expression]  # of the types that the set's source and header define
    marked: int  # the bytes that a mark covers
    public: Collection[str]  # the functions to bound, without the set's prefix
    remembered: Remembered = field(default_factory=dict)  # from other choices of tables for the same source

    def bounds(self) -> dict[str, int]:
        def bound(name: str, level: _Level) -> int:
            temporaries = 0 if level.optimises else self.target.stack_costs.temporaries
            return self._depth(self._use(self.unit, f"NAME({name})", _Context(level)), level) + temporaries

        return {name: max(bound(name, level) for level in _LEVELS) for name in self.public}

    def _depth(self, use: _Use, level: _Level) -> int:
        """Of a function with a frame of its own."""
        costs = self.target.stack_costs
        if level.optimises:
            frame = costs.smallest_frame // 2 + min(use.variables, _MOST_SAVED) * costs.pointer_bytes
        else:
            frame = costs.smallest_frame + use.variables * costs.pointer_bytes
        return frame + sum(use.arrays) + use.below

    def _use(self, unit: Unit, name: str, given: _Context) -> _Use:
        function, level = unit.functions.get(name) or self.formulas[name], given.level
        context = _Context(
            level,
            given.clears or "FG_STACK" in function.calls,
            function.addresses | given.addresses if function.takes_address else function.addresses,
            given.unreached | function.unreached,
        )
        known = self.remembered.get((unit, name, context))
        if known and all(self._value(input) == value for input, value in known.inputs.items()):
            return known

        inputs: dict[str, int] = {}

        def read(input: str) -> int:
            return inputs.setdefault(input, self._value(input))

        own = [(evaluate(array.size, read), array) for array in function.arrays]
        margin = int((level.margin_if_cleared if context.clears else level.margin) * self.target.stack_costs.frame)
        inlined, depths, variables = list[tuple[int, ...]](), [0], function.variables
        for callee in (*function.calls, *(context.addresses if INDIRECT in function.calls else ())):
            if callee == INDIRECT or callee in context.unreached:
                continue
            if callee == "fg_mark":
                depths.append(margin + (self.marked if context.clears else 0))
            elif callee in self._routines and callee not in unit.functions:
                depths.append(margin + read(callee))
            else:
                home = unit if callee in unit.functions or callee in self.formulas else self.unit.linked[callee]
                use = self._use(home, callee, context)
                inputs |= use.inputs
                if self._is_inlined(home, callee, use, context, is_direct=home is unit and callee in function.calls):
                    later = (size for size, array in own if level.inlines_freely and callee in array.follows)
                    inlined.append(_beyond(use.arrays, later))
                    variables += use.variables * function.calls.get(callee, 1)
                    depths.append(use.below)
                else:
                    depths.append(self._depth(use, level))

        # Inlined bodies do not overlap in time, so their arrays share the frame's slots.
        arrays = (*(size for size, _ in own if size), *max(inlined, key=sum, default=()))
        self.remembered[unit, name, context] = use = _Use(arrays, variables, max(depths), inputs)
        return use

    def _is_inlined(self, unit: Unit, name: str, use: _Use, context: _Context, *, is_direct: bool) -> bool:
        inlining, level = (unit.functions.get(name) or self.formulas[name]).inlining, context.level
        if inlining != "allowed" or not is_direct:
            return inlining == "always"
        # Where nothing is cleared the marks are dropped, which leaves any helper short.
        is_short = len(use.arrays) <= _FEW_ARRAYS or not context.clears
        return (level.optimises and self._callers[name] <= 1) or (level.inlines_freely and is_short)

    @cached_property
    def _callers(self) -> Counter[str]:
        """How many each function has, among those that the compiler keeps."""
        callers, reached = Counter[str](), [f"NAME({name})" for name in self.public]
        for name in reached:  # which grows as it goes
            if function := self.unit.functions.get(name):
                reached += (callee for callee in {*function.calls, *function.addresses} if not callers[callee])
                callers.update((*function.calls, *function.addresses))
        return callers

    @cached_property
    def _routines(self) -> dict[str, int]:
        costs = self.target.stack_costs
        kernels = {"fg_kernel_sha256": costs.sha256_kernel, "fg_kernel_sha512": costs.sha512_kernel}
        kernels = {name: stack + costs.far_addresses for name, stack in kernels.items()}
        # The margin covers these. The yield hook's own stack is the firmware's.
        return {**kernels, **dict.fromkeys((*_MARKS, "FG_YIELD", "fg_kernel_clear"), 0), **self.routines}

    @cached_property
    def _value(self) -> Callable[[str], int]:
        word = self.target.word_bits // 8
        sizes = {"void *": self.target.stack_costs.pointer_bytes, "fg_word": word, "fg_signed_word": word, **self.sizes}
        known = {**self.unit.switches, **self._routines, **{f"sizeof({name})": size for name, size in sizes.items()}}
        return cache(lambda name: evaluate(known[name], self._value) if name in known else self.values[name]())
