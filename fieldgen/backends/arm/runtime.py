"""The routines that the C runtime needs besides field arithmetic."""

from functools import partial

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.kernels import runtime, sha2
from fieldgen.backends.arm.passes.frame import framed
from fieldgen.backends.arm.routine import Routine
from fieldgen.backends.arm.search import Variant, best, short_variants
from fieldgen.backends.shared.target import RuntimeRoutines
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import WORD_BYTES
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.plan.curves.stack import HashStack
from fieldgen.plan.sha2 import SHA256, SHA512, Sha2
from fieldgen.sets import BinaryField, PrimeField

_SCAN_COSTS = {"armv7e-m": 3.9, "armv5te": 3.6, "armv7-a": 0.7}  # of a word of a table
_C_FRAME_BYTES = 72  # what a C function takes besides its arrays
_KERNEL_FRAME_BYTES = WORD_BYTES * (len(abi.PRESERVED) + 9)  # with the return address, and room for spills
_SHA256_STACK, _SHA512_STACK = (sha2.array_bytes(sha) + _KERNEL_FRAME_BYTES for sha in (SHA256, SHA512))

HASH_STACK = HashStack(_C_FRAME_BYTES, _SHA256_STACK, _SHA512_STACK, leaf=2 * _C_FRAME_BYTES)


class ArmRuntime(RuntimeRoutines[Chip, Routine]):
    def compression(self, sha: Sha2) -> Routine:
        return self._best(sha.function, [Variant("", partial(sha2.compress, sha=sha, goal=self.goal))])

    def scan(self, scan: Scan) -> Routine:
        if self.chip.vectors == "neon" and scan.words % 2 == 0:
            variants = [Variant("VBIT", partial(runtime.scan_on_neon, shape=scan), chunk) for chunk in (2, 4)]
        else:
            variants = [Variant("", partial(runtime.scan, shape=scan), chunk) for chunk in (2, 3)]
        return self._best(scan.function, variants)

    def scan_cycles(self, field: PrimeField | BinaryField) -> float:
        return _SCAN_COSTS[self.chip.architecture]

    def tau_step(self, step: TauStep) -> Routine:
        return self._best(step.function, short_variants(partial(runtime.tau_step, shape=step)))

    def clear(self, function: Function) -> Routine:
        return Routine(self.chip, function, "", framed(runtime.clear(self.chip), 0, self.chip))

    def _best(self, function: Function, variants: list[Variant]) -> Routine:
        return best(self.chip, function, variants, self.goal)
