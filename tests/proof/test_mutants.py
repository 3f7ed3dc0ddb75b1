"""The prover can fail. What a mutant really does is decided by the assembler, the simulator and the reference."""

import re
from collections import Counter
from contextlib import nullcontext, suppress
from functools import cache
from itertools import chain, islice
from random import Random

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.checks.cases import Cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.emitted import built, checked_manifest
from fieldgen.interface import functions as fn
from fieldgen.plan.inversion import Divsteps
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.verdicts import Outcome
from fieldgen.support.errors import CheckFailed
from tests.effort import OverBudget, at_most
from tests.proof.mutants import (
    INSERTIONS,
    OPERATORS,
    Mutant,
    change_constant,
    definitions,
    delete_instruction,
    drop_carry,
    mutants,
    needed_by,
    sample,
    swap_register,
    syntax_of,
)
from tests.support import edit_routine, emit_sets, needing, swept, usual_if, write_set

MPY16, MPY32 = "msp430", "msp430x-mpy32"
DENSE = "0xb5d3f1a7c9e246c9"
RANDOM_CASES = 10_000
CALLS = 2_000_000  # that the prover may make for one mutant, where it is not left to its own limits

# The modulus, the target, the goal, the methods that the field is here for, and the symbols that are mutated.
FIELDS = {
    "folded": ("2^63 - 25", MPY32, "speed", ["pseudo-Mersenne", "(p + 1)/4"], ""),
    "solinas": ("2^64 - 2^32 + 1", MPY16, "speed", ["Solinas"], "fe_(add|sub|neg|mul|sqr|reduce)|canonical"),
    "montgomery": (DENSE, MPY32, "speed", ["Montgomery", "Barrett", "Tonelli-Shanks"], "^(?!.*(gcd|inv))"),
    "double_rounds": (DENSE, MPY32, "speed", ["30 Bernstein-Yang"], "gcd|inv"),
    "karatsuba": ("secp192r1", MPY16, "speed", ["Karatsuba"], "mul_wide"),
    "looped_folded": ("2^63 - 25", MPY16, "size", ["pseudo-Mersenne"], "_pm_|sqrt"),
    "looped_montgomery": (DENSE, MPY32, "size", ["Montgomery, in loops", "Tonelli-Shanks"], "_loop_|sqrt|field"),
    "binary": ([47, 5, 0], MPY32, "speed", ["López-Dahab"], ""),
    "looped_binary": ([43, 6, 4, 3, 0], MPY16, "size", ["shifts and XORs"], ""),
    "avr_folded": ("2^39 - 7", "avr", "speed", ["pseudo-Mersenne"], "^(?!.*(sqrt|power))"),
    "avr_montgomery": ("0xb5d3f1a7dd", "avr", "speed", ["Montgomery"], "fe_(add|sub|neg|mul|sqr|reduce)|montgomery"),
    "avr_looped": (DENSE, "avr", "size", ["Montgomery, in loops"], "fe_(add|sub|mul|reduce)|loop_|correct|order"),
    "avr_binary": ([47, 5, 0], "avr", "speed", ["Dahab comb"], ""),
    "m4_montgomery": (DENSE, "cortex-m4", "speed", ["Montgomery"], "^(?!.*(gcd|inv|sqrt|power))"),
    "m4_divsteps": ("2^127 - 1", "cortex-m4", "speed", ["30 Bernstein-Yang"], "gcd|inv"),
    "xscale_folded": ("2^63 - 25", "armv5te", "speed", ["pseudo-Mersenne"], "fe_(add|sub|mul|reduce|cmov|is_zero)"),
    "neon_binary": ([47, 5, 0], "armv7-neon", "speed", [], "^(?!.*(inv|half_trace))"),
}
# Between them, each architecture, each kind of field, both goals and the divsteps. The sweep takes the others.
USUAL = ("solinas", "montgomery", "looped_folded", "binary", "avr_folded", "avr_looped", "avr_binary", "m4_montgomery")
USUAL += ("m4_divsteps", "double_rounds")
on_each_field = pytest.mark.parametrize("name", [usual_if(name in USUAL, name) for name in FIELDS])
PARTS = [(drop_carry, change_constant), (swap_register,), (delete_instruction,), INSERTIONS]
assert {*chain(*PARTS)} == {*OPERATORS}
SWEPT_SETS = ["curve25519", "secp160r1", "secp224r1", "bn158", "k163"]


class Emitted:
    """One field, as its files stand at the moment of each question."""

    def __init__(self, root, modulus, target, optimize):
        is_bundled = isinstance(modulus, str) and modulus[0].isalpha()
        reference = modulus if is_bundled else write_set(root, "small", modulus)
        self.directory, self.target = emit_sets(root / "out", target, reference, optimize=optimize), find_target(target)
        (self.entry,) = checked_manifest(self.directory).sets
        self.lines = definitions(self.directory, syntax_of(target))
        quickest_first = sorted(self.entry.storage.entry_points, key=lambda f: self.entry.routines[f.name].cost)
        self.needs = {f: needed_by(self.entry.prefix + f.name, self.lines) for f in quickest_first}
        self._as_emitted = self.prover()

    def symbols(self, pattern=""):
        return sorted({symbol for needs in self.needs.values() for symbol in needs if re.search(pattern, symbol)})

    def affected(self, mutant):
        return [function for function, needs in self.needs.items() if mutant.line.symbol in needs]

    def prover(self):
        return FieldProver(self.target.parse(sorted(self.directory.glob("*.S"))), self.entry.prefix, self.entry.storage)

    def rejection(self, functions):
        return _first_rejection(self.prover(), functions)

    def rejection_as_emitted(self):
        return _first_rejection(self._as_emitted, self.needs)

    def rejection_of(self, mutant, calls=None):
        """The mutant must be applied. A function that runs none of the changed code keeps its verdict."""
        affected, prover = self.affected(mutant), self.prover()
        known = self._as_emitted.verdicts
        prover.verdicts |= {f: known[f] for f in self.needs if f in known and f not in affected}
        with at_most(calls):
            return _first_rejection(prover, affected)

    def fault(self, functions, exercise):
        """What first goes wrong on the simulator. Code that does not assemble raises instead."""
        storage, random = self.entry.storage, Random(1)
        with built(self.directory) as (_, harness):
            for function in functions:
                trial = Trial(harness.load(self.entry, function.name).machine, storage, function, random)
                try:
                    exercise(trial, Cases(storage, function, random))
                except CheckFailed as error:
                    return f"{function.name}: {error}"
        return None


def _first_rejection(prover, functions):
    """The first function that is not proved, with its verdict."""
    return next(((f, prover.verdict(f)) for f in functions if prover.verdict(f).outcome != Outcome.PROVED), None)


def constructed(trial, cases):
    drawn = 50 if trial.function.name in ("fe_inv", "fe_sqrt", "fe_half_trace") else 500
    list(trial.run_all([*cases.edges(), *cases.ripples(), *islice(cases.drawn(), drawn)], every_aliasing=False))
    list(trial.run_all([*cases.edges(4), cases.uniform()], every_aliasing=True))


def uniform(trial, cases):
    for _ in range(RANDOM_CASES):
        trial.run(cases.uniform())


def named_in(verdict):
    """Runs the operands of a refutation, if it blames them alone."""
    match = re.fullmatch(r"[^:]* for the stored operands ([^;]*?)(?:, with (.*) the same object)?", verdict.detail)
    if not match:
        return None
    operands = {name: int(value, 16) for name, value in re.findall(r"(\w+) = (\w+)", match[1])}
    shared = tuple(match[2].split(" and ")) if match[2] else ()
    return lambda trial, _: trial.run(operands, shared)


@pytest.fixture(scope="module")
def emitted_field(tmp_path_factory):
    @cache
    def emitted(name):
        with needing(double_rounds=True) if name == "double_rounds" else nullcontext():
            return Emitted(tmp_path_factory.mktemp(name), *FIELDS[name][:3])

    return emitted


@pytest.fixture
def no_search(monkeypatch):
    """Looking for operands is slow, and only turns one kind of rejection into the other."""
    monkeypatch.setattr("fieldgen.proof.prover.refutation", lambda *_: None)


def check_mutants(field, pattern, count, seed, calls=None, insertions=None, operators=OPERATORS):
    """Tries `count` mutants of each kind in every routine and table. One that runs out of calls is not rejected.

    If `insertions` is given, it is the number of each kind of those, in all routines together.
    """
    assert not field.rejection_as_emitted()
    random, tried, rejected = Random(seed), Counter(), Counter()
    routines = [field.lines[symbol] for symbol in field.symbols(pattern)]
    draws = [(lines, op, count) for lines in routines for op in operators if not (insertions and op in INSERTIONS)]
    draws += [([*chain(*routines)], operator, insertions) for operator in INSERTIONS if insertions]
    for lines, operator, number in draws:
        for mutant in sample(lines, operator, number, random):
            tried[operator] += 1
            with mutant.applied(), suppress(OverBudget):
                if field.rejection_of(mutant, calls):
                    rejected[operator] += 1
                else:
                    assert not field.fault(field.affected(mutant), constructed), f"proved: {mutant}"
    print(*(f"{operator.__name__}: {rejected[operator]} of {tried[operator]} rejected" for operator in tried), sep="\n")
    assert tried and all(2 * rejected[operator] > tried[operator] for operator in tried if operator not in INSERTIONS)
    if inserting := set(INSERTIONS).intersection(operators):
        assert any(rejected[operator] for operator in inserting)  # many are harmless, as a write to a dead register is


@on_each_field
def test_the_unmutated_code_is_proved_and_right(emitted_field, name):
    field = emitted_field(name)
    methods = " ".join([field.entry.reduction, *(routine.method for routine in field.entry.routines.values())])
    assert all(method in methods for method in FIELDS[name][3])
    assert not field.rejection_as_emitted()
    assert not field.fault(field.needs, constructed)


@on_each_field
def test_no_mutant_that_misbehaves_is_proved(emitted_field, no_search, name):
    """The few mutants that run the prover to its limits, such as endless loops, are left to the sweep."""
    field, pattern = emitted_field(name), FIELDS[name][4]
    calls = 15 * CALLS if name == "karatsuba" else CALLS  # each lemma that fails there walks through a long product
    check_mutants(field, pattern, count=max(1, 4 // len(field.symbols(pattern))), seed=name, calls=calls, insertions=3)


@pytest.mark.sweep
@pytest.mark.parametrize("operators", PARTS, ids=lambda operators: operators[0].__name__)
@pytest.mark.parametrize("name", FIELDS)
def test_many_mutants_of_the_small_fields(emitted_field, no_search, name, operators):
    """One field's mutants can take longer than a shard may, so they are tried in parts."""
    check_mutants(emitted_field(name), "", count=12, seed=f"sweep {name}", operators=operators)


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("target", [MPY16, MPY32, "avr", "cortex-m4"])
@pytest.mark.parametrize("name", SWEPT_SETS)
def test_mutants_of_bundled_sets(tmp_path, no_search, name, target, optimize):
    field = Emitted(tmp_path, name, target, optimize)
    check_mutants(field, "", count=1, seed=f"{name} {target} {optimize}")


@pytest.mark.parametrize(
    "name", [swept("folded"), "montgomery", swept("looped_folded"), swept("looped_binary"), "binary", "avr_folded"]
)
def test_the_operands_of_a_refutation_go_wrong_on_the_simulator(emitted_field, name):
    field, random, confirmed = emitted_field(name), Random(name), 0
    assert not field.rejection_as_emitted()
    lines = [line for symbol in field.symbols() if "gcd" not in symbol for line in field.lines[symbol]]
    for mutant in (mutant for operator in OPERATORS for mutant in sample(lines, operator, 4, random)):
        with mutant.applied(), suppress(OverBudget):
            function, verdict = field.rejection_of(mutant, CALLS) or (None, None)
            if verdict and (exercise := named_in(verdict)):
                assert field.fault([function], exercise), f"{mutant}: {verdict.detail}"
                confirmed += 1
    assert confirmed >= 3


def test_operands_alone_are_not_blamed_for_a_fault_that_needs_a_high_stack(emitted_field):
    field = emitted_field("binary")
    last = field.lines["fg_small_fe_add"][-1]
    with Mutant(last, f"mov sp, r11\n    rla r11\n    adc 0(r12)\n    {last}").applied():
        _, verdict = field.rejection([fn.ADD])
        assert verdict.outcome == Outcome.REFUTED and "also depends on an address" in verdict.detail


@pytest.mark.parametrize("name", ["solinas", "binary"])
def test_a_fault_that_needs_all_three_operands_to_be_one_is_refuted(emitted_field, name):
    """The run in which only a and b coincide gets no proof, so it must not stand in for one that differs from it."""
    field, function = emitted_field(name), fn.MUL
    first = field.lines[function.symbol(field.entry.prefix)][0]
    # r11 becomes all ones if a write to r changes both a and b, and otherwise zero.
    probe = "mov @r13, r11; mov @r14, r15; inv 0(r12); xor @r13, r11; xor @r14, r15; inv 0(r12); and r15, r11"
    with Mutant(first, f"{probe}; {first}".replace("; ", "\n    ")).applied():
        assert not field.rejection([function])
    with Mutant(first, f"{probe}; xor r11, 0(r12); {first}".replace("; ", "\n    ")).applied():
        _, verdict = field.rejection([function])
    assert verdict.outcome == Outcome.REFUTED and "with r and a and b the same object" in verdict.detail


@pytest.mark.parametrize(
    ("name", "part", "reason"),
    [("solinas", fn.GCD_STEPS, "more than 15 divsteps"), ("neon_binary", fn.SQUARES, "it squares more than")],
    ids=["divsteps", "squarings"],
)
def test_a_loop_that_never_ends_is_rejected_after_its_last_right_pass(emitted_field, no_search, name, part, reason):
    field = emitted_field(name)
    lines = field.lines[part.symbol(field.entry.prefix)]
    *_, counting = (line for line in lines if line.mnemonic.startswith("sub") and "#1" in line.operands)
    with Mutant(counting, str(counting).replace("#1", "#0")).applied(), at_most(CALLS):
        _, verdict = field.rejection([part])
    assert reason in verdict.detail


def test_late_passes_of_shifts_and_xors_cost_the_prover_no_more_than_early_ones(emitted_field, no_search):
    """Further passes over the top word change nothing, but lengthen its chain of terms."""
    field = emitted_field("looped_binary")
    lines = field.lines[fn.REDUCE.symbol(field.entry.prefix)]
    *_, count = (line for line in lines if line.mnemonic == "mov" and "#1" in line.operands)
    with Mutant(count, str(count).replace("#1", "#200")).applied(), at_most(CALLS):
        assert not field.rejection([fn.REDUCE])


@pytest.mark.parametrize(
    ("modulus", "target", "optimize", "routine", "function"),
    [
        ("secp256k1", MPY32, "speed", "fe_mul$", fn.MUL),
        ("secp256r1", MPY32, "speed", "fe_reduce", fn.REDUCE),
        ("2^127 - 1", MPY32, "size", "pm_mul_small", fn.MUL_SMALL),
        ("2^64 - 59", "avr", "speed", "fe_add", fn.ADD),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_a_dropped_carry_that_random_cases_miss_is_rejected(
    tmp_path, no_search, modulus, target, optimize, routine, function
):
    """The simulator alone picks the mutant: the last that fails a constructed case but no uniform one."""
    field = Emitted(tmp_path, modulus, target, optimize)
    assert not field.rejection([function]) and not field.fault([function], constructed)
    for mutant in reversed(mutants([line for s in field.symbols(routine) for line in field.lines[s]], drop_carry)):
        with mutant.applied():
            if field.fault([function], constructed) and not field.fault([function], uniform):
                assert field.rejection([function]), f"proved: {mutant}"
                return
    pytest.fail("no dropped carry here is that rare any more; look in another routine")


@pytest.mark.parametrize(("optimize", "double_rounds"), [("speed", False), ("speed", True), ("size", False)])
def test_too_few_divsteps_pass_random_cases_and_are_rejected(tmp_path, monkeypatch, optimize, double_rounds):
    """For 92 bits, the published bound is (9437 * 92 + 1)/4096, or 212 steps. Typical operands need about 185."""
    rounds = Divsteps.rounds.fget
    if optimize == "speed":  # the first scale has to match the count, so the generator makes this mutant
        monkeypatch.setattr(Divsteps, "rounds", property(lambda plan: rounds(plan) - 1))
    with needing(double_rounds=double_rounds):
        field = Emitted(tmp_path, "2^92 - 83", MPY32, optimize)
    if optimize == "size":  # one pass fewer through a loop of two rounds
        assert "240 divsteps" in field.prover().verdict(fn.INV).detail
        path = field.lines["fg_loop_invert"][0].path
        edit_routine(path, "fg_loop_invert", r"call +#fg_loop_gcd_start\n", r"\g<0>    sub #1, r12\n")
    assert not field.fault([fn.INV], uniform)
    _, verdict = field.rejection([fn.INV])
    assert re.search("210 divsteps, and the published bound is 212|whole rounds of divsteps", verdict.detail)
