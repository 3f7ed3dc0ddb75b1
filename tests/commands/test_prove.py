import json
import re

import pytest

from fieldgen.commands.prove import prove
from fieldgen.support.errors import BadInput, CheckFailed
from tests.support import ROOT, contents, edit_routine, emit_sets, fieldgen, write_set

COPY_A_WORD = """
    .text
    .balign 2
    .global {name}
    .type {name}, @function
{name}:
    {body}
    mov @r13, 0(r12)
1:  ret
    .size {name}, .-{name}
"""


def parsed(output):
    lines = re.findall(r"^  (proved|refuted|not proved|safe|not checked) +(\S+) *(.*)", output, re.MULTILINE)
    return {name: (outcome, detail) for outcome, name, detail in lines}


@pytest.fixture
def failures(capsys):
    def run(directory):
        with pytest.raises(CheckFailed):
            prove(directory)
        verdicts = parsed(capsys.readouterr().out)
        return {name: ": ".join(found) for name, found in verdicts.items() if found[0] in ("refuted", "not proved")}

    return run


def edit_manifest(directory, change):
    manifest = json.loads((directory / "manifest.json").read_text())
    change(manifest)
    (directory / "manifest.json").write_text(json.dumps(manifest))


def test_it_needs_no_program_and_changes_nothing(emitted, tmp_path):
    before = contents(emitted)
    result = fieldgen("prove", emitted, cwd=tmp_path, env={"PATH": "", "XDG_CACHE_HOME": str(tmp_path)})
    verdicts = parsed(result.stdout)
    assert result.returncode == 0 and contents(emitted) == before
    assert verdicts["fg_dense_fe_mul"] == ("proved", "") and verdicts["fg_dense.h"][0] == "not checked"
    assert "through its parts" in verdicts["fg_dense_fe_inv"][1] and "published bound" in verdicts["fg_dense_fe_inv"][1]
    assert "through its parts" in verdicts["fg_folded_fe_sqrt"][1]
    assert re.fullmatch(r"\d+ proved, 4 not checked", result.stdout.splitlines()[-1])


def test_json_has_the_verdicts_and_nothing_else(emitted, tmp_path):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_fe_cswap", "^", "clr r4\n")
    result = fieldgen("prove", emitted, "--json", cwd=tmp_path)
    ((key, routines),) = json.loads(result.stdout).items()
    assert (result.returncode, key) == (1, "routines")
    assert {tuple(routine) for routine in routines} == {("symbol", "verdict", "reason")}
    verdicts = {routine["symbol"]: (routine["verdict"], routine["reason"]) for routine in routines}
    assert len(verdicts) == len(routines) and verdicts["fg_dense_fe_mul"] == ("proved", "")
    assert verdicts["fg_dense_fe_cswap"] == ("not proved", "it is not shown to restore r4")
    assert verdicts["fg_dense.h"][0] == "not checked"
    assert re.findall(r"(\S+) differs from its digest", result.stderr) == ["fg_dense_field.S"]


def test_a_fault_is_refuted_with_operands_and_fails_what_rests_on_it(emitted, tmp_path):
    edit_routine(emitted / "fg_folded_field.S", "fg_folded_fe_sqr", r"\baddc\b", "add ")
    result = fieldgen("prove", emitted, cwd=tmp_path)
    verdicts = parsed(result.stdout)
    assert result.returncode == 1 and "1 refuted" in result.stderr
    assert verdicts["fg_folded_fe_sqr"][0] == "refuted"
    a = int(re.search(r"a = (0x\w+)", verdicts["fg_folded_fe_sqr"][1])[1], 16)
    assert f"the reference gives {a * a % (2**95 - 15):#x}" in verdicts["fg_folded_fe_sqr"][1]
    assert verdicts["fg_folded_fe_sqrt"][0] == "not proved" and "fg_folded_fe_sqr, which is refuted" in result.stdout
    assert verdicts["fg_folded_fe_mul"][0] == verdicts["fg_dense_fe_sqr"][0] == "proved"


def test_a_harmless_edit_is_proved_as_saved_on_windows(emitted, capsys):
    path = emitted / "fg_folded_field.S"
    edit_routine(path, "fg_folded_fe_add", r"\bret\b", "CLR.W R15 ; wipe\n\tret")
    for file in emitted.iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    prove(emitted)
    printed = capsys.readouterr()
    assert parsed(printed.out)["fg_folded_fe_add"] == ("proved", "")
    assert re.findall(r"(\S+) differs from its digest", printed.err) == ["fg_folded_field.S"]


def test_a_branch_on_an_operand_is_refuted(emitted, failures):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_fe_cswap", "^", "tst r14\njnz 9f\nnop\n9:\n")
    ((name, verdict),) = failures(emitted).items()
    assert name == "fg_dense_fe_cswap" and re.match(r"refuted: fg_dense_field.S:\d+: a branch .* flag = 0x0", verdict)


def test_a_branch_on_the_status_is_refuted_though_each_case_decides_it(emitted, failures):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_part_root_result", r"\bret\b", "tst r12\njz 9f\nnop\n9: ret")
    assert failures(emitted)["fg_dense_part_root_result"].startswith("refuted: its branches")


def test_syntax_outside_the_subset_is_not_proved(emitted, failures):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_fe_mul_wide", r"\bret\b", "dadd r14, r15\nret")
    assert re.match(r"not proved: fg_dense_field.S:\d+: .*dadd", failures(emitted)["fg_dense_fe_mul_wide"])


def test_a_missing_routine_is_not_proved(emitted, failures):
    (emitted / "fg_dense_field.S").write_text("")
    assert failures(emitted)["fg_dense_fe_add"] == "not proved: no assembly file defines it"


@pytest.mark.parametrize(
    "hint",
    [
        {"radix_bits": 80},
        {"bound": hex(2**96)},
        {"element_bytes": 14},
        {"element_bytes": 13},
        {"modulus": hex(2**95 + 9)},
    ],
    ids=str,
)
def test_a_wrong_hint_in_the_manifest_is_not_believed(hint, emitted, failures):
    edit_manifest(emitted, lambda manifest: next(s for s in manifest["sets"] if s["name"] == "dense").update(hint))
    failed = failures(emitted)
    assert any(name.startswith("fg_dense_fe_") for name in failed) and not any("folded" in name for name in failed)


def test_a_reducible_polynomial_is_no_field(tmp_path, failures):
    out = emit_sets(tmp_path / "out", "msp430", write_set(tmp_path, "short", [31, 3, 0]))
    edit_manifest(out, lambda manifest: manifest["sets"][0].update(modulus=hex(2**31 + 2**2 + 1)))
    assert "reducible" in failures(out)["fg_short_fe_add"]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("fg_dense.h", "words[6]", "words[5]", "words[6]"),
        ("fg_dense.h", "words[12]", "words[6]", "words[12]"),
        ("fg_dense.h", "FE_BYTES 12", "FE_BYTES 120", "FE_BYTES 12`"),
        ("fg_status.h", "NO_ROOT = 2", "NO_ROOT = 3", "NO_ROOT = 2"),
        ("fg_dense.h", "fe_add(fg_dense_fe *r, const", "fe_add(fg_dense_fe *r,", "fe_add(fg_dense_fe *r, const"),
        ("fg_dense.h", "uint32_t k", "uint16_t k", "uint32_t k"),
        ("fg_dense.h", "int flag", "char flag", "int flag"),
        ("fg_dense.h", "void fg_dense_fe_one", "// void fg_dense_fe_one", "fe_one"),
        ("fg_dense.h", "FE_BYTES 12", "FE_BYTES 12 + 1", "FE_BYTES 12`"),
        ("fg_dense.h", "FE_BYTES 12", "FE_BYTES 12\n#undef FG_DENSE_FE_BYTES", "FE_BYTES 12`"),
        ("fg_dense.h", "words[6]; }", "words[5]; } fg_dense_fe; // uint16_t words[6]; }", "words[6]"),
        ("fg_dense.h", "} fg_dense_fe;", "} fg_dense_fe;\n#else\ntypedef char fg_dense_fe;", "words[6]"),
        ("fg_dense.h", "} fg_dense_fe;", "} fg_dense_fe;\n#define fg_dense_fe_add fg_dense_fe_sub", "a macro"),
        ("fg_dense.h", "} fg_dense_fe;", "} fg_dense_fe;\nvoid fg_dense_fe_cube(void);", "the manifest lacks"),
        ("fg_dense.h", "#include <stdint.h>", "#include <stdint.h>\n#pragma pack(1)", "pragma"),
        ("fg_dense_field.S", ".global fg_dense_fe_mul\n", "\n", "not .global"),
    ],
)
def test_declarations_must_agree_with_what_is_proved(name, old, new, cause, emitted, failures):
    edit_manifest(emitted, lambda manifest: manifest.update(sets=[s for s in manifest["sets"] if s["name"] == "dense"]))
    (emitted / name).write_text((emitted / name).read_text().replace(old, new))
    assert cause in failures(emitted)["fg_dense_fe_add"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("cmp #0x3fe, sp; subc r15, r15; and #2, r15; sub r15, sp", "move by a fixed amount"),
        ("mov sr, r11; and #8, r11; mov r11, sr", "clock or reserved bits"),
        ("push sr; eint; nop; pop sr", "may enable interrupts"),
        ("sub #0x5000, sp; add #0x5000, sp", "bytes of stack"),
    ],
)
def test_nothing_is_assumed_of_the_callers_state(code, cause, emitted, failures):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_fe_zero", "^", code.replace("; ", "\n") + "\n")
    assert cause in failures(emitted)["fg_dense_fe_zero"]


def test_a_deep_frame_late_in_an_inversion_is_proved(emitted, capsys):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_part_gcd_result", "^", "sub #900, sp\nadd #900, sp\n")
    prove(emitted)
    assert parsed(capsys.readouterr().out)["fg_dense_fe_inv"][0] == "proved"


def test_a_set_cannot_be_hidden_by_dropping_it_from_the_manifest(emitted, failures):
    edit_manifest(emitted, lambda manifest: manifest.update(sets=[s for s in manifest["sets"] if s["name"] != "dense"]))
    assert "no function of a set in the manifest" in failures(emitted)["fg_dense_fe_add"]


def test_proving_nothing_fails(emitted):
    edit_manifest(emitted, lambda manifest: manifest.update(sets=[]))
    with pytest.raises(CheckFailed, match="lists no set"):
        prove(emitted)


def test_a_bundled_name_on_another_modulus_draws_a_warning(tmp_path, capsys):
    prove(emit_sets(tmp_path / "out", "msp430", write_set(tmp_path, "secp256r1", "2^61 - 1")))
    assert "not that of the bundled set" in capsys.readouterr().err


def test_other_assembly_is_safe_and_c_is_not_checked(emitted, capsys):
    (emitted / "own.S").write_text(COPY_A_WORD.format(name="copy_word", body="nop"))
    (emitted / "own.c").write_text("int one(void) { return 1; }\n")
    prove(emitted)
    verdicts = parsed(capsys.readouterr().out)
    assert verdicts["copy_word"] == ("safe", "with 4,096 bytes at each of: argument 1, argument 2")
    assert verdicts["own.c"][0] == "not checked"


def test_other_assembly_must_be_constant_time_and_readable(emitted, failures):
    (emitted / "own.S").write_text(COPY_A_WORD.format(name="copy_word", body="cmp @r14, r15\njc 1f"))
    (emitted / "flag.S").write_text(COPY_A_WORD.format(name="copy_unless", body="tst r14\njnz 1f"))
    (emitted / "skip.S").write_text(COPY_A_WORD.format(name="copy_if", body="tst r14\njz 1f"))
    (emitted / "more.s").write_text("")
    failed = failures(emitted)
    assert set(failed) == {"copy_word", "copy_unless", "copy_if", "more.s"} and "never runs" in failed["copy_unless"]
    assert "own.S:8: a branch depends on secret data" in failed["copy_word"]
    assert "one way for argument 3 = 0x0" in failed["copy_if"]


def test_a_directory_that_is_not_whole_is_bad_input(emitted):
    with pytest.raises(BadInput, match="give a directory that `fieldgen emit` wrote"):
        prove(ROOT / "docs")
    (emitted / "fg_dense_field.S").unlink()
    with pytest.raises(BadInput, match=r"lacks fg_dense_field\.S"):
        prove(emitted)
