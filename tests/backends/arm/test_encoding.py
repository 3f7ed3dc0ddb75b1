"""The encoder against GNU as, clang's assembler and ld, which share nothing with it."""

import struct
from dataclasses import replace
from itertools import accumulate
from random import Random

import pytest

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import CORTEX_M4, NEON, WMMX, XSCALE
from fieldgen.backends.arm.encoding import encode, encodings, sizes, unlinked
from fieldgen.backends.arm.isa import LR, R
from fieldgen.backends.arm.narrow import narrowed
from fieldgen.backends.arm.printing import listing
from fieldgen.backends.shared.fingerprints import fingerprint
from fieldgen.interface.functions import hook_function
from fieldgen.machine.load_store import COMMENT, LABEL, Address, Label, Register, Shifted, instruction
from tests.backends.arm.samples import CLANG, EVERY_CHIP, GCC, linked, random_code, routine, source, write

every_chip = pytest.mark.parametrize("chip", EVERY_CHIP.values(), ids=EVERY_CHIP)
both_states = pytest.mark.parametrize("chip", [XSCALE, CORTEX_M4], ids=["arm", "thumb"])
RETURN, FILLER = instruction(isa.BX, LR), instruction(isa.MVN, R[0], R[1])
LOAD, CALL = instruction(isa.ADDRESS_OF, R[0], "table"), instruction(isa.BL, "callee")
D = [Register("d", number) for number in range(32)]


def assert_assembles(chip, directory, code, *options):
    path, (words, links) = write(directory, source(chip, listing(code, chip, ""))), encode(code, chip)
    for compiler in (GCC, CLANG):
        image, addresses = linked(chip, path, *options, compiler=compiler)
        found = unlinked(image.contents("routine"), links, addresses["routine"], addresses, chip)
        if found != words:
            rest = iter(found)
            for line, halves in zip(code, encodings(code, chip, narrowed(code, chip)), strict=True):
                assert tuple(next(rest) for _ in halves) == halves, (compiler, line.operation.mnemonic, line.operands)
        assert found == words, compiler


@every_chip
def test_every_operation_is_what_the_assembler_makes_of_it(tmp_path, chip):
    assert_assembles(chip, tmp_path, random_code(Random(chip.name), chip, 150))


@both_states
@pytest.mark.parametrize(
    "code",
    [
        [LOAD, RETURN],
        [LOAD, FILLER, LOAD, RETURN],
        [instruction(COMMENT, "none"), RETURN],
        [LOAD, *[FILLER] * 1022, RETURN],
    ],
    ids=["near", "twice", "absent", "far"],
)
def test_the_pool_is_where_the_assembler_puts_it(tmp_path, chip, code):
    assert_assembles(chip, tmp_path, code)


def test_narrow_pairs_are_what_the_assembler_makes_of_them(tmp_path):
    random, code = Random(1), []
    for _ in range(300):
        (x, y, z), offset = (random.choice([*R[:9], R[12], LR]) for _ in range(3)), random.choice((0, 4, 124, 128, 508))
        code += [instruction(op, x, Address(base, offset)) for op in (isa.LDR, isa.STR) for base in (y, isa.SP)]
        code += [instruction(op, x, Address(y, random.randrange(34))) for op in (isa.LDRB, isa.STRB)]
        sums = (isa.ADD, isa.ADDS, isa.SUBS, isa.ADCS, isa.SBCS)
        code += [instruction(op, x, first, last) for op in sums for first in (x, y) for last in (z, 7, offset)]
        code += [instruction(op, to, isa.SP, offset) for op in (isa.ADD, isa.SUB) for to in (x, isa.SP)]
        code += [instruction(isa.MOV, x, source) for source in (y, isa.SP)]
    random.shuffle(code)
    narrow = narrowed(code, CORTEX_M4)
    assert len({code[index].operation for index in narrow}) == 11
    assert all(
        start % 4 == 0 for i, start in enumerate(accumulate(sizes(code, CORTEX_M4, narrow)), 1) if i not in narrow
    )
    assert_assembles(CORTEX_M4, tmp_path, [*code, RETURN])


def test_far_branches_in_thumb(tmp_path):
    top, end = Label(), Label()
    there, back = ([instruction(op, label) for op in isa.CONDITIONS] for label in (end, top))
    code = [instruction(LABEL, top), *there, *[FILLER] * 66_000, *back, instruction(LABEL, end)]
    assert_assembles(CORTEX_M4, tmp_path, code)
    with pytest.raises(AssertionError, match="reach of `beq`"):
        encode([there[1], *[FILLER] * (1 << 18), code[-1]], CORTEX_M4)


@both_states
@pytest.mark.parametrize("callee", [0x0810_0010, 0x0850_1230, 0x08C0_0000, 0x0960_0000])
def test_far_calls_are_unlinked(tmp_path, chip, callee):
    places = {".text.routine": 0x08A0_0000, ".text.callee": callee, ".rodata": 0xEB00_0000}
    sections = "".join(f"{name} {at:#x} : {{ *({name}) }}\n" for name, at in sorted(places.items(), key=lambda p: p[1]))
    (script := tmp_path / "link.ld").write_text(f"SECTIONS {{\n{sections}}}\n")
    assert_assembles(chip, tmp_path, [CALL, LOAD, RETURN, CALL], f"-T{script}")


@both_states
def test_a_wrong_address_is_not_unlinked(tmp_path, chip):
    code = [CALL, LOAD, RETURN]
    image, addresses = linked(chip, write(tmp_path, source(chip, listing(code, chip, ""))))
    (words, links), contents, start = encode(code, chip), image.contents("routine"), addresses["routine"]
    assert unlinked(contents, links, start, addresses, chip) == words
    for name in links:
        for error in (2, 4, 1 << 25, 1 << 26):
            assert unlinked(contents, links, start, addresses | {name: addresses[name] + error}, chip) != words
        assert unlinked(contents, links, start, {n: at for n, at in addresses.items() if n != name}, chip) != words
    assert unlinked(contents, links, start + 4, addresses, chip) != words
    assert unlinked(contents[:-2], links, start, addresses, chip) != words
    assert unlinked(struct.pack(f"<{len(words)}H", *words), links, start, addresses, chip) != words


@pytest.mark.parametrize("padding", [[], ["nop"]], ids=["aligned", "unaligned"])
@pytest.mark.parametrize("plain", [XSCALE, NEON], ids=["veneer", "blx"])
def test_only_the_yield_hook_may_be_thumb_code(tmp_path, plain, padding):
    chip, name = replace(plain, yield_hook="feed"), hook_function("feed").name
    code = [instruction(isa.BL, name), RETURN]
    hook = routine("feed", ["bx lr"])
    hook[2:2] = padding
    image, addresses = linked(chip, write(tmp_path, [*source(chip, listing(code, chip, "")), ".thumb", *hook]))
    words, links = encode(code, chip)
    arguments = image.contents("routine"), links, addresses["routine"], addresses | {name: addresses["feed"]}
    assert unlinked(*arguments, chip) == words
    assert unlinked(*arguments, plain) != words


def test_a_fingerprint_covers_the_words_and_the_links():
    codes = [CALL, RETURN], [instruction(isa.BL, "other"), RETURN], [CALL, FILLER]
    assert len({fingerprint(*encode(code, XSCALE)) for code in codes}) == len(codes)


@pytest.mark.parametrize(
    ("chip", "code", "cause"),
    [
        (XSCALE, [instruction(isa.MOV, R[0], 0x1FE)], "no immediate"),
        (CORTEX_M4, [instruction(isa.MOV, R[0], -1)], "no immediate"),
        (CORTEX_M4, [instruction(isa.MOV, R[0], 0xF000_000F)], "no immediate"),
        (CORTEX_M4, [instruction(isa.MOV, R[0], Shifted(R[1], "lsr", 0))], "range 1 to 31"),
        (CORTEX_M4, [instruction(isa.MOVW, R[0], 0x1_0000)], "range 0 to 65535"),
        (CORTEX_M4, [instruction(isa.LDR, R[0], Address(R[1], -256))], "offset is out of the reach"),
        (CORTEX_M4, [instruction(isa.PUSH, (LR,))], "needs two registers"),
        (XSCALE, [LOAD, *[FILLER] * 1024], "pool is out of the reach"),
        (XSCALE, [instruction(isa.UMULL, R[0], R[1], R[1], R[2])], "first factor"),
        (XSCALE, [instruction(isa.UMAAL, *R[:4])], "has no `umaal`"),
        (WMMX, [instruction(isa.WXOR, *D[:3])], "wr, wr, wr"),
        (NEON, [instruction(isa.VPUSH, (D[8], D[10]))], "rising row"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_encoded_is_an_error(chip, code, cause):
    with pytest.raises(AssertionError, match=cause):
        encode(code, chip)
