"""The AVR target, as the commands see it."""

import re
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fieldgen.backends.accounts import Accountant
from fieldgen.backends.avr import abi, accounting, bare, isa
from fieldgen.backends.avr.assembler import MASKED_CYCLES
from fieldgen.backends.avr.assembly import build_checks, field_file, formulas_file, routine_entry, shared_file
from fieldgen.backends.avr.chip import DEFAULT, PARTS, Chip, find_part
from fieldgen.backends.avr.fields import binary, prime
from fieldgen.backends.avr.fields.binary_products import kept_bytes
from fieldgen.backends.avr.fields.recipes import FieldCode, shared_routines
from fieldgen.backends.avr.kernels import aes
from fieldgen.backends.avr.run import simavr, toolchain
from fieldgen.backends.avr.run.harness import open_harness
from fieldgen.backends.avr.runtime import hash_stack, runtime_routines
from fieldgen.backends.avr.selfcheck import self_check
from fieldgen.backends.base import (
    NO_NEEDS,
    Build,
    Capacity,
    EmittedField,
    Flash,
    Formulas,
    Frame,
    Guard,
    Harness,
    Needs,
    Primitive,
    Program,
    RuntimePlan,
)
from fieldgen.backends.shared.summary import emitted_field
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import is_shared
from fieldgen.interface.manifest import Goal, SetEntry
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.plan.curves.stack import HashStack
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.errors import BadChoice, BadInput
from fieldgen.support.yamlfile import excerpt

if TYPE_CHECKING:
    from fieldgen.proof.execution import Code

_SHARED_SUMMARY = ["The loops that fields share. Each set's file states their cycles and stack within its own."]
_KERNELS_SUMMARY = ["What the C runtime needs besides field arithmetic. No branch depends on data."]
_AES_SUMMARY = ["AES-128. Secrets pick addresses in its tables, which take the same time anywhere."]
_SIMULATED = "Cycles are simulated by simavr, with all data in internal SRAM. Nothing here was measured on silicon."
_RELATIVES = "For another ATmega, go by its flash: the 328P's code suits 16 to 64 KB, the 128's 128, the 2560's 256."
_NO_CHOICES = Choices()
_RUNTIME_PLAN = RuntimePlan(
    architecture="avr",
    code_flash={
        "weierstrass": Flash(17_100),
        "edwards": Flash(12_500),
        "binary": Flash(17_850),
        "koblitz": Flash(20_650),
        "ate": Flash(25_400, 88),
        "eta": Flash(19_050),
    },
    generator_share=1 / 5,
    fewest_table_bytes=512,
    compact_table_bytes=1152,
    longest_unrolled_order=0,
    spares_stack=True,
    stores_differences=False,
    has_program_space=True,
    indexes_constants=True,
    copies_multiples=False,
)


@dataclass(frozen=True)
class AvrTarget:
    chip: Chip = DEFAULT
    choices: Choices = _NO_CHOICES
    name = "avr"
    timing = "exact"
    word_bits = isa.WORD_BITS
    has_baselines = True
    calling_convention = abi.DESCRIPTION

    @property
    def runtime_plan(self) -> RuntimePlan:
        formulas = Formulas(partial(formulas_file, self.chip), partial(bare.frame_bytes, self.chip))
        return replace(_RUNTIME_PLAN, formulas=formulas)

    @property
    def summary(self) -> str:
        return f"{self.chip.part}: 8-bit AVR core, with MUL"

    @property
    def policy(self) -> dict[str, str]:
        far = " They are read with ELPM, so they may lie anywhere in it, and RAMPZ is not preserved."
        return {
            "constant_time": "No branch depends on an operand. Binary fields and multiples of points let secrets pick "
            "addresses in tables, which take the same time anywhere, since no memory has a cache. Power analysis is "
            "out of scope.",
            "interrupts": "Interrupts are masked only while both halves of SP are written, and the caller's state is "
            "restored.",
            "constants": "Constants and tables stay in flash." + far * self.chip.has_far_flash,
            "arguments": "Every pointer that you pass is to RAM. Copy a key or a message out of PROGMEM first.",
        }

    @property
    def hash_stack(self) -> HashStack:
        return hash_stack(self.chip)

    @property
    def capacity(self) -> Capacity:
        return Capacity(self.chip.part, self.chip.flash_bytes, self.chip.ram_bytes)

    @property
    def accountant(self) -> Accountant:
        return partial(accounting.charges, self.chip)

    @property
    def bench_notes(self) -> list[str]:
        return [_SIMULATED]

    @property
    def yield_hook(self) -> str | None:
        return self.chip.yield_hook

    def with_choices(self, choices: Choices) -> "AvrTarget":
        return target_for(self.name, choices)

    def with_yield_hook(self, name: str) -> "AvrTarget":
        if (
            re.fullmatch(r"(?i)r\d+|[xyz][lh]?|avr|lo8|hi8|hh8|hlo8|hhi8|gs|pm(_\w+)?", name)
            or name in isa.PORTS.values()
        ):
            raise BadInput(f"the yield hook cannot be called {name}, which AVR assembly uses; choose another name")
        return replace(self, chip=replace(self.chip, yield_hook=name))

    def generate(self, field: PrimeField | BinaryField, goal: Goal, needs: Needs = NO_NEEDS) -> FieldCode:
        if isinstance(field, PrimeField):
            return prime.generate(field.prime, self.chip, goal, needs)
        return binary.generate(field.exponents, self.chip, goal, keeps_tables=needs.kept_tables)

    def emit_field(
        self, set_name: str, field: PrimeField | BinaryField, goal: Goal, frame: Frame, needs: Needs = NO_NEEDS
    ) -> EmittedField:
        code = self.generate(field, goal, needs)
        if needs.bare_routines and goal == "speed" and not needs.wide_sums:  # a pairing's C would pay for the wrappers
            code = bare.for_formulas(code)
        entry = SetEntry.without_routines(set_name, code.representation, has_half=code.has_half)
        costs = self_check(code, entry.storage)
        entry.routines = {name: routine_entry(routine, costs[name]) for name, routine in code.routines.items()}
        files = {f"{entry.prefix}field.S": field_file(code, entry.routines, entry.prefix, frame)}
        emitted = emitted_field(code, entry, files, 0, MASKED_CYCLES)
        return replace(emitted, paged_multiples=kept_bytes(field.bits) if isinstance(field, BinaryField) else 0)

    def primitive(self, name: str, goal: Goal, frame: Frame) -> Primitive | None:
        if name != "aes":
            return None
        source = shared_file(self.chip, aes.routines(self.chip, goal), _AES_SUMMARY, frame)
        return Primitive("assembly with the S-box in flash", {"fg_aes.S": source}, aes.stack(self.chip))

    def shared_files(self, fields: Sequence[SetEntry], frame: Frame) -> dict[str, str]:
        routines = shared_routines(self.chip, sorted({name for f in fields for name in f.routines if is_shared(name)}))
        return {"fg_loops.S": shared_file(self.chip, routines, _SHARED_SUMMARY, frame)} if routines else {}

    def kernel_files(self, kernels: Collection[Kernel], goal: Goal, frame: Frame) -> dict[str, str]:
        return {
            "fg_kernels.S": shared_file(self.chip, runtime_routines(self.chip, kernels, goal), _KERNELS_SUMMARY, frame)
        }

    def guard(self, fields: Sequence[SetEntry], primitives: Sequence[Primitive]) -> Guard:
        return Guard("defined(__AVR__)", build_checks(self.chip))

    def harness(self, sources: Sequence[Path], build: Build) -> AbstractContextManager[Harness]:
        return open_harness(self.chip, sources, build)

    def parse(self, sources: Sequence[Path]) -> "Code":
        from fieldgen.backends.avr.parsed import ParsedCode  # here, so that the other commands start sooner
        from fieldgen.backends.avr.parsing import parse

        return ParsedCode(self.chip, parse(self.chip, sources))


def knows_part(name: str) -> bool:
    """Or at least its family, or a board."""
    return bool(find_part(name) or re.match(r"(?i)\s*(at(x?mega|tiny|90)|avr|arduino|uno|nano|mega)", name))


def target_for(name: str | None, choices: Choices) -> AvrTarget:
    """It has no table that could leak, so permission to is of no effect."""
    choices.refuse_all_but("mcu", "layout", "allow_cache_leaks", "search", target="avr")
    if not (chip := DEFAULT if choices.mcu is None else find_part(choices.mcu)):
        known = ", ".join(chip.part + f" (as on the {chip.board})" * bool(chip.board) for chip in PARTS)
        raise BadChoice(
            "mcu", f"the target avr has no part '{excerpt(choices.mcu or '')}'; its parts: {known}. {_RELATIVES}"
        )
    kept = Choices(mcu=choices.mcu and chip.part, layout=choices.layout, search=choices.search)
    return AvrTarget(replace(chip, searches_long=bool(choices.search)), kept)


TARGETS = [AvrTarget()]
PROGRAMS = [
    Program("AVR compiler, for test and bench", toolchain.find_compiler),
    Program("AVR simulator, for test and bench", simavr.build_library),
]
