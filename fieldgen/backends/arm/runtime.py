"""The routines that the C runtime needs besides field arithmetic."""

from collections.abc import Iterable
from functools import partial

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.kernels import runtime, sha2
from fieldgen.backends.arm.passes.frame import framed
from fieldgen.backends.arm.routine import Routine
from fieldgen.backends.arm.search import Variant, best, short_variants
from fieldgen.interface.functions import Function, Role
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import WORD_BYTES
from fieldgen.plan.curves.kernels import Kernel, TauStep
from fieldgen.plan.curves.stack import HashStack
from fieldgen.plan.sha2 import SHA256, SHA512

_CLEAR = Function("clear", {}, "Clears the flags, and the registers that a callee need not restore.", role=Role.KERNEL)
_C_FRAME_BYTES = 72  # what a C function takes besides its arrays
_KERNEL_FRAME_BYTES = WORD_BYTES * (len(abi.PRESERVED) + 9)  # with the return address, and room for spills
_SHA256_STACK, _SHA512_STACK = (sha2.array_bytes(sha) + _KERNEL_FRAME_BYTES for sha in (SHA256, SHA512))

HASH_STACK = HashStack(_C_FRAME_BYTES, _SHA256_STACK, _SHA512_STACK, leaf=2 * _C_FRAME_BYTES)


def runtime_routines(chip: Chip, kernels: Iterable[Kernel], goal: Goal) -> list[Routine]:
    def variants(kernel: Kernel) -> list[Variant]:
        if isinstance(kernel, TauStep):
            return short_variants(partial(runtime.tau_step, shape=kernel))
        if chip.vectors == "neon" and kernel.words % 2 == 0:
            return [Variant("VBIT", partial(runtime.scan_on_neon, shape=kernel), chunk) for chunk in (2, 4)]
        return [Variant("", partial(runtime.scan, shape=kernel), chunk) for chunk in (2, 3)]

    routines = {sha.function: [Variant("", partial(sha2.compress, sha=sha, goal=goal))] for sha in (SHA256, SHA512)}
    routines |= {kernel.function: variants(kernel) for kernel in kernels}
    clear = Routine(chip, _CLEAR, "", framed(runtime.clear(chip), 0, chip))
    return [*(best(chip, function, ways, goal) for function, ways in routines.items()), clear]
