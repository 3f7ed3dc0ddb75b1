"""The macros by which the runtime's C calls kernels, so that the stack that each takes is cleared afterwards.

runtime-c/stack/fg_stack.inc describes the scheme.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import SetEntry
from fieldgen.plan.curves.kernels import Kernel, TauStep
from fieldgen.plan.curves.programs import PREFIX
from fieldgen.plan.pairings.programs import OF_THE_FIELD

_PRODUCTS = (fn.MUL, fn.SQR, fn.MUL_WIDE, fn.SQR_WIDE)
_COPIES = ("fe_copy", "fe2_copy", "wide_copy")
_NUMBERS_IN_A_TAU_STEP = 3  # that may be spilled at once


@dataclass(frozen=True)
class Call:
    name: str
    expansion: str
    prototype: str = ""  # unless a header has it


@dataclass(frozen=True)
class Calls:
    """Those of one source."""

    marked: int  # the bytes below a frame that its mark covers, or 0 if the source clears nothing
    leaf: int = 0  # the bytes that a routine with no array may take
    yields: bool = True  # before each product

    def in_assembly(self, name: str, symbol: str, stack: int, prototype: str = "", *, first: str = "") -> Call:
        """It always names `stack`, so that it does not compile in a function that has none to mark."""
        reach = f"fg_mark_below(stack, {stack})" if 0 < self.marked < stack else "(void)stack"
        return Call(name, _in_turn(first, reach, f"{symbol}(__VA_ARGS__)"), prototype)

    def in_c(self, name: str, symbol: str, prototype: str, *, first: str = "") -> Call:
        """It marks the stack itself."""
        start, _, parameters = prototype.partition("(")
        prototype = f"{start.rpartition(' ')[0]} {symbol}(fg_stack *stack, {parameters}"
        return Call(name, _in_turn(first, f"{symbol}(stack, __VA_ARGS__)"), prototype)

    def of_field(self, entry: SetEntry, element: str = "fe", more: Iterable[Function] = ()) -> list[Call]:
        """Its public functions and `more`, whose names then start with `element`."""

        def call(function: Function) -> Call:
            name, symbol = f"{element}_{function.stem}", function.symbol(entry.prefix)
            first = "FG_YIELD()" if self.yields and function in _PRODUCTS else ""
            prototype = function.prototype(entry.prefix)
            if not entry.routines:
                return self.in_c(name, f"{symbol}_marked", prototype, first=first)
            stack = entry.routines[function.name].stack
            return self.in_assembly(name, symbol, stack, prototype if function.is_private else "", first=first)

        return [*map(call, (*entry.storage.functions, *more))]

    def of_formulas(self, prefix: str, stacks: Mapping[str, int]) -> dict[str, Call]:
        """Of those in assembly, by their short names."""
        names = {name.removeprefix(PREFIX): name for name in stacks if name.startswith(PREFIX)}
        return {short: self.in_assembly(short, prefix + name, stacks[name]) for short, name in names.items()}

    def leaves(self, entry: SetEntry, without_arrays: Mapping[str, Iterable[str]]) -> set[str]:
        """Those functions in C that their caller's mark covers. Each is given with its callees, and after them."""
        if not entry.routines:
            return set()
        stacks = {name: routine.stack for name, routine in entry.routines.items()}
        depths = stacks | {name: stacks[f.name] for name, f in OF_THE_FIELD.items() if f.name in stacks}
        depths |= dict.fromkeys(_COPIES, self.leaf)
        for name, callees in without_arrays.items():
            depths[name] = self.leaf + max(depths.get(callee, self.marked) for callee in callees)
        return {name for name in without_arrays if depths[name] <= self.marked}

    def of_kernels(self, kernels: Mapping[str, Kernel], word_bytes: int) -> list[Call]:
        def call(name: str, kernel: Kernel) -> Call:
            spilled = _NUMBERS_IN_A_TAU_STEP * kernel.words * word_bytes if isinstance(kernel, TauStep) else 0
            function = kernel.function
            return self.in_assembly(name, function.symbol(""), self.leaf + spilled, function.prototype(""))

        return [call(name, kernel) for name, kernel in kernels.items()]


def _in_turn(*steps: str) -> str:
    given = [step for step in steps if step]
    return f"({', '.join(given)})" if len(given) > 1 else given[0]
