"""The checks of `fieldgen test` on the protocols: results, guard bytes, traces across secrets, residue and stack."""

import pytest

from fieldgen.checks import hashes
from fieldgen.commands.test import check_protocol, check_selftest
from fieldgen.sets import bundled_sets
from fieldgen.support.errors import CheckFailed
from tests.runtime.library import AVR, MPY32, OPTIONS_TO_LINK, Library, emit_protocols
from tests.support import GOALS, TARGET_NAMES, check_directory, swept

# Between them: every method, target, goal and level of optimisation.
BUILDS = [
    ("secp256r1", MPY32, "speed", "-O2"),
    ("secp160r1", "msp430", "size", "-O0"),
    ("secp160k1", "msp430x", "speed", "-O3"),
    ("k163", "msp430", "speed", "-O0"),
    ("b163", MPY32, "speed", "-Os"),
    ("curve25519", "msp430", "size", "-O3"),
    swept("bn158", "msp430", "speed", "-Os"),
    swept("k163", "msp430x", "size", "-O3"),
    swept("curve25519", MPY32, "speed", "-O0"),
    swept("lite223", "msp430x", "speed", "-Os"),
]


def check_all(built):
    for function in built.entry.curve.functions:
        assert check_protocol(built.harness, built.entry, function, cases=1, seed=1) > 2
    machine = built.harness.load(None, *(function.name for function in hashes.FUNCTIONS)).machine
    assert all(hashes.HashTrial(machine, 1).run(family) for family in hashes.FAMILIES)


@pytest.mark.parametrize(("name", "target", "optimize", "level"), BUILDS)
def test_on_the_simulator(library, name, target, optimize, level):
    check_all(library(target, name, [level], optimize=optimize))


@pytest.mark.parametrize(
    ("name", "mcu", "optimize", "level"),
    [
        ("k163", "atmega2560", "speed", "-Os"),
        swept("secp160k1", "atmega328p", "speed", "-O3"),
        swept("secp160r1", "atmega328p", "size", "-O2"),
        swept("secp256r1", "atmega1284p", "speed", "-Os"),
        swept("b163", "atmega2560", "size", "-O0"),
        swept("k233", "atmega128", "speed", "-O0"),
        swept("curve25519", "atmega2560", "speed", "-O0"),
        swept("mote159", "atmega328p", "size", "-O3"),
    ],
)
def test_on_each_avr(library, name, mcu, optimize, level):
    check_all(built := library(AVR, name, [level], optimize=optimize, mcu=mcu, extras=["selftest"]))
    assert all(check_selftest(built.harness, built.entry, f, 1) for f in built.entry.selftest_functions)


@pytest.mark.parametrize("name", [swept("secp224r1"), "secp160k1", "k163", "curve25519"])
def test_portable_c_under_sanitizers(library, name):
    check_all(library("c", name))


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["secp192r1", "secp224r1", "secp256k1", "brainpoolp256r1", "b233", "k283", "lite223"])
def test_more_curves_on_the_avr(library, name):
    check_all(library(AVR, name))


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize("target", [*TARGET_NAMES, "c"])
@pytest.mark.parametrize("name", [s.name for s in bundled_sets()])
def test_every_bundled_curve(library, name, target, optimize):
    check_all(library(target, name, optimize=optimize, **OPTIONS_TO_LINK.get((name, target, optimize), {})))


def test_the_field_modulo_the_order_is_tested_like_any_other(tmp_path):
    manifest = check_directory(emit_protocols(tmp_path, "msp430", "secp160r1", only=["keygen"]), cases=50)
    assert [int(entry.modulus, 16).bit_length() for entry in manifest.fields] == [160, 161]


NEGATION = "negate_entry_if(entry, (int)(digit & 1u));"
# The file, what is replaced by what, the function, and the complaint.
FAULTS = {
    "branch": ("points", NEGATION, "if (digit & 1u) negate_if(entry, 1);", "public_key", "not constant-time"),
    "stack": ("ecdh", "    fg_scrub(stack);", "", "ecdh", "secrets are left behind"),
    "multiplier": ("private", "(fg_kernel_clear(), ", "(", "public_key", "secrets are left behind"),
    "exception": ("points", "add_complete(p, entry);", "point_add(p, entry);", "ecdh", r"status is 10, not 0"),
    "off the curve": ("encoding", "is_on_curve(stack, p)", "1", "ecdh", r"not 3 \(POINT\)"),
    "overread": (
        "encoding",
        "    if (length != PUBLIC_BYTES &&",
        "(void)*(volatile uint8_t *)(in + length); if (length != PUBLIC_BYTES &&",
        "ecdh",
        "unmapped",
    ),
    "partial secret": ("keygen", "fg_zero_on_failure(status, secret, SCALAR_BYTES)", "status", "keygen", "gives 0000"),
    "deep frame": ("ecdh", "table[AGREEMENT_ENTRIES]", "table[30]", "ecdh", "stack"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_checks_can_fail(tmp_path, fault):
    body, old, new, function, complaint = FAULTS[fault]
    name = "secp224r1" if fault == "exception" else "secp160r1"  # the order's low bits decide whether there is one
    path = emit_protocols(tmp_path, MPY32, name, only=["keygen", "ecdh"], optimize="size") / f"fg_{body}.inc"
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    built = Library(tmp_path)
    with built.cleanup, pytest.raises(CheckFailed, match=complaint):
        check_protocol(built.harness, built.entry, built.functions[function], cases=1, seed=1)


def test_no_random_source_makes_ecdsa_and_ecss_share_a_nonce(library):
    built, secret = library("c", "secp256r1", only=["ecdsa", "ecss"]), (7).to_bytes(32)
    n = built.scheme.curve.order
    for digest in map(bytes, range(20, 34)):
        e, s = divmod(int.from_bytes(built.ecss_sign(secret, digest, None)), 2**256)
        x, _ = built.scheme.curve.times_generator(s - 7 * e)
        for hedge in (None, bytes(32), b"ECSS" + bytes(28)):
            assert int.from_bytes(built.ecdsa_sign(secret, digest, hedge)[:32]) != x % n
