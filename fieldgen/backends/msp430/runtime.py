"""The routines that the C runtime needs besides field arithmetic."""

from dataclasses import replace
from functools import partial

from fieldgen.backends.base import Primitive, StackCosts
from fieldgen.backends.msp430 import isa, multiplier, primitives
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Instruction
from fieldgen.backends.msp430.kernels import scan as scans
from fieldgen.backends.msp430.kernels import sha2, tau
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import only
from fieldgen.backends.shared.target import RuntimeRoutines
from fieldgen.interface.functions import Function
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.plan.sha2 import SHA256, SHA512, Sha2
from fieldgen.sets import BinaryField, PrimeField

_SCAN_CYCLES = {"speed": 4, "size": 5.5}  # per word
_C_FRAME_POINTERS = 11  # what a C function takes besides its arrays


def stack_costs(abi: Abi) -> StackCosts:
    besides_array = (len(abi.preserved) + 3) * abi.pointer_bytes  # two pointers and the return address
    sha256, sha512 = (sha2.array_bytes(sha) + besides_array for sha in (SHA256, SHA512))
    frame = _C_FRAME_POINTERS * abi.pointer_bytes
    return StackCosts(
        frame, sha256, sha512, leaf=2 * frame, smallest_frame=4 * abi.pointer_bytes, pointer_bytes=abi.pointer_bytes
    )


class Msp430Runtime(RuntimeRoutines[Chip, Routine]):
    clears = "the multiplier"

    def compression(self, sha: Sha2) -> Routine:
        return only(self.chip, sha.function, partial(sha2.compress, sha=sha))

    def scan(self, scan: Scan) -> Routine:
        write = scans.in_blocks if self.goal == "speed" else scans.looped
        return only(self.chip, scan.function, lambda b: write(b, scan))

    def scan_cycles(self, field: PrimeField | BinaryField) -> float:
        has_secret_addresses = isinstance(field, BinaryField) and self.chip.indexes_constants
        return 0 if has_secret_addresses else _SCAN_CYCLES[self.goal]

    def tau_step(self, step: TauStep) -> Routine:
        return only(self.chip, step.function, lambda b: tau.step(b, step))

    def clear(self, function: Function) -> Routine:
        chip = self.chip

        def multiply_zeros(b: Builder) -> None:
            ports = (*multiplier.MULTIPLY[chip.limb_words], *multiplier.START[chip.limb_words])
            if chip.multiplier_bits:
                b.copy([0] * len(ports), ports)

        routine = only(chip, function, multiply_zeros)
        clearing = (Instruction(isa.MOV, isa.constant(0), register) for register in chip.abi.scratch)
        return replace(routine, code=[*clearing, *routine.code])

    def primitive(self, name: str) -> Primitive | None:
        return primitives.primitive(name, self.chip, self.goal)
