"""The multipliers: their arithmetic against Python's integers, and the moment at which each access becomes legal."""

import dataclasses
import itertools
import random

import pytest

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import OPERANDS
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.support.errors import MachineFault
from tests.backends.msp430.run.snippets import CLASSIC_WITHOUT_ERRATA, CPUX, CPUXV2, assemble, call

MODES = ("MPY", "MPYS", "MAC", "MACS")
WIDTHS = list(itertools.product((16, 32), repeat=2))
CLASSIC_WITH_MPY32 = dataclasses.replace(CLASSIC_WITHOUT_ERRATA, part="MSP430F4783", multiplier_bits=32)

WAIT = "nop;" * 11


def operand1(mode: str, bits: int) -> str:
    return f"mov r4, &{mode};" if bits == 16 else f"mov r4, &{mode}32L; mov r5, &{mode}32H;"


def operand2(bits: int, gap: int = 0) -> str:
    return "mov r6, &OP2;" if bits == 16 else f"mov r6, &OP2L; {'nop;' * gap} mov r7, &OP2H;"


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def samples(bits: int, generator: random.Random) -> list[int]:
    top = 1 << (bits - 1)
    return [0, 1, top - 1, top, 2 * top - 1, *(generator.getrandbits(bits) for _ in range(3))]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("chip", "bits1", "bits2"),
    [(CPUX, 16, 16), (CLASSIC_WITH_MPY32, 32, 32), *((CPUXV2, *widths) for widths in WIDTHS)],
    ids=lambda value: value.part if isinstance(value, Chip) else None,
)
def test_arithmetic(chip: Chip, bits1: int, bits2: int, mode: str) -> None:
    results = ["RESLO", "RESHI"] if bits1 == bits2 == 16 else ["RES0", "RES1", "RES2", "RES3"]
    outputs = [*results, "SUMEXT", *(["MPY32CTL0"] if chip.multiplier_bits == 32 else [])]
    bits = 16 * len(results)
    preload = "".join(f"mov &{OPERANDS.start + 2 * n}, &{name};" for n, name in enumerate(results))
    unload = "".join(f"mov &{name}, &{OPERANDS.start + 2 * n};" for n, name in enumerate(outputs))
    # Operand 1 is written once and used twice.
    code = preload + operand1(mode, bits1) + (operand2(bits2) + WAIT) * 2 + unload + "ret"
    cpu = NativeCpu(chip, assemble(chip, {"f": code}))

    generator = random.Random(0)
    for a, b, before in itertools.product(*(samples(width, generator) for width in (bits1, bits2, bits))):
        cpu.write(OPERANDS.start, before.to_bytes(bits // 8, "little"))
        call(cpu, "f", r4=a & 0xFFFF, r5=a >> 16, r6=b & 0xFFFF, r7=b >> 16)

        product = (signed(a, bits1) * signed(b, bits2) if mode.endswith("S") else a * b) % (1 << bits)
        addend = (before + product) % (1 << bits) if mode.startswith("MAC") else 0
        carry, result = divmod(addend + product, 1 << bits)
        sign = result >> (bits - 1)
        sumext = sign * 0xFFFF if mode.endswith("S") else carry
        control = (sign if mode == "MPYS" else carry) | MODES.index(mode) << 4 | (bits1 == 32) << 6 | (bits2 == 32) << 7
        expected = result.to_bytes(bits // 8, "little") + sumext.to_bytes(2, "little") + control.to_bytes(2, "little")
        assert cpu.read(OPERANDS.start, 2 * len(outputs)) == expected[: 2 * len(outputs)], (a, b, before)


@pytest.mark.parametrize(
    ("code", "r8"),
    [
        pytest.param("mov r4, &MPY; mov r6, &OP2; mov &RES1, r8", 0x8001 * 0x303 >> 16, id="RES1 is RESHI"),
        pytest.param(
            f"mov r5, &MPY32H; mov r4, &MPY32L; mov r6, &OP2; {WAIT} mov &RESHI, r8",
            0x8001 * 0x303 >> 16,
            id="the last write of operand 1 sets its width",
        ),
        pytest.param(
            f"mov r4, &MPY; mov r6, &OP2; nop; mov r7, &OP2H; {WAIT} mov &RESHI, r8",
            0x8001 * 0x303 >> 16,
            id="OP2H alone is ignored",
        ),
        pytest.param(
            "mov r4, &MPY; mov r6, &OP2L; mov &RES0, r8; mov r7, &OP2H",
            0x8001 * 0x303 & 0xFFFF,
            id="RES0 does not wait for OP2H",
        ),
        pytest.param(
            "mov r4, &MPYS; mov r6, &OP2; nop; mov r4, &MAC; mov &SUMEXT, r8",
            0xFFFF,
            id="a new operand 1 leaves SUMEXT",
        ),
        pytest.param(
            "mov r4, &MPYS; mov r6, &OP2; nop; clr &SUMEXT; mov &SUMEXT, r8", 0xFFFF, id="SUMEXT is read-only"
        ),
        pytest.param(
            "mov r4, &MPY; mov #0x10, &MPY32CTL0; mov r6, &OP2; mov &SUMEXT, r8", 0xFFFF, id="MPY32CTL0 sets the mode"
        ),
        pytest.param("mov r4, &MACS; mov &MPY32L, r8", 0x8001, id="operand 1 reads back"),
    ],
)
def test_registers(code: str, r8: int) -> None:
    cpu = NativeCpu(CPUXV2, assemble(CPUXV2, {"f": f"{code}; ret"}))
    assert call(cpu, "f", r4=0x8001, r5=0x55, r6=0x303, r7=0x77).registers[8] == r8


def waits_needed(chip: Chip, operation: str, accesses: list[str]) -> list[int]:
    """For each access, the fewest one-cycle instructions after `operation` that make it legal."""
    routines = {
        f"f{n}_{waits}": f"{operation} {'nop;' * waits} {access}; ret"
        for n, access in enumerate(accesses)
        for waits in range(10)
    }
    cpu = NativeCpu(chip, assemble(chip, routines))

    def legal(symbol: str) -> bool:
        try:
            call(cpu, symbol)
        except MachineFault as fault:
            if str(fault).startswith("early"):
                return False
            raise
        return True

    return [[legal(f"f{n}_{waits}") for waits in range(10)].index(True) for n in range(len(accesses))]


@pytest.mark.parametrize("chip", [CLASSIC_WITHOUT_ERRATA, CPUX], ids=lambda chip: chip.part)
@pytest.mark.parametrize("output", ["RESLO", "RESHI", "SUMEXT"])
def test_on_16_bits_only_an_indirect_read_must_wait(chip: Chip, output: str) -> None:
    operation = f"mov #{output}, r9; mov #{output}-2, r10; mov r4, &MPY; mov r6, &OP2;"
    at_once = [f"mov &{output}, r8", "add 2(r10), r8", f"cmp r8, &{output}", f"push &{output}; pop r8", "mov r4, &MAC"]
    indirect = ["mov @r9, r8", "add @r9+, r8", f"mov @r9, &{OPERANDS.start}", "mov 0(r9), r8"]  # assembled as @r9
    assert waits_needed(chip, operation, at_once + indirect) == [0] * len(at_once) + [1] * len(indirect)


# SLAU367P table 5-5: cycles until RES0 to RES3 and the carry, after OP2 or OP2L, and after OP2H.
LATENCY = {
    (16, 16): ((3, 3, 4, 4, 3), None),
    (32, 16): ((3, 5, 6, 7, 7), None),
    (16, 32): ((3, 5, 6, 7, 7), (0, 3, 4, 4, 4)),
    (32, 32): ((3, 8, 10, 11, 11), (0, 3, 5, 6, 6)),
}


@pytest.mark.parametrize(
    ("bits1", "bits2", "gap"), [(*w, gap) for w in WIDTHS for gap in (0, 1, 6) if w[1] == 32 or not gap]
)
def test_mpy32_is_ready_as_the_table_says(bits1: int, bits2: int, gap: int) -> None:
    low, high = LATENCY[bits1, bits2]
    # Counted from the last write. OP2H lands `gap` cycles and a three-cycle MOV after OP2L.
    ready = [max(a - gap - 3, b) for a, b in zip(low, high, strict=True)] if high else list(low)
    expected = {}
    for n, (output, cycles) in enumerate(zip(("RES0", "RES1", "RES2", "RES3", "SUMEXT"), ready, strict=True)):
        if bits1 == bits2 == 16 and output in ("RES2", "RES3"):
            continue  # never defined
        expected[f"mov &{output}, r8"] = cycles - 3
        expected[f"mov @r{9 + n}, r8"] = cycles - 2
    for register in ("MAC", "MPY32H", "OP2", "OP2L", "OP2H", "RES0", "MPY32CTL0"):
        expected[f"mov r4, &{register}"] = max(ready) - 3
    expected[f"mov &{OPERANDS.start}, &MAC"] = max(ready) - 5  # a slower instruction's write lands later

    pointers = "mov #RES0, r9; mov #RES1, r10; mov #RES2, r11; mov #RES3, r12; mov #SUMEXT, r13;"
    waits = waits_needed(CPUXV2, pointers + operand1("MPY", bits1) + operand2(bits2, gap), list(expected))
    assert dict(zip(expected, waits, strict=True)) == {access: max(0, n) for access, n in expected.items()}
