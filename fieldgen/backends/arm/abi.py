"""The AAPCS. r9 may belong to the platform, so no code of ours names it."""

from collections.abc import Sequence

from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import LR, R
from fieldgen.machine.load_store import Register

ARGUMENTS, RESULT = R[:4], R[0]
SCRATCH = (*ARGUMENTS, R[12], LR)
PRESERVED = (*R[4:9], R[10], R[11])
# A bare routine of a prime field takes an element here if it fits, and its other arguments beside that.
ACCUMULATOR, BESIDE_ACCUMULATOR = R[:8], (R[8], R[10], R[11])
STACK_ALIGNMENT = 8  # at a call

# With --fpu a leaf spills to these, and a bare one keeps its return address in the last.
STASHES, LINK_STASH = [Register("s", number) for number in range(15)], Register("s", 15)
_VECTOR_BANKS = {"neon": ("d", 32, range(8, 16)), "wmmx": ("wr", 16, range(10, 16)), "fpu": ("d", 16, range(8, 16))}

DESCRIPTION = (
    "The assembly follows the AAPCS and never touches r9. It passes nothing in floating-point registers, so it links "
    "with soft- and hard-float code, and ARM and Thumb code can both call it."
)


def accumulator(words: int) -> Sequence[Register]:
    """For a prime field with elements of this length. Thumb has no list of one register."""
    return ACCUMULATOR[:words] if 1 < words <= len(ACCUMULATOR) else ()


def vector_registers(chip: Chip) -> tuple[list[Register], list[Register]]:
    """Those that a callee may change, and those that it must preserve. For Wireless MMX that is GCC's convention."""
    bank, count, preserved = _VECTOR_BANKS.get(chip.vectors or "", ("", 0, range(0)))
    return [Register(bank, n) for n in range(count) if n not in preserved], [Register(bank, n) for n in preserved]
