"""The conditions on which the preprocessor stops a firmware's build, each with its message."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fieldgen.backends.base import Guard, Primitive
from fieldgen.backends.msp430.abi import MSPGCC
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.parts import DISPUTED, Core, Part, parts
from fieldgen.backends.units import Checks
from fieldgen.interface.manifest import SetEntry

# Every file names these. fieldgen_guard.h and fg_guard.S name all.
_COMMON_PARTS = "G2553 F1611 F2417 F2617 F4783 F47197 F5437 F5529 CC430F6137 FR5969"
# GCC's own port, which follows the EABI, came with 4.9. Clang calls itself GCC 4.2.
_IS_MSPGCC = "!defined(__clang__) && (__GNUC__ < 4 || (__GNUC__ == 4 && __GNUC_MINOR__ < 8))"
_PARTS_PER_LINE = 16
_SUITS = ""
# With no -mmcu, GCC defines one of these in place of a part's macro, and the choice at `emit` stands uncontradicted.
# Clang gives no such sign, but refuses an -mmcu that it does not know. mspgcc predates any part that is not listed.
_IS_UNKNOWN = f"!defined(__MSP430GENERIC__) && !defined(__MSP430XGENERIC__) && !defined(__clang__) && !({_IS_MSPGCC})"
_UNKNOWN = (
    "fieldgen does not know this -mmcu, so cannot tell whether this code suits it. Check its spelling, or emit with "
    "--cpu, --multiplier and any --fram from its data sheet, in place of --mcu and --target."
)
_UNKNOWN_MEMORY = (
    "fieldgen does not know this -mmcu, and these tables would leak secrets through an FRAM cache. Emit with --fram, "
    "or with --allow-cache-leaks if the part has flash."
)


def file_checks(chip: Chip, *, uses_multiplier: bool) -> Checks:
    checks = [_cpu_check(chip), _convention_check(chip)]
    if uses_multiplier:
        common = [part for name in _COMMON_PARTS.split() for part in parts().values() if part.name.endswith(name)]
        checks.append((_any_of(part.macro for part in common if part.multiplier != chip.multiplier), _lacking(chip)))
    return checks


def guard(chip: Chip, fields: Sequence[SetEntry], primitives: Sequence[Primitive]) -> Guard:
    kinds = {field.kind for field in fields}
    uses_multiplier = chip.multiplier_bits > 0 and "prime" in kinds
    has_tables = "binary" in kinds or any(primitive.has_tables for primitive in primitives)  # that secrets index
    leaks_in_fram = has_tables and not chip.has_fram and not chip.allows_cache_leaks

    def objection(part: Part) -> str:
        if (part.core is Core.CLASSIC) == chip.extended:
            return "This code is for another CPU. Emit with --mcu."
        if uses_multiplier and part.multiplier != chip.multiplier:  # even an MPY32 for 16 bits: it needs longer waits
            return _lacking(chip)
        if not part.aes and any(primitive.accelerator for primitive in primitives):
            return "This code needs an AES accelerator, which this part lacks. Emit with --mcu."
        if leaks_in_fram and part.has_fram:
            return "This code's tables would leak secrets through the FRAM cache. Emit with --mcu."
        return _SUITS

    verdicts = defaultdict(list)
    for part in parts().values():
        verdicts[objection(part)].append(part.macro)
    if not chip.part:
        verdicts[_SUITS] += (f"__{name}__" for name in DISPUTED)
    of_parts = [check for verdict, macros in sorted(verdicts.items()) for check in _in_lines(macros, verdict)]
    if chip.part or leaks_in_fram:
        of_parts.append((_IS_UNKNOWN, _UNKNOWN if chip.part else _UNKNOWN_MEMORY))
    return Guard(
        "defined(__MSP430__)", [_cpu_check(chip), _model_check(chip), *of_parts], _compiler_checks(chip) + of_parts
    )


def _compiler_checks(chip: Chip) -> Checks:
    """Of the one that assembles."""
    checks = []
    if chip.abi is not MSPGCC:
        checks.append(
            (f"defined(__GNUC__) && {_IS_MSPGCC}", "mspgcc passes arguments otherwise. Emit with --abi mspgcc.")
        )
    if not chip.for_clang:
        checks.append(("defined(__clang__)", "LLVM lacks some of these instructions. Emit with --assembler clang."))
    return checks


def _in_lines(macros: Sequence[str], message: str) -> Checks:
    starts = range(0, len(macros), _PARTS_PER_LINE)
    return [(_any_of(macros[start : start + _PARTS_PER_LINE]), message) for start in starts]


def _cpu_check(chip: Chip) -> tuple[str, str]:
    cpu = "MSP430X" if chip.extended else "classic MSP430"
    message = (
        f"This code is for the {cpu} CPU. "
        f"Build with -mcpu={chip.core.value} or the -mmcu of your part, or emit for another target."
    )
    if not chip.extended:
        return "!defined(__MSP430__) || defined(__MSP430X__)", message
    if chip.abi is MSPGCC:  # which need not say; its assembler refuses what the CPU lacks
        return "!defined(__MSP430__)", message
    if chip.for_clang:
        return "!defined(__MSP430X__) && !(defined(__clang__) && defined(__MSP430__))", message
    return "!defined(__MSP430X__)", message


def _convention_check(chip: Chip) -> tuple[str, str]:
    if chip.abi is MSPGCC:
        message = "This code takes its arguments as mspgcc 3 and 4 pass them, in 16 bits. Emit without --abi mspgcc."
        return f"!({_IS_MSPGCC}) || defined(__MSP430X_LARGE__)", message
    return _model_check(chip)


def _model_check(chip: Chip) -> tuple[str, str]:
    if chip.abi.is_large:
        return "!defined(__MSP430X_LARGE__)", "This code is for the large memory model. Build with -mlarge."
    return "defined(__MSP430X_LARGE__)", "This code is for the small memory model. Build without -mlarge."


def _lacking(chip: Chip) -> str:
    return f"This code is for a {chip.multiplier.description}, which this part lacks. Emit for another target."


def _any_of(macros: Iterable[str]) -> str:
    return " || ".join(f"defined({macro})" for macro in macros)
