"""AES and Hummingbird-2 on the MSP430."""

from fieldgen.backends.base import Primitive
from fieldgen.backends.msp430.assembly import Msp430Writer
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.kernels import aes, hummingbird2
from fieldgen.interface.manifest import Goal
from fieldgen.support.rendering import runtime_files

# The longest stretch of fg_aes_accelerator.inc, which is a decryption.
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
_AES_SUMMARY = ["AES-128. Secrets pick addresses in its tables, which only a cache would show."]
_AES_METHODS = {"speed": "assembly with four tables of 16-bit words", "size": "looped assembly with one S-box"}
_HUMMINGBIRD2_SUMMARY = ["Hummingbird-2. Secrets pick addresses in its tables, which only a cache would show."]


def primitive(name: str, chip: Chip, goal: Goal) -> Primitive | None:
    masked = _MASKED_BY_ACCELERATOR[goal] if chip.masks_interrupts else 0
    if name == "aes" and chip.aes and masked <= (chip.max_masked or masked):
        files = runtime_files("fg_aes_accelerator.c")
        stack = _ACCELERATOR_SLOTS[goal] * chip.abi.pointer_bytes
        remark = _SHARED.format(masked) if masked else _UNSHARED
        return Primitive("the chip's accelerator", files, stack, chip.aes.base, remark, masked)
    if not chip.indexes_constants:
        return None
    if name == "aes":
        unit = Msp430Writer(chip).unit(_AES_SUMMARY, aes.routines(chip, goal))
        return Primitive(_AES_METHODS[goal], {"fg_aes.S": unit}, aes.stack(chip.abi, goal), has_tables=True)
    if name == "hummingbird2":
        unit = Msp430Writer(chip).unit(_HUMMINGBIRD2_SUMMARY, hummingbird2.routines(chip, goal))
        stack = hummingbird2.stack(chip.abi)
        return Primitive("assembly with tables", {"fg_hummingbird2_tables.S": unit}, stack, has_tables=True)
    return None
