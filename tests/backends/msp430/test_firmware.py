"""The emitted directory in a firmware build: through its headers, from C, with the compiler's own calls."""

import re
import subprocess
from random import Random

import pytest

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import find_tool
from fieldgen.backends.shared.image import Image
from fieldgen.interface.functions import Function, Kind, Status
from fieldgen.interface.manifest import read_manifest
from tests.backends.msp430.firmware import build
from tests.support import ROOT, TARGET_NAMES

GENERATED = ROOT / "generated" / "msp430x-mpy32"
DEMO = Function("demo", {"bytes": Kind.BYTES_OUT}, "", "int")
FACTOR = 0x89ABCDEF

# bytes = the even root of (1 / (k x^2))^2, by way of nearly every function.
USER = """
#include "fg_NAME.h"
int NAME_demo(uint8_t *bytes);
int NAME_demo(uint8_t *bytes) {
    fg_NAME_fe x, y;
    fg_NAME_wide t;
    fg_status status = fg_NAME_fe_from_bytes(&x, bytes);
    if (status != FG_OK) return (int)status;
    fg_NAME_fe_mul_small(&y, &x, FACTORul);
    fg_NAME_fe_mul_wide(&t, &x, &y);
    fg_NAME_fe_reduce(&x, &t);
    fg_NAME_fe_inv(&x, &x);
    fg_NAME_fe_sqr(&x, &x);
    fg_NAME_fe_cswap(&x, &y, 256);
    status = fg_NAME_fe_sqrt(&x, &y);
    fg_NAME_fe_to_bytes(bytes, &x);
    return (int)status + FG_CAPITALS_FE_BYTES * 256;
}
"""


def user_code(name):
    return USER.replace("NAME", name).replace("CAPITALS", name.upper()).replace("FACTOR", hex(FACTOR))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("target", TARGET_NAMES)
def test_c_code_gets_right_answers(pristine, target, level, tmp_path):
    for entry in read_manifest(pristine(target)).sets:
        p, length = entry.storage.modulus, entry.storage.size(Kind.BYTES_IN)
        image = Image.load(
            build(pristine(target), target, user_code(entry.name), f"{entry.name}_demo", tmp_path, level)
        )
        machine, odd_address = Caller(NativeCpu(CHIPS[target], image), f"{entry.name}_"), 0xB01

        machine.write(odd_address, (p // 3).to_bytes(length, "big"))
        assert machine.call(DEMO, [odd_address], Random(0)).returned == Status.OK + 256 * length
        root = pow(FACTOR * (p // 3) ** 2, -1, p)
        assert int.from_bytes(machine.read(odd_address, length), "big") == (p - root if root % 2 else root)

        machine.write(odd_address, p.to_bytes(length, "big"))
        assert machine.call(DEMO, [odd_address], Random(0)).returned == Status.ENCODING


def test_the_default_sets_link_into_one_image_without_what_they_do_not_call(tmp_path):
    names = [entry.name for entry in read_manifest(GENERATED).sets]
    includes = "".join(f'#include "fg_{name}.h"\n' for name in names)
    calls = "".join(f"fg_{n}_fe_mul(x, x, x); fg_{n}_fe_sub(x, x, x); fg_{n}_fe_inv(x, x);" for n in names)
    source = f"{includes} void demo(void *x); void demo(void *x) {{ {calls} }}"
    symbols = Image.load(build(GENERATED, "msp430x-mpy32", source, "demo", tmp_path)).symbols
    assert all(f"fg_{name}_fe_inv" in symbols and f"fg_{name}_fe_sqrt" not in symbols for name in names)


def test_headers_serve_cpp_and_their_statuses_must_be_used(tmp_path):
    def compile_cpp(body):
        includes = "".join(f'#include "{header.name}"\n' * 2 for header in GENERATED.glob("*.h"))
        (tmp_path / "user.cpp").write_text(f"{includes}void f(fg_bn254_fe *x) {{ {body} }}")
        command = ["g++", "-Wall", "-Werror", f"-I{GENERATED}", "-S", "-o-", tmp_path / "user.cpp"]
        return subprocess.run(command, capture_output=True, text=True)

    assert re.search(r"\bfg_bn254_fe_neg\b", compile_cpp("fg_bn254_fe_neg(x, x);").stdout)
    assert "unused-result" in compile_cpp("fg_bn254_fe_sqrt(x, x);").stderr


@pytest.mark.parametrize(
    ("target", "flags", "message"),
    [
        ("msp430", ["-mcpu=msp430x"], "classic MSP430 CPU"),
        ("msp430x", ["-mmcu=msp430f1611"], "MSP430X CPU"),
        ("msp430x-mpy32", ["-mmcu=msp430f5529", "-mlarge"], "small memory model"),
        ("msp430x-mpy32", ["-mmcu=msp430f2417"], "32-bit multiplier at 0x4c0"),
        ("msp430", ["-mmcu=msp430g2553"], "16-bit multiplier"),
    ],
)
def test_a_wrong_cpu_or_memory_model_stops_the_build(pristine, target, flags, message, tmp_path):
    command = [find_tool("gcc"), *flags, "-c", pristine(target) / "fg_dense_field.S", "-o", tmp_path / "out.o"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode != 0 and "#error" in result.stderr and message in result.stderr


def test_status_values_agree_with_the_c_header():
    declared = re.findall(r"FG_(?:ERROR_)?(\w+) = (\d+)", (GENERATED / "fg_status.h").read_text())
    assert {name: int(value) for name, value in declared} == {status.name: status.value for status in Status}


def test_mspdebug_agrees_on_a_classic_product(pristine, tmp_path):
    (_, entry), directory = read_manifest(pristine("msp430")).sets, pristine("msp430")
    source = """
        #include "fg_dense.h"
        void done(void); void start(void);
        __attribute__((noinline)) void done(void) { __asm__ volatile(""); }
        void start(void) {
            fg_dense_fe *x = (fg_dense_fe *)0x1200;
            fg_dense_fe_mul(x, x, x + 1);
            fg_dense_fe_inv(x, x);
            done();
        }
    """
    elf = build(directory, "msp430", source, "start", tmp_path)
    symbols, storage = Image.load(elf).symbols, entry.storage
    a, b = storage.modulus - 2, storage.modulus // 7
    operands = b"".join(storage.stored(x).to_bytes(storage.element_bytes, "little") for x in (a, b))
    commands = ["simio add hwmult m", f"prog {elf}", f"mw 0x1200 {operands.hex(' ')}", "set 1 0x2400"]
    commands += [f"set 0 {symbols['start'].start}", f"setbreak {symbols['done'].start}", "run"]
    commands += [f"save_raw 0x1200 {storage.element_bytes} {tmp_path / 'result'}"]
    subprocess.run(["mspdebug", "-n", "sim", *commands], capture_output=True, timeout=60, check=True)
    result = int.from_bytes((tmp_path / "result").read_bytes(), "little")
    assert storage.meaning(Kind.OUT, result) == pow(a * b, -1, storage.modulus)
