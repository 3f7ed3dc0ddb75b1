"""The prover's processor against the native simulator, which shares no table with it.

One text goes through the real assembler and through the parser. It runs once on symbolic inputs, and the terms that
come out must give, on every row of numbers, what the simulator computes from that row.
"""

import struct
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from fieldgen.backends.msp430 import isa, multiplier, parsing
from fieldgen.backends.msp430.abi import LARGE_EABI
from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.parsed import ParsedCode
from fieldgen.backends.msp430.parts import Core
from fieldgen.backends.msp430.run.cpu import memory_map
from fieldgen.backends.msp430.run.interpreter import Interpreter
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.msp430.run.toolchain import Toolchain
from fieldgen.backends.msp430.symbolic import Processor
from fieldgen.backends.shared.image import Image
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Input, Pool, cone
from fieldgen.proof.execution import run_with_room
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import Leak, Refuted
from fieldgen.support.errors import MachineFault
from tests.backends.msp430.run.snippets import CPUX, CPUXV2, GIE, C, N, V, Z

# The mode bits have tests of their own, so the other bodies need not clear and restore them.
on_all_chips = pytest.mark.parametrize("chip", [replace(c, needs_clear_modes=True) for c in CHIPS.values()], ids=CHIPS)

# A body gets the flags from r11 and leaves them there. It may change r12 to r15, and r15 points to word 1 of a buffer.
ROUTINE = ".global {name}; {name}:; push sr; mov r11, sr; {body}; mov sr, r11; pop sr; ret"
SHARED = (
    ".type leaf, @function; leaf:; addc r13, r12; ret; "
    ".type outer, @function; outer:; push r12; call #leaf; xor @sp+, r12; call #leaf; ret; "
    ".section .rodata; .balign 2; table:; .word 0x80ff, 0, -1, 0x1234"
)
BUFFER_WORDS = 6
BUFFER = struct.Struct(f"<{BUFFER_WORDS}H")
FOLLOWED = C | Z | GIE
R14 = 11  # its place in an outcome
EDGES = (0, 1, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF)


def make_rows():
    """Each has the flags, r4 to r14 and the buffer. The first ones give every pair of edges to odd and even places."""
    random = Random(1)
    flags = [sum(bits) for bits in product((0, C), (0, Z), (0, GIE))]
    rows = [
        (random.choice(flags) & ~C | carry, [even, odd] * 5 + [even], [even, odd] * (BUFFER_WORDS // 2))
        for even, odd, carry in product(EDGES, EDGES, (0, C))
    ]
    for edge_share in (0, 0.5, 0.9) * 10:
        words = [random.choice(EDGES) if random.random() < edge_share else random.getrandbits(16) for _ in range(17)]
        rows.append((random.choice(flags), words[:11], words[11:]))
    return rows


ROWS = make_rows()


def parse_bodies(chip, directory, bodies):
    """A semicolon separates statements. The routines are named by position."""
    ports = [f".equ {port.name}, {address}" for address, port in multiplier.ports_by_address(chip).items()]
    routines = [ROUTINE.format(name=f"case{index}", body=body) for index, body in enumerate(bodies)]
    path = directory / "cases.S"
    text = ";".join([*ports, ".text", ".balign 2", *routines, SHARED, ""])
    if chip.abi.is_large:
        text = text.replace("; ret;", "; reta;").replace("call #", "calla #")
    path.write_text(text.replace(";", "\n"))
    return path, parsing.parse(chip, [path])


class Bench:
    """Some bodies, built both ways. An outcome is the cycles, r4 to r15 and the buffer, or else a jump's decision."""

    def __init__(self, chip, directory, bodies, rows=ROWS):
        self.rows = rows
        self.names = {body: f"case{index}" for index, body in enumerate(bodies)}
        path, assembly = parse_bodies(chip, directory, bodies)
        assert not assembly.faults
        self.code = ParsedCode(chip, assembly)
        toolchain = Toolchain(chip, directory)
        image = Image.load(toolchain.link([toolchain.compile(path)], "case0"))
        self.cpu = NativeCpu(chip, image)
        memory = memory_map(chip)
        self.buffer, self.sp, self.mask = memory.operands.start, memory.stack.stop - 4, isa.WORD_MASK
        if chip.abi.is_large:
            self.mask = isa.ADDRESS_MASK
        self.cpu.write(self.sp, memory.return_address.to_bytes(4, "little"))
        self.addresses = {name: span.start for name, span in image.symbols.items()}
        self.addresses |= {"the buffer": self.buffer, "the frame": self.sp + chip.abi.pointer_bytes}

    def native(self, body):
        outcomes = []
        for flags, words, buffer in self.rows:
            self.cpu.write(self.buffer, BUFFER.pack(*buffer))
            given = [0, self.sp, 0, 0, *words[:7], flags, *words[8:], self.buffer + 2]
            run = self.cpu.run(self.names[body], given)
            registers = [value & self.mask for value in run.registers[4:]]  # on the MSP430X, SXT fills 20 bits
            registers[11 - 4] &= FOLLOWED
            outcomes.append((run.cycles, *registers, *BUFFER.unpack(self.cpu.read(self.buffer, BUFFER.size))))
        return outcomes

    def symbolic(self, body, *, n_and_v=0, decision=False):
        def run(world):
            processor = Processor(self.code.chip, self.code.assembly, world, callers_status=GIE)
            buffer = world.memory.add("the buffer", range(BUFFER.size), 2, writable=True)
            flags = {flag: world.memory.unknown(1) for flag in (C, Z, GIE)}
            inputs = [*flags.values(), *map(processor.registers.get, isa.REGISTERS[4:15])]
            inputs += world.memory.read_all(buffer.address, BUFFER_WORDS, 2)
            processor.registers[isa.REGISTERS[11]] = sum(flag * bit for flag, bit in flags.items())
            processor.registers[isa.REGISTERS[15]] = buffer.address + 2
            try:
                processor.call(self.names[body], Function("any", {}, ""), [])
            except Leak as leak:
                if decision:
                    return world, inputs, [leak.value]
                raise
            processor.registers[isa.REGISTERS[11]] &= FOLLOWED
            outputs = [processor.cycles, *map(processor.registers.get, isa.REGISTERS[4:])]
            outputs += world.memory.read_all(buffer.address, BUFFER_WORDS, 2)
            return world, inputs, world.jumps if decision else outputs

        world, inputs, outputs = run_with_room(self.code, Pool(), run, tables=True)
        terms = cone(outputs)
        fixed = {place: self.addresses[region.name] // 2 for place, region in world.memory.regions.items()}
        open_inputs = [term for term in terms if isinstance(term, Input) and term not in {*inputs, *fixed}]
        assert all(term.high == 1 for term in open_inputs), f"{body}: more than N and V is unknown"
        fixed |= {term: n_and_v >> index & 1 for index, term in enumerate(open_inputs)}
        rows = [
            fixed | dict(zip(inputs, [flags & C, flags // Z & 1, flags // GIE, *words, *buffer], strict=True))
            for flags, words, buffer in self.rows
        ]
        samples = Samples(rows, Random(2))
        for term in terms:
            assert term.low <= min(samples[term]) and max(samples[term]) <= term.high, f"{body}: a range is too narrow"
        return list(zip(*(samples[output] for output in outputs), strict=True))

    def assert_agrees(self, body):
        for row, symbolic, native in zip(self.rows, self.symbolic(body), self.native(body), strict=True):
            assert symbolic == native, f"`{body}` on {row}"


def assert_all_agree(chip, directory, bodies):
    bench = Bench(chip, directory, bodies)
    for body in bodies:
        bench.assert_agrees(body)


TWO_OPERANDS = ("mov", "add", "addc", "sub", "subc", "cmp", "bit", "bic", "bis", "xor", "and")
ONE_OPERAND = ("rrc", "rra", "swpb", "sxt")
ALIASES = ("clr", "adc", "sbc", "inv", "inc", "incd", "dec", "decd", "tst", "rla", "rlc")
BYTE_TWO_OPERANDS = ("mov.b", "add.b", "xor.b")
BYTE_ALIASES = ("clr.b", "inv.b", "inc.b", "incd.b", "rla.b")
JUMPS = ("jmp", "jeq", "jz", "jne", "jnz", "jc", "jhs", "jnc", "jlo")

GENERATED = ("#0", "#1", "#2", "#4", "#8", "#-1")
WORD_CONSTANTS = (*GENERATED, "#0xff", "#0xff00", "#0x8000", "#0x7fff", "#0x5a3c")
WORD_SOURCES = ("r13", "r5", "sp", "sr", "#table", "@r15", "@r15+", "0(r15)", "4(r15)", *WORD_CONSTANTS)
BYTE_SOURCES = ("r13", "@r15", "@r15+", "0(r15)", "1(r15)", "4(r15)", *GENERATED, "#0x7f", "#0xff", "#-128")
MASKED = "dint; nop"


def on_the_stack(statement):
    return f"push r12; push r13; {statement}; pop r13; pop r12"


def two_operand_forms(mnemonic):
    byte = mnemonic.endswith(".b")
    sources = BYTE_SOURCES if byte else WORD_SOURCES
    # A pointer that moves on may not address the destination too, so that is r14.
    for source, destination in product(sources, ("r12", "2(r14)", "-1(r14)") if byte else ("r12", "-2(r14)")):
        yield f"mov r15, r14; {mnemonic} {source}, {destination}"
    for operands in ("r12, r12", "r12, @r15", "r12, 0(r15)", "2(r15), 2(r15)", "@r15, r15", "r15, 2(r15)"):
        yield f"{mnemonic} {operands}"
    for operands in ("@sp, r14", "2(sp), r14", "r14, 0(sp)", "@sp, 2(sp)", *["r14, 1(sp)", "3(sp), r14"] * byte):
        yield on_the_stack(f"{mnemonic} {operands}")
    index = f"bic #{0xFFF8 if byte else 0xFFF9}, r13"
    for destination in ("r12", "2(r15)"):
        yield f"{index}; {mnemonic} table(r13), {destination}"
        yield f"mov #2, r13; {mnemonic} table(r13), {destination}"
        if not byte:
            yield f"push r13; {mnemonic} @sp+, {destination}"
            yield f"{MASKED}; mov r13, &MPY; mov r5, &OP2; {mnemonic} &RESLO, {destination}"
    if mnemonic in ("cmp", "bit"):
        yield f"{index}; {mnemonic} r12, table(r13)"


def one_operand_forms(mnemonic):
    destinations = ["r12", "2(r15)", "-2(r15)"]
    destinations += ["@r15", "0(r15)"] * (mnemonic not in ONE_OPERAND) + ["3(r15)"] * mnemonic.endswith(".b")
    yield from (f"{mnemonic} {destination}" for destination in destinations)
    yield on_the_stack(f"{mnemonic} 2(sp)")


def multiple_forms():
    for highest in range(4, 16):
        for count in range(1, highest - 2):
            registers = [f"r{highest - index}" for index in range(count)]
            pushes, pops = [f"push {r}" for r in registers], [f"pop {r}" for r in reversed(registers)]
            changes = [f"swpb {r}" for r in registers]
            yield "; ".join([f"pushm #{count}, r{highest}", *changes, *pops])
            yield "; ".join([*pushes, *changes, f"popm #{count}, r{highest}"])
    yield "pushm.w #2, r13; popm.w #2, r14"


STACK_AND_CALLS = (
    "nop",
    "push r5; pop r12",
    "push r12; push.w r13; pop r12; pop.w r13",
    "push r12; pop 2(r15)",
    "push r12; pop @r15",
    "push r4; mov r12, r4; add r4, r13; pop r4",
    "mov @r15+, r15",
    "mov.b @r15+, r15",
    "sub #6, sp; mov r12, 4(sp); mov r13, 0(sp); mov sp, r14; add 4(r14), 0(r14); pop r12; add #4, sp",
    "decd sp; mov r13, 0(sp); mov @sp, r12; incd sp",
    "add #-10, sp; sub #-10, sp",
    "mov sp, r14; push r12; push r13; mov r14, sp",
    "cmp r12, sp",
    "bit #1, sp",
    "push r12; push r13; and #2, r14; add sp, r14; mov @r14, r14; add #4, sp",
    "mov #table, r14; and #6, r13; add r13, r14; mov @r14, r12",
    "mov #table, r14; mov @r14+, r12; mov.b @r14+, r13; mov.b @r14, r14",
    "call #leaf",
    "call #outer",
    "mov #3, r14; 1: call #leaf; dec r14; jnz 1b",
    "mov #3, r14; 1: add @r15+, r12; dec r14; jeq 2f; jmp 1b; 2: adc r12",
)
STATUS_BITS = (*range(16), V, V | N | FOLLOWED)
ONLY_FLAGS = f"bic #{0xFFFF ^ FOLLOWED}"
STATUS = (
    *("clrc", "dint", "clr sr", "mov sr, sr", "push sr; pop r12", "mov sr, 2(r15)"),
    *(f"{mnemonic} #{bits}, sr" for mnemonic in ("mov", "bic") for bits in STATUS_BITS),
    *(f"{ONLY_FLAGS}, 0(r15); mov {source}, sr" for source in ("@r15", "@r15+")),
    f"{ONLY_FLAGS}, r12; mov r12, sr",
    "add r13, r12; push sr; sub r14, r13; pop sr; addc r12, r14",
    "cmp r13, r12; mov sr, r14; and #2, r14; rra r14; dec r14",
)
FAMILIES = {
    "two operands": [form for mnemonic in TWO_OPERANDS for form in two_operand_forms(mnemonic)],
    "one operand": [form for mnemonic in ONE_OPERAND + ALIASES for form in one_operand_forms(mnemonic)],
    "bytes": [
        *(form for mnemonic in BYTE_TWO_OPERANDS for form in two_operand_forms(mnemonic)),
        *(form for mnemonic in BYTE_ALIASES for form in one_operand_forms(mnemonic)),
    ],
    "stack and calls": STACK_AND_CALLS,
    "status register": STATUS,
    "setting status bits": ("setc", "eint", *(f"bis #{bits}, sr" for bits in STATUS_BITS)),
    "status bits from a register": (f"{ONLY_FLAGS}, r12; bis r12, sr", "bic r12, sr"),
}


@on_all_chips
@pytest.mark.parametrize("family", FAMILIES)
def test_each_instruction_agrees_in_each_addressing_mode(tmp_path, chip, family):
    assert_all_agree(chip, tmp_path, FAMILIES[family])


@pytest.mark.parametrize("chip", [CPUX, CPUXV2], ids=["msp430x", "msp430x-mpy32"])
def test_pushm_and_popm_agree_on_every_run_of_registers(tmp_path, chip):
    assert_all_agree(chip, tmp_path, list(multiple_forms()))


ADDRESS_FORMS = (
    *(
        f"{mnemonic} {source}, r12"
        for mnemonic in ("mova", "adda", "suba", "cmpa")
        for source in ("r13", "r12", "#0", "#2", "#0x1234", "#0x7fff")
    ),
    *("mov r13, r12", "add r13, r12", "mov.b r13, r12", "swpb r12", "rra r12", "mov @r15+, r12"),
    "sxt r12; mov r12, r12",  # the prover leaves open what SXT does to the top four bits
    "mova r15, r14; adda #4, r14; mov @r14, r12; mov r13, 2(r14)",
    "mova #table, r14; mov 6(r14), r12",
    "suba #4, sp; mova r12, 0(sp); mova @sp, r13; mova 0(sp), r14; adda #4, sp",
    "pushm.a #3, r14; swpb r12; clr r13; popm.a #3, r14",
    "pushm.a #2, r13; popm.a #2, r14",
    "pushm.w #2, r13; popm.w #2, r13",
    "calla #leaf",
    "calla #outer",
)


@pytest.mark.parametrize("chip", [CPUX, CPUXV2], ids=["msp430x", "msp430x-mpy32"])
def test_instructions_on_20_bits_agree(tmp_path, chip):
    random = Random(3)
    rows = [(flags, [w | random.choice((0, 1, 8, 15)) << 16 for w in words], buffer) for flags, words, buffer in ROWS]
    bench = Bench(replace(chip, abi=LARGE_EABI), tmp_path, ADDRESS_FORMS, rows)
    for body in ADDRESS_FORMS:
        bench.assert_agrees(body)


def test_every_mnemonic_that_the_parser_accepts_is_compared(tmp_path):
    tables = parsing._OPERATIONS, parsing._SYNONYMS, parsing._WITH_SOURCE, parsing._WITH_ITSELF
    known = set(parsing._WITHOUT_OPERANDS).union(*tables)
    probes = list(product(known, ("r12", "r13, r12")))
    _, assembly = parse_bodies(CPUXV2, tmp_path, [f"{mnemonic}.b {operands}" for mnemonic, operands in probes])
    known |= {f"{mnemonic}.b" for at, (mnemonic, _) in enumerate(probes) if not assembly.routines[f"case{at}"].fault}

    bodies = [*(body for family in FAMILIES.values() for body in family), *multiple_forms(), *ADDRESS_FORMS, "reta"]
    written = {statement.split()[0] for body in [*bodies, ROUTINE] for statement in body.split(";")}
    assert "mov.b" in known and known - written - set(JUMPS) == set()

    _, assembly = parse_bodies(CPUXV2, tmp_path, FAMILIES["two operands"])
    code = [instruction for listing in assembly.routines.values() for instruction in listing.code]
    for operation in parsing._OPERATIONS.values():
        if operation.format is isa.Format.DOUBLE:
            assert {i.source.mode for i in code if i.operation is operation} == set(isa.Mode), operation.mnemonic


@on_all_chips
def test_n_and_v_are_left_open_when_sr_is_read(tmp_path, chip):
    body = "add r13, r12; mov sr, r14"
    bench = Bench(chip, tmp_path, [body])
    native = bench.native(body)
    assert {outcome[R14] & (N | V) for outcome in native} == {0, N, V, N | V}
    possible = zip(*(bench.symbolic(body, n_and_v=bits) for bits in range(4)), strict=True)
    assert all(outcome in choices for outcome, choices in zip(native, possible, strict=True))


# The simplifier has to find the flags of the last ones, though their operands are symbolic.
PUBLIC_FLAGS = (
    *(f"mov #{flags}, sr" for flags in (0, C, Z, C | Z)),
    *(f"mov #{x}, r12; {mnemonic} #2, r12" for mnemonic in ("cmp", "add", "bit") for x in (1, 2, 3, 0xFFFE)),
    *("cmp r12, r12", "xor r12, r12", "and #0, r12", "mov.b r12, r12; inc r12", "clrc; rrc r12; rla r12; bit #1, r12"),
)
SECRET_FLAGS = (
    "nop",
    *(f"{mnemonic} r13, r12" for mnemonic in (*TWO_OPERANDS, *BYTE_TWO_OPERANDS)),
    *(f"{mnemonic} r12" for mnemonic in ONE_OPERAND),
)


@on_all_chips
def test_jumps_on_public_flags_agree(tmp_path, chip):
    bodies = [f"{flags}; {jump} 1f; swpb r14; 1:" for flags, jump in product(PUBLIC_FLAGS, JUMPS)]
    assert_all_agree(chip, tmp_path, bodies)


@on_all_chips
def test_the_term_for_a_jump_on_secret_flags_is_the_simulators_decision(tmp_path, chip):
    bodies = [f"{flags}; mov #1, r14; {jump} 1f; clr r14; 1:" for flags, jump in product(SECRET_FLAGS, JUMPS)]
    bench = Bench(chip, tmp_path, bodies)
    for body in bodies:
        assert bench.symbolic(body, decision=True) == [(outcome[R14],) for outcome in bench.native(body)], body


def random_statement(random):
    """Few places, so that results feed each other, and many of the masks and shifts that the simplifier knows."""
    register, other = random.choices(("r12", "r13", "r14"), k=2)
    word = random.choice((register, register, register, "0(r15)", "2(r15)"))
    byte = random.choice((register, register, f"{random.randrange(4)}(r15)"))
    constant = random.choice((*WORD_CONSTANTS, f"#{random.getrandbits(16)}", f"#{(1 << random.randrange(16)) - 1}"))
    return random.choice(
        (
            f"{random.choice(TWO_OPERANDS)} {other}, {word}",
            f"{random.choice(TWO_OPERANDS)} {random.choice((other, '@r15', '2(r15)'))}, {word}",
            f"{random.choice(TWO_OPERANDS)} {constant}, {word}",
            f"{random.choice(('and', 'bic', 'bis', 'xor'))} {constant}, {register}",
            f"{random.choice(ONE_OPERAND)} {random.choice((register, '2(r15)'))}",
            f"{random.choice(ALIASES)} {word}",
            f"{random.choice(BYTE_TWO_OPERANDS)} {random.choice((other, '@r15', '1(r15)', '#0x81'))}, {byte}",
            f"subc {register}, {register}",
            random.choice(("clrc", "tst r4", f"mov sr, {register}; and #3, {register}", f"push {other}; pop {word}")),
        )
    )


def random_sequences(seed, count):
    random = Random(seed)
    return ["; ".join(random_statement(random) for _ in range(random.randint(2, 12))) for _ in range(count)]


@on_all_chips
def test_random_sequences_agree(tmp_path, chip):
    assert_all_agree(chip, tmp_path, random_sequences(chip.part, 400))


@on_all_chips
def test_the_interpreter_agrees_on_random_sequences_before_and_after_it_compiles_them(tmp_path, chip):
    bodies = [*random_sequences(chip.part, 100), *(body for body in STACK_AND_CALLS if "table" not in body)]
    bench = Bench(chip, tmp_path, bodies, ROWS[::8])
    native = [bench.native(body) for body in bodies]
    return_address = bench.cpu.read(bench.sp, 4)
    bench.cpu = Interpreter(chip, bench.code.assembly.routines, {})
    bench.cpu.compiles_after = len(bench.rows) // 2
    bench.cpu.write(bench.sp, return_address)
    for body, outcomes in zip(bodies, native, strict=True):
        assert bench.native(body) == outcomes, body


FIRST_OPERANDS = {
    16: {"mov r12, &MPY": "mov r12, &MAC"},
    32: {
        "mov r12, &MPY": "mov r12, &MAC",
        "mov r12, &MPY32L": "mov r12, &MAC32L",
        "mov r12, &MPY32L; mov r4, &MPY32H": "mov r12, &MAC32L; mov r4, &MAC32H",
    },
}
SECOND_OPERANDS = {16: ["mov r13, &OP2"], 32: ["mov r13, &OP2", "mov r13, &OP2L; mov r5, &OP2H"]}


def nops(count):
    return "; ".join(["nop"] * count)


SETTLE = nops(11)


def products(chip):
    """Each way to start one, with the registers that then hold its result. A sum starts from the widest product."""
    firsts, seconds = FIRST_OPERANDS[chip.multiplier_bits], SECOND_OPERANDS[chip.multiplier_bits]
    widest = f"{list(firsts)[-1]}; {seconds[-1]}; {SETTLE}"
    for (plain, accumulating), second in product(firsts.items(), seconds):
        results = ["RESLO", "RESHI", "SUMEXT"] + ["RES0", "RES1"] * (chip.multiplier_bits == 32)
        results += ["RES2", "RES3"] * ("32H" in plain or "OP2H" in second)
        yield f"{MASKED}; {plain}; {second}", results
        yield f"{MASKED}; {widest}; {accumulating}; {second}", results


@on_all_chips
def test_each_multiplier_mode_agrees(tmp_path, chip):
    bodies = [
        f"{start}; {SETTLE}; {again}; mov &{result}, r14"
        for start, results in products(chip)
        for result in results
        for again in ("", f"{start[start.rindex('mov r13') :]}; {SETTLE}")  # the first operand serves again
    ]
    for source in WORD_SOURCES:
        for first, second in ((source, "r12"), ("r12", source)):
            bodies.append(f"{MASKED}; mov {first}, &MPY; mov {second}, &OP2; mov &RESLO, r12; mov &RESHI, 2(r15)")
    bodies += [f"{MASKED}; mov #MPY, r14; mov r12, 0(r14); mov r13, 8(r14); mov 10(r14), r12; mov 12(r14), r13"]
    assert_all_agree(chip, tmp_path, bodies)
    unused = [p.name for p in multiplier.ports_by_address(chip).values() if not any(p.name in b for b in bodies)]
    assert unused == ["MPY32CTL0"] * (chip.multiplier_bits == 32)


@pytest.mark.parametrize("core", Core)
def test_saving_clearing_and_restoring_the_mode_bits_agrees(tmp_path, core):
    product = "mov r12, &MPY; mov r13, &OP2; mov &RESLO, r14; nop"
    body = f"push &MPY32CTL0; {MASKED}; clr &MPY32CTL0; {product}; pop &MPY32CTL0"
    assert_all_agree(replace(CPUXV2, core=core), tmp_path, [body])


@on_all_chips
def test_an_access_is_accepted_at_just_the_delays_that_the_simulator_allows(tmp_path, chip):
    cases = []
    for start, results in products(chip):
        accesses = [("", f"mov {source}, &{port}") for source in ("r12", "@r15") for port in ("MPY", "OP2")]
        accesses += [("", f"mov &{result}, r14") for result in results]
        accesses += [(f"mov #{result}, r14", "mov @r14+, r12") for result in results]
        gaps = {start.replace("; mov r5, &OP2H", f"; {nops(gap)}; mov r5, &OP2H") for gap in (0, 1, 3)}
        cases += [(f"{pointer}; {begun}", access) for begun in sorted(gaps) for pointer, access in accesses]

    verdicts = Counter()
    for at in range(0, len(cases), 60):  # so many fit in the address space
        groups = [
            [f"{start}; {nops(delay)}; {access}; {nops(4)}" for delay in range(7)]
            for start, access in cases[at : at + 60]
        ]
        bench = Bench(chip, tmp_path, [body for group in groups for body in group], ROWS[-2:])
        for group in groups:
            for body in group:
                try:
                    bench.assert_agrees(body)
                    verdict = "timely"
                except Refuted as fault:
                    assert "before it is ready" in str(fault) or "while the multiplier is busy" in str(fault), body
                    with pytest.raises(MachineFault, match="early"):
                        bench.native(body)
                    verdict = "early"
                verdicts[verdict] += 1
            assert verdict == "timely", f"no delay is enough for `{body}`"
    assert verdicts["early"]


@on_all_chips
def test_any_random_use_of_the_multiplier_that_is_accepted_agrees(tmp_path, chip):
    random = Random(chip.part)
    ports = multiplier.ports_by_address(chip).values()
    steps = [f"add &{port.name}, r14; mov r14, r12" for port in ports if port in multiplier.RESULT_INDEX]
    firsts = FIRST_OPERANDS[chip.multiplier_bits]
    steps += [*firsts, *firsts.values(), *SECOND_OPERANDS[chip.multiplier_bits] * 2]
    steps += [f"mov @r15, &{random.choice(list(ports)).name}", f"mov #{GIE}, sr; {MASKED}"]
    starts = [start for start, _ in products(chip)]
    bodies = [
        "; ".join([random.choice(starts), *(f"{nops(random.randrange(7))}; {s}" for s in random.choices(steps, k=4))])
        + f"; {SETTLE}; xor &RESHI, r13"
        for _ in range(200)
    ]
    bench, accepted = Bench(chip, tmp_path, bodies), 0
    for body in bodies:
        with suppress(Refuted):
            bench.assert_agrees(body)
            accepted += 1
    assert 40 < accepted < len(bodies)
