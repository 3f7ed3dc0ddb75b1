"""AES and Hummingbird-2 on the MSP430."""

from fieldgen.backends.base import Frame, Primitive
from fieldgen.backends.msp430.assembly import shared_file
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


def primitive(name: str, chip: Chip, goal: Goal, frame: Frame) -> Primitive | None:
    masked = _MASKED_BY_ACCELERATOR[goal] * chip.masks_interrupts
    if name == "aes" and chip.aes and masked <= (chip.max_masked or masked):
        files = runtime_files("ciphers", ["fg_aes_accelerator.c", "fg_aes_accelerator.inc"])
        stack = _ACCELERATOR_SLOTS[goal] * chip.abi.pointer_bytes
        remark = _SHARED.format(masked) if masked else _UNSHARED
        return Primitive("the chip's accelerator", files, stack, chip.aes.base, remark, masked)
    if name == "aes" and chip.indexes_constants:
        return _aes(chip, goal, frame)
    if name == "hummingbird2" and chip.indexes_constants:
        return _hummingbird2(chip, goal, frame)
    return None


def _aes(chip: Chip, goal: Goal, frame: Frame) -> Primitive:
    source = shared_file(chip, aes.routines(chip, goal), _AES_SUMMARY, frame)
    return Primitive(_AES_METHODS[goal], {"fg_aes.S": source}, aes.stack(chip.abi, goal), has_tables=True)


def _hummingbird2(chip: Chip, goal: Goal, frame: Frame) -> Primitive:
    source = shared_file(chip, hummingbird2.routines(chip, goal), _HUMMINGBIRD2_SUMMARY, frame)
    files = {"fg_hummingbird2_tables.S": source}
    return Primitive("assembly with tables", files, hummingbird2.stack(chip.abi), has_tables=True)
