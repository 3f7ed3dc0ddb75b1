"""From a user's choices to the record of a chip."""

import re
from dataclasses import replace

from fieldgen.backends.msp430.abi import EABI, LARGE_EABI, MSPGCC
from fieldgen.backends.msp430.chip import CHIPS, DEFAULT_MASKED_LIMIT, SHORTEST_MASKED_LIMIT, Chip, chip_for, errata_of
from fieldgen.backends.msp430.parts import Core, Multiplier, find_part, near_matches
from fieldgen.interface.choices import PART_KEYS, Choices, flag
from fieldgen.support.errors import BadChoice
from fieldgen.support.yamlfile import excerpt, suggest

_BY_HAND = "--cpu msp430|msp430x|msp430xv2, --multiplier none|16|32@0x130|32@0x4c0, and --fram if it has FRAM"
_MULTIPLIER_BASES = range(0x100, 0x9D0, 2)  # among the word-wide peripherals


def target_name(chip: Chip) -> str:
    return "msp430" if not chip.extended else "msp430x-mpy32" if chip.multiplier_bits == 32 else "msp430x"


def configure(target: str | None, choices: Choices) -> tuple[Chip, Choices]:
    """Also returns the choices as the manifest is to record them."""
    chip, choices = _named(choices) if choices.mcu is not None else _described(CHIPS.get(target or ""), choices)
    if target and target != target_name(chip):
        key = next(key for key in PART_KEYS if key in choices.given)
        raise BadChoice(
            key,
            f"{flag(key)} {choices.given[key]} is for the target {target_name(chip)}, not {target}; leave --target out",
        )
    _refuse_conflicts(chip, choices)
    limit = choices.max_masked or DEFAULT_MASKED_LIMIT
    chip = replace(
        chip,
        abi=MSPGCC if choices.abi else LARGE_EABI if choices.memory_model else EABI,
        masks_interrupts=not choices.interrupts,
        max_masked=None if choices.interrupts or limit == "none" else limit,
        allows_cache_leaks=bool(choices.allow_cache_leaks),
        for_clang=bool(choices.assembler),
        searches_long=bool(choices.search),
    )
    return chip, choices.but(max_masked=None) if limit == DEFAULT_MASKED_LIMIT else choices


def _named(choices: Choices) -> tuple[Chip, Choices]:
    name = choices.mcu or ""
    if re.search("(?i)fe42", name) and not find_part(name):
        raise BadChoice("mcu", f"sources disagree on the FE42x's multiplier; describe it in place of --mcu: {_BY_HAND}")
    if not (part := find_part(name)):
        close = f"did you mean {' or '.join(near)}? Otherwise, describe" if (near := near_matches(name)) else "describe"
        raise BadChoice("mcu", f"unknown part '{excerpt(name)}'; {close} it by hand in place of --mcu: {_BY_HAND}")
    spares_multiplier = choices.multiplier is not None and not _multiplier(choices.multiplier).bits
    for key in PART_KEYS[1:]:
        if key in choices.given and not (key == "multiplier" and spares_multiplier):
            raise BadChoice(key, f"--mcu already sets what {flag(key)} does; give one or the other")
    if spares_multiplier:
        part, choices = replace(part, multiplier=Multiplier(0, 0)), choices.but(multiplier="none")
    return chip_for(part), choices.but(mcu=part.name)


def _described(preset: Chip | None, choices: Choices) -> tuple[Chip, Choices]:
    """What is not described is as on the preset."""
    if preset and choices.given.keys().isdisjoint(PART_KEYS):
        return preset, choices
    if not preset and (choices.cpu is None or choices.multiplier is None):
        key = next(key for key in PART_KEYS if key in choices.given)
        missing = "--cpu" if choices.cpu is None else "--multiplier"
        raise BadChoice(key, f"{missing} is missing: without --mcu or --target, a part takes {_BY_HAND}")
    core = preset.core if preset and choices.cpu is None else _core(choices.cpu or "")
    multiplier = preset.multiplier if preset and choices.multiplier is None else _multiplier(choices.multiplier or "")
    chip = Chip(None, core, *multiplier, errata_of(core, multiplier), has_fram=bool(choices.fram))
    return chip, choices.but(cpu=core.value, multiplier=str(multiplier))


def _core(given: str) -> Core:
    names = [core.value for core in Core]
    if given.lower() not in names:
        raise BadChoice("cpu", f"unknown CPU '{excerpt(given)}'; {suggest(given, names)}")
    return Core(given.lower())


def _multiplier(given: str) -> Multiplier:
    text = re.sub(r"\s", "", given.lower())
    found = Multiplier.parse("16@0x130" if text == "16" else text)  # the only place where TI has put it
    if not found or (found.bits and found.base not in _MULTIPLIER_BASES):
        raise BadChoice(
            "multiplier",
            f"'{excerpt(given)}' describes no multiplier; give none, 16, or the width and the address of the register "
            "MPY from the data sheet, such as 32@0x4c0",
        )
    return found


def _refuse_conflicts(chip: Chip, choices: Choices) -> None:
    if choices.layout:
        raise BadChoice("layout", f"--layout {choices.layout} is for the target avr; leave it out")
    if choices.memory_model and not chip.extended:
        raise BadChoice(
            "memory_model", "the large memory model needs the MSP430X CPU, and this part has the classic one"
        )
    if isinstance(choices.max_masked, int) and choices.max_masked < SHORTEST_MASKED_LIMIT:
        raise BadChoice("max_masked", f"--max-masked must be at least {SHORTEST_MASKED_LIMIT} cycles")
    for first, second, cause in (
        ("max_masked", "interrupts", "then nothing is masked"),
        ("memory_model", "abi", "the large model is the EABI's"),
        ("memory_model", "assembler", "LLVM has no 20-bit addresses"),
        ("abi", "assembler", "clang follows the EABI"),
    ):
        if {first, second} <= choices.given.keys():
            one, other = (f"{flag(key)} {choices.given[key]}" for key in (first, second))
            raise BadChoice(first, f"{one} does not go with {other}: {cause}; leave one of them out")
