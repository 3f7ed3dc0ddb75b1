"""The field between the unrolled and the looped one, which only a limit chooses."""

from dataclasses import replace
from math import inf

import pytest

from fieldgen.bench import measurement
from fieldgen.bench.footprints import linked_flash
from fieldgen.commands.emitted import built, checked_manifest
from fieldgen.commands.test import all_checks
from fieldgen.interface import functions as fn
from fieldgen.interface import protocols
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.verdicts import Outcome
from tests.fitting.builds import problem
from tests.proof.mutants import MSP430, change_constant, definitions, delete_instruction, mutants
from tests.proof.test_fields import require_all_proved
from tests.support import check_directory, swept, write_set

MPY32 = "msp430x-mpy32"
FOLDED, DENSE = "2^63 - 25", "0xb5d3f1a7c9e246c9"


def smallest_trimmed(chosen):
    """The search's own menu, so that its flash and stack are the ones that `emit` would state."""
    options = [each.only(lambda candidate: candidate.config.is_trimmed) for each in chosen.search.options]
    return min(replace(chosen.search, options=options).fits(inf, inf), key=lambda fit: fit.flash)


def trimmed_field(directory, target, modulus):
    chosen = problem(target, str(write_set(directory, "small", modulus)), "field")
    return chosen, chosen.write(smallest_trimmed(chosen).config, directory / "out")


@pytest.mark.parametrize(
    ("target", "modulus"),
    [
        (MPY32, FOLDED),
        ("avr", DENSE),
        ("cortex-m4", FOLDED),
        *(swept(target, DENSE) for target in ("msp430", MPY32, "cortex-m4", "armv5te", "armv7-neon")),
        *(swept(target, FOLDED) for target in ("msp430", "avr", "armv5te")),
    ],
)
def test_it_is_right_and_proved(target, modulus, tmp_path, capsys):
    _, directory = trimmed_field(tmp_path, target, modulus)
    (entry,) = check_directory(directory, 50).sets
    assert entry.routines["fe_inv"].method == "a^(p - 2)" and not any("gcd" in name for name in entry.routines)
    require_all_proved(directory, capsys)


def test_a_chain_to_another_power_is_not_proved(tmp_path, monkeypatch):
    monkeypatch.setattr("fieldgen.proof.prover.refutation", lambda *_: None)
    chosen, directory = trimmed_field(tmp_path, MPY32, FOLDED)
    (entry,) = checked_manifest(directory).sets

    def verdict():
        code = chosen.request.target.parse(sorted(directory.glob("*.S")))
        return FieldProver(code, entry.prefix, entry.storage).verdict(fn.INV)

    assert verdict().outcome == Outcome.PROVED
    lines, details = definitions(directory, MSP430)["fg_small_fe_inv"], []
    count = next(line for line in lines if line.operands.startswith("#") and line.operands.endswith("r15"))
    calls = [line for line in lines if line.mnemonic == "call"]
    for mutant in (*mutants([count], change_constant)[:4], *mutants([calls[0], calls[-1]], delete_instruction)):
        with mutant.applied():
            found = verdict()
        assert found.fails, mutant
        details.append(found.detail.rpartition(": ")[2])
    assert {"its chain goes past a^(p - 2)", "its chain does not compute a^(p - 2)"} <= set(details)


def test_a_limit_just_below_the_unrolled_field_costs_under_half_as_much_again(tmp_path):
    chosen = problem(MPY32, "secp160k1")
    fits = chosen.search.fits(inf, inf)
    unrolled = min(fit.flash for fit in fits if fit.config.of("secp160k1").ordinary_for == "speed")

    def cycles(limit):
        with built(chosen.write(chosen.fastest(limit).config, tmp_path / str(limit))) as (manifest, harness):
            assert linked_flash(harness, manifest) <= limit
            return measurement.measure(harness, manifest, manifest.sets[0], protocols.ECDH).cycles

    assert chosen.fastest(unrolled - 1024).config.of("secp160k1").is_trimmed
    assert cycles(unrolled - 1024) < 1.5 * cycles(unrolled + 1024)


@pytest.mark.parametrize(
    ("target", "name", "only", "choices"),
    [
        (MPY32, "mote159", "", {}),
        swept(MPY32, "secp256r1", "", {"hook": "feed"}),
        swept("msp430", "brainpoolp256r1", "ecdh ecdsa-sign ecdsa-verify", {}),
        swept(None, "curve25519", "", {"mcu": "MSP430FR5969", "memory_model": "large"}),
        swept(MPY32, "bn158", "bls-sign bls-verify", {}),
        swept("avr", "secp160r1", "", {"hook": "feed"}),
        swept(None, "mote159", "", {"mcu": "ATmega328P"}),
        swept("cortex-m4", "secp256k1", "", {}),
        swept("armv5te", "bn158", "zss-sign zss-verify", {}),
    ],
    ids=str,
)
def test_protocols_on_it_pass_within_the_stated_flash_and_stack(target, name, only, choices, tmp_path, capsys):
    chosen = problem(target, name, only, **choices)
    fit = smallest_trimmed(chosen)
    with built(directory := chosen.write(fit.config, tmp_path / "out")) as (manifest, harness):
        assert linked_flash(harness, manifest) <= fit.flash
        assert max(manifest.sets[0].curve.stack.values()) == fit.stack
        assert all(check() for _, checks in all_checks(manifest, harness, 5, 1) for check in checks.values())
    require_all_proved(directory, capsys)
