"""The ARM targets, as the commands see them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fieldgen.backends.arm import abi, accounting
from fieldgen.backends.arm.assembly import ArmWriter, callers_checks
from fieldgen.backends.arm.chip import CHIPS, FAMILY_NAMES, XSCALE, Chip, find_part, lacks_fpu
from fieldgen.backends.arm.fields import FieldCode, generate
from fieldgen.backends.arm.passes.frame import stack_taken
from fieldgen.backends.arm.policy import bench_note, policy
from fieldgen.backends.arm.run import emulator, toolchain
from fieldgen.backends.arm.run.caller import Caller
from fieldgen.backends.arm.run.harness import open_harness
from fieldgen.backends.arm.run.interpreter import Interpreter
from fieldgen.backends.arm.runtime import STACK_COSTS, ArmRuntime
from fieldgen.backends.arm.selection import Arm
from fieldgen.backends.base import Backend, Guard, Primitive, RuntimePlan, Tool
from fieldgen.backends.shared.target import AssemblyTarget
from fieldgen.codegen.bare_programs import lower_over_bare
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.routine import Routine
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import SetEntry
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.errors import BadChoice
from fieldgen.support.yamlfile import excerpt

if TYPE_CHECKING:
    from fieldgen.proof.execution import Code

_LONGEST_SCAN = 16 * 1024  # in bytes


class ArmTarget(AssemblyTarget[Chip, Routine[Chip]]):
    def generate(self, field: PrimeField | BinaryField, needs: Needs) -> FieldCode:
        return generate(field, self.chip, needs)

    def lower_formula(self, program: Program, layout: Layout) -> Routine[Chip]:
        accumulator = abi.accumulator(layout.words) if self.has_accumulator(layout) else ()
        return lower_over_bare(Arm(self.chip, accumulator), program)

    def has_accumulator(self, layout: Layout) -> bool:
        return layout.kind == "prime" and bool(abi.accumulator(layout.words))

    def formula_frame_bytes(self, program: Program, layout: Layout) -> int:
        return stack_taken(self.lower_formula(program, layout).code)

    def is_reserved(self, name: str) -> bool:
        return bool(re.fullmatch(r"(?i)([avrsdq]|wr)\d+|s[bl]|fp|ip|sp|lr|pc", name))

    def guard(self, fields: Sequence[SetEntry], primitives: Sequence[Primitive]) -> Guard:
        return Guard("defined(__arm__)", callers_checks(self.chip))

    def parse(self, sources: Sequence[Path]) -> "Code":
        from fieldgen.backends.arm.parsed import ParsedCode  # here, so that the other commands start sooner
        from fieldgen.backends.arm.parsing import parse

        return ParsedCode(self.chip, parse(self.chip, sources))


def _target(chip: Chip, choices: Choices) -> ArmTarget:
    return ArmTarget(
        name=chip.name,
        summary=chip.description,
        chip=chip,
        choices=choices,
        word_bits=WORD_BITS,
        timing="modelled" if chip.has_cycles else "none",
        calling_convention=abi.DESCRIPTION,
        policy=policy(chip),
        bench_notes=[bench_note(chip)],
        compiled_as=XSCALE.name if chip.vectors == "wmmx" else chip.name,  # the C does not use Wireless MMX
        stack_costs=STACK_COSTS,
        runtime_plan=RuntimePlan(
            "arm",
            chip.table_bytes,
            _LONGEST_SCAN,
            longest_unrolled_order=0,
            stores_differences=False,
            stores_coefficients=chip.has_one_cycle_products,
            has_runs=True,
        ),
        accountant=partial(accounting.charges, chip) if chip.has_cycles else None,
        writer_type=ArmWriter,
        runtime_type=ArmRuntime,
        interpreter_type=Interpreter,
        caller_type=Caller,
        open_harness=open_harness,
    )


def knows_part(name: str) -> bool:
    """Also if only the start of the name is known, so that the refusal can list the ARM parts."""
    return bool(find_part(name) or re.match(r"(?i)\s*(stm32|nrf\d|(at)?sam|cortex|arm\d|pxa|lpc\d|rp2|ef[mr]32)", name))


def target_for(name: str | None, choices: Choices) -> ArmTarget:
    if choices.mcu is None:
        chip = CHIPS[name or ""]
    elif (found := find_part(choices.mcu)) is None:
        way_out = f"it knows {FAMILY_NAMES}. For another with one of their cores, give --target alone"
        raise BadChoice("mcu", f"fieldgen has no ARM target for the part '{excerpt(choices.mcu)}'; {way_out}")
    elif name and (CHIPS[name].architecture, CHIPS[name].vectors) == (found.architecture, None) and found.vectors:
        # The user may leave a part's vector unit alone.
        chip = CHIPS[name]
    elif name not in (None, (chip := found).name):
        raise BadChoice("mcu", f"--mcu {choices.mcu} is for the target {found.name}, not {name}; leave --target out")
    choices.refuse_all_but("mcu", "allow_cache_leaks", "search", *(["fpu"] if chip.is_thumb else []), target=chip.name)
    if choices.fpu and choices.mcu and lacks_fpu(choices.mcu):
        raise BadChoice("fpu", f"the {excerpt(choices.mcu)} has no FPU; leave --fpu out")
    chip = replace(chip, vectors="fpu", description="Cortex-M4 with its FPU") if choices.fpu else chip
    allows_leaks = bool(choices.allow_cache_leaks) and chip.vectors != "neon"  # where no table is quicker
    kept = Choices(mcu=choices.mcu and re.sub(r"\s", "", choices.mcu).upper(), allow_cache_leaks=allows_leaks or None)
    chip = replace(chip, allows_cache_leaks=allows_leaks, searches_long=bool(choices.search))
    return _target(chip, kept.but(search=choices.search, fpu=choices.fpu or None))


BACKEND = Backend(
    targets=[_target(chip, Choices()) for chip in CHIPS.values()],
    target_for=target_for,
    knows_part=knows_part,
    called="an ARM target",
    tools=[
        Tool("ARM compiler, for test and bench", toolchain.find_compiler),
        Tool("ARM simulator, for test and bench", emulator.build_library),
    ],
)
