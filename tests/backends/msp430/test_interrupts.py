"""A handler that multiplies, raised between any two instructions where a chip might take it."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random

import pytest
from gmpy2 import prev_prime

from fieldgen.backends.msp430.multiplier import MODE_BITS
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.registry import target_of
from fieldgen.bench.measurement import measure
from fieldgen.checks.cases import Cases
from fieldgen.checks.protocol_cases import protocol_cases
from fieldgen.checks.protocol_trial import Protocols, ProtocolTrial
from fieldgen.checks.trial import Trial
from fieldgen.commands.emitted import built
from fieldgen.commands.test import all_checks
from fieldgen.interface import functions as fn
from fieldgen.interface import protocols
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import hook_function
from fieldgen.interface.manifest import read_manifest
from fieldgen.reference.protocols import scheme_of
from fieldgen.support.errors import BadInput, CheckFailed
from tests.runtime.library import emit_protocols
from tests.support import check_directory, edit_routine, emit_sets, fieldgen, small_sets, swept, write_set

LIMITS = (100, 117, 150, 256, 500, 700, 1300, 3000)
# It also overwrites what lies below SP, changes the flags, and on MPY32 leaves every mode bit set.
HANDLER = """
.text
.balign 2
.global handler
handler:
    push #0x5a5a
    push #0x5a5a
.if {2}
    clr &{0} + 0x2c
.endif
    mov #0xbeef, &{0}
    mov #0xcafe, &{0} + 8
    add &{0} + 10, 0(sp)
.if {2}
    mov #0x30c, &{0} + 0x2c
.endif
    {1} #4, sp
    reti
"""


def with_interrupts_enabled(harness, entry, function, more=()):
    machine = harness.load(entry, function.name, *more).machine
    machine.enables_interrupts, machine.modes = (
        True,
        MODE_BITS * harness.chip.clears_modes,
    )  # as the handler leaves them
    return machine


@contextmanager
def interrupted(directory):
    """Gives a way to load a function, with interrupts enabled. No rule on masking applies: only results count."""
    with built(directory) as (manifest, harness):
        chip = target_of(manifest).chip
        handler = HANDLER.format(chip.multiplier_base, "adda" if chip.abi.is_large else "add", int(chip.clears_modes))
        harness = replace(
            harness,
            objects=[*harness.objects, harness.toolchain.assemble("handler", handler)],
            boot=partial(NativeCpu, chip, require_masking=False, handler="handler"),
        )
        yield manifest, partial(with_interrupts_enabled, harness, more=[hook_function("handler").name])


def run(load, entry, function):
    random = Random(0)
    cases, trial = Cases(entry.storage, function, random), Trial(load(entry, function), entry.storage, function, random)
    return list(trial.run_all([*cases.edges(1), *islice(cases.drawn(), 7)], every_aliasing=False))


@pytest.mark.parametrize(
    ("optimize", "choices", "more"),
    [
        swept("speed", {"mcu": "f1611"}, []),
        ("speed", {"mcu": "f5529", "max_masked": "none"}, []),
        ("size", {"mcu": "f4783", "abi": "mspgcc"}, []),
        swept("size", {"mcu": "f2417"}, []),
        ("speed", {"mcu": "f1611", "max_masked": 100}, ["secp192r1"]),
        ("speed", {"mcu": "f5529", "max_masked": 300, "memory_model": "large"}, ["bn158"]),
        ("size", {"mcu": "f5529", "max_masked": 100}, []),
        swept("size", {"mcu": "f1611", "max_masked": 1300}, []),
    ],
    ids=str,
)
def test_every_function_survives_and_masks_as_long_as_stated(tmp_path, optimize, choices, more):
    limit = choices.get("max_masked", 500)
    out = emit_sets(tmp_path / "out", None, *small_sets(tmp_path), *more, optimize=optimize, **choices)
    with interrupted(out) as (manifest, load):
        for entry in manifest.sets:
            for function in entry.storage.functions:
                assert run(load, entry, function)[0].cycles > entry.routines[function.name].cycles
    with built(out) as (_, harness):
        load = partial(with_interrupts_enabled, harness)
        masked = [run(load, entry, f)[0].masked for entry in manifest.sets for f in entry.storage.functions]
    assert max(masked) == manifest.longest_masked <= (5000 if limit == "none" else limit)


def test_the_handler_runs_before_every_instruction_that_is_not_masked(tmp_path):
    with interrupted(emit_sets(tmp_path / "out", "msp430", small_sets(tmp_path)[2])) as (manifest, load):
        (entry,) = manifest.sets
        outcome = run(load, entry, fn.MUL)[0]
    entry_and_handler = 6 + 4 + 4 + 5 + 5 + 6 + 1 + 5
    assert outcome.cycles == entry.routines["fe_mul"].cycles + outcome.instructions * entry_and_handler


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("secp160k1", {"mcu": "f5529"}),
        ("k163", {"mcu": "f1611", "max_masked": 100}),
        swept("curve25519", {"mcu": "f2417"}),
    ],
    ids=str,
)
def test_hashes_scans_and_the_rest_of_a_protocol_survive(tmp_path, name, choices):
    with interrupted(emit_protocols(tmp_path, None, name, **choices)) as (manifest, load):
        (entry,) = manifest.sets
        for function in {protocols.ECDSA_SIGN, protocols.ECDH, protocols.EDDSA_SIGN} & set(entry.functions):
            trial = ProtocolTrial(
                Protocols(load(entry, function), entry.protocol_sizes), scheme_of(entry), function, ""
            )
            assert trial.run(protocol_cases(scheme_of(entry), function, Random(0)).usual()).cycles


@pytest.mark.parametrize("choices", [{"interrupts": "allow"}, {}, {"max_masked": 100}], ids=str)
def test_without_masking_the_handler_spoils_a_product(tmp_path, choices):
    out = emit_sets(tmp_path / "out", "msp430", small_sets(tmp_path)[0], **choices)
    if "interrupts" not in choices:
        edit_routine(out / "fg_folded_field.S", "fg_folded_fe_mul", "dint", "nop")
    with interrupted(out) as (manifest, load), pytest.raises(CheckFailed, match="the reference gives"):
        run(load, manifest.sets[0], fn.MUL)


def test_a_manifest_that_understates_the_masking_fails(emitted):
    path = emitted / "manifest.json"
    path.write_text(path.read_text().replace('"longest_masked": ', '"longest_masked": 20, "was": '))
    with pytest.raises(CheckFailed, match=r"masks interrupts for \d+ cycles, and the manifest says 20"):
        check_directory(emitted, cases=20)


@pytest.mark.parametrize(
    ("file", "routine", "checked"),
    [
        ("fg_mote159_formulas.S", "fg_mote159_formula_point_add", "fg_mote159_xdh_public_key"),
        ("fg_kernels.S", "fg_kernel_sha256", "fg_sha256"),
        ("fg_aes.S", "fg_kernel_aes_encrypt", "fg_aes_ctr_crypt"),
    ],
)
def test_masking_above_the_field_is_held_to_the_limit(tmp_path, file, routine, checked):
    """The noise of some seeds never enables interrupts."""
    out = emit_protocols(tmp_path / "out", "msp430x-mpy32", "mote159", "aes_ctr")
    edit_routine(out / file, routine, "^", "    push sr\n    dint\n    nop\n")
    edit_routine(out / file, routine, "    ret\n", "    pop sr\n    nop\n    ret\n")
    with built(out) as (manifest, harness):
        for seed in range(4):
            checks = {s: check for _, each in all_checks(manifest, harness, 1, seed) for s, check in each.items()}
            with pytest.raises(CheckFailed, match=r"masks interrupts for \d+ cycles"):
                checks[checked]()


def limit_of(manifest):
    return target_of(manifest).chip.max_masked


@pytest.mark.parametrize(
    ("options", "command", "limit"),
    [
        ("", "", 500),
        ("--max-masked 500", "", 500),
        ("--max-masked None", " --max-masked none", None),
        ("--interrupts allow", " --interrupts allow", None),
    ],
)
def test_the_limit_is_500_unless_another_policy_is_given(tmp_path, options, command, limit):
    arguments = f"emit secp160r1 --only field --target msp430 --out out {options}"
    assert fieldgen(*arguments.split(), cwd=tmp_path).returncode == 0
    manifest = read_manifest(tmp_path / "out")
    assert f"`fieldgen emit --target msp430{command}`" in (tmp_path / "out/fg_secp160r1_field.S").read_text()
    assert limit_of(manifest) == limit and (manifest.longest_masked > 500) == ("none" in command)


@pytest.mark.parametrize("text", ["off", "-1", "5e2", ""])
def test_a_limit_that_is_no_number_is_refused(text):
    with pytest.raises(BadInput, match="is not a number of cycles"):
        Choices(max_masked=text)


@pytest.mark.parametrize(
    "choices",
    [
        {"mcu": "f1611"},
        {"mcu": "f5529", "memory_model": "large", "max_masked": 100},
        *(swept({"mcu": mcu, "max_masked": limit}) for mcu in ("f4783", "f2417", "f5529") for limit in LIMITS),
    ],
    ids=str,
)
def test_the_limit_holds_for_the_longest_field_chosen_at_run_time(tmp_path, choices):
    """The loops are emitted and self-checked for 4 words, and then run on 40."""
    short = emit_sets(tmp_path / "short", None, small_sets(tmp_path)[0], optimize="size", **choices)
    longest = write_set(tmp_path, "longest", hex(prev_prime(2**639)))
    out = emit_sets(tmp_path / "out", None, longest, optimize="size", **choices)
    assert (out / "fg_loops.S").read_text() == (short / "fg_loops.S").read_text()
    with built(out) as (manifest, harness):
        (entry,), random = manifest.sets, Random(0)
        for function in (fn.MUL, fn.SQR, fn.MUL_SMALL, fn.INV):
            trial = Trial(with_interrupts_enabled(harness, entry, function), entry.storage, function, random)
            (outcome, *_) = trial.run_all([Cases(entry.storage, function, random).uniform()], every_aliasing=False)
            assert 0 < outcome.masked <= limit_of(manifest)


def test_the_windows_cost_a_product_and_a_signature_little(tmp_path):
    def cycles(**choices):
        out = emit_protocols(tmp_path / str(len(choices)), "msp430x-mpy32", "secp256r1", only=["ecdsa"], **choices)
        with built(out) as (manifest, harness):
            return [measure(harness, manifest, manifest.sets[0], f).cycles for f in (fn.MUL, protocols.ECDSA_SIGN)]

    for windowed, whole in zip(cycles(), cycles(max_masked="none"), strict=True):
        assert whole < windowed <= 1.015 * whole


@pytest.mark.sweep
@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("part", ["f1611", "f4783", "f2417", "f5529"])
def test_every_limit_is_met(tmp_path, part, optimize, limit):
    sets = ("secp160k1", "secp256r1", "secp384r1", "brainpoolp256r1", "curve25519", "bn254")
    dense = write_set(tmp_path, "longest", hex(prev_prime(3**403)))
    out = emit_sets(tmp_path / "out", None, *sets, dense, optimize=optimize, mcu=part, max_masked=limit)
    assert check_directory(out, cases=5).longest_masked <= limit
