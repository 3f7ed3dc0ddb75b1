"""The ARM targets, as the commands see them."""

import re
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fieldgen.backends.accounts import Accountant
from fieldgen.backends.arm import abi, accounting
from fieldgen.backends.arm.assembly import callers_checks, field_file, routine_entry, shared_file
from fieldgen.backends.arm.chip import CHIPS, FAMILY_NAMES, Chip, find_part
from fieldgen.backends.arm.fields import binary, prime
from fieldgen.backends.arm.fields.recipes import FieldCode
from fieldgen.backends.arm.policy import bench_note, policy
from fieldgen.backends.arm.run import emulator, toolchain
from fieldgen.backends.arm.run.harness import open_harness
from fieldgen.backends.arm.runtime import HASH_STACK, runtime_routines
from fieldgen.backends.arm.selfcheck import self_check
from fieldgen.backends.base import (
    NO_NEEDS,
    Build,
    EmittedField,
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
from fieldgen.interface.manifest import Goal, SetEntry
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.errors import BadChoice, BadInput
from fieldgen.support.yamlfile import excerpt

if TYPE_CHECKING:
    from fieldgen.proof.execution import Code

_KERNELS_SUMMARY = ["What the C runtime needs besides field arithmetic. No branch or address depends on data."]
_SCAN_COSTS = {"armv7e-m": 3.9, "armv5te": 3.6, "armv7-a": 0.7}  # of a word of a table
_TABLE_BYTES = {"armv7e-m": 10 * 1024, "armv5te": 16 * 1024, "armv7-a": 32 * 1024}
_LONGEST_SCAN = 16 * 1024  # in bytes
_NO_CHOICES = Choices()


@dataclass(frozen=True)
class ArmTarget:
    chip: Chip
    choices: Choices = _NO_CHOICES
    word_bits = WORD_BITS
    has_baselines = True
    capacity = None
    calling_convention = abi.DESCRIPTION
    hash_stack = HASH_STACK

    @property
    def runtime_plan(self) -> RuntimePlan:
        tables = _TABLE_BYTES[self.chip.architecture]
        return RuntimePlan("arm", tables, _LONGEST_SCAN, longest_unrolled_order=0, stores_differences=False)

    @property
    def name(self) -> str:
        return self.chip.name

    @property
    def summary(self) -> str:
        return self.chip.description

    @property
    def timing(self) -> str:
        return "modelled" if self.chip.has_cycles else "none"

    @property
    def policy(self) -> dict[str, str]:
        return policy(self.chip)

    @property
    def accountant(self) -> Accountant | None:
        return partial(accounting.charges, self.chip) if self.chip.has_cycles else None

    @property
    def bench_notes(self) -> list[str]:
        return [bench_note(self.chip)]

    @property
    def yield_hook(self) -> str | None:
        return self.chip.yield_hook

    def with_choices(self, choices: Choices) -> "ArmTarget":
        return target_for(self.name, choices)

    def with_yield_hook(self, name: str) -> "ArmTarget":
        if re.fullmatch(r"(?i)([avrsdq]|wr)\d+|s[bl]|fp|ip|sp|lr|pc", name):
            raise BadInput(f"the yield hook cannot be called {name}, which ARM assembly uses; choose another name")
        return replace(self, chip=replace(self.chip, yield_hook=name))

    def generate(self, field: PrimeField | BinaryField, goal: Goal, needs: Needs = NO_NEEDS) -> FieldCode:
        if isinstance(field, PrimeField):
            return prime.generate(field.prime, self.chip, goal, is_lazy=needs.wide_sums, is_trimmed=needs.trimmed)
        return binary.generate(field.exponents, self.chip, goal)

    def emit_field(
        self, set_name: str, field: PrimeField | BinaryField, goal: Goal, frame: Frame, needs: Needs = NO_NEEDS
    ) -> EmittedField:
        code = self.generate(field, goal, needs)
        entry = SetEntry.without_routines(set_name, code.representation, has_half=code.has_half)
        tallies = self_check(code, entry.storage)
        entry.routines = {name: routine_entry(routine, tallies[name]) for name, routine in code.routines.items()}
        files = {f"{entry.prefix}field.S": field_file(code, entry.routines, entry.prefix, frame)}
        return emitted_field(code, entry, files, _SCAN_COSTS[self.chip.architecture], 0)

    def primitive(self, name: str, goal: Goal, frame: Frame) -> Primitive | None:
        return None

    def shared_files(self, fields: Sequence[SetEntry], frame: Frame) -> dict[str, str]:
        return {}

    def kernel_files(self, kernels: Collection[Kernel], goal: Goal, frame: Frame) -> dict[str, str]:
        routines = runtime_routines(self.chip, kernels, goal)
        return {"fg_kernels.S": shared_file(self.chip, routines, _KERNELS_SUMMARY, frame)}

    def guard(self, fields: Sequence[SetEntry], primitives: Sequence[Primitive]) -> Guard:
        return Guard("defined(__arm__)", callers_checks(self.chip))

    def harness(self, sources: Sequence[Path], build: Build) -> AbstractContextManager[Harness]:
        return open_harness(self.chip, sources, build)

    def parse(self, sources: Sequence[Path]) -> "Code":
        from fieldgen.backends.arm.parsed import ParsedCode  # here, so that the other commands start sooner
        from fieldgen.backends.arm.parsing import parse

        return ParsedCode(self.chip, parse(self.chip, sources))


def knows_part(name: str) -> bool:
    """Or at least its maker's scheme."""
    return bool(find_part(name) or re.match(r"(?i)\s*(stm32|nrf\d|(at)?sam|cortex|arm\d|pxa|lpc\d|rp2|ef[mr]32)", name))


def target_for(name: str | None, choices: Choices) -> ArmTarget:
    if choices.mcu is None:
        chip = CHIPS[name or ""]
    elif (found := find_part(choices.mcu)) is None:
        way_out = f"it knows {FAMILY_NAMES}. For another with one of their cores, give --target alone"
        raise BadChoice("mcu", f"fieldgen has no ARM target for the part '{excerpt(choices.mcu)}'; {way_out}")
    elif name and (found.name, name) == ("armv5te-wmmx", "armv5te"):  # which leaves the coprocessor alone
        chip = CHIPS[name]
    elif name not in (None, (chip := found).name):
        raise BadChoice("mcu", f"--mcu {choices.mcu} is for the target {found.name}, not {name}; leave --target out")
    choices.refuse_all_but("mcu", "allow_cache_leaks", "search", target=chip.name)
    allows_leaks = bool(choices.allow_cache_leaks) and chip.vectors != "neon"  # where no table is quicker
    kept = Choices(mcu=choices.mcu and re.sub(r"\s", "", choices.mcu).upper(), allow_cache_leaks=allows_leaks or None)
    chip = replace(chip, allows_cache_leaks=allows_leaks, searches_long=bool(choices.search))
    return ArmTarget(chip, kept.but(search=choices.search))


TARGETS = [ArmTarget(chip) for chip in CHIPS.values()]
PROGRAMS = [
    Program("ARM compiler, for test and bench", toolchain.find_compiler),
    Program("ARM simulator, for test and bench", emulator.build_library),
]
