"""A certificate lets the prover follow the generator's reasons, and never makes it believe one."""

import re
from itertools import pairwise
from random import Random

import pytest

from fieldgen.backends.registry import target_of
from fieldgen.interface import functions as fn
from fieldgen.interface.certificates import FLAG, MASK, RESIDUE, Claim, claims_in, comment
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.contracts import prime as contracts
from fieldgen.proof.integers import translation
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.verdicts import Outcome
from tests.proof.mutants import Mutant, definitions, drop_carry, syntax_of
from tests.proof.test_fields import require_all_proved
from tests.support import check_directory, emit_sets, swept, write_set

CLAIM = re.compile(r"(r\d+|lr|result) (in \[.*?\]|is a \w+)")
# The search for lemmas fails on each of these.
NEEDING_ONE = [
    ("2^57 + 2^18 + 17", "msp430x", fn.MUL),
    ("2^50 + 99", "msp430", fn.SQR),
    ("2^80 - 765", "msp430", fn.ADD),
    ("2^67 + 2^11 + 45", "msp430x-mpy32", fn.MUL),
    ("2^96 - 2^32 + 1", "cortex-m4", fn.ADD),
    ("2^96 - 2^32 + 1", "armv5te", fn.SUB),
]


def emitted(tmp_path, prime, target, **options):
    return emit_sets(tmp_path / "out", target, write_set(tmp_path, "f", prime), **options)


def verdict(directory, function):
    manifest = read_manifest(directory)
    code = target_of(manifest).parse(sorted(directory.glob("*.S")))
    return FieldProver(code, "fg_f_", manifest.sets[0].storage).verdict(function)


def rewrite_claims(directory, rewritten):
    text, count = CLAIM.subn(rewritten, (path := directory / "fg_f_field.S").read_text())
    assert count > 0
    path.write_text(text)


@pytest.mark.parametrize(
    ("prime", "target", "function"), [*NEEDING_ONE, swept("2^249 + 2^114 + 343", "msp430x", fn.SQR)]
)
def test_each_claim_is_checked_and_no_lemma_is_searched_by_rounding(prime, target, function, tmp_path, monkeypatch):
    checked, check = [], translation.certified
    monkeypatch.setattr(translation, "certified", lambda *claim: checked.append(check(*claim)) or checked[-1])
    monkeypatch.setattr("fieldgen.proof.integers.lemmas._MOST_ROUNDED", 0)
    assert verdict(emitted(tmp_path, prime, target), function).outcome is Outcome.PROVED
    assert all(checked)


@pytest.mark.parametrize(("prime", "target", "function"), NEEDING_ONE[1:])
def test_without_it_right_code_may_be_not_proved(prime, target, function, tmp_path):
    rewrite_claims(directory := emitted(tmp_path, prime, target), "")
    assert verdict(directory, function).outcome is Outcome.NOT_PROVED


@pytest.mark.parametrize("target", ["msp430", "avr", "cortex-m4"])
@pytest.mark.parametrize("lie", ["in [0, 0]", "in [-1, 0]", "in [-3, -2]", "is a flag", "is a residue"])
def test_a_false_one_does_no_harm_to_right_code(target, lie, tmp_path):
    rewrite_claims(directory := emitted(tmp_path, "0xb5d3f1a7c9e246c9", target), rf"\1 {lie}")
    assert verdict(directory, fn.MUL).outcome is Outcome.PROVED


@pytest.mark.parametrize("target", ["msp430", "avr", "cortex-m4"])
@pytest.mark.parametrize("lie", ["in [0, 0]", "in [0, 1]", "is a mask"])
def test_a_claim_that_a_dropped_carry_is_zero_is_not_believed(target, lie, tmp_path):
    """Each mutant loses a carry in fe_add, and the line before it says that there was none to lose."""
    directory = emitted(tmp_path, "2^89 - 1", target)
    lines = definitions(directory, syntax_of(target))["fg_f_fe_add"]
    pairs = [(line, later) for line, later in pairwise(lines) if [*drop_carry(later)]]
    assert len(pairs) > 1
    for line, later in Random(0).sample(pairs, 2):
        claims = ", ".join(f"r{number} {lie}" for number in line.syntax.registers)
        with Mutant(later, next(drop_carry(later))).applied():
            without = verdict(directory, fn.ADD)
            with Mutant(line, f"{line} /* {claims} */").applied():
                assert without.fails and verdict(directory, fn.ADD).fails


def test_claims_are_read_as_they_are_written():
    claims = [("r4", Claim(-0x201, 3)), ("lr", MASK), ("result", FLAG), ("r0", RESIDUE)]
    assert [*claims_in(f"    adc r4 ; t[3], {comment(claims)}")] == claims


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("target", ["avr", "cortex-m4", "msp430"])
@pytest.mark.parametrize("prime", ["0x92d40001", swept("0x8ee7ffff"), swept("0x40000003")])
def test_a_small_factor_may_exceed_a_short_prime(prime, target, optimize, tmp_path):
    """Such a factor is no element, so a product that took it as one would drop a carry."""
    directory = emitted(tmp_path, prime, target, optimize=optimize)
    assert verdict(directory, fn.MUL_SMALL).outcome is Outcome.PROVED
    check_directory(directory)


@pytest.mark.parametrize(
    ("prime", "target", "options"),
    [
        ("2^161 + 2^59 + 21", "msp430", {"cpu": "msp430", "multiplier": "none"}),
        ("2^89 - 1", "msp430", {"cpu": "msp430", "multiplier": "none"}),
        *(
            (prime, target, {})
            for prime in ("2^96 - 2^32 + 1", "0xb5d3f1a7c9e246c9")
            for target in ("msp430", "avr", "cortex-m4")
        ),
    ],
)
def test_every_claim_is_true_of_the_samples(prime, target, options, tmp_path, monkeypatch):
    """The prover would ignore a false one, but a reader would not."""
    seen, require = [], contracts.require

    def checking(call, claims, samples):
        require(call, claims, samples)
        modulus = 1 << call.subject.word_bits
        for word, claim in call.world.claims.items():
            seen.append(
                claim == RESIDUE or all((x - claim.low) % modulus <= claim.high - claim.low for x in samples[word])
            )

    monkeypatch.setattr(contracts, "require", checking)
    directory = emitted(tmp_path, prime, target, **options)
    for function in (fn.ADD, fn.SUB, fn.MUL_WIDE, fn.SQR, fn.REDUCE):
        assert verdict(directory, function).outcome is Outcome.PROVED
    assert seen and all(seen)


def test_the_stated_quotient_is_preferred_to_a_word_that_almost_always_equals_it(tmp_path, capsys):
    require_all_proved(emitted(tmp_path, "2^80 - 2^48 + 1", "msp430x-mpy32"), capsys)
