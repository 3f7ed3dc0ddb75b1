"""One position of a scalar's expansion in base tau."""

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.kernels.words import ripple, sign_mask
from fieldgen.plan.curves.kernels import TauStep


def step(b: Builder, shape: TauStep) -> None:
    words = b.array("r", 2 * shape.words)
    first, second = words[: shape.words], words[shape.words :]
    (x,), (y,) = b.scalar("x"), b.scalar("y")
    b.phase("r0 = (r0 - x) / 2")
    ripple(b, [x, *[sign_mask(b, x)] * (shape.words - 1)], first, subtract=True)
    for word in reversed(first):
        b.emit(isa.RRA if word is first[-1] else isa.RRC, None, half := b.load(word))
        b.copy([half], [word])
    b.phase("r1 = y - r1")
    for word, extended in zip(second, [y, *[sign_mask(b, y)] * (shape.words - 1)], strict=True):
        b.emit(isa.SUB if word is second[0] else isa.SUBC, word, difference := b.load(extended))
        b.copy([difference], [word])
    b.phase(f"(r0, r1) = (r1 {'-' if shape.mu < 0 else '+'} r0, r0)")
    start, carry_on = (isa.ADD, isa.ADDC) if shape.mu > 0 else (isa.SUB, isa.SUBC)
    for low, high in zip(first, second, strict=True):
        b.emit(start if low is first[0] else carry_on, half := b.load(low), total := b.load(high))
        b.copy([total, half], [low, high])
