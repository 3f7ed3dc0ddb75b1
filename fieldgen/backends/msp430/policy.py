"""What the code for a chip guarantees and assumes, in the words of the emitted files."""

from fieldgen.backends.msp430.abi import MSPGCC
from fieldgen.backends.msp430.chip import CHIPS, Chip

_SIMULATED = "Cycles are simulated from TI's tables, with no wait states. Nothing here was measured on silicon."
_ADAPTED = "The C was built by an EABI compiler, and reaches the assembly through adapters, which the figures include."
_WAIT_STATES = (
    "Above 8 MHz FRAM needs wait states, and then the code takes more cycles than stated, unrolled code most of all."
)


def policy(chip: Chip) -> dict[str, str]:
    topics = {"constant_time": _constant_time(chip), "interrupts": _interrupts(chip), "multiplier": _multiplier(chip)}
    if chip.has_fram:
        topics["wait_states"] = _WAIT_STATES
    if all(chip.part != preset.part for preset in CHIPS.values()):
        topics["errata"] = f"The code is written to avoid the errata {', '.join(sorted(chip.errata))}."
    return topics


def bench_notes(chip: Chip) -> list[str]:
    notes = [_SIMULATED]
    if chip.has_fram:
        notes.append(_WAIT_STATES)
    if chip.abi is MSPGCC:
        notes.append(_ADAPTED)
    return notes


def calling_convention(chip: Chip) -> str:
    abi = chip.abi
    arguments = ", ".join(register.name for register in abi.arguments)
    pointers = "20 bits, and calls use CALLA" if abi.is_large else "16 bits, so code and data must lie below 64 KiB"
    return (
        f"The assembly is for {abi.title}. Arguments are in {arguments}, and the result in "
        f"{abi.result.name}. {abi.preserved[-1].name} to {abi.preserved[0].name} are preserved. "
        f"Pointers have {pointers}."
    )


def _constant_time(chip: Chip) -> str:
    if not chip.indexes_constants:
        return (
            "No branch or address depends on an operand, so any data may lie in FRAM. Power analysis is out of scope."
        )
    tables = "on the stack and in flash, which take the same time at any address on parts without an FRAM cache"
    if chip.has_fram:
        tables = "on the stack and in FRAM. With wait states, the FRAM's cache can give those operands away"
    return (
        f"No branch depends on an operand. Only binary fields, their curves and ciphers in assembly let an operand "
        f"pick an address, in tables {tables}. Power analysis is out of scope."
    )


def _interrupts(chip: Chip) -> str:
    if not chip.multiplier_bits:
        return "Interrupts are never masked."
    if not chip.masks_interrupts:
        return (
            "Interrupts are never masked, so no handler may use the multiplier, not even by a multiplication in C, "
            "nor switch to a task that does."
        )
    limit = f" for at most {chip.max_masked} cycles at a time" if chip.max_masked else ""
    return f"A routine masks interrupts{limit} while it uses the multiplier, and restores the caller's state."


def _multiplier(chip: Chip) -> str:
    if not chip.multiplier_bits:
        return "No multiplier is used: products are shifts and masked additions."
    example = f", as on the {chip.part}" if chip.part else ""
    text = f"Prime fields need a {chip.multiplier.description}{example}."
    if chip.clears_modes:
        text += " Its mode bits, such as MPYFRAC, may be set: the code clears them, and restores them."
    return text
