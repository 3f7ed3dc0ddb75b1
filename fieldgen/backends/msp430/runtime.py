"""The routines that the C runtime needs besides field arithmetic."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Instruction
from fieldgen.backends.msp430.kernels import scan, sha2, tau
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import only
from fieldgen.interface.functions import Function, Role
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.kernels import Kernel, TauStep
from fieldgen.plan.curves.stack import HashStack
from fieldgen.plan.sha2 import SHA256, SHA512

_CLEAR = Function(
    "clear", {}, "Clears the multiplier, and the registers that a callee need not restore.", role=Role.KERNEL
)
_C_FRAME_POINTERS = 11  # what a C function takes besides its arrays


def hash_stack(abi: Abi) -> HashStack:
    besides_array = (len(abi.preserved) + 3) * abi.pointer_bytes  # two pointers and the return address
    sha256, sha512 = (sha2.array_bytes(sha) + besides_array for sha in (SHA256, SHA512))
    frame = _C_FRAME_POINTERS * abi.pointer_bytes
    return HashStack(frame, sha256, sha512, leaf=2 * frame)


def runtime_routines(chip: Chip, kernels: Iterable[Kernel], goal: Goal) -> list[Routine]:
    def write(kernel: Kernel, b: Builder) -> None:
        if isinstance(kernel, TauStep):
            tau.step(b, kernel)
        else:
            (scan.in_blocks if goal == "speed" else scan.looped)(b, kernel)

    hashes = [only(chip, sha.function, partial(sha2.compress, sha=sha)) for sha in (SHA256, SHA512)]
    return [*hashes, *(only(chip, kernel.function, partial(write, kernel)) for kernel in kernels), _clear(chip)]


def _clear(chip: Chip) -> Routine:
    def multiply_zeros(b: Builder) -> None:
        ports = (*multiplier.MULTIPLY[chip.limb_words], *multiplier.START[chip.limb_words])
        if chip.multiplier_bits:
            b.copy([0] * len(ports), ports)

    routine = only(chip, _CLEAR, multiply_zeros)
    clearing = (Instruction(isa.MOV, isa.constant(0), register) for register in chip.abi.scratch)
    return replace(routine, code=[*clearing, *routine.code])
