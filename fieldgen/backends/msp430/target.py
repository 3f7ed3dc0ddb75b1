"""The MSP430 targets, as the commands see them."""

import re
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fieldgen.backends.accounts import Accountant
from fieldgen.backends.base import (
    NO_NEEDS,
    Build,
    Capacity,
    EmittedField,
    Family,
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
from fieldgen.backends.msp430 import accounting, bare, multiplier, policy
from fieldgen.backends.msp430.abi import MSPGCC
from fieldgen.backends.msp430.assembly import field_file, formulas_file, routine_entry, shared_file
from fieldgen.backends.msp430.chip import CHIPS, Chip
from fieldgen.backends.msp430.configuration import configure, target_name
from fieldgen.backends.msp430.fields import binary, compact, prime
from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.guards import guard
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.parts import find_part, parts
from fieldgen.backends.msp430.primitives import primitive
from fieldgen.backends.msp430.run import mspsim, native, toolchain
from fieldgen.backends.msp430.run.harness import open_harness
from fieldgen.backends.msp430.runtime import hash_stack, runtime_routines
from fieldgen.backends.msp430.selfcheck import self_check
from fieldgen.backends.shared.bare import with_bare_routines
from fieldgen.backends.shared.summary import emitted_field
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import is_shared
from fieldgen.interface.manifest import Goal, SetEntry
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.plan.curves.stack import HashStack
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.errors import BadInput

if TYPE_CHECKING:
    from fieldgen.proof.execution import Code

_SHARED_SUMMARY = [
    "The loops that all compact fields share. Cycles and stack depend on the field; each set's file states them.",
    "A field is a descriptor whose first word is n, the length of an element. For the routines that reduce, it is a "
    "modulus, which goes on with -1/p modulo 2^16, p and two zero words. An fg_pm_field goes on with c.",
    "An output of n words may be the same array as an input, unless a contract says otherwise.",
]
_KERNELS_SUMMARY = ["What the C runtime needs besides field arithmetic. No branch or address depends on data."]
_CODE_FLASH: dict[Family, tuple[Flash, Flash]] = {  # on the classic CPU, and on CPUX
    "weierstrass": (Flash(11_750, 39), Flash(10_900, 39)),
    "edwards": (Flash(9_600), Flash(8_800)),
    "binary": (Flash(10_000, 79), Flash(8_750, 79)),
    "koblitz": (Flash(11_650, 79), Flash(10_400, 79)),
    "ate": (Flash(16_800, 155), Flash(15_600, 155)),
    "eta": (Flash(14_000), Flash(14_000)),
}
_SCAN_CYCLES = {"speed": 4, "size": 5.5}  # per word
_SIMULATED = "Cycles are simulated from TI's tables, with no wait states. Nothing here was measured on silicon."
_ADAPTED = "The C was built by an EABI compiler, and reaches the assembly through adapters, which the figures include."
_NO_CHOICES = Choices()


@dataclass(frozen=True)
class Msp430Target:
    name: str
    chip: Chip
    choices: Choices = _NO_CHOICES
    timing = "exact"
    word_bits = WORD_BITS

    @property
    def runtime_plan(self) -> RuntimePlan:
        return RuntimePlan(
            architecture="msp430",
            code_flash={family: sizes[self.chip.extended] for family, sizes in _CODE_FLASH.items()},
            indexes_constants=self.chip.indexes_constants,
            formulas=Formulas(partial(formulas_file, self.chip), partial(bare.frame_bytes, self.chip)),
        )

    @property
    def summary(self) -> str:
        chip = self.chip
        return f"{chip.part or 'MSP430'}: {chip.core.name} core, {chip.multiplier.description}"

    @property
    def policy(self) -> dict[str, str]:
        return policy.policy(self.chip)

    @property
    def calling_convention(self) -> str:
        return policy.calling_convention(self.chip)

    @property
    def hash_stack(self) -> HashStack:
        return hash_stack(self.chip.abi)

    @property
    def capacity(self) -> Capacity | None:
        if not (part := parts().get(self.chip.part or "")):
            return None
        return Capacity(part.name, part.lower_bytes + part.upper_bytes * self.chip.abi.is_large, part.ram_bytes)

    @property
    def accountant(self) -> Accountant:
        return partial(accounting.charges, self.chip)

    @property
    def bench_notes(self) -> list[str]:
        return [_SIMULATED, *[policy.WAIT_STATES] * self.chip.has_fram, *[_ADAPTED] * (self.chip.abi is MSPGCC)]

    @property
    def has_baselines(self) -> bool:
        return self.chip.multiplier_bits == CHIPS[self.name].multiplier_bits

    def with_choices(self, choices: Choices) -> "Msp430Target":
        return target_for(self.name, choices)

    def of_version_1(self, choices: Choices) -> "Msp430Target":
        """What a manifest of that version means by these choices."""
        limit = self.chip.max_masked if choices.max_masked else None
        return replace(self, chip=replace(self.chip, max_masked=limit, needs_clear_modes=True, needs_sram=True))

    @property
    def yield_hook(self) -> str | None:
        return self.chip.yield_hook

    def with_yield_hook(self, name: str) -> "Msp430Target":
        ports = (port.name for port in multiplier.BY_INDEX.values())
        if re.fullmatch(r"(?i)r\d+|pc|sp|sr|cg|msp430", name) or name in ports:
            raise BadInput(f"the yield hook cannot be called {name}, which MSP430 assembly uses; choose another name")
        return replace(self, chip=replace(self.chip, yield_hook=name))

    def generate(self, field: PrimeField | BinaryField, goal: Goal, needs: Needs = NO_NEEDS) -> FieldCode:
        if isinstance(field, PrimeField) and goal == "speed":
            return prime.generate(field.prime, self.chip, is_lazy=needs.wide_sums, is_trimmed=needs.trimmed)
        if isinstance(field, PrimeField):
            return compact.prime_field(field.prime, self.chip)
        if goal == "speed":
            return binary.generate(field.exponents, self.chip, keeps_tables=needs.kept_tables)
        return compact.binary_field(field.exponents, self.chip)

    def emit_field(
        self, set_name: str, field: PrimeField | BinaryField, goal: Goal, frame: Frame, needs: Needs = NO_NEEDS
    ) -> EmittedField:
        is_bare = needs.bare_routines and goal == "speed"
        target = replace(self, chip=replace(self.chip, has_bare_routines=is_bare))
        code = target.generate(field, goal, needs)
        if is_bare:
            code = with_bare_routines(code, bare.convention(self.chip, code.representation))
        entry = SetEntry.without_routines(set_name, code.representation, has_half=code.has_half)
        costs, longest_masked = self_check(code, entry.storage)
        entry.routines = {name: routine_entry(routine, costs[name]) for name, routine in code.routines.items()}
        files = {f"{entry.prefix}field.S": field_file(code, entry.routines, entry.prefix, frame)}
        has_secret_addresses = isinstance(field, BinaryField) and self.chip.indexes_constants
        return emitted_field(code, entry, files, 0 if has_secret_addresses else _SCAN_CYCLES[goal], longest_masked)

    def primitive(self, name: str, goal: Goal, frame: Frame) -> Primitive | None:
        return primitive(name, self.chip, goal, frame)

    def shared_files(self, fields: Sequence[SetEntry], frame: Frame) -> dict[str, str]:
        """Only what some set reaches, so that `test` runs it all. A pseudo-Mersenne set reaches all of fg_pm."""
        routines = compact.shared_routines(
            self.chip, sorted({name for f in fields for name in f.routines if is_shared(name)})
        )
        return {"fg_loops.S": shared_file(self.chip, routines, _SHARED_SUMMARY, frame)} if routines else {}

    def kernel_files(self, kernels: Collection[Kernel], goal: Goal, frame: Frame) -> dict[str, str]:
        routines = runtime_routines(self.chip, kernels, goal)
        return {"fg_kernels.S": shared_file(self.chip, routines, _KERNELS_SUMMARY, frame)}

    def guard(self, fields: Sequence[SetEntry], primitives: Sequence[Primitive]) -> Guard:
        kinds = {field.kind for field in fields}
        return guard(
            self.chip,
            uses_multiplier=self.chip.multiplier_bits > 0 and "prime" in kinds,
            has_tables="binary" in kinds or any(primitive.has_tables for primitive in primitives),
            uses_accelerator=any(primitive.accelerator for primitive in primitives),
        )

    def harness(self, sources: Sequence[Path], build: Build) -> AbstractContextManager[Harness]:
        return open_harness(self.chip, sources, build)

    def parse(self, sources: Sequence[Path]) -> "Code":
        from fieldgen.backends.msp430.parsed import ParsedCode  # here, so that the other commands start sooner
        from fieldgen.backends.msp430.parsing import parse

        return ParsedCode(self.chip, parse(self.chip, sources))


def knows_part(name: str) -> bool:
    return find_part(name) is not None


def target_for(name: str | None, choices: Choices) -> Msp430Target:
    chip, recorded = configure(name, choices)
    return Msp430Target(target_name(chip), chip, recorded)


TARGETS = [Msp430Target(name, chip) for name, chip in CHIPS.items()]
PROGRAMS = [
    Program("MSP430 compiler, for test and bench", partial(toolchain.find_tool, "gcc")),
    Program("MSP430 simulator, for test and bench", native.build_library),
    Program("mspsim, for test --simulator mspsim", mspsim.find_jar, optional=True),
]
