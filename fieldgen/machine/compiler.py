"""Turns a run of instructions into one Python function, so that the interpreter is quick in loops.

The instructions run once on a copy of the core that holds expressions in place of numbers. What they leave in its
registers is then the function's text, so no instruction's meaning is written a second time.
"""

from collections.abc import Callable
from copy import copy
from functools import cache, partial
from typing import Any, TypeVar

from fieldgen.machine.core import Core

C = TypeVar("C", bound=Core[Any])

_LONGEST_INLINED = 200  # characters; Python's parser refuses deep nesting


def _operator(symbol: str) -> tuple[Any, Any]:
    """The method for an expression on the left of the operator, and the one for the right."""
    template = f"{{}} {symbol} {{}}"

    def apply(x: "Expression", y: Any) -> "Expression":
        is_neutral = isinstance(y, int) and y == 0 and symbol not in "&*"
        return x if is_neutral else Expression(x.trace, template, x, y)

    return apply, lambda y, x: Expression(y.trace, template, x, y)


class Expression:
    """A value that the function will compute. It joins the trace, in which operands come before their users."""

    def __init__(self, trace: list["Expression"], template: str, *operands: Any, is_effect: bool = False) -> None:
        self.trace, self.template, self.operands, self.is_effect = trace, template, operands, is_effect
        self.uses, self.text = 0, ""
        trace.append(self)

    def __bool__(self) -> bool:
        raise TypeError("only a method that is marked as an effect may look at a value")

    def __eq__(self, other: object) -> bool:
        """Python's own answer would be False, and the function would then follow that for every value."""
        return bool(self)

    __add__, __radd__ = _operator("+")
    __sub__, __rsub__ = _operator("-")
    __mul__, __rmul__ = _operator("*")
    __and__, __rand__ = _operator("&")
    __or__, __ror__ = _operator("|")
    __xor__, __rxor__ = _operator("^")
    __lshift__, __rlshift__ = _operator("<<")
    __rshift__, __rrshift__ = _operator(">>")


class _Registers(dict[Any, Any]):
    """Holds those that were written. Any other still has its value from the start of the function."""

    def __init__(self, trace: list[Expression]) -> None:
        self._initial = cache(partial(Expression, trace, "registers[{}]"))

    def __missing__(self, register: Any) -> Expression:
        return self._initial(register)


def compiled(core: C, run: Callable[[C], None]) -> Callable[[], None]:
    """A function that does to the core what `run` would, whatever the core then holds."""
    trace: list[Expression] = []
    tracer = copy(core)
    names = *(flag for flag, _ in core.FLAGS), *core.STATE, "started", "cycles"
    state = {name: Expression(trace, f"core.{name}") for name in names}
    for name, value in state.items():
        setattr(tracer, name, value)
    tracer.registers = _Registers(trace)
    for name in _effects(type(core)):
        setattr(tracer, name, partial(_call, trace, getattr(core, name)))
    run(tracer)

    changed = {f"core.{name}": now for name, old in state.items() if (now := getattr(tracer, name)) is not old}
    places = [*changed, *("registers[{}]" for _ in tracer.registers)]
    # One assignment writes all results, since each may be computed from the old value of any other.
    assignment = f"({''.join(f'{place}, ' for place in places)}) = ({'{}, ' * len(places)})"
    Expression(trace, assignment, *tracer.registers, *changed.values(), *tracer.registers.values(), is_effect=True)
    return _function(core, trace)


@cache
def _effects(kind: type) -> set[str]:
    return {name for base in kind.__mro__ for name, member in vars(base).items() if hasattr(member, "is_effect")}


def _call(trace: list[Expression], method: Callable[..., Any], *arguments: Any) -> Expression:
    return Expression(trace, "{}(" + ", ".join(["{}"] * len(arguments)) + ")", method, *arguments, is_effect=True)


def _function(core: Core[Any], trace: list[Expression]) -> Callable[[], None]:
    """What nothing uses is left out, as most flags are. What is used once is written where it is used."""
    needed = []
    for expression in reversed(trace):
        if expression.uses or expression.is_effect:
            needed.append(expression)
            for operand in expression.operands:
                if isinstance(operand, Expression):
                    operand.uses += 1
    names: dict[str, Any] = {"core": core}

    def text_of(operand: Any) -> str:
        if isinstance(operand, Expression):
            return operand.text
        if type(operand) is int:
            return str(operand)
        names[name := f"object{id(operand)}"] = operand
        return name

    lines = ["def run():", "registers = core.registers"]
    for expression in reversed(needed):
        text = expression.template.format(*map(text_of, expression.operands))
        if not expression.uses:
            lines.append(text)
        elif expression.uses == 1 and not expression.is_effect and len(text) < _LONGEST_INLINED:
            expression.text = f"({text})"
        else:
            expression.text = f"value{len(lines)}"
            lines.append(f"{expression.text} = {text}")
    exec("\n    ".join(lines), names)
    function: Callable[[], None] = names["run"]
    return function
