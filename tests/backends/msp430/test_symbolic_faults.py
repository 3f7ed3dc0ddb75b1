"""Each routine here breaks one of the prover's rules, and stands beside a twin that keeps it."""

from dataclasses import replace

import pytest

from fieldgen.backends.msp430 import multiplier
from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.parsed import ParsedCode
from fieldgen.backends.msp430.parsing import parse
from fieldgen.interface.functions import Function, Kind
from fieldgen.machine.terms import Pool
from fieldgen.proof.execution import run_with_room
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import Leak, NotProved, Outcome, Refuted
from tests.backends.msp430.run.snippets import CPUXV2

# The mode bits have tests of their own, so the other bodies need not clear and restore them.
on_all_chips = pytest.mark.parametrize("chip", [replace(c, needs_clear_modes=True) for c in CHIPS.values()], ids=CHIPS)

# r12 points to a result and r13 to an operand, of four words each. r14 points to four bytes, and r15 is secret.
FUNCTION = Function("routine", {"r": Kind.OUT, "a": Kind.IN, "in": Kind.BYTES_IN, "secret": Kind.INT}, "")
HELPER = ".type helper, @function; helper:"
MASK, UNMASK = "push sr; dint; nop", "pop sr; ret"
ENABLE = "mov @sp, sr"  # as the caller had it
PRODUCT = "mov r15, &MPY; mov @r13, &OP2"
WIDE_PRODUCT = "mov r15, &MPY32L; mov r15, &MPY32H; mov r15, &OP2L; mov r15, &OP2H"


def build(chip, directory, body):
    """A semicolon separates statements."""
    ports = [f".equ {port.name}, {address}" for address, port in multiplier.ports_by_address(chip).items()]
    table = ".section .rodata; .balign 2; table:; .word 1, 2, 3, 4;"
    lines = [*ports, ".balign 2", ".global routine", "routine:", body, table]
    (path := directory / "a.S").write_text(";".join(lines).replace(";", "\n"))
    assembly = parse(chip, [path])
    assert not assembly.faults and not any(listing.fault for listing in assembly.routines.values())
    return ParsedCode(chip, assembly)


def run(code, *, tables=True):
    """Returns the routines that ran."""

    def call(world):
        world.most_instructions = 1000
        result = world.memory.add("r", range(8), 2, writable=True)
        operand = world.memory.add("a", range(8), 2, writable=False)
        encoded = world.memory.add("in", range(4), 1, writable=False)
        arguments = [result.address, operand.address, encoded.address, world.memory.unknown(16)]
        code.call(world, "routine", FUNCTION, arguments)
        return world.reached

    return run_with_room(code, Pool(), call, tables=tables)


def assert_only_the_twin_passes(chip, directory, template, wrong, right, kind, message):
    assert "routine" in run(build(chip, directory, template.format(right)))
    with pytest.raises(kind, match=message) as caught:
        run(build(chip, directory, template.format(wrong)))
    assert caught.type is kind


# A template, what breaks the rule in it, what keeps the rule, and the complaint.
SECRECY = {
    "branch on Z": ("mov {}, r11; tst r11; jz 1f; nop; 1: ret", "@r13", "#5", Leak, "a branch depends on secret data"),
    "branch on C": ("add r15, r15; {}; jc 1f; nop; 1: ret", "nop", "clrc", Leak, "a branch depends on secret data"),
    "branch on the caller's flags": ("{} 1f; nop; 1: ret", "jne", "jmp", Leak, "a branch depends on secret data"),
    "branch on N": ("tst r15; mov sr, r11; bit #{}, r11; jz 1f; 1: ret", 4, 16, Leak, "a branch depends on secret"),
    "secret loop count": ("mov {}, r11; 1: dec r11; jnz 1b; ret", "r15", "#9", Leak, "a branch depends on secret"),
    "secret pointer": ("mov {}, r11; mov @r11, r11; ret", "@r13", "r13", Leak, "an address is not derived from"),
    "secret index into an operand": (
        *("and #{}, r15; add r15, r13; mov @r13, r11; ret", 6, 0),
        *(Leak, "secret data picks an address in a$"),
    ),
    "secret write to the result": (
        *("and #{}, r15; add r15, r12; clr 0(r12); ret", 6, 0),
        *(Leak, "secret data picks the address of a write to r$"),
    ),
    "secret write to the frame": (
        *("sub #4, sp; and #2, r15; add sp, r15; {}; add #4, sp; ret", "mov r11, 0(r15)", "mov @r15, r11"),
        *(Leak, "secret data picks the address of a write to the frame"),
    ),
}
MEMORY = {
    "index past a table": (
        *("and #{}, r15; mov table(r15), r11; ret", 14, 6),
        *(NotProved, "for some index into a table, memory is touched outside table, at offset 8"),
    ),
    "index before a table": (
        *("and #6, r15; add #table, r15; mov {}(r15), r11; ret", -2, 0),
        *(NotProved, "for some index into a table, memory is touched outside table, at offset -2"),
    ),
    "index that may wrap around": (
        *("and #{}, r15; mov table(r15), r11; ret", 0x3FE, 6),
        *(Leak, "an address is not derived from an operand's, a constant's or the stack's"),
    ),
    "odd index": ("and #3, r15; {} table(r15), r11; ret", "mov", "mov.b", NotProved, "table is .* may be unaligned"),
    "read past an operand": ("mov {}(r13), r11; ret", 8, 6, Refuted, "touched outside a, at offset 8"),
    "read before an operand": ("mov {}(r13), r11; ret", -2, 0, Refuted, "touched outside a, at offset -2"),
    "byte past an operand": ("mov.b {}(r14), r11; ret", 4, 3, Refuted, "touched outside in, at offset 4"),
    "write past the result": ("clr {}(r12); ret", 8, 6, Refuted, "touched outside r, at offset 8"),
    "one turn too many": (
        *("mov #{}, r11; 1: add @r13+, r15; dec r11; jnz 1b; ret", 5, 4),
        *(Refuted, "touched outside a, at offset 8"),
    ),
    "fixed address": ("mov {}, r11; ret", "&0x200", "#0x200", Refuted, "the fixed address 0x200 is outside"),
    "the caller's frame": ("push r4; mov {}(sp), r11; pop r4; ret", 4, 0, Refuted, "outside the frame, at offset 0"),
    "write below sp": ("push r15; clr {}(sp); pop r15; ret", -2, 0, Refuted, "outside the frame, at offset -6"),
    "read below sp": (
        *("push r15; mov sp, r11; {}; ret", "incd sp; mov @r11, r15", "mov @r11, r15; incd sp"),
        *(Refuted, "outside the frame, at offset -4"),
    ),
    "word at an odd offset": ("{} 1(r13), r11; ret", "mov", "mov.b", Refuted, "a is accessed .* may be unaligned"),
    "word of a byte string": ("{} @r14, r11; ret", "mov", "mov.b", Refuted, "in is accessed .* may be unaligned"),
    "odd write": ("{} r15, 3(r12); ret", "mov", "mov.b", Refuted, "r is accessed .* may be unaligned"),
    "write to an operand": ("{} r15, 2(r13); ret", "sub", "cmp", Refuted, "a is written, but may only be read"),
    "write to a constant": ("clr r11; {} r15, table(r11); ret", "and", "bit", Refuted, "table is written, but may"),
    "write through a constant's address": (
        *("mov {}, r11; clr.b 1(r11); ret", "#table", "r12"),
        *(Refuted, "table is written, but may only be read"),
    ),
}
CONVENTION = {
    **{
        f"r{number} clobbered": ("clr {}; ret", f"r{number}", "r11", NotProved, f"not shown to restore r{number}$")
        for number in range(4, 11)
    },
    "saved registers swapped": (
        *("push r4; push r5; {}; ret", "pop r4; pop r5", "pop r5; pop r4"),
        *(NotProved, "not shown to restore r5, r4"),
    ),
    "saved below sp for a moment": (
        *("push r4; {}; pop r4; ret", "incd sp; decd sp", "decd sp; incd sp"),
        *(NotProved, "not shown to restore r4"),
    ),
    "clobbered by a helper": (f"call #helper; ret; {HELPER}; clr {{}}; ret", "r9", "r11", NotProved, "restore r9"),
    "sp left low": ("sub #4, sp; add #{}, sp; ret", 2, 4, NotProved, "not shown to return"),
    "sp left high": ("push r4; add #{}, sp; ret", 4, 2, NotProved, "not shown to return"),
    "sp above the frame": ("add #{0}, sp; sub #{0}, sp; ret", 4, 0, Refuted, "the stack pointer is odd, or above"),
    "sp odd": ("sub #{0}, sp; add #{0}, sp; ret", 1, 2, Refuted, "the stack pointer is odd"),
    "sp secret": ("mov sp, r11; sub {}, sp; mov r11, sp; ret", "r15", "#600", NotProved, "move by a fixed amount"),
    "return address overwritten": ("push r4; clr {}(sp); incd sp; ret", 2, 0, NotProved, "not shown to return"),
    "return from a copy": ("mov @sp, r11; push r11; {}; ret", "nop", "pop r11", NotProved, "not shown to return"),
    "interrupts left off": ("push sr; dint; pop {}; ret", "r11", "sr", Refuted, "the caller's interrupt state"),
    "interrupts turned on": ("push sr; {}; nop; pop sr; ret", "eint", "dint", NotProved, "may enable interrupts"),
    "status saved too late": ("{}; pop sr; ret", "dint; push sr", "push sr; dint", Refuted, "caller's interrupt"),
    "CPU turned off": ("push sr; bis #{}, sr; pop sr; ret", 0x10, 1, NotProved, "clock or reserved bits"),
    "secret in sr": ("push sr; and #{}, r15; bis r15, sr; pop sr; ret", 0x13, 3, NotProved, "clock or reserved bits"),
    "flags of sr itself": ("{} #1, sr; ret", "xor", "bic", NotProved, "no settled meaning"),
    "pointer moved and written through": ("mov @r12{}, 2(r12); ret", "+", "", NotProved, "no settled meaning"),
    "pointer moved and added to": ("{} @r13+, r13; ret", "add", "mov", NotProved, "no settled meaning"),
}
CONTROL = {
    "no return": ("nop; {}", "nop", "ret", NotProved, "routine runs off its end"),
    "jump past the return": ("{} 1f; ret; 1:", "clrc; jnc", "clrc; jc", NotProved, "routine runs off its end"),
    "fall into the next routine": (f"nop; {{}}; {HELPER}; ret", "", "ret", NotProved, "routine runs off its end"),
    "helper never returns": (f"call #helper; ret; {HELPER}; {{}}", "nop", "ret", NotProved, "helper runs off its end"),
    "endless jump": ("1: jmp {}; 2: ret", "1b", "2f", NotProved, "it has not returned after 1,000 instructions"),
    "counter misses zero": ("mov #{}, r11; 1: decd r11; jnz 1b; ret", 9, 8, NotProved, "it has not returned after"),
    "recursion": (f"call #{{}}; ret; {HELPER}; ret", "routine", "helper", NotProved, "calls nest more than 32 deep"),
    "mutual recursion": (f"call #helper; ret; {HELPER}; {{}}; ret", "call #routine", "nop", NotProved, "calls nest"),
}
MULTIPLIER = {
    "interrupts as the caller has them": (
        *(f"push sr; {{}}; nop; {PRODUCT}; nop; nop; {UNMASK}", "nop", "dint"),
        *(Refuted, "MPY is used while an interrupt can come"),
    ),
    "straight after dint": (
        *(f"push sr; dint; {{}}; {PRODUCT}; nop; nop; {UNMASK}", "1:", "nop"),
        *(Refuted, "MPY is used while an interrupt can come"),
    ),
    "read after eint": (
        *(f"{MASK}; {PRODUCT}; nop; nop; nop; {{}}; mov &RESLO, r11; {UNMASK}", ENABLE, "nop"),
        *(Refuted, "RESLO is used while an interrupt can come"),
    ),
    "result kept across a window for interrupts": (
        *(f"{MASK}; {PRODUCT}; nop; nop; nop; {{}}; dint; nop; mov &RESLO, r11; {UNMASK}", ENABLE, "nop"),
        *(Refuted, "RESLO is read, but no product has set it"),
    ),
    "early read": (
        *(f"{MASK}; mov #RESLO, r14; {PRODUCT}; {{}}; mov @r14, r11; {UNMASK}", "", "nop"),
        *(Refuted, "RESLO is read before it is ready"),
    ),
    "busy when interrupts return": (
        *(f"{MASK}; pop r11; {PRODUCT}; {{}}; mov r11, sr; ret", "nop", "nop; nop; nop"),
        *(Refuted, "the multiplier is left busy"),
    ),
    "no first operand": (
        f"{MASK}; {{}}; mov r15, &OP2; nop; nop; {UNMASK}",
        "",
        "clr &MPY",
        Refuted,
        "no first operand",
    ),
    "sum onto the caller's result": (
        *(f"{MASK}; mov r15, &{{}}; mov r15, &OP2; nop; nop; {UNMASK}", "MAC", "MPY"),
        *(Refuted, "added to result registers that no product has set"),
    ),
    "result written": (f"{MASK}; clr &{{}}; {UNMASK}", "RESLO", "MPY", Refuted, "RESLO is written, which erratum"),
    "operand read": (f"{MASK}; {PRODUCT}; mov &{{}}, r11; {UNMASK}", "MPY", "RESHI", Refuted, "holds no result"),
    "port changed in place": (f"{MASK}; {{}} r15, &MPY; {UNMASK}", "add", "mov", NotProved, "both read and written"),
    "byte access": (f"{MASK}; {{}} r15, &MPY; {UNMASK}", "mov.b", "mov", NotProved, "MPY is accessed as a byte"),
}
WIDE_MULTIPLIER = {
    "early read of the top word": (
        *(f"{MASK}; {WIDE_PRODUCT}; mov &RES0, r11; {{}}; mov &RES3, r11; {UNMASK}", "nop", "nop; nop"),
        *(Refuted, "RES3 is read before it is ready"),
    ),
    "early write": (
        *(f"{MASK}; {WIDE_PRODUCT}; mov &RES0, r11; {{}}; clr &MPY; {UNMASK}", "nop", "nop; nop"),
        *(Refuted, "MPY is written while the multiplier is busy"),
    ),
    "left waiting for OP2H": (
        *(f"{MASK}; clr &MPY; clr &OP2L; {{}}; mov @r13, 0(r12); mov @r13, 0(r12); {UNMASK}", "nop", "clr &OP2H"),
        *(Refuted, "the multiplier is left busy"),
    ),
    "high half alone": (
        *(f"{MASK}; clr &{{}}; clr &MPY32H; {UNMASK}", "MAC32L", "MPY32L"),
        *(Refuted, "MPY32H is written, but not straight after MPY32L"),
    ),
    "top words of a narrow product": (
        *(f"{MASK}; {PRODUCT}; nop; mov &{{}}, r11; {UNMASK}", "RES2", "RES1"),
        *(Refuted, "RES2 is read, but no product has set it"),
    ),
}
CONTROL_WORD = "&MPY32CTL0"
SAVE, CLEAR = f"push {CONTROL_WORD}", f"clr {CONTROL_WORD}"
USE, LEAVE = f"{PRODUCT}; mov &RESLO, r11; nop", f"pop sr; pop {CONTROL_WORD}; ret"
MAY_BE_SET, NOT_RESTORED = (Refuted, "MPY is written while the mode bits"), (Refuted, "not restore the caller's mode")
MODE_BITS = {
    "not cleared": (f"{SAVE}; {MASK}; {{}}; {USE}; {LEAVE}", "", CLEAR, *MAY_BE_SET),
    **{
        f"{bit:#x} set": (f"{SAVE}; {MASK}; mov #{{}}, {CONTROL_WORD}; {USE}; {LEAVE}", bit, 1, *MAY_BE_SET)
        for bit in (0x4, 0x8, 0x100, 0x200)
    },
    "taken from a secret": (f"{SAVE}; {MASK}; mov {{}}, {CONTROL_WORD}; {USE}; {LEAVE}", "r15", "#0", *MAY_BE_SET),
    "cleared before masking": (f"{SAVE}; {CLEAR}; {MASK}; {{}}; {USE}; {LEAVE}", "", CLEAR, *MAY_BE_SET),
    "cleared straight after dint": (f"{SAVE}; push sr; dint; {{}}; {CLEAR}; {USE}; {LEAVE}", "", "nop", *MAY_BE_SET),
    "not cleared after a window": (
        *(f"{SAVE}; {MASK}; {CLEAR}; {USE}; bis @sp, sr; nop; dint; nop; {{}}; {USE}; {LEAVE}", "", CLEAR),
        *MAY_BE_SET,
    ),
    "not restored": (f"{SAVE}; {MASK}; {CLEAR}; {USE}; pop sr; pop {{}}; ret", "r11", CONTROL_WORD, *NOT_RESTORED),
    "saved too late": (f"{{}}; {MASK}; {CLEAR}; {USE}; {LEAVE}", f"{CLEAR}; {SAVE}", SAVE, *NOT_RESTORED),
    "changed on the stack": (f"{SAVE}; {{}} #4, 0(sp); {MASK}; {CLEAR}; {LEAVE}", "bic", "bit", *NOT_RESTORED),
    "restored while busy": (
        *(f"{SAVE}; {MASK}; {CLEAR}; {WIDE_PRODUCT}; {{}}; mov 2(sp), {CONTROL_WORD}; {LEAVE}", "", "nop; nop; nop"),
        *(Refuted, "MPY32CTL0 is written while the multiplier is busy"),
    ),
}
RULES = SECRECY | MEMORY | CONVENTION | CONTROL | MULTIPLIER


@on_all_chips
@pytest.mark.parametrize("rule", RULES)
def test_a_broken_rule_is_named_and_the_twin_is_accepted(tmp_path, chip, rule):
    assert_only_the_twin_passes(chip, tmp_path, *RULES[rule])


@pytest.mark.parametrize("rule", WIDE_MULTIPLIER)
def test_a_broken_rule_of_the_wide_multiplier_is_named_and_the_twin_is_accepted(tmp_path, rule):
    assert_only_the_twin_passes(replace(CPUXV2, needs_clear_modes=True), tmp_path, *WIDE_MULTIPLIER[rule])


@pytest.mark.parametrize("rule", MODE_BITS)
def test_a_broken_rule_of_the_mode_bits_is_named_and_the_twin_is_accepted(tmp_path, rule):
    assert_only_the_twin_passes(CPUXV2, tmp_path, *MODE_BITS[rule])


@pytest.mark.parametrize(
    ("region", "template"),
    [
        ("table", "and #{}, r15; mov table(r15), r11; ret"),
        ("the frame", "push r4; push r5; and #{}, r15; add sp, r15; mov @r15, r11; add #4, sp; ret"),
    ],
)
def test_secret_data_picks_an_address_only_where_tables_are_allowed(tmp_path, region, template):
    assert run(build(CPUXV2, tmp_path, template.format(0)), tables=False) == {"routine"}
    code = build(CPUXV2, tmp_path, template.format(2))
    assert run(code, tables=True) == {"routine"}
    with pytest.raises(Leak, match=f"secret data picks an address in {region}"):
        run(code, tables=False)


def test_a_safe_routine_is_accepted_with_its_helper(tmp_path):
    safety = Safety(build(CPUXV2, tmp_path, f"call #helper; ret; {HELPER}; mov @r13, 0(r12); ret"), "routine")
    assert safety.verdict_without_signature().outcome is Outcome.SAFE and safety.reached == {"routine", "helper"}


def test_the_line_in_the_helper_that_breaks_a_rule_is_named(tmp_path):
    code = build(CPUXV2, tmp_path, f"call #helper; ret; {HELPER}; tst 0(r13); jz 1f; 1: ret")
    verdict = Safety(code, "routine").verdict_without_signature()
    assert verdict.outcome is Outcome.NOT_PROVED
    line = 1 + (tmp_path / "a.S").read_text().splitlines().index(" jz 1f")
    assert verdict.detail.startswith(f"with no signature to go by, a.S:{line}: a branch depends on secret data")
