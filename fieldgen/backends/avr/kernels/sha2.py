"""What the compression functions of SHA-256 and SHA-512 (FIPS 180-4) share.

An array on the stack holds the state, from h up to a, and then 32 values of the schedule. A round writes the new a over
the value that it has used, so a window moves along the array and no value does. After 16 rounds all slides back.
"""

from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.isa import Indirect, X, Y, after, before
from fieldgen.backends.avr.kernels.elements import FIRST
from fieldgen.plan.sha2 import BLOCK_VALUES, Sha2

H, G, F, E, D, C, B, A, W = range(9)  # the places in the window; W is the round's value of the schedule


def array_bytes(sha: Sha2) -> int:
    return (W + 2 * BLOCK_VALUES) * sha.value_bytes


def fill_array(a: Assembler, size: int, counter: int, unrolled: int) -> None:
    """Each value has `size` bytes. Y starts at the array, and ends past the block's 16 values."""
    a.phase("copy the state and the block to the array, from big-endian; the state runs from h up to a")
    a.point(X, FIRST, W * size)
    for _ in a.repeat(counter, W * size, unrolled):
        a.copy_byte(after(Y), before(X))
    a.move(X, W * size)
    with a.loop(counter, BLOCK_VALUES):
        for offset in reversed(range(size)):
            a.copy_byte(Indirect(Y, offset), after(X))
        a.move(Y, size)


def add_to_state(a: Assembler, size: int, counter: int, spare: int) -> None:
    """Y starts at the last round's h, and ends past its a."""
    a.point(X, FIRST, W * size)
    with a.loop(counter, W):
        for offset in range(size):
            a.ld(0, before(X))
            a.ld(spare, after(Y))
            a.add_byte(offset, 0, spare)
            a.st(Indirect(X), 0)
