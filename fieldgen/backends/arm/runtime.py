"""The routines that the C runtime needs besides field arithmetic."""

from collections.abc import Callable
from functools import partial

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.kernels import neon
from fieldgen.backends.arm.passes.frame import framed
from fieldgen.backends.arm.selection import Arm
from fieldgen.backends.base import StackCosts
from fieldgen.backends.shared.target import RuntimeRoutines
from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels import runtime, scans, sha2
from fieldgen.codegen.processor import Op
from fieldgen.codegen.routine import Routine
from fieldgen.codegen.search import Variant, best, short_variants
from fieldgen.codegen.values import Value
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import WORD_BYTES, Register, instruction
from fieldgen.plan.curves.kernels import Preparation, Scan, TauStep
from fieldgen.plan.sha2 import SHA256, SHA512, Sha2
from fieldgen.sets import BinaryField, PrimeField

_C_FRAME_BYTES = 72  # what a C function takes besides its arrays
_KERNEL_FRAME_BYTES = WORD_BYTES * (len(abi.PRESERVED) + 9)  # with the return address, and room for spills
_SHA256_STACK, _SHA512_STACK = (sha2.array_bytes(sha) + _KERNEL_FRAME_BYTES for sha in (SHA256, SHA512))

STACK_COSTS = StackCosts(
    _C_FRAME_BYTES, _SHA256_STACK, _SHA512_STACK, leaf=2 * _C_FRAME_BYTES, smallest_frame=40, pointer_bytes=WORD_BYTES
)


class ArmRuntime(RuntimeRoutines[Chip, Routine[Chip]]):
    def compression(self, sha: Sha2) -> Routine[Chip]:
        return self._best(sha.function, [Variant("", partial(sha2.compress, sha=sha, goal=self.goal))])

    def scan(self, scan: Scan) -> Routine[Chip]:
        if self.chip.vectors == "neon" and scan.words % 2 == 0:
            variants = [Variant("VBIT", partial(neon.scan, shape=scan), chunk) for chunk in (2, 4)]
        elif isinstance(scan, Preparation):
            variants = [Variant("", partial(scans.prepare, shape=scan))]
        elif scan.of_coefficients:
            variants = [Variant("", partial(scans.evaluate, shape=scan, goal=self.goal))]
        else:
            variants = runtime.scan_variants(scan, _by_product if self.chip.has_one_cycle_products else runtime.by_mask)
        return self._best(scan.function, variants)

    def scan_cycles(self, field: PrimeField | BinaryField) -> float:
        return self.chip.scan_cost

    def tau_step(self, step: TauStep) -> Routine[Chip]:
        return self._best(step.function, short_variants(partial(runtime.tau_step, shape=step)))

    def clear(self, function: Function) -> Routine[Chip]:
        zero, *others, _ = abi.SCRATCH
        code = [instruction(isa.SUBS, zero, zero, zero), *(instruction(isa.MOV, register, 0) for register in others)]
        vectors, _preserved = abi.vector_registers(self.chip)
        if self.chip.vectors == "neon":
            code += [instruction(isa.VMOV_BYTES, Register("q", d.number // 2), 0) for d in vectors[::2]]
        elif self.chip.vectors == "fpu":
            code += [instruction(isa.STASH, register, zero) for register in (*abi.STASHES, abi.LINK_STASH)]
        else:
            code += [instruction(isa.TMCRR, register, zero, zero) for register in vectors]
        return Arm(self.chip).routine(function, "", framed(code, 0, self.chip))

    def _best(self, function: Function, variants: list[Variant]) -> Routine[Chip]:
        return best(Arm(self.chip), function, variants, self.goal)


def _by_product(b: Builder, mask: Value, countdown: Value) -> Callable[[Value, Value], None]:
    """One instruction adds a word times 0 or 1. The sum's high half stays as it is, so any register will do for it."""
    choice = b.compute(Op.AND, mask, 1)
    return lambda total, word: b.emit(isa.UMLAL, total, countdown, word, choice)
