"""The MSP430 targets, as the commands see them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fieldgen.backends.base import EmittedField, Harness, Program
from fieldgen.backends.msp430.assembly import assembly_file, routine_entry
from fieldgen.backends.msp430.chip import CHIPS, Chip
from fieldgen.backends.msp430.field import generate
from fieldgen.backends.msp430.run import mspsim, native, toolchain
from fieldgen.backends.msp430.run.harness import open_harness
from fieldgen.backends.msp430.selfcheck import self_check
from fieldgen.manifest import symbol_prefix


@dataclass(frozen=True)
class Msp430Target:
    name: str
    chip: Chip

    @property
    def summary(self) -> str:
        chip = self.chip
        return f"{chip.part}: {chip.core.name} core, {chip.multiplier_bits}-bit multiplier at {chip.multiplier_base:#x}"

    @property
    def policy(self) -> dict[str, str]:
        policy = {
            "constant_time": "No branch and no address depends on an operand. Power analysis is out of scope.",
            "interrupts": "A routine masks interrupts while it uses the multiplier, and restores the caller's state.",
        }
        if self.chip.multiplier_bits == 32:
            policy["multiplier"] = "MPYFRAC and MPYSAT in MPY32CTL0 must be clear, as they are after reset."
        return policy

    def emit_field(self, set_name: str, prime: int) -> EmittedField:
        field, prefix = generate(prime, self.chip), symbol_prefix(set_name)
        cycles = self_check(field)
        entries = {name: routine_entry(field, name, cycles.get(name)) for name in field.routines}
        text = assembly_file(field, entries, prefix, self.name, self.policy)
        rivals = {name: dict(routine.rivals) for name, routine in field.routines.items()}
        return EmittedField(field.representation, {f"{prefix}field.S": text}, entries, rivals)

    def harness(self, sources: Sequence[Path], simulator: str) -> AbstractContextManager[Harness]:
        return open_harness(self.chip, sources, simulator)


TARGETS = [Msp430Target(name, chip) for name, chip in CHIPS.items()]
PROGRAMS = [
    Program("MSP430 compiler, for test and bench", partial(toolchain.find_tool, "gcc")),
    Program("MSP430 simulator, for test and bench", native.build_library),
    Program("mspsim, for test --simulator mspsim", mspsim.find_jar, optional=True),
]
