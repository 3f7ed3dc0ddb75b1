"""What the parser accepts must be what the real toolchain builds. The rest must be refused with a cause."""

import random
import struct
from dataclasses import replace
from itertools import product

import pytest

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import LARGE_EABI
from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.encoding import encode, fingerprint
from fieldgen.backends.msp430.isa import Memory, Mode, Symbol
from fieldgen.backends.msp430.parsing import parse
from fieldgen.backends.msp430.run.toolchain import Toolchain
from fieldgen.backends.registry import target_of
from fieldgen.backends.shared.image import Image
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import read_manifest
from tests.backends.msp430.run.snippets import CLASSIC, CPUXV2
from tests.support import ROOT, emit_sets

# The body starts on line 7.
TEMPLATE = """\
    .equ    FOUR, 4
    .equ    ZERO, 0
    .section .text.first, "ax", @progbits
    .balign 2
    .global first
first:
{body}
    .size   first, . - first
    .section .text.second, "ax", @progbits
    .balign 2
    .type   second, @function
second:
.Lsecond:
9:  ret
    .size   second, . - second
    .section .rodata.table, "a", @progbits
    .balign 2
table:
    .word   0x1234, -1
    .word   7
"""


def write(directory, text, name="a.S"):
    (directory / name).write_bytes(text.encode())
    return directory / name


def parse_body(directory, body, chip=CPUXV2):
    return parse(chip, [write(directory, TEMPLATE.format(body=body))])


def faults_of(assembly):
    return {symbol: listing.fault for symbol, listing in assembly.routines.items() if listing.fault}


def assert_matches_the_toolchain(chip, path):
    assembly = parse(chip, [path])
    assert not assembly.faults and not faults_of(assembly)
    toolchain = Toolchain(chip, path.parent)
    image = Image.load(toolchain.link([toolchain.compile(path)], "first"))
    words = encode(assembly.routines["first"].code)
    linked = [image.symbols[word.name].start if isinstance(word, Symbol) else word for word in words]
    assert linked == [word for (word,) in struct.iter_unpack("<H", image.contents("first"))]
    return assembly


def assert_matches_the_manifest(directory):
    manifest = read_manifest(directory)
    assembly = parse(target_of(manifest).chip, sorted(directory.glob("*.S")))
    assert not assembly.faults and not faults_of(assembly)
    unseen = set(assembly.routines)
    for entry in manifest.fields:
        for name, routine in entry.routines.items():
            short = {Symbol(symbol_name(entry.prefix, link)): Symbol(link) for link in routine.links}
            words = encode(assembly.routines[symbol_name(entry.prefix, name)].code)
            assert fingerprint(short.get(word, word) for word in words) == routine.fingerprint, name
            unseen.discard(symbol_name(entry.prefix, name))
    assert all(
        symbol.startswith("fg_kernel_") or "_formula_" in symbol for symbol in unseen
    )  # which belong to no field


def test_the_generated_files_parse_to_their_fingerprints():
    assert_matches_the_manifest(ROOT / "generated" / "msp430x-mpy32")


@pytest.mark.parametrize("choices", [{}, {"memory_model": "large"}, {"assembler": "clang"}], ids=str)
def test_compact_files_parse_to_their_fingerprints(tmp_path, choices):
    assert_matches_the_manifest(emit_sets(tmp_path, "msp430x", "mote159", "k163", optimize="size", **choices))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("ret", "cannot reach above 64 KiB"),
        ("call #first", "cannot reach above 64 KiB"),
        ("mov #table, r12", "cannot reach above 64 KiB"),
        ("xor table(r12), r13", "cannot reach above 64 KiB"),
        ("adda @sp, r12", "with these operands"),
        ("mova @r13, r12", "with these operands"),
        ("mova #2, 0(sp)", "with these operands"),
        ("mova @sp+, r12", "with these operands"),
        ("mova r12, sr", "with these operands"),
        ("adda #-2, r12", "from 0 to 32767"),
        (".word 0x4303", "data in code"),
    ],
)
def test_the_large_model_refuses_what_would_lose_bits_or_has_no_table(tmp_path, body, cause):
    assert cause in parse_body(tmp_path, body, replace(CPUXV2, abi=LARGE_EABI)).routines["first"].fault


def test_a_listing_holds_what_the_generator_would_make(tmp_path):
    body = "1: rla 2(r4)\n/* two\nlines */ mov &0x130, /* more\n*/ -2(sp)\nxor table(r5), r6\njne 1b\nret"
    assembly = parse_body(tmp_path, body)
    first = assembly.routines["first"]
    label, double, move, look_up, jump, ret = first.code
    assert first.lines == [7, 7, 9, 11, 12, 13]
    assert label.operation is isa.LABEL and jump.source is label.source
    assert double.source is double.destination
    assert (move.source, move.destination) == (Memory(Mode.ABSOLUTE, isa.SR, 0x130), isa.at(isa.SP, -2))
    assert look_up.source == Memory(Mode.INDEXED, isa.REGISTERS[5], table=Symbol("table"))
    assert (ret.operation, ret.source, ret.destination) == (isa.MOV, isa.next_at(isa.SP), isa.PC)
    assert [(symbol, listing.file, listing.exported) for symbol, listing in assembly.routines.items()] == [
        ("first", "a.S", True),
        ("second", "a.S", False),
    ]
    assert assembly.constants == {"table": (0x1234, 0xFFFF, 7)}


def each(words):
    return words.split()


IMMEDIATES = each("#0 #1 #2 #3 #4 #8 #-1 #-2 #-0 #255 #0xffff #0X8000 #-32768 #FOUR #-FOUR #ZERO #table")
MEMORY = each("2(r4) -2(sp) 32767(r15) -32768(R4) FOUR(r4) table(r4) &0 &0xfffe &FOUR")
POINTED_AT = each("@r4 @SP 0(r4) 0(sp) ZERO(r4) -0(r4)")
DESTINATIONS = ["r4", "R15", "sp", "r1", "sr", "r2", *MEMORY, *POINTED_AT]
SOURCES = [*DESTINATIONS, *IMMEDIATES, "@r4+", "@sp+"]
JUMPS = each("jne jnz jeq jz jnc jlo jc jhs jmp JMP jmp.w")


def spellings(chip):
    for mnemonic, source, destination in product(("mov", "ADD.W", "cmp"), SOURCES, DESTINATIONS):
        yield f"{mnemonic} {source}, {destination}"
    for mnemonic, source in product(each("addc subc sub bit bic bis xor and"), SOURCES):
        yield f"{mnemonic}\t{source} ,r5"
    for mnemonic, suffix in product(each("clr adc sbc inv rla rlc pop inc incd dec decd tst"), ("", ".w")):
        yield from (f"{mnemonic}{suffix} {destination}" for destination in DESTINATIONS)
    for mnemonic, destination in product(each("rrc rra swpb sxt RRA.W swpb.w"), each("r4 sp sr 2(r4) -2(sp) &FOUR")):
        yield f"{mnemonic} {destination}"
    for destination in ("r5", *MEMORY, *POINTED_AT):
        yield from (f"{mnemonic}.b {destination}" for mnemonic in ("rla", "clr", "inc", "incd"))
        sources = ["r4", "@r4+", *each("#0 #1 #4 #8 #-1 #-2 #255 #-128"), *MEMORY, *POINTED_AT]
        on_bytes = ("mov.b", "add.B", "xor.b")
        yield from (f"{mnemonic} {source}, {destination}" for mnemonic in on_bytes for source in sources)
    yield from each("ret RET ret.w nop nop.w dint nop eint nop clrc setc")
    yield from ("push r4", "push.w sr", "call #second", "CALL.W #first")
    yield from (f"1: {jump} 1f\n{jump} 1b\n1:\n{jump} 1b" for jump in JUMPS)
    if chip.extended:
        yield from ("pushm #1, r4", "pushm.w #12, r15", "POPM #FOUR, r10", "popm.w #12, r15")


@pytest.mark.parametrize("target", CHIPS)
def test_every_spelling_encodes_as_the_assembler_does(target, tmp_path):
    body = "\n".join(spellings(CHIPS[target]))
    assert_matches_the_toolchain(CHIPS[target], write(tmp_path, TEMPLATE.format(body=body)))


@pytest.mark.parametrize(
    "body",
    [
        "again: .Lx: 2: dec r4\njnz again\njc .Lx\njmp 2b\njmp .Lout\n.Lout:",
        "jmp 1f\n" + "nop\n" * 511 + "1: ret",
        "1:\n" + "nop\n" * 511 + "jmp 1b",
        "nop ; it's \"odd { inv r4\nret ; isn't it // so",
        "nop // no /* comment starts\ninv r4 /* ; */\nret /* it's */",
        "mov/**/r4, /* a\nb */ r5\n/*/ nop */ ret",
        "nop ; r₀ → é\n/* é */ ret",
        '#if defined(A) && !B\n#error "a /* b"\n#elif 0\n# if 1\n#error no\n# else\n# endif\n#endif /* A */\nret',
        ".equ LATER, FOUR\n.equ later, -1\n.equ r4x, 6\nmov #LATER, r4x(r4)\n.balign 2\nmov #later, r4\n.globl second",
    ],
    ids=lambda body: body[:24],
)
def test_labels_comments_and_directives_are_read_as_the_toolchain_does(body, tmp_path):
    assert_matches_the_toolchain(CPUXV2, write(tmp_path, TEMPLATE.format(body=body)))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.rstrip(),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(', "ax", @progbits', "").replace(', "a", @progbits', ""),
        lambda text: text.replace('.section .text.first, "ax", @progbits', ".text"),
    ],
    ids=["crlf", "cr", "tabs", "no final newline", "bom", "default flags", "plain text section"],
)
def test_how_a_file_is_saved_does_not_matter(save, tmp_path):
    text = TEMPLATE.format(body="mov #table, r4 ; address\ncall #second\nret")
    assembly = assert_matches_the_toolchain(CPUXV2, write(tmp_path, save(text)))
    assert assembly.routines["first"].lines == [7, 8, 9]
    assert assembly.constants == {"table": (0x1234, 0xFFFF, 7)}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        *[(line, "unsupported instruction") for line in ("dadd r4, r5", "and.b r4, r5", "ret.b", "mov.a r4, r5")],
        *[(line, "unsupported instruction") for line in ("mov.w.b r4, r5", "br #second", "jn 1f", "pushm.a #1, r4")],
        *[(line, "wrong operands") for line in ("mov r4", "clr", "rla r4, r5", "inc r4,", "jmp", "pushm 2, r9")],
        *[(line, "unsupported operand") for line in ("mov r4, pc", "mov r0, r4", "clr r3", "mov @r3, r4", "push #1")],
        *[(line, "unsupported operand") for line in ("mov table, r4", "mov r4, #1", "rla #1", "inv r16", "inv r04")],
        *[(line, "outside the range") for line in ("mov #65536, r4", "mov #-32769, r4", "clr 32768(r4)", "clr &-2")],
        *[(line, "outside the range") for line in ("mov.b #256, r4", "pushm #0, r9")],
        *[(line, "not a decimal number") for line in ("mov #1+1, r4", "clr &table", "mov.b #table, r4", "bis #, r4")],
        *[(line, "byte operation") for line in ("mov.b r4, sp", "mov.b sr, r4", "pop.b r4")],
        *[(line, "assembles as @rN") for line in ("rra @r4", "rrc 0(r4)", "sxt @r4+")],
        *[(line, "not a label inside") for line in ("jmp 9f", "jmp .Lsecond", "jmp second", "1: jmp 1", "jmp $+2")],
        ("ret r4", "takes no operands"),
        ("mov #010, r4", "octal"),
        ("mov #LATE, r4\n.equ LATE, 1", "before its .equ"),
        ("mov @sr, r4", "sr cannot be a pointer"),
        ("mov r4, @r5+", "cannot be a destination"),
        ("rra table(r4)", "write to a constant"),
        ("push sp", "push of sp"),
        ("popm #3, r5", "r4 to r15"),
        ("call r4", "only `call #symbol`"),
        ("call #FOUR", "only `call #symbol`"),
        ("call #__mspabi_mpyl", "only `call #symbol`"),
        ("call #missing", "not defined"),
        ("call #table", "call of the constant"),
        ("call #.Lsecond", "label inside a routine"),
        ("mov #second, r4", "used as data"),
        ("mov second(r4), r4", "used as data"),
        (".word 0x4303", "data in code"),
        pytest.param("jmp 1f\n" + "nop\n" * 512 + "1:", "reach", id="far ahead"),
    ],
)
def test_a_bad_instruction_faults_only_its_routine(body, cause, tmp_path):
    assembly = parse_body(tmp_path, body)
    faults = faults_of(assembly)
    assert list(faults) == ["first"] and not assembly.faults
    assert faults["first"].startswith("a.S:7: ") and cause in faults["first"]


def test_a_jump_too_far_back_is_refused(tmp_path):
    assert "reach" in faults_of(parse_body(tmp_path, "1:\n" + "nop\n" * 512 + "jmp 1b"))["first"]


def test_the_classic_cpu_has_no_pushm(tmp_path):
    assert "MSP430X" in faults_of(parse_body(tmp_path, "pushm #2, r10", CLASSIC))["first"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        *[(line, "unsupported directive") for line in (".macro nop", ".if 0", '.include "b"', ".balign 4", ".data")],
        *[(line, "unsupported directive") for line in (".set FOUR, 5", ".equ r4, 5", ".equ first, 2", ".weak first")],
        *[(line, "preprocessor") for line in ("#define r4 r5", '#include "b"', "/**/ #undef A", "#endif", "#error a")],
        *[(line, "single plain") for line in ("nop { nop", "FOUR = 5", "%:define r4 r5", "mov #'a, r4", "x : nop")],
        *[(line, "line continuation") for line in ("nop ; a \\", "nop // a \\ ", "nop ; ??/")],
        *[(line, "`;` comment") for line in ("nop ; /* a", 'nop ; _Pragma("a") ret', "nop ; __INT8_C(")],
        *[(line, "control character") for line in ("nop\0", "nop\fret", "; \x1a")],
        *[(line, "defined twice") for line in (".equ FOUR, 4", "first:", "a: a:", "FOUR:")],
        *[(line, "supported label") for line in ("01:", "r4:", "NO_TRAMPOLINES:")],
        *[(line, "a section must be") for line in (".section .data", '.section .rodata.x, "aw", @progbits')],
        ("inv __INT8_C(r4", "may call a macro"),
        ("inv\u00a0r4", "outside ASCII"),
        (".equ SUM, 1+1", "not a decimal number"),
    ],
)
def test_what_may_change_other_lines_faults_the_whole_file(body, cause, tmp_path):
    assembly = parse_body(tmp_path, body)
    (fault,) = assembly.faults
    assert fault.startswith("a.S:7: ") and cause in fault
    assert faults_of(assembly) == {"first": fault, "second": fault} and not assembly.constants


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("/* open", "unterminated comment"),
        ("/*/", "unterminated comment"),
        ("#if 0", "without #endif"),
        ("#if 0\n.word 1\n#endif", "only #error lines"),
        (".text\nnop", "outside any routine"),
    ],
)
def test_a_bad_ending_faults_the_routines_before_it(ending, cause, tmp_path):
    assembly = parse(CPUXV2, [write(tmp_path, TEMPLATE.format(body="ret") + ending)])
    assert cause in assembly.faults[0] and list(faults_of(assembly)) == ["first", "second"]


@pytest.mark.parametrize("line", [".word second", ".word 65536", ".word 1,", "nop"])
def test_a_bad_constant_faults_its_users(line, tmp_path):
    assembly = parse(CPUXV2, [write(tmp_path, TEMPLATE.format(body="mov #table, r4") + line)])
    (fault,) = assembly.faults
    assert fault.startswith("a.S:21: ") and not assembly.constants
    assert faults_of(assembly) == {"first": f"a.S:7: `table` has a fault: {fault}"}


def test_a_routine_must_be_aligned(tmp_path):
    text = TEMPLATE.format(body="ret").replace(".balign 2", "", 1)
    faults = faults_of(parse(CPUXV2, [write(tmp_path, text)]))
    assert list(faults) == ["first"] and ".balign 2" in faults["first"]


@pytest.mark.parametrize(
    ("body", "causes"),
    [
        ("call #first", {}),
        ("call #second", {"other": "not .global in a.S"}),
        ("mov #table, r4", {"other": "not .global in a.S"}),
        ("mov #FOUR, r4", {"other": "not defined"}),
        ("first: call #first", {"other": "label inside a routine"}),
        ("call #first\n.equ first, 2", {"other": "only `call #symbol`"}),
        ("call #first\n.global first\nfirst: ret", {"other": "defined twice", "first": "again at b.S:5"}),
    ],
)
def test_symbols_across_files(body, causes, tmp_path):
    sources = [write(tmp_path, TEMPLATE.format(body="ret")), write(tmp_path, f".balign 2\nother:\n{body}", "b.S")]
    faults = faults_of(parse(CPUXV2, sources))
    assert faults.keys() == causes.keys() and all(cause in faults[symbol] for symbol, cause in causes.items())


def test_no_content_raises(tmp_path):
    generator = random.Random(1)
    text = TEMPLATE.format(body="1: mov.b @r4+, -2(r5) ; a\npushm #2, r9\nadd #FOUR, table(r4)\njne 1b").encode()
    pieces = [b"", b"\xff", "²".encode(), b"9" * 5000, b"/*", b"*/", *(bytes([byte]) for byte in b'\n\0 ,:;#@&()".-0')]
    for _ in range(1500):
        damaged = bytearray(text)
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(damaged))
            damaged[start : start + generator.randrange(4)] = generator.choice(pieces)
        (tmp_path / "a.S").write_bytes(damaged)
        for listing in parse(CPUXV2, [tmp_path / "a.S"]).routines.values():
            assert len(listing.code) == len(listing.lines)
            encode(listing.code)
