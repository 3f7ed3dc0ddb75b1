"""Makes a routine of a kernel: its operands come from where the parameters point, and its results go there.

A bare routine may have one of each in the accumulator instead.
"""

from collections.abc import Callable

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.values import Element, Word, require_below
from fieldgen.interface.functions import Kind
from fieldgen.plan.layout import Layout

# It takes a builder and then the inputs, in the order of the parameters: elements, and a value for each number.
# It gives the outputs in their order, and then what the routine returns, if anything.
Kernel = Callable[..., Element | Word | tuple[Element | Word, ...]]

_ONLY_WRITTEN = (Kind.OUT, Kind.LOOSE_OUT, Kind.WIDE_OUT)


def through_memory(kernel: Kernel, field: Layout, b: Builder) -> None:
    parameters = b.function.parameters
    outputs = [name for name, kind in parameters.items() if kind in (*_ONLY_WRITTEN, Kind.IN_OUT)]
    inputs = [
        b.operand(name, *_extent(kind, field)) if kind.is_pointer else b.arguments[name]
        for name, kind in parameters.items()
        if kind not in _ONLY_WRITTEN
    ]
    given = kernel(b, *inputs)
    results = given if isinstance(given, tuple) else (given,)
    elements = dict(zip(outputs, (result for result in results if isinstance(result, Element)), strict=True))
    for name, element in elements.items():
        length, bound = _extent(parameters[name], field)
        assert len(element) == length
        require_below(bound, element)
    held = elements.pop(b.held[1] or "", None)
    _store_in_turn(b, elements, field.words)
    if held:
        b.deliver(held)
    if not isinstance(results[-1], Element):
        b.return_value(results[-1])


def _extent(kind: Kind, field: Layout) -> tuple[int, int]:
    """The length and the bound."""
    if kind.is_loose:
        return field.words, 2 * field.bound - 1
    return (2 * field.words, field.wide_bound) if kind.is_wide else (field.words, field.bound)


def _store_in_turn(b: Builder, elements: dict[str, Element], words: int) -> None:
    """Outputs that are computed together are stored together, and a wide one half by half, so few words stay live."""
    for half in range(0, max(map(len, elements.values()), default=0), words):
        for start in range(half, half + words, b.chunk):
            for name, element in elements.items():
                b.store(name, element[start : min(start + b.chunk, half + words)], start)
