"""Formulas are proved against the group law and the towers' arithmetic, and no fault in one gets through."""

import json
import re
import shutil
from contextlib import contextmanager
from functools import cache
from random import Random

import pytest

from fieldgen.backends.registry import target_of
from fieldgen.commands.emitted import built
from fieldgen.commands.prove import prove
from fieldgen.interface.manifest import read_manifest
from fieldgen.proof.directory import DirectoryProver
from fieldgen.proof.verdicts import Outcome, Verdict
from fieldgen.support.errors import CheckFailed
from tests.runtime.library import AVR, MPY32, emit_protocols
from tests.support import ROOT, edit_routine, swept
from tools.mutation.subjects import Subject

M4, TOYS = "cortex-m4", ROOT / "tools/mutation/sets"
# A set, a target and a goal. For size, all formulas are in C.
GROUPS = {
    "jacobian": ("secp160r1", M4, "speed"),
    "jacobian on the MSP430": ("secp160r1", MPY32, "speed"),
    "jacobian on the AVR": ("secp160r1", AVR, "speed"),
    "jacobian in C": ("secp160r1", M4, "size"),
    "any a": (TOYS / "cofactor_twelve.yaml", M4, "speed"),
    "an endomorphism": (TOYS / "cofactor_four.yaml", M4, "speed"),
    "edwards": ("mote159", M4, "speed"),
    "edwards on the AVR": (TOYS / "montgomery.yaml", AVR, "speed"),
    "edwards in C": (TOYS / "full_bytes.yaml", M4, "size"),
    "lopez-dahab": (TOYS / "koblitz.yaml", M4, "speed"),
    "lambda": ("k163", "msp430x", "speed"),
    "a binary ladder": (TOYS / "binary.yaml", "msp430x", "speed"),
    "ate": (TOYS / "bn_negative.yaml", M4, "speed"),
    "ate on the MSP430": (TOYS / "bls_positive.yaml", MPY32, "speed"),
    "ate in C": (TOYS / "bls_negative.yaml", M4, "size"),
    "eta": (TOYS / "supersingular.yaml", "msp430x", "speed"),
    "eta with short secrets": ("ss271", M4, "speed"),
}
USUAL = ("jacobian", "jacobian in C", "edwards", "lambda", "ate", "eta")
on_each_group = pytest.mark.parametrize("group", [name if name in USUAL else swept(name) for name in GROUPS])

OTHER_CALLEES = {"add": "mul", "sub": "mul", "mul": "add", "sqr": "neg", "neg": "sqr", "half": "neg", "sub_from": "sub"}
CALL = re.compile(r"^ +(?:bl|call|calla) +#?(fg_\w+?_(?:fe|part|formula_\w+?\d)_(\w+))\b.*$", re.MULTILINE)
STATEMENT = re.compile(r"^ +(?:\w+ = )?(\w+?)_(\w+)\((&.*|\w+, .*)\);", re.MULTILINE)


class Directory:
    """The field's routines are taken as proved, since only formulas are edited here."""

    def __init__(self, path):
        self.path, self.entry = path, read_manifest(path).sets[0]
        self.assembly, self.source = (path / f"{self.entry.prefix}{end}" for end in ("formulas.S", "curve.c"))

    def verdicts(self, name=None):
        """Of all formulas, or of the one with this symbol or name in the C."""
        manifest = read_manifest(self.path)
        files = [path for path in sorted(self.path.glob("*.S")) if "kernels" not in path.name]
        directory = DirectoryProver(self.path, manifest, target_of(manifest).parse(files))
        prover = directory.formula_prover(manifest.sets[0])
        prover.of_field.verdict = lambda function: Verdict(Outcome.PROVED)
        symbols = [symbol for symbol in manifest.signatures if "_formula_" in symbol and name in (None, symbol)]
        found = {symbol: directory.of_signed(symbol, prover)[symbol] for symbol in symbols}
        return found if name in found else found | prover.in_c([name] if name else None)

    def verdict(self, name):
        (verdict,) = self.verdicts(name).values()
        return verdict

    @contextmanager
    def edited(self, path, match, text):
        path.write_text(match.string[: match.start()] + text + match.string[match.end() :])
        try:
            yield
        finally:
            path.write_text(match.string)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    @cache
    def emitted(group):
        name, target, goal = GROUPS[group]
        return emit_protocols(tmp_path_factory.mktemp("formulas"), target, name, optimize=goal)

    return emitted


@pytest.fixture
def directory(original, group, tmp_path):
    return Directory(shutil.copytree(original(group), tmp_path / "copy"))


def enclosing(pattern, match):
    return re.findall(pattern, match.string[: match.start()], re.MULTILINE)[-1]


def mutants_of_assembly(directory):
    """Each call goes to another routine, or is left out."""
    text = directory.assembly.read_text() if directory.assembly.exists() else ""
    defined = "".join(path.read_text() for path in directory.path.glob("*.S"))
    for call in CALL.finditer(text):
        symbol, callee, operation = enclosing(r"^(fg_\w+):", call), call[1], call[2]
        other = callee.removesuffix(operation) + OTHER_CALLEES.get(operation, "")
        changed = [call[0].replace(callee, x) for x in (other, other.replace("_part_", "_fe_")) if f"\n{x}:" in defined]
        yield from ((symbol, directory.assembly, call, new) for new in (*changed[:1], ""))


def mutants_of_c(directory):
    """The same, and the operands of each difference change places."""
    for call in STATEMENT.finditer(directory.source.read_text()):
        name, (_, operation, arguments) = enclosing(r"^static FG_NOINLINE void\s+(\w+)\(", call), call.groups()
        r, *operands = arguments.split(", ")
        changed = (
            [call[0].replace(f"_{operation}(", f"_{OTHER_CALLEES[operation]}(")] if operation in OTHER_CALLEES else []
        )
        if operation == "sub":
            changed.append(call[0].replace(arguments, ", ".join([r, *operands[::-1]])))
        yield from ((name, directory.source, call, new) for new in (*changed, ""))


def adds_zero(directory, call):
    takes_b = call.string[: call.start()].rstrip().endswith("_constant_curve_b")
    return takes_b and "_fe_add" in call[0] and int(directory.entry.curve.numbers["b"], 16) == 0


def require_survivors_right(directory, count):
    """A few mutants are right, as where a sign is lost in a square. The protocols must then pass on the simulator."""
    mutants, survivors = [*mutants_of_assembly(directory), *mutants_of_c(directory)], 0
    assert len(mutants) > 100
    for name, path, match, text in Random(0).sample(mutants, min(count, len(mutants))):
        with directory.edited(path, match, text):
            if not directory.verdict(name).fails:
                survivors += 1
                may_be_right = "_sub(" in text or (not text and adds_zero(directory, match))
                assert may_be_right and survivors <= 8, f"{name}: `{match[0].strip()}` becomes `{text.strip()}`"
                with built(directory.path) as (manifest, harness):
                    for check in Subject("").checks_of_c(manifest, harness, seed=1):
                        check()


@on_each_group
def test_each_formula_is_proved(directory):
    verdicts = directory.verdicts()
    unproved = [name for name, verdict in verdicts.items() if verdict.outcome is not Outcome.PROVED]
    assert len(verdicts) >= 9 and unproved == []


@on_each_group
def test_a_sample_of_faults(directory):
    require_survivors_right(directory, 25)


@pytest.mark.sweep
@pytest.mark.parametrize("group", GROUPS)
def test_every_changed_or_missing_call(directory):
    require_survivors_right(directory, 400)


SWAPS = {
    "jacobian on the MSP430": "mov r13, r11\n    mov r14, r13\n    mov r11, r14",
    "jacobian on the AVR": "movw r18, r20\n    movw r20, r22\n    movw r22, r18",
}


@pytest.mark.parametrize("group", SWAPS)
@pytest.mark.parametrize(("callee", "outcome"), [("fe_sub", Outcome.REFUTED), ("fe_mul", Outcome.PROVED)])
def test_swapped_operands_matter_just_where_they_change_the_result(directory, group, callee, outcome):
    swap, symbol = SWAPS[group], "fg_secp160r1_formula_point_add"
    edit_routine(directory.assembly, symbol, rf"    call .*{callee}\b", rf"    {swap}\n\g<0>")
    assert directory.verdict(symbol).outcome is outcome


@pytest.mark.parametrize("group", ["jacobian"])
def test_a_doubling_that_adds_where_it_should_subtract_fails_the_command(directory, capsys):
    edit_routine(directory.assembly, "fg_secp160r1_formula_point_double_run", r"_fe_sub\n", "_fe_add\n")
    with pytest.raises(CheckFailed, match="1 refuted"):
        prove(directory.path)
    shown = re.search(
        r"refuted +\w+_point_double_run +p.x is wrong, for x1 = (\w+), y1 = (\w+)", capsys.readouterr().out
    )
    (x, y), p = (int(number, 16) for number in shown.groups()), directory.entry.storage.modulus
    assert (x**3 - 3 * x + int(directory.entry.curve.numbers["b"], 16) - y * y) % p == 0


@pytest.mark.parametrize("group", ["jacobian"])
def test_a_missing_formula_fails_the_command(directory, capsys):
    text = directory.assembly.read_text()
    directory.assembly.write_text(text.replace("formula_co_z_add", "formula_unused"))
    with pytest.raises(CheckFailed):
        prove(directory.path)
    assert re.search(r"not proved +\w+_co_z_add +no assembly file defines it", capsys.readouterr().out)


@pytest.mark.parametrize("group", ["jacobian in C"])
@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        # Zero for every coordinate meets each equation between them.
        ("point_double", r"(?=\}\n#define point_double)", "fe_zero(&p->x); fe_zero(&p->y); fe_zero(&p->z);", "Z of p"),
        ("point_add", r"(?=\}\n#define point_add)", "fe_copy(&q->x, &p->x);", "may only read"),
        ("point_add", r"(?=\}\n#define point_add)", "if (p->x.words[0] == 7) fe_zero(&p->x);", "not a plain call"),
        ("point_add", r"(?<=#define fe_sub\(\.\.\.\) \(\(void\)stack, fg_secp160r1_fe_)sub", "add", "wrong"),
        ("point_add", r"(?<=fg_secp160r1_fe_sub\(__VA_ARGS__\))", ", abort()", "does not just pass"),
        ("point_add", r"(?<=typedef struct \{ fe )x, y(?=, z; \} point)", "y, x", "wrong"),
        ("curve_residual", r"(?<=FG_FETCH\(CURVE_)B", "A", "wrong"),
        # The C takes a root of the residual, and passes q.y for r.
        ("curve_residual", r"fe_sub\(r, &t, r\)", "fe_sub(r, r, &t)", "wrong"),
        ("curve_residual", r"(?=fe_sqr\(&t, &q->x\))", "fe_zero(r);", "where r is q.y"),
        # This would differ only for a point of order 2.
        ("point_double", r"(?=\}\n#define point_double)", "int f; f = fe_is_zero(&p->z);", "has no cases"),
        ("negate_if", r"(?=\}\n#define negate_if)", "fe_mul_small(&t, &t, flag);", "a flag for a factor"),
        ("negate_if", r"(?=\}\n#define negate_if)", "fe_cmov(&t, &t, FE_BITS);", "a factor for a flag"),
        ("negate_if", r"(?=\}\n#define negate_if)", "fe_flip(&t, flag);", "may call flip"),
        ("negate_if", r"(?=\}\n#define negate_if)", "fe_zero(FG_FETCH(CURVE_B));", "writes to a constant"),
        # This adds the curve's equation, which is not zero on the isomorphic curves where the C uses it too.
        (
            "normalise",
            r"(?=\}\n#define normalise)",
            "curve_residual(&t, q); fe_add(&q->x, &q->x, &t);",
            "not shown to be right",
        ),
    ],
)
def test_faults_in_c(directory, name, old, new, cause):
    with directory.edited(directory.source, re.search(old, directory.source.read_text()), new):
        verdict = directory.verdict(name)
    assert verdict.fails and cause in verdict.detail


@pytest.mark.parametrize("group", ["eta with short secrets"])
@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("", None),
        ("fe_sqr(&table[7].plain.x, &table[7].plain.x);", "the x of 15 P is wrong"),
        ("fe_one(&table[0].plain.y);", "the y of 1 P is wrong"),
        ("fe_zero(&table[8].plain.y);", "does not have the parameters"),
        # No order of P rules out that this y is 0.
        ("fe_inv(&table[3].plain.y, &table[3].plain.y);" * 2, "what it inverts may be zero"),
    ],
)
def test_the_table_for_short_secrets(directory, added, cause):
    end = re.search(r"(?=\}\n#define fill_multiples)", directory.source.read_text())
    with directory.edited(directory.source, end, added):
        verdict = directory.verdict("fill_multiples")
    assert cause in verdict.detail if cause else verdict.outcome is Outcome.PROVED


@pytest.mark.parametrize(("group", "name"), [("jacobian", "curve_residual"), ("edwards", "point_residual")])
def test_a_constant_in_the_assembly_is_the_curves(directory, name):
    word = re.search(r"(?<=_constant_curve_[bd]:\n) +\.word +0x\w", directory.assembly.read_text())
    with directory.edited(directory.assembly, word, word[0][:-1] + "01"[word[0][-1] == "0"]):
        assert directory.verdict(f"{directory.entry.prefix}formula_{name}").fails


@pytest.mark.parametrize("group", ["edwards"])
@pytest.mark.parametrize("step", [-1, 1])
def test_the_ladder_takes_each_flag_once_from_the_top(directory, step):
    symbol, steps = "fg_mote159_formula_ladder_step_run", 159 - 1 - 2
    edit_routine(directory.assembly, symbol, rf"#{steps}\b|#{steps - 1}\b", lambda n: f"#{int(n[0][1:]) + step}")
    assert "repeat one step" in directory.verdict(symbol).detail


@pytest.mark.parametrize("group", ["ate"])
def test_a_result_may_be_an_operand(directory):
    """It is right for separate structs, but overwrites a before it has read all of that."""
    start = re.search(r"(?<=void fe2_conjugate\().*\n\{\n.*\n", directory.source.read_text())
    with directory.edited(directory.source, start, start[0] + "fe_zero(&r->c1);\n"):
        assert "where r is a" in directory.verdict("fe2_conjugate").detail


@pytest.mark.parametrize("group", ["ate"])
@pytest.mark.parametrize(
    ("symbol", "edit"),
    [
        ("formula_fe2_add", lambda signature: signature["parameters"]["r"].update(is_apart=True)),
        ("formula_point_add", lambda signature: signature["parameters"]["p"].update(extent=[4, "elements"])),
        ("formula_point_double_run", lambda signature: signature["parameters"]["count"].update(kind="INT")),
        ("formula_point_add", lambda signature: signature.update(field=f"{signature['field']}_order")),
    ],
)
def test_an_edited_signature_excuses_nothing(directory, symbol, edit):
    manifest, symbol = (
        json.loads((path := directory.path / "manifest.json").read_text()),
        directory.entry.prefix + symbol,
    )
    edit(manifest["signatures"][symbol])
    path.write_text(json.dumps(manifest))
    with pytest.raises(CheckFailed):
        prove(directory.path)


@pytest.mark.parametrize(
    ("group", "old", "new", "cause"),
    [
        ("jacobian", r"(?<=formula_)add_complete(?=\(__VA)", "point_add", "add_complete calls"),
        ("jacobian", r"(?<=order_fe_)add(?=\()", "sub", "scalar_add calls"),
        ("jacobian", r"(?<=PREPARES_TABLES )1", "0", "scan_table calls"),
        ("jacobian", r"(?<=INDEXES_TABLES )0", "1", "give a secret away"),
        ("jacobian", r"(?<=struct \{ fe )x, z(?=; \} xz)", "z, x", "lacks `typedef"),
        ("edwards", r"#define CLAMPS_SCALARS 1", "", "CLAMPS_SCALARS is missing"),
        ("jacobian in C", r"(?<=void )negate_if(?=\()", "other", "no formula has this name"),
        ("jacobian in C", r"(?=void negate_if\()", "__attribute__((const)) ", "plain static void"),
        ("jacobian in C", r"(?= +fe_neg\(&t, &q->y\))", "// \\\f\n", "never computed"),
    ],
)
def test_the_c_must_reach_what_is_proved(directory, capsys, old, new, cause):
    match = re.search(old, directory.source.read_text())
    with directory.edited(directory.source, match, new), pytest.raises(CheckFailed):
        prove(directory.path)
    assert cause in capsys.readouterr().out
