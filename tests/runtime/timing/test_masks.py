"""Every mask in C comes from fg_masks.inc."""

import re
import subprocess

import pytest

from tests.runtime.library import emit_protocols
from tests.support import ROOT

MASKS = ROOT / "runtime-c" / "shared" / "fg_masks.inc"
_CAST = r"\((?:unsigned|int|plane|u?int\d+_t|fg_\w*word)\)"
OTHER_WAYS = {
    "a negation": rf"(?:[(,=&|^?:+*~]|\breturn|{_CAST})\s*-\s*[a-z(*!]",
    "a difference from zero": r"\b0u?\)?\s*-[^->]",
    "a bit less one": r"(?:& 1u?|[=!<>]= \w+)\)\s*-\s*1|![\w.>-]+\s*-\s*1",
    "a product by a bit": r"\*\s*\([^()]*(?:& 1u?|[=!]= \w+)\)|(?:& 1u?|[=!]= \w+)\)\s*\*\s|\*\s*(?:\(\w+\))?is_",
    # GCC reads these as comparisons with zero even at -O0, and on the AVR it then branches.
    "an inverted bit": r"(?<!\w)\([^()]*& 1u?\)\s*\^\s*1|~[\w.>\[\]-]+\s*& 1u?\b|\^ 1u?\)\s*& 1u?\b",
    "a signed shift": r"\((?:int|int\d+_t|fg_signed_word)\)\s*[\w.>\[\]-]+\s*>>",
    "a choice of all ones": r"\?\s*(?:\(\w+\))?(?:-1|~0|0xff+|UINT\d*_MAX)u?\s*:\s*0u?\b",
    "a barrier of its own": r'__asm__[\w ]*\(""|volatile (?!uintptr_t)\w+ \w+ =',
}
# These take digits of a public scalar, to verify a signature.
PUBLIC = {"*s->word & s->bit ? -1 : 0", "window < 0 ? -window : window - 1"}


def other_masks(source):
    code = re.sub(r"/\*.*?\*/", "", source, flags=re.S)
    for expression in PUBLIC:
        code = code.replace(expression, "")
    return [(way, line) for line in code.splitlines() for way, form in OTHER_WAYS.items() if re.search(form, line)]


@pytest.mark.parametrize(
    "line",
    [
        "unsigned carry = (0u - (a->bytes[0] >> 7)) & 0x87u;",
        "plane constant = (plane)0 - (of_sbox & 1u);",
        "int negative = -(int)(digit & 1u);",
        "*signs |= (fg_word)(place & -is_plus);",
        "fg_word is_even = (fg_word)((parts[0] & 1u) - 1u);",
        "tau_step(r, 2 * (int)is_plus - 1, 0);",
        "mask = FG_MASK(fg_word, (parts[0] & 1u) ^ 1u);",
        "subtract_if(p, ~k->words[0] & 1);",
        "is_even = (k ^ 1u) & 1u;",
        "carry = 0x87 * (top & 1);",
        "mask = (int8_t)a->bytes[0] >> 7;",
        "mask = flag ? 0xffffu : 0;",
        "volatile uint32_t is_set = value >> 31;",
    ],
)
def test_other_ways_are_noticed(line):
    assert other_masks(line)


def test_the_runtime_makes_no_mask_of_its_own():
    sources = [path for path in (ROOT / "runtime-c").glob("*/fg_*") if path != MASKS]
    assert len(sources) > 50
    assert {path.name: found for path in sources if (found := other_masks(path.read_text()))} == {}


def test_templates_and_formulas_make_none_either(tmp_path):
    sets = ("secp160k1", "k163", "curve25519", "bn158", "aes_sgcm")
    out = emit_protocols(tmp_path, "c", *sets, optimize="size", hook="feed", extras=["selftest"])
    sources = [path for path in out.glob("fg_*") if path.name != MASKS.name]
    assert {path.name: found for path in sources if (found := other_masks(path.read_text()))} == {}


def instructions(compiler, body):
    source = f'#include "{MASKS}"\nunsigned f(unsigned bit, unsigned a) {{ return {body}; }}'
    command = [*compiler.split(), "-O2", "-ffreestanding", "-S", "-o", "-", "-x", "c", "-"]
    assembly = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return re.findall(r"^\t([a-z]\w*)", assembly, re.M)


@pytest.mark.parametrize(
    "compiler", ["arm-none-eabi-gcc -mcpu=cortex-m4", "clang --target=msp430", "clang --target=riscv32"]
)
def test_the_barrier_costs_nothing(compiler):
    assert len(instructions(compiler, "FG_MASK(unsigned, bit) & a")) == len(instructions(compiler, "-bit & a"))


@pytest.mark.parametrize("macros", ["", "-U__clang__ -U__GNUC__"], ids=["assembly", "volatile"])
def test_both_forms_of_the_barrier_keep_a_branch_out(macros):
    compiler = f"clang --target=riscv32 {macros}"
    assert any(name.startswith("b") for name in instructions(compiler, "-(bit >> 31) & 0x87 | -(a == bit) & a"))
    masked = "FG_MASK(unsigned, bit >> 31) & 0x87 | FG_MASK(unsigned, a == bit) & a"
    assert not any(name.startswith("b") for name in instructions(compiler, masked))
