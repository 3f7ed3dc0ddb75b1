"""The routines that the C runtime needs besides field arithmetic."""

from dataclasses import replace
from functools import partial

from fieldgen.backends.base import Primitive, StackCosts
from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.assembly import Msp430Writer
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Instruction
from fieldgen.backends.msp430.kernels import aes, hummingbird2, sha2, tau
from fieldgen.backends.msp430.kernels import scan as scans
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import only
from fieldgen.backends.shared.target import RuntimeRoutines
from fieldgen.backends.units import Files
from fieldgen.interface.functions import Function
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.plan.sha2 import SHA256, SHA512, Sha2
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.rendering import runtime_files

_SCAN_CYCLES = {"speed": 4, "size": 5.5}  # per word
_C_FRAME_POINTERS = 11  # what a C function takes besides its arrays
# The longest critical section of fg_aes_accelerator.inc, which is a decryption.
_MASKED_BY_ACCELERATOR = {"speed": 400, "size": 480}
_ACCELERATOR_SLOTS = {"speed": 16, "size": 8}  # on the stack, for its operands without optimisation
_SHARED = (
    "AES runs on the chip's accelerator. Each block masks interrupts for at most {} cycles and loads its key anew, so "
    "handlers, other tasks and the yield hook may use the accelerator too. It keeps neither their key nor their result."
)
_UNSHARED = (
    "AES runs on the chip's accelerator, and keeps no other key or result there. Interrupts are never masked, so no "
    "handler may use the accelerator, nor switch to a task that does. The yield hook may."
)
_AES_METHODS = {"speed": "assembly with four tables of 16-bit words", "size": "looped assembly with one S-box"}


def stack_costs(abi: Abi) -> StackCosts:
    besides_array = (len(abi.preserved) + 3) * abi.pointer_bytes  # two pointers and the return address
    sha256, sha512 = (sha2.array_bytes(sha) + besides_array for sha in (SHA256, SHA512))
    pointer = abi.pointer_bytes
    frame = _C_FRAME_POINTERS * pointer
    return StackCosts(
        frame, sha256, sha512, 2 * frame, smallest_frame=5 * pointer, pointer_bytes=pointer, temporaries=frame
    )


class Msp430Runtime(RuntimeRoutines[Chip, Routine]):
    clears = "the multiplier"

    def compression(self, sha: Sha2) -> Routine:
        return only(self.chip, sha.function, partial(sha2.compress, sha=sha))

    def scan(self, scan: Scan) -> Routine:
        write = scans.in_blocks if self.goal == "speed" else scans.looped
        return only(self.chip, scan.function, partial(write, scan=scan))

    def scan_cycles(self, field: PrimeField | BinaryField) -> float:
        has_secret_addresses = isinstance(field, BinaryField) and self.chip.indexes_constants
        return 0 if has_secret_addresses else _SCAN_CYCLES[self.goal]

    def tau_step(self, step: TauStep) -> Routine:
        return only(self.chip, step.function, partial(tau.step, shape=step))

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
        chip, goal = self.chip, self.goal
        masked = _MASKED_BY_ACCELERATOR[goal] if chip.masks_interrupts else 0
        if name == "aes" and chip.aes and masked <= (chip.max_masked or masked):
            files: Files = runtime_files("fg_aes_accelerator.c")
            stack = _ACCELERATOR_SLOTS[goal] * chip.abi.pointer_bytes
            remark = _SHARED.format(masked) if masked else _UNSHARED
            return Primitive("the chip's accelerator", files, stack, chip.aes.base, remark, masked)
        if name == "aes" and chip.indexes_constants:
            files = self._with_tables("fg_aes.S", "AES-128", aes.routines(chip, goal))
            return Primitive(_AES_METHODS[goal], files, aes.stack(chip.abi, goal), has_tables=True)
        if name == "hummingbird2" and chip.indexes_constants:
            files = self._with_tables("fg_hummingbird2_tables.S", "Hummingbird-2", hummingbird2.routines(chip, goal))
            return Primitive("assembly with tables", files, hummingbird2.stack(chip.abi), has_tables=True)
        return None

    def _with_tables(self, file: str, cipher: str, routines: list[Routine]) -> Files:
        summary = f"{cipher}. Secrets pick addresses in its tables, which only a cache would show."
        return {file: Msp430Writer(self.chip).unit([summary], routines)}
