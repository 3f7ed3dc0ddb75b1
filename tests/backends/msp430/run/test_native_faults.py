"""Each fault fires, and the nearest legal code does not raise it. Early multiplier accesses have their own tests."""

import dataclasses

import pytest

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import CODE, OPERANDS, STACK
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.support.errors import MachineFault
from tests.backends.msp430.run.snippets import CLASSIC, CPUX, CPUXV2, GIE, INITIAL_SP, assemble, call

RAM = OPERANDS.start
WAIT = "nop;" * 8
PRODUCT = "mov r4, &MPY; mov r4, &OP2;"
WIDE_MAC = f"mov r4, &MAC32L; mov r4, &MAC32H; mov r4, &OP2; {WAIT}"

# The chip, the cause, code with a blank, what fills the blank to raise the fault, and what fills it legally.
FAULTS = [
    (CLASSIC, "word read at the odd address 0x0a01", f"mov{{}} &{RAM + 1}, r4", "", ".b"),
    (CLASSIC, "word write at the odd address 0x0a01", f"mov{{}} r4, &{RAM + 1}", "", ".b"),
    (CPUX, "word read at the odd address", "mova &{}, r4", RAM + 1, RAM + 2),
    (CLASSIC, "SP becomes odd", "sub #{0}, sp; add #{0}, sp", 1, 2),
    (CLASSIC, "branch to the odd address", "mov #1f, r5; add #{}, r5; br r5; 1:", 1, 0),
    (CLASSIC, "read at 0x23fa, below SP", "mov {}(sp), r4", -2, 0),
    (CLASSIC, "write at 0x23f9, below SP", "push r4; mov.b r4, {}(sp); pop r4", -1, 0),
    (CLASSIC, "below SP", "push r4; mov sp, r5; {}", "pop r4; mov @r5, r4", "mov @r5, r4; pop r4"),
    (CLASSIC, "below SP", "mov r4, &{}", STACK.start, OPERANDS.stop - 2),
    (CLASSIC, "stack overflow", "sub #{0}, sp; add #{0}, sp", INITIAL_SP - STACK.start + 2, INITIAL_SP - STACK.start),
    (CLASSIC, "stack overflow", "mov sp, r5; mov #{}, sp; push r4; mov r5, sp", STACK.start, STACK.start + 2),
    (CLASSIC, "write to 0x09fe, outside", "mov r4, &{}", RAM - 2, RAM),
    (CLASSIC, "write to 0x2400, outside", f"{{}} r4, &{CODE.start}", "mov", "cmp"),
    (CPUX, "write to 0x10a00, outside", "movx r4, &{}", 0x10000 + RAM, RAM),
    (CLASSIC, "write to 0x0140, outside", "mov r4, &{}", "MPY32L", "MPY"),
    (CLASSIC, "read of unmapped memory at 0x09ff", "mov.b &{}, r4", RAM - 1, RAM),
    (CLASSIC, "read of unmapped memory", "mov &1f+{}, r4; 1:", 2, 0),
    (CPUXV2, "read of unmapped memory at 0x013a", f"{PRODUCT} mov &{{}}, r4", 0x13A, "RESLO"),
    (CLASSIC, "execution reaches 0x0a00", "br #{}; 1:", RAM, "1f"),
    (CLASSIC, "CPUOFF", "bis #{}, sr", 0x10, 0x20),
    # SWPB.B and SWPB; RRA #1 and RRA R3; a hole among the forms of CALLA and ADDA
    (CLASSIC, "illegal instruction 0x10c4", ".word {}", 0x10C4, 0x1084),
    (CLASSIC, "illegal instruction 0x1113", ".word {}", 0x1113, 0x1103),
    (CPUX, "illegal instruction 0x13a0", ".word {}, 0", 0x13A0, 0x00A4),
    # An extension word with the reserved size, and one before a jump
    (CPUX, "illegal instruction 0x4405", ".word {}, 0x4405", 0x1800, 0x1840),
    (CPUX, "illegal instruction 0x3c00", ".word 0x1840, {}", 0x3C00, 0x4405),
    # POPM of two registers from R15 up, and from R14
    (CPUX, "illegal instruction 0x171f", "pushm #2, r15; .word {}", 0x171F, 0x171E),
    (CPUX, "tools disagree", "pushx.a #{}; popx.a r4", 0x12345, 0x2345),
    (CLASSIC, "write of RESLO.*MPY2", "clr &{}", "RESLO", "MAC"),
    (CLASSIC, "write of RESHI.*MPY2", f"{PRODUCT} {{}} r4, &RESHI", "add", "cmp"),
    (CLASSIC, "write of SUMEXT.*MPY2", "clr &{}", "SUMEXT", "OP2"),
    (CLASSIC, "MPY with interrupts enabled", "bis #{}, sr; nop; mov r4, &MPY", GIE, 1),
    (CLASSIC, "MPY straight after GIE was cleared", "eint; nop; dint; {} mov r4, &MPY", "", "nop;"),
    (CLASSIC, "MPY straight after GIE was cleared", "{}; nop; mov #0, sr; mov r4, &MPY", "eint", "dint"),
    (CLASSIC, "RESLO with interrupts enabled", f"push #9; {PRODUCT} {{}}", "pop sr; tst &RESLO", "tst &RESLO; pop sr"),
    (CLASSIC, "RESLO, whose value is undefined", f"{PRODUCT} {{}}; nop; dint; nop; tst &RESLO", "eint", "nop"),
    (CLASSIC, "RESLO, whose value is undefined", "{} tst &RESLO", "", PRODUCT),
    (CLASSIC, "RESHI, whose value is undefined", "{} mov r4, &OP2; tst &RESHI", "", "mov r4, &MPY;"),
    (CLASSIC, "RESLO, whose value is undefined", "mov r4, &{}; mov r4, &OP2; tst &RESLO", "MAC", "MPY"),
    (CLASSIC, "MAC, whose value is undefined", "mov r4, &{}; tst &MAC", "OP2", "MPY"),
    (CPUX, "SUMEXT, whose value is undefined", "clr &RESLO; mov r4, &MAC; mov r4, &OP2; tst &{}", "SUMEXT", "RESLO"),
    (
        CPUX,
        "RESHI, whose value is undefined",
        "{} clr &RESHI; mov r4, &MAC; mov r4, &OP2; tst &RESHI",
        "",
        "clr &RESLO;",
    ),
    (CPUXV2, "RES2, whose value is undefined", f"clr &RES2; {PRODUCT} {WAIT} {WIDE_MAC} tst &{{}}", "RES2", "RES1"),
    (CPUXV2, "RES0, whose value is undefined", "{} mov r4, &MPY32H; mov r4, &OP2; tst &RES0", "", "mov r4, &MPY32L;"),
    (CPUXV2, "mode bits a handler left", "eint; nop; dint; nop; {} clr &MPY", "", "clr &MPY32CTL0;"),
    (CPUXV2, "mode bits a handler left", "eint; nop; dint; {} clr &MPY32CTL0; nop; clr &MPY", "", "nop;"),
    (CPUXV2, "a reserved bit", "mov #{}, &MPY32CTL0", 0x2, 0x4),
    (CPUXV2, "early read of RES1.*lacks OP2H", f"mov r4, &MPY; mov r4, &OP2L; {WAIT} tst &{{}}", "RES1", "RES0"),
    (CPUXV2, "early write of OP2L.*lacks OP2H", f"mov r4, &MPY; mov r4, &OP2L; {WAIT} clr &{{}}", "OP2L", "OP2H"),
    (CPUXV2, "early write of MAC: 1 cycle before", f"{PRODUCT} {{}} mov r4, &MAC", "", "nop;"),
    (CPUXV2, "fractional mode", "mov #{}, &MPY32CTL0; clr &MPY", 0x4, 0x1),
    (CPUXV2, "saturation", "mov #{}, &MPY32CTL0; clr &MPY", 0x8, 0x10),
    (CPUXV2, "delayed write", "mov #{}, &MPY32CTL0; clr &MPY", 0x100, 0x80),
    (CPUXV2, "delayed write", "mov #{}, &MPY32CTL0; clr &MPY", 0x200, 0x40),
    (CPUXV2, "byte write of the multiplier", "mov{} r4, &MPY", ".b", ".w"),
]


@pytest.mark.parametrize(("chip", "cause", "code", "wrong", "right"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_fault(chip: Chip, cause: str, code: str, wrong: object, right: object) -> None:
    routines = {"right": f"{code.format(right)}; ret", "wrong": f"{code.format(wrong)}; ret"}
    cpu = NativeCpu(chip, assemble(chip, routines))
    call(cpu, "right")  # first, since nothing that it defines may carry over
    with pytest.raises(MachineFault, match=rf"{cause}.*, at 0x\w+ \(wrong\+0x\w+\)$"):
        call(cpu, "wrong")


@pytest.mark.parametrize(
    "code", ["mova r4, r5", "rlam #2, r4", "movx r4, r5", "pushm #1, r4; pop r4", "calla #1f; 1: popx.a r4"]
)
def test_msp430x_instructions_are_illegal_on_the_classic_core(code: str) -> None:
    image = assemble(CPUX, {"f": f"{code}; ret"})
    call(NativeCpu(CPUX, image), "f")
    with pytest.raises(MachineFault, match="the classic core has no MSP430X instructions"):
        call(NativeCpu(CLASSIC, image), "f")


def test_result_registers_are_writable_without_the_erratum() -> None:
    chip = dataclasses.replace(CLASSIC, errata=frozenset())
    cpu = NativeCpu(chip, assemble(chip, {"f": "mov r4, &RESHI; mov &RESHI, r5; ret"}))
    assert call(cpu, "f", r4=77).registers[5] == 77


def test_masking_can_be_left_to_the_user() -> None:
    image = assemble(CLASSIC, {"f": f"{PRODUCT} dint; mov &RESLO, r5; ret"})
    assert call(NativeCpu(CLASSIC, image, require_masking=False), "f", r2=GIE, r4=9).registers[5] == 81
    with pytest.raises(MachineFault, match="interrupts enabled"):
        call(NativeCpu(CLASSIC, image), "f", r2=GIE)


@pytest.mark.parametrize(("window", "masked"), [("nop;", 5), ("", 10)])
def test_a_window_with_no_instruction_in_it_does_not_end_a_masked_stretch(window: str, masked: int) -> None:
    stretch = "dint; nop; nop; nop; eint;"
    cpu = NativeCpu(CLASSIC, assemble(CLASSIC, {"f": f"{stretch} {window} {stretch} ret"}))
    assert call(cpu, "f", r2=GIE).masked == masked


def test_an_odd_sp_is_refused_at_the_start() -> None:
    with pytest.raises(MachineFault, match="SP becomes odd"):
        call(NativeCpu(CLASSIC, assemble(CLASSIC, {"f": "ret"})), "f", r1=INITIAL_SP - 1)


def test_runaway() -> None:
    cpu = NativeCpu(CLASSIC, assemble(CLASSIC, {"f": "1: dec r4; jnz 1b; ret"}), instruction_limit=201)
    assert call(cpu, "f", r4=100).instructions == 201
    with pytest.raises(MachineFault, match="runaway: no return after 201 instructions"):
        call(cpu, "f", r4=101)


def test_the_message_names_the_function_that_faulted() -> None:
    cpu = NativeCpu(CLASSIC, assemble(CLASSIC, {"outer": "call #inner; ret", "inner": "nop; label: tst &0; ret"}))
    with pytest.raises(MachineFault) as fault:
        call(cpu, "outer")
    assert str(fault.value) == "read of unmapped memory at 0x0000, at 0x2408 (inner+0x2)"
