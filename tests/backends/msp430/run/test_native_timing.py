"""TI's cycle tables, row by row, through assembled code. A figure is one for all cores, or (classic, CPUX, CPUXv2)."""

from collections.abc import Iterator

import pytest

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.run.cpu import OPERANDS, RETURN_ADDRESS
from fieldgen.backends.msp430.run.native import NativeCpu
from tests.backends.msp430.run.snippets import CLASSIC, CPUX, CPUXV2, INITIAL_SP, C, N, V, Z, assemble, call

Figure = int | tuple[int | None, int, int]
Rows = Iterator[tuple[str, Figure]]

CHIPS = (CLASSIC, CPUX, CPUXV2)
CELL = OPERANDS.start + 16

# Each source yields RETURN_ADDRESS, so that it can be branched to. r5 points at CELL.
REGISTER, INDIRECT, INCREMENT, IMMEDIATE = "r4", "@r5", "@r5+", f"#{RETURN_ADDRESS}"
INDEXED, SYMBOLIC, ABSOLUTE = "4(r5)", f"zero+{CELL}", f"&{CELL}"
ADDRESSED = (INDEXED, SYMBOLIC, ABSOLUTE)
CONSTANTS = ("#0", "#1", "#2", "#4", "#8", "#-1")

ONE_WAY = ("mov", "bit", "cmp")
READ_AND_WRITE = ("add", "addc", "sub", "subc", "dadd", "bic", "bis", "xor", "and")
IN_PLACE = ("rra", "rrc", "swpb", "sxt")


def two_operands() -> Rows:
    for sources, to_register, to_memory, one_way_on_x in (
        ((REGISTER, *CONSTANTS), 1, 4, 3),
        ((INDIRECT, INCREMENT, "#99"), 2, 5, 4),
        (ADDRESSED, 3, 6, 5),
    ):
        for name in ONE_WAY + READ_AND_WRITE:
            on_x = one_way_on_x if name in ONE_WAY else to_memory
            for start in (f"{name}.{size} {source}" for size in "bw" for source in sources):
                yield f"{start}, r6", to_register
                yield from ((f"{start}, {place}", (to_memory, on_x, on_x)) for place in ADDRESSED)


def branches() -> Rows:
    yield f"br {REGISTER}", (2, 2, 3)
    yield f"br {INDIRECT}", (2, 3, 4)
    yield f"br {INCREMENT}", (3, 3, 4)
    yield f"br {IMMEDIATE}", 3
    yield from ((f"br {source}", (3, 4, 5)) for source in ADDRESSED)
    yield "ret", (3, 3, 4)
    yield "reti", (5, 3, 5)
    yield from ((f"{name} 1f; 1:", 2) for name in ("jne", "jeq", "jnc", "jc", "jn", "jge", "jl", "jmp"))


def one_operand() -> Rows:
    table: list[tuple[str, int | None, Figure, Figure]] = [
        (REGISTER, 1, 3, (4, 3, 4)),
        (INDIRECT, 3, (4, 3, 3), 4),
        (INCREMENT, 3, (5, 3, 3), (5, 4, 4)),
        (IMMEDIATE, None, (4, 3, 3), (5, 4, 4)),
        (INDEXED, 4, (5, 4, 4), (5, 4, 5)),
        (SYMBOLIC, 4, (5, 4, 4), (5, 4, 5)),
        (ABSOLUTE, 4, (5, 4, 4), (5, 4, 6)),
    ]
    for operand, in_place, push, to_call in table:
        if in_place:
            yield from ((f"{name} {operand}", in_place) for name in (*IN_PLACE, "rra.b", "rrc.b"))
        yield f"push {operand}", push
        yield f"call {operand}", to_call
    yield from ((f"push.{size} {constant}", 3) for size in "bw" for constant in ("#0", "#1", "#2", "#-1"))
    yield "push #4", (4, 3, 3)  # erratum CPU4: on the classic core the assembler must use the long form


def emulated() -> Rows:
    yield from ((code, 1) for code in ("nop", "clr r6", "rla r6", "adc r6", "clrc"))
    yield "pop r6", 2
    yield f"clr {ABSOLUTE}", (4, 3, 3)


def on_x(cpux: int, cpuxv2: int | None = None) -> Figure:
    return None, cpux, cpuxv2 or cpux


def multiples() -> Rows:
    for n in range(1, 5):
        yield from ((f"{name}.{size} #{n}, r6", on_x(n)) for name in ("rlam", "rram", "rrum", "rrcm") for size in "wa")
    for n in range(1, 13):
        yield from ((f"{name}.w #{n}, r15", on_x(2 + n)) for name in ("pushm", "popm"))
        yield from ((f"{name}.a #{n}, r15", on_x(2 + 2 * n)) for name in ("pushm", "popm"))
    for n in range(2, 17):
        yield from ((f"rpt #{n} {{ {code}", on_x(n + 1)) for code in ("rrax.w r6", "rrux.a r6", "addx.a r4, r6"))
    yield "rpt r7 { rrax.w r6", on_x(1 + 6)  # r7 is 0x25, of which the low four bits count


def address_instructions() -> Rows:
    yield from ((f"{name} r4, r6", on_x(1)) for name in ("mova", "adda", "suba", "cmpa"))
    yield "mova #99, r6", on_x(2)
    yield from ((f"{name} #99, r6", on_x(3)) for name in ("adda", "suba", "cmpa"))
    yield from ((f"mova {source}, r6", on_x(3)) for source in (INDIRECT, INCREMENT))
    for place in (INDEXED, ABSOLUTE):
        yield from ((f"mova {place}, r6", on_x(4)), (f"mova r6, {place}", on_x(4)))
    yield "reta", on_x(4, 5)
    yield from ((f"calla {source}", on_x(4, 5)) for source in (REGISTER, IMMEDIATE))
    yield from ((f"calla {source}", on_x(5, 6)) for source in (INDIRECT, INCREMENT))
    yield f"calla {INDEXED}", on_x(6, 5)
    yield "calla 4(sp)", on_x(7, 6)
    yield f"calla {ABSOLUTE}", on_x(6, 7)


def extended() -> Rows:
    for sources, word_to_register, word_to_memory, address_to_register, address_to_memory in (
        ((REGISTER, "#1"), 2, 5, 2, 7),
        ((INDIRECT, INCREMENT), 3, 6, 4, 9),
        (("#99",), 3, 6, 3, 8),
        ((INDEXED, ABSOLUTE), 4, 7, 5, 10),
    ):
        for name, source in ((name, source) for name in ONE_WAY + READ_AND_WRITE for source in sources):
            saving = name in ONE_WAY
            for size in "bw":
                yield f"{name}x.{size} {source}, r6", on_x(word_to_register)
                yield f"{name}x.{size} {source}, {ABSOLUTE}", on_x(word_to_memory - saving)
            yield f"{name}x.a {source}, r6", on_x(address_to_register)
            yield f"{name}x.a {source}, {INDEXED}", on_x(address_to_memory - 2 * saving)
    for operand, word, address, push_word, push_address in (
        (REGISTER, 2, 2, 4, 5),
        (INDIRECT, 4, 6, 4, 6),
        (ABSOLUTE, 5, 7, 5, 7),
    ):
        for name in IN_PLACE:
            yield from ((f"{name}x.w {operand}", on_x(word)), (f"{name}x.a {operand}", on_x(address)))
        yield from ((f"pushx.w {operand}", on_x(push_word)), (f"pushx.a {operand}", on_x(push_address)))


TABLES = {
    table.__name__: dict(table())
    for table in (two_operands, branches, one_operand, emulated, multiples, address_instructions, extended)
}


def rows_for(chip: Chip, table: str) -> dict[str, int]:
    figures = {code: f if isinstance(f, int) else f[CHIPS.index(chip)] for code, f in TABLES[table].items()}
    return {code: cycles for code, cycles in figures.items() if cycles is not None}


def measure(cpu: NativeCpu, flags: int, symbol: str, code: str) -> int:
    target = RETURN_ADDRESS.to_bytes(4, "little")
    sp = INITIAL_SP - 48
    cpu.write(CELL, target * 2)
    cpu.write(sp, bytes(2) + target if code == "reti" else target * 12)
    run = call(cpu, symbol, r1=sp, r2=flags, r4=RETURN_ADDRESS, r5=CELL, r7=0x25)
    assert run.instructions <= 2
    return run.cycles - 3 * (run.instructions - 1)  # less the closing branch, if it was reached: a row of its own


@pytest.mark.parametrize(
    ("chip", "table"),
    [
        pytest.param(chip, name, id=f"{chip.core.name}-{name}")
        for chip in CHIPS
        for name in TABLES
        if rows_for(chip, name)
    ],
)
def test_cycles(chip: Chip, table: str) -> None:
    expected = rows_for(chip, table)
    symbols = {code: f"row{number}" for number, code in enumerate(expected)}
    cpu = NativeCpu(chip, assemble(chip, {symbol: f"{code}; br {IMMEDIATE}" for code, symbol in symbols.items()}))
    for flags in (0, N, C | Z | N | V):  # every jump is seen both taken and not
        assert {code: measure(cpu, flags, symbol, code) for code, symbol in symbols.items()} == expected
