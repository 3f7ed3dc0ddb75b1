"""A handler or a yield hook that uses the AES accelerator does no harm, wherever in a call it comes."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from random import Random

import pytest

from fieldgen.backends.base import Build
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.registry import target_of
from fieldgen.checks.buffers import Placement
from fieldgen.checks.ciphers.cases import ALIGNED, BUFFERS, Cases
from fieldgen.commands.emitted import built
from fieldgen.interface.functions import hook_function
from fieldgen.interface.manifest import read_manifest
from fieldgen.reference.ciphers.modes import REFERENCES
from fieldgen.support.errors import CheckFailed
from tests.runtime.ciphers.builds import STANDARD, Cipher, check_ciphers, emit_for
from tests.support import swept

MODES = (*STANDARD, "aes_sgcm")
PRELUDE = """
#include "fg_aes_ctr.h"
#define PORT(offset) (*(volatile uint16_t *)(0x9c0 + offset))
#define WAIT while (PORT(4) & 1) continue;
#define WRITE(offset, words) for (unsigned i = 0; i < words; i++) PORT(offset) = 0x5a5a;
#define START(operation) WAIT PORT(0) = operation; WRITE(6, 8) WRITE(8, 8)
#define READ for (unsigned i = 0; i < 8; i++) (void)PORT(10);
"""
INTRUDERS = {
    "encrypts": "START(0) WAIT READ",
    "leaves_its_result": "START(0) WAIT",
    "leaves_it_busy": "START(0)",
    "decrypts": "START(1) WAIT READ",
    "resets": "PORT(0) = 0x80;",
    "loads_half_a_key": "PORT(0) = 0x80; WRITE(6, 4)",
    "calls_ours": """
        static const uint8_t bytes[16] = {1};
        uint8_t out[16];
        fg_aes_ctr_key key;
        if (fg_aes_ctr_init(&key, bytes, 16, 0) || fg_aes_ctr_crypt(&key, out, bytes, 16, bytes, 16)) PORT(10) = 0;
    """,
}


@contextmanager
def intruded(directory, flags=()):
    """Gives each cipher with each intruder, which comes between any two instructions that are not masked."""
    handlers = (f"__attribute__((interrupt)) void {name}(void) {{ {body} }}" for name, body in INTRUDERS.items())
    (source := directory.parent / "handlers.c").write_text(PRELUDE + "\n".join(handlers))
    with built(directory, Build(flags=[*flags, "-Wno-array-bounds"]), [source]) as (manifest, harness):

        def cipher(entry, name):
            boot = partial(NativeCpu, target_of(manifest).chip, handler=name)
            made = Cipher(replace(harness, boot=boot), entry, hook_function(name).name)
            made.machine.enables_interrupts = True
            return made

        yield (cipher(entry, name) for entry in manifest.ciphers for name in INTRUDERS)


def round_trips(cipher):
    """Each includes `init`."""
    cases, reference = Cases(cipher.entry.mode, Random(0)), REFERENCES[cipher.entry.mode]
    for length, placement in ((16, ALIGNED), (37, ALIGNED), (18, Placement(dict.fromkeys(BUFFERS, 1), in_place=True))):
        message = cases.message(length, ad=18)
        cipher.round_trip(message, reference.seal(message), placement)


@pytest.mark.parametrize(
    ("chip", "goal", "level"),
    [
        ("cc430f6137", "speed", "-O2"),
        swept("cc430f6137", "speed", "-O0"),
        swept("fr5969", "size", "-Os"),
        swept("large-fr5969", "speed", "-O2"),
    ],
)
def test_a_handler_does_no_harm(tmp_path, chip, goal, level):
    with intruded(emit_for(tmp_path / "out", chip, *MODES, optimize=goal), [level]) as ciphers:
        for cipher in ciphers:
            round_trips(cipher)


def test_each_handler_does_harm_where_nothing_is_masked(tmp_path):
    with intruded(emit_for(tmp_path / "out", "cc430f6137", "aes_ctr", interrupts="allow")) as ciphers:
        for cipher in ciphers:
            with pytest.raises((AssertionError, CheckFailed)):
                round_trips(cipher)


@pytest.mark.parametrize("interrupts", ["allow", swept("mask")])
def test_a_yield_hook_does_no_harm(tmp_path, interrupts):
    out = emit_for(tmp_path / "out", "fr5969", "aes_ctr", "aes_ccm", "aes_ocb3", hook="feed", interrupts=interrupts)
    (out / "fg_yield.c").write_text(f"{PRELUDE}void fg_yield(void) {{ {INTRUDERS['leaves_it_busy']} }}")
    with built(out, Build(flags=["-Wno-array-bounds"])) as (manifest, harness):
        for entry in manifest.ciphers:
            round_trips(Cipher(harness, entry))


def test_a_limit_below_one_block_leaves_the_accelerator_alone(tmp_path):
    manifest = read_manifest(emit_for(tmp_path, "cc430f6137", "aes_ctr", max_masked=300))
    assert not manifest.ciphers[0].is_accelerated


def test_a_longer_stretch_than_the_manifest_states_is_found(tmp_path):
    source = emit_for(tmp_path, "cc430f6137", "aes_ctr") / "fg_aes_accelerator.inc"
    source.write_text(source.read_text().replace(r"jnz 9b\n", r"jnz 9b\n .rept 120\n nop\n .endr\n"))
    with pytest.raises(CheckFailed, match="masks interrupts for"):
        check_ciphers(tmp_path, cases=0)
