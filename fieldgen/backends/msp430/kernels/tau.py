"""One position of a scalar's expansion in base tau."""

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, link_of_chain
from fieldgen.plan.curves.kernels import TauStep


def step(b: Builder, shape: TauStep) -> None:
    """The scalar is r0 + r1 tau, in two's complement. This subtracts the digit x + y tau, and divides by tau."""
    words = b.array("r", 2 * shape.words)
    first, second = words[: shape.words], words[shape.words :]
    (x,), (y,) = b.scalar("x"), b.scalar("y")
    b.phase("r0 = (r0 - x) / 2")
    b.ripple([x, *[b.sign_mask(x)] * (shape.words - 1)], first, subtract=True)
    for word in reversed(first):
        b.emit(isa.RRA if word is first[-1] else isa.RRC, None, half := b.load(word))
        b.copy([half], [word])
    b.phase("r1 = y - r1")
    for word, extended in zip(second, [y, *[b.sign_mask(y)] * (shape.words - 1)], strict=True):
        b.copy([b.computed(link_of_chain(word is second[0], subtract=True), word, extended)], [word])
    b.phase(f"(r0, r1) = (r1 {'-' if shape.mu < 0 else '+'} r0, r0)")
    for low, high in zip(first, second, strict=True):
        total = b.computed(link_of_chain(low is first[0], subtract=shape.mu < 0), half := b.load(low), high)
        b.copy([total, half], [low, high])
