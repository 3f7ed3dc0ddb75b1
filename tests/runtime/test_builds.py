"""The runtime in a firmware's build."""

import re
import subprocess
from random import Random

import pytest

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import Toolchain, find_tool
from fieldgen.backends.shared.image import Image
from fieldgen.commands.prove import prove
from fieldgen.interface.functions import Function
from fieldgen.interface.protocols import OPERATIONS, PAIRING_OPERATIONS
from tests.backends.msp430.firmware import STRICT
from tests.runtime.library import AVR, MPY32, emit_protocols
from tests.support import ROOT, check_directory, edit_routine, fieldgen, swept

GENERATED = ROOT / "generated" / MPY32
# One for each way to compute.
SETS = ("secp160r1", "secp160k1", "k163", "b163", "curve25519")
WARNINGS = [*STRICT, "-Wshadow", "-Wmissing-prototypes", "-Wundef", "-Wvla"]

# As the manual has it, with a hook that uses every register that it may.
FIRMWARE = r"""
#include "fg_secp160k1.h"
int demo(void);
void feed(void);
void feed(void) { __asm__ volatile("mov #-1, r11\n mov #-1, r12\n mov #-1, r13\n mov #-1, r14\n mov #-1, r15\n setc"); }
int demo(void) {
    static const uint8_t seed[32] = {1}, message[] = "reading";
    uint8_t secret[FG_SECP160K1_SECRET_BYTES], pub[FG_SECP160K1_PUBLIC_BYTES], small[FG_SECP160K1_COMPRESSED_BYTES];
    uint8_t digest[FG_SHA256_BYTES], sig[FG_SECP160K1_SIGNATURE_BYTES], der[FG_SECP160K1_DER_MAX_BYTES];
    fg_drbg drbg;
    const fg_rng rng = {fg_drbg_fill, &drbg};
    fg_sha256(digest, message, sizeof message);
    if (fg_drbg_init(&drbg, seed, sizeof seed) || fg_secp160k1_keygen(secret, pub, &rng)) return 1;
    if (fg_secp160k1_ecdsa_sign(sig, secret, digest, sizeof digest, &rng)) return 2;
    if (fg_secp160k1_signature_from_der(sig, der, fg_secp160k1_signature_to_der(der, sig))) return 3;
    if (fg_secp160k1_public_key_compress(small, pub, sizeof pub)) return 4;
    if (fg_secp160k1_ecdsa_verify(sig, small, sizeof small, digest, sizeof digest)) return 5;
    fg_wipe(&drbg, sizeof drbg);
    return fg_secp160k1_keygen(secret, pub, &rng) == FG_ERROR_RANDOM ? 100 : 6;
}
"""


def undefined_symbols(compiler, nm, directory, flags, scratch):
    """Compiles each C file, with the compiler free to turn loops into calls of libc, whose headers may be absent."""
    hosted = ["-ffreestanding", "-fbuiltin", "-ftree-loop-distribute-patterns"]
    subprocess.run([*compiler, *hosted, *flags, "-c", *sorted(directory.glob("*.c"))], cwd=scratch, check=True)
    listed = subprocess.run([nm, "-u", *scratch.glob("*.o")], capture_output=True, text=True, check=True)
    return {name for name in re.findall(r" U (\S+)", listed.stdout) if not name.startswith("fg_")}


@pytest.mark.parametrize(
    ("target", "optimize", "levels"),
    [("msp430", "speed", ["-O0", "-O3"]), (MPY32, "size", ["-Os"]), ("c", "speed", ["-O2"])],
)
def test_no_warning_no_libc_and_no_multiplication_helper(tmp_path, target, optimize, levels):
    out = emit_protocols(
        tmp_path / "out", target, *SETS, *["bls12_381", "ss271t"] * (optimize == "size"), optimize=optimize
    )
    tools = (["gcc", "-fno-stack-protector"], "nm")
    if target != "c":
        tools = [find_tool("gcc"), f"-mcpu={CHIPS[target].core.value}"], find_tool("nm")
    for level in levels:
        helpers = undefined_symbols(*tools, out, [level, *WARNINGS], tmp_path)
        assert {
            name for name in helpers if not re.fullmatch(r"__mspabi_(s[lr][la][il]|func_epilog)(_\d+)?", name)
        } == set()


@pytest.mark.parametrize(
    ("mcu", "optimize", "levels"),
    [
        ("atmega128", "size", ["-Os"]),
        swept("atmega328p", "size", ["-O0", "-O2"]),
        swept("atmega2560", "speed", ["-Os", "-O2", "-O3"]),
    ],
)
def test_on_the_avr_there_is_no_warning_no_helper_and_nothing_in_ram(tmp_path, mcu, optimize, levels):
    sets = (*SETS[1:], "bn158", "ss271t", *["secp160r1", "k233"] * (optimize == "speed"))
    out = emit_protocols(tmp_path / "out", AVR, *sets, optimize=optimize, mcu=mcu, extras=["selftest"])
    for level in levels:
        assert undefined_symbols(["avr-gcc", f"-mmcu={mcu}"], "avr-nm", out, [level, *WARNINGS], tmp_path) == set()
        sizes = subprocess.run(["avr-size", "-A", *tmp_path.glob("*.o")], capture_output=True, text=True, check=True)
        assert set(re.findall(r"^\.(\w+)\S* +[1-9]", sizes.stdout, re.M)) == {"text", "progmem", "comment"}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_operation_builds_and_links_alone(tmp_path, operation):
    sets = ("bn158", "bls12_381", "ss271t") if operation in PAIRING_OPERATIONS else SETS
    out = emit_protocols(tmp_path / "out", "c", *sets, only=[operation])
    command = [
        "gcc",
        "-O0",
        *WARNINGS,
        "-shared",
        "-fPIC",
        "-Wl,--no-undefined",
        *out.glob("*.c"),
        "-o",
        tmp_path / "all.so",
    ]
    subprocess.run(command, check=True)
    offered = subprocess.run(["nm", "-D", tmp_path / "all.so"], capture_output=True, text=True, check=True).stdout
    protocols = set(re.findall(rf" T fg_(?:{'|'.join(sets)})_(?!fe_|order_)(\w+)", offered))
    assert protocols == {function.name for function in OPERATIONS[operation].functions}


def test_all_default_sets_link_into_one_image_with_no_static_ram(tmp_path):
    toolchain = Toolchain(CHIPS[MPY32], tmp_path)
    objects = [toolchain.compile(source) for source in GENERATED.glob("*.[cS]")]
    subprocess.run([find_tool("ld"), "-r", *objects, "-o", whole := tmp_path / "whole.o"], check=True)
    symbols = subprocess.run([find_tool("nm"), whole], capture_output=True, text=True, check=True).stdout
    assert not re.findall(r" [bBdDcC] \w+", symbols)
    assert all(name.startswith("fg_") for name in re.findall(r" [TR] (\w+)", symbols))
    others = ["fg_curve25519_xdh", "fg_k283_ecdh", "fg_secp256k1_public_key_check", "fg_bn254_signature_to_der"]
    linked = Image.load(toolchain.link(objects, "fg_secp256r1_ecdsa_verify", others=others)).symbols
    assert "fg_secp256r1_ecdsa_sign" not in linked and "fg_kernel_sha256" not in linked


def test_a_firmware_with_a_drbg_and_a_yield_hook(tmp_path):
    out, toolchain = (
        emit_protocols(tmp_path / "out", MPY32, "secp160k1", hook="feed"),
        Toolchain(CHIPS[MPY32], tmp_path),
    )
    (source := tmp_path / "firmware.c").write_text(FIRMWARE)
    objects = [toolchain.compile(path, ["-Os", f"-I{out}"]) for path in (source, *out.glob("*.[cS]"))]
    machine = Caller(NativeCpu(CHIPS[MPY32], Image.load(toolchain.link(objects, "demo"))), "")
    assert machine.call(Function("demo", {}, "", "int"), [], Random(0)).returned == 100


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_fields_that_yield_are_right_and_proved(tmp_path, capsys, optimize):
    (tmp_path / "p.yaml").write_text("field: {prime: 2^64 - 2^32 + 1}")
    (tmp_path / "b.yaml").write_text("field: {polynomial: [47, 5, 0]}")
    out = emit_protocols(tmp_path / "out", "msp430", *tmp_path.glob("*.yaml"), optimize=optimize, hook="feed")
    check_directory(out, cases=20)
    prove(out)
    assert "not proved" not in capsys.readouterr().out and "call    #feed" in (out / "fg_p_field.S").read_text()
    edit_routine(out / "fg_b_field.S", "fg_b_fe_half_trace", r"    call +#feed\n", r"push sr\ndint\nnop\n\g<0>pop sr\n")
    assert "caller's interrupt state" in fieldgen("prove", out, cwd=tmp_path).stdout
