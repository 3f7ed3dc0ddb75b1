"""The routines that the C runtime needs besides field arithmetic."""

from functools import partial

from fieldgen.backends.avr import abi
from fieldgen.backends.avr.assembly import AvrWriter
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.fields.recipes import UNROLLED, assembled, unrolled
from fieldgen.backends.avr.kernels import aes, runtime, sha256, sha512
from fieldgen.backends.avr.routine import Routine
from fieldgen.backends.base import Primitive, StackCosts
from fieldgen.backends.shared.target import RuntimeRoutines
from fieldgen.interface.functions import Function
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.plan.sha2 import SHA256, Sha2
from fieldgen.sets import BinaryField, PrimeField

_AES_SUMMARY = ["AES-128. Secrets pick addresses in its tables, which take the same time anywhere."]
_C_FRAME_BYTES = 20  # what a C function takes besides its arrays and its return address


def stack_costs(chip: Chip) -> StackCosts:
    short, long = (array + len(abi.PRESERVED) + chip.return_bytes for array in (sha256.ARRAY_BYTES, sha512.ARRAY_BYTES))
    frame = _C_FRAME_BYTES + chip.return_bytes
    return StackCosts(
        frame,
        short,
        long,
        leaf=2 * frame,
        smallest_frame=(10 if chip.has_far_flash else 7) + chip.return_bytes,  # The addresses of constants are longer.
        pointer_bytes=2,
        fetches_constants=True,
        far_addresses=16 if chip.has_far_flash else 0,
    )


class AvrRuntime(RuntimeRoutines[Chip, Routine]):
    promise = "No branch depends on data."

    def compression(self, sha: Sha2) -> Routine:
        return assembled(self.chip, sha.function, sha256.compress if sha is SHA256 else sha512.compress)

    def scan(self, scan: Scan) -> Routine:
        fetch = partial(runtime.fetch_entry, scan=scan, unrolled=UNROLLED[self.goal])
        return assembled(self.chip, scan.function, fetch)

    def scan_cycles(self, field: PrimeField | BinaryField) -> float:
        return 0  # No memory has a cache.

    def tau_step(self, step: TauStep) -> Routine:
        return unrolled(self.chip, step.function, "", partial(runtime.tau_step, shape=step))

    def clear(self, function: Function) -> Routine:
        return assembled(self.chip, function, runtime.clear)

    def primitive(self, name: str) -> Primitive | None:
        if name != "aes":
            return None
        unit = AvrWriter(self.chip).unit(_AES_SUMMARY, aes.routines(self.chip, self.goal))
        return Primitive("assembly with the S-box in flash", {"fg_aes.S": unit}, aes.stack(self.chip))
