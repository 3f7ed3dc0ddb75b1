"""The macros by which the runtime's C calls kernels, so that the stack that each takes is cleared afterwards.

runtime-c/stack/fg_stack.inc describes the scheme.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fieldgen.backends.base import EmittedField
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, form_for_runtime
from fieldgen.interface.manifest import SetEntry
from fieldgen.plan.curves.kernels import Kernel, TauStep
from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Method, Operation

_PRODUCTS = (fn.MUL, fn.SQR, fn.MUL_WIDE, fn.SQR_WIDE)
_NUMBERS_IN_A_TAU_STEP = 3  # that may be spilled at once


@dataclass(frozen=True)
class Call:
    """A macro that calls one routine."""

    name: str
    expansion: str
    stack: int  # the bytes that the callee takes
    prototype: str = ""  # unless a header has it


@dataclass(frozen=True)
class Calls:
    """Writes those macros for one source."""

    marked: int  # the bytes below a frame that its mark covers, or 0 if the source clears nothing
    leaf: int = 0  # the bytes that a routine with no array may take
    yields: bool = True  # whether the yield hook is called before each product

    def in_assembly(self, name: str, symbol: str, stack: int, prototype: str = "", *, first: str = "") -> Call:
        """The macro always names `stack`, so that a function which has no mark to lower cannot use it."""
        mark = f"fg_mark_below(stack, {stack})" if 0 < self.marked < stack else "(void)stack"
        return Call(name, _in_turn(first, mark, f"{symbol}(__VA_ARGS__)"), stack, prototype)

    def in_c(self, name: str, symbol: str, stack: int, prototype: str, *, first: str = "") -> Call:
        """A function in C takes the mark as its first argument, and lowers it itself."""
        start, _, parameters = prototype.partition("(")
        prototype = f"{start.rpartition(' ')[0]} {symbol}(fg_stack *stack, {parameters}"
        return Call(name, _in_turn(first, f"{symbol}(stack, __VA_ARGS__)"), stack, prototype)

    def of_field(self, field: EmittedField, element: str = "fe", more: Iterable[Function] = ()) -> list[Call]:
        """Its public functions and `more`, whose names then start with `element`."""
        entry = field.entry

        def call(function: Function) -> Call:
            first = "FG_YIELD()" if self.yields and function in _PRODUCTS else ""
            function = form_for_runtime(function, entry.routines)
            name, symbol = f"{element}_{function.stem}", function.symbol(entry.prefix)
            prototype, stack = function.prototype(entry.prefix), field.stacks[function.name]
            if not entry.routines:
                return self.in_c(name, f"{symbol}_marked", stack, prototype, first=first)
            return self.in_assembly(name, symbol, stack, prototype if function.is_private else "", first=first)

        return [*map(call, (*entry.storage.functions, *more))]

    def leaves(self, entry: SetEntry, in_c: Iterable[Formula]) -> set[str]:
        """The formulas that their caller's mark covers. Each must come after those that it calls."""
        depths: dict[str, int] = {}

        def depth(callee: Method) -> int:
            if callee.operation is Operation.COPY:
                return self.leaf
            if callee.function:
                return entry.routines[form_for_runtime(callee.function, entry.routines).name].stack
            return depths.get(callee.name, self.marked)

        for formula in in_c if entry.routines else ():
            allocation = allocate(formula)
            if not allocation.frame_elements and not formula.constants:
                depths[formula.name] = self.leaf + max(depth(statement.method) for statement in allocation.statements)
        return {name for name, needed in depths.items() if needed <= self.marked}

    def of_kernels(self, kernels: Mapping[str, Kernel], word_bytes: int) -> list[Call]:
        def call(name: str, kernel: Kernel) -> Call:
            spilled = _NUMBERS_IN_A_TAU_STEP * kernel.words * word_bytes if isinstance(kernel, TauStep) else 0
            function = kernel.function
            return self.in_assembly(name, function.symbol(""), self.leaf + spilled, function.prototype(""))

        return [call(name, kernel) for name, kernel in kernels.items()]


def _in_turn(*steps: str) -> str:
    given = [step for step in steps if step]
    return f"({', '.join(given)})" if len(given) > 1 else given[0]
