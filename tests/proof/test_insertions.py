"""Instructions and branches that are inserted into wrappers, bare routines, formulas, tower programs and kernels."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import pytest

from fieldgen.backends.base import Build, Target
from fieldgen.backends.registry import find_target
from fieldgen.backends.units import assembly_units
from fieldgen.interface import functions as fn
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import Kind, foreign_function
from fieldgen.interface.manifest import read_manifest
from fieldgen.plan.curves.kernels import Preparation, Scan, TauStep
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import Outcome
from fieldgen.support.errors import MachineFault
from tests.effort import OverBudget, at_most
from tests.proof.mutants import INSERTIONS, Line, Mutant, definitions, sample, syntax_of
from tests.runtime.library import AVR, MPY32, emit_protocols
from tests.support import NO_CONTEXT, swept

M4, CALLS = "cortex-m4", 3_000_000
AVR_CODE = 0x100  # where the simulator has it, which will do for a table in flash
# A target, its choices and a goal. Then, for formulas, a set, its operation, and the routines that are mutated.
GROUPS = {
    "msp430 kernels": (MPY32, {}, "speed"),
    "msp430 compact kernels": ("msp430", {}, "size"),
    "large kernels": (MPY32, {"memory_model": "large"}, "speed"),
    "avr kernels": (AVR, {}, "speed"),
    "m4 kernels": (M4, {}, "speed"),
    "neon kernels": ("armv7-neon", {}, "size"),
    "xscale kernels": ("armv5te", {}, "speed"),
    "msp430 formulas": (MPY32, {}, "speed", "mote159", "xdh", "ladder_step_run"),
    "large formulas": (MPY32, {"memory_model": "large"}, "speed", "mote159", "xdh", "ladder_step_run"),
    "avr formulas": (AVR, {}, "speed", "mote159", "xdh", "ladder_step_run"),
    "msp430 tower": (MPY32, {}, "speed", "bn158", "pairing", "fe2_reduce"),
    "msp430 binary tower": ("msp430x", {}, "speed", "ss271t", "pairing", "chord"),
    "avr binary tower": (AVR, {}, "speed", "ss271t", "pairing", "chord"),
}
USUAL = ("msp430 kernels", "avr kernels", "m4 kernels", "msp430 formulas", "avr formulas")
on_each_group = pytest.mark.parametrize("name", [name if name in USUAL else swept(name) for name in GROUPS])


def lengths(symbol, word, element):
    """Of the objects that the C passes, in bytes, from its own declarations."""
    known = {
        "sha256": [32 + 64],
        "sha512": [64 + 128],
        "aes_expand": [176, 16],
        "aes_invert": [176, 176],
        "aes_..crypt": [16, 16, 176],
        "hummingbird2": [26, 32, 16, 16],
        "prepare_4x6$": [24 * word],
        "_4x6$": [6 * word, 24 * word],
        "tau_": [6 * word],
        "ladder_step": [2 * element, 2 * element, element, element],  # the flags of mote159 fill an element
        "fe2_reduce": [2 * element, 4 * element],
        "chord": [4 * element, *[2 * element] * 3],
    }
    return next(sizes for pattern, sizes in known.items() if re.search(pattern, symbol))


def registers(target, function):
    """Of each parameter, lowest first, as the compiler's convention has them."""
    found, free = {}, 12 if target.startswith("msp430") else 26 if target == AVR else 0
    for name, kind in function.parameters.items():
        is_long = kind in (Kind.UINT32, Kind.ROM)
        count = 2 + 2 * is_long if target == AVR else 1 + (is_long and target.startswith("msp430"))
        start, free = (free - count, free - count) if target == AVR else (free, free + count)
        found[name] = [f"r{number}" for number in range(start, start + count)]
    return found


def fetching(target, pointer, offset):
    """Code that reads a byte, and the register that then holds it."""
    if target == AVR:
        return f"movw r30, {pointer}; subi r30, {-offset & 255}; sbci r31, {-offset >> 8 & 255}; ld r31, Z", "r31"
    if target.startswith("msp430"):
        return f"mov.b {offset}({pointer}), r11", "r11"
    return f"ldrb r12, [{pointer}, #{offset}]", "r12"


def branching(target, register, value):
    if target == AVR:
        return f"cpi {register}, {value}; breq 99f; 99:"
    if target.startswith("msp430"):
        return f"cmp #{value}, {register}; jeq 99f; 99:"
    return f"subs r12, {register}, #{value}; beq 99f; 99:"


@dataclass
class Group:
    """Some routines, as their files stand at the moment of each question."""

    target: Target
    directory: Path
    functions: dict  # by symbol
    field: FieldProver | None = None

    def __post_init__(self):
        self.lines = definitions(self.directory, syntax_of(self.target.name))
        self.element = self.field.storage.element_bytes if self.field else 0

    def sources(self, symbol):
        return sorted(self.directory.glob("*_f*.S")) if self.field else [self.lines[symbol][0].path]

    def verdict(self, symbol):
        of_field = (self.field.storage, self.field.proved_callee) if self.field else ()
        return Safety(self.target.parse(self.sources(symbol)), symbol, *of_field).verdict(self.functions[symbol])

    def starting_with(self, symbol, code):
        """Right after the label, and so before any loop."""
        path, label = self.lines[symbol][0].path, f"{symbol}:"
        line = Line(path, path.read_text().split("\n").index(label) + 1, symbol, label, "", syntax_of(self.target.name))
        return Mutant(line, f"{label}\n    {code}".replace("; ", "\n    ")).applied()

    def objects(self, symbol):
        """The length of each, by parameter."""
        names = [name for name, kind in self.functions[symbol].parameters.items() if kind.is_address]
        sizes = lengths(symbol, self.target.word_bits // 8, self.element) if names else ()
        return dict(zip(names, sizes, strict=False))

    def misbehaves(self, symbol):
        """On the simulator, with secrets that are all zeros, all ones or random. A bare routine runs in its wrapper."""
        function, random = foreign_function(symbol.replace("bare_", ""), self.functions[symbol].parameters), Random(1)
        with self.target.harness(self.sources(symbol), Build()) as harness:
            machine, paths = harness.load(None, function.name).machine, set()
            for draw in (lambda limit: 0, lambda limit: limit - 1, *[random.randrange] * 6):
                arguments, buffers = self._arguments(symbol, machine, draw)
                try:
                    outcome = machine.call(function, arguments, random, buffers)
                except MachineFault:
                    return True
                paths.add((outcome.path, outcome.cycles, outcome.addresses))
        return len(paths) > 1

    def _arguments(self, symbol, machine, draw):
        arguments, buffers, start = [], [], machine.ram.start + 64
        for name, kind in self.functions[symbol].parameters.items():
            if kind.is_pointer:
                size, unit = self.objects(symbol)[name], self.element or 1
                limit = self.field.storage.order if self.field else 256
                machine.write(start, b"".join(draw(limit).to_bytes(unit, "little") for _ in range(size // unit)))
                buffers.append(range(start, start + size))
                start += size + 64 - size % 8
            arguments.append(buffers[-1].start if kind.is_pointer else AVR_CODE if kind is Kind.ROM else draw(1 << 16))
        return arguments, buffers


def kernels(directory, target, goal):
    plan = target.runtime_plan
    scans = {Scan(4, 6), Scan(4, 6, plan.stores_differences, plan.has_program_space, *[plan.stores_coefficients] * 2)}
    scans |= {Preparation(4, 6), Scan(4, 6, of_coefficients=True)} if plan.stores_coefficients else set()
    files = target.kernel_files([*sorted(scans, key=repr), TauStep(3, 1)], goal)
    for primitive in filter(None, (target.primitive(name, goal) for name in ("aes", "hummingbird2"))):
        files |= primitive.files
    for name, file in files.items():
        (directory / name).write_text(file if isinstance(file, str) else file.text(NO_CONTEXT))
    functions = {routine.symbol: routine.function for unit in assembly_units(files) for routine in unit.routines}
    return Group(target, directory, functions)


def formulas(directory, target, choices, name, operation, routine):
    manifest = read_manifest(emit_protocols(directory, target.name, name, only=[operation], **choices))
    (entry,) = manifest.sets
    functions = {s: signature.function(s) for s, signature in manifest.signatures.items() if s.endswith(routine)}
    prover = FieldProver(target.parse(sorted(directory.glob("*.S"))), entry.prefix, entry.storage)
    return Group(target, directory, functions, prover)


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    @cache
    def made(name):
        target_name, choices, goal, *of_set = GROUPS[name]
        target, directory = find_target(target_name, Choices(**choices)), tmp_path_factory.mktemp("group")
        found = formulas(directory, target, choices, *of_set) if of_set else kernels(directory, target, goal)
        assert found.functions and all(found.verdict(symbol).outcome is Outcome.SAFE for symbol in found.functions)
        return found

    return made


@on_each_group
def test_a_branch_on_any_part_of_any_argument_is_refuted(group, name):
    routines = group(name)
    target = routines.target.name
    for symbol, function in routines.functions.items():
        for parameter, held in registers(target, function).items():
            kind = function.parameters[parameter]
            if kind.is_pointer:
                fetch, register = fetching(target, held[0], 1)
                branches = [f"{fetch}; {branching(target, register, 0)}"]
            else:
                branches = [branching(target, part, n) for part in held for n in (0, 0x5A) if kind is not Kind.ROM]
            for branch in branches:
                with routines.starting_with(symbol, branch):
                    verdict = routines.verdict(symbol)
                assert verdict.outcome is Outcome.REFUTED and f"one way for {parameter}" in verdict.detail, branch


@on_each_group
def test_an_object_ends_where_its_type_does(group, name):
    routines = group(name)
    target = routines.target.name
    for symbol, function in routines.functions.items():
        held = registers(target, function)
        sizes = {p: size for p, size in routines.objects(symbol).items() if function.parameters[p].is_pointer}
        for parameter, size in sizes.items():
            reads = (fetching(target, held[parameter][0], offset)[0] for offset in (size - 1, size))
            with routines.starting_with(symbol, "; ".join(reads)):
                verdict = routines.verdict(symbol)
            assert verdict.outcome is Outcome.REFUTED and f"outside {parameter}, at offset {size}" in verdict.detail


@on_each_group
def test_a_branch_on_the_callers_flags_is_rejected(group, name):
    routines = group(name)
    for symbol in routines.functions:
        with routines.starting_with(symbol, f"{syntax_of(routines.target.name).branches[-1]}; 99:"):
            assert "a branch depends on secret data" in routines.verdict(symbol).detail


def check_insertions(routines, count, seed):
    random, tried, rejected = Random(seed), 0, 0
    for symbol in routines.functions:
        for mutant in (m for operator in INSERTIONS for m in sample(routines.lines[symbol], operator, count, random)):
            with mutant.applied():
                try:
                    with at_most(CALLS):
                        fails = routines.verdict(symbol).fails
                except OverBudget:
                    continue
                assert fails or not routines.misbehaves(symbol), f"safe: {mutant}"
            tried, rejected = tried + 1, rejected + fails
    print(f"{rejected} of {tried} rejected")
    assert rejected and tried >= count * len(routines.functions)


@on_each_group
def test_no_insertion_that_misbehaves_is_safe(group, name):
    routines = group(name)
    check_insertions(routines, max(1, 4 // len(routines.functions)), name)


@pytest.mark.sweep
@pytest.mark.parametrize("name", GROUPS)
def test_many_insertions(group, name):
    check_insertions(group(name), 20, f"sweep {name}")


@on_each_group
def test_the_simulator_tells_a_branch_on_a_secret_from_none(group, name):
    routines = group(name)
    target, symbol = routines.target.name, next(s for s in routines.functions if "sha" not in s)
    (pointer, *_), *_ = registers(target, routines.functions[symbol]).values()
    fetch, register = fetching(target, pointer, 0)
    with routines.starting_with(symbol, f"{fetch}; {branching(target, register, 0).replace('99:', f'{fetch}; 99:')}"):
        assert routines.misbehaves(symbol)
    assert not routines.misbehaves(symbol)


@pytest.mark.parametrize("name", ["msp430 formulas", swept("large formulas"), "avr formulas"])
@pytest.mark.parametrize("form", ["", "bare_"], ids=["wrapper", "bare"])
def test_a_branch_on_any_part_of_a_small_factor_is_refuted(group, name, form):
    routines = group(name)
    target, field = routines.target.name, routines.field
    symbol = f"{field.prefix}{form}fe_mul_small"
    for register in registers(target, fn.MUL_SMALL)["k"]:
        with routines.starting_with(symbol, branching(target, register, 0)):
            code = routines.target.parse(routines.sources(symbol))
        verdict = FieldProver(code, field.prefix, field.storage).verdict(fn.MUL_SMALL)
        assert verdict.outcome is Outcome.REFUTED and "a branch depends on secret data" in verdict.detail


@pytest.mark.parametrize("name", ["msp430 formulas", swept("large formulas"), "avr formulas"])
def test_no_insertion_that_changes_an_argument_passes_in_a_wrapper(group, name):
    routines = group(name)
    target, field = routines.target.name, routines.field
    symbol = f"{field.prefix}fe_mul_small"
    for register in (register for held in registers(target, fn.MUL_SMALL).values() for register in held):
        # Each leaves most values as they are.
        change = f"andi {register}, 0x7f" if target == AVR else f"bic #0x8000, {register}"
        with routines.starting_with(symbol, change):
            code = routines.target.parse(routines.sources(symbol))
        assert FieldProver(code, field.prefix, field.storage).verdict(fn.MUL_SMALL).fails, change
