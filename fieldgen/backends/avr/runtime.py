"""The routines that the C runtime needs besides field arithmetic."""

from collections.abc import Iterable
from functools import partial

from fieldgen.backends.avr import abi
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.fields.recipes import UNROLLED, assembled, unrolled
from fieldgen.backends.avr.kernels import runtime, sha256, sha512
from fieldgen.backends.avr.routine import Routine
from fieldgen.interface.functions import Function, Role
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.kernels import Kernel, TauStep
from fieldgen.plan.curves.stack import HashStack
from fieldgen.plan.sha2 import SHA256, SHA512

_CLEAR = Function("clear", {}, "Clears the flags, and the registers that a callee need not restore.", role=Role.KERNEL)
_C_FRAME_BYTES = 20  # what a C function takes besides its arrays and its return address


def hash_stack(chip: Chip) -> HashStack:
    short, long = (array + len(abi.PRESERVED) + chip.return_bytes for array in (sha256.ARRAY_BYTES, sha512.ARRAY_BYTES))
    frame = _C_FRAME_BYTES + chip.return_bytes
    return HashStack(frame, short, long, leaf=2 * frame, fetches_constants=True)


def runtime_routines(chip: Chip, kernels: Iterable[Kernel], goal: Goal) -> list[Routine]:
    def routine(kernel: Kernel) -> Routine:
        if isinstance(kernel, TauStep):
            return unrolled(chip, kernel.function, "", partial(runtime.tau_step, shape=kernel))
        return assembled(chip, kernel.function, partial(runtime.fetch_entry, scan=kernel, unrolled=UNROLLED[goal]))

    hashes = [assembled(chip, SHA256.function, sha256.compress), assembled(chip, SHA512.function, sha512.compress)]
    return [*hashes, *map(routine, kernels), assembled(chip, _CLEAR, runtime.clear)]
