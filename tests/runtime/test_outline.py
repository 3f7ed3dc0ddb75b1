"""The includes and the stack bounds follow from the C, by way of its outline. A compiler is the judge of both."""

import re
import subprocess
from dataclasses import replace

import pytest

from fieldgen.emitter.runtime.outline import INDIRECT, OUTLINE, evaluate
from fieldgen.emitter.runtime.stack import StackBounds
from fieldgen.support.locations import RUNTIME
from tests.runtime.library import emit_protocols
from tests.support import swept
from tools.outline import outline

SETS = ("secp160k1", "k163", "curve25519", "bn158", "ss271t", "aes_gcm", "aes_sgcm", "aes_ocb3", "hummingbird2")
INCLUDED = sorted(RUNTIME.glob("*/*.inc"))


def gcc(*arguments, cwd):
    result = subprocess.run(["gcc", *arguments], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def source_of(directory):
    (source,) = (*directory.glob("*_curve.c"), *directory.glob("*_cipher.c"))
    return source


def test_the_outline_is_that_of_the_c():
    assert OUTLINE.read_text() == outline(), "run `python -m tools.outline`"


@pytest.mark.parametrize("path", INCLUDED, ids=lambda path: path.name)
def test_each_file_opens_with_what_it_needs_and_gives(path):
    head, code = path.read_text().split("*/", 1)
    (gives,) = re.findall(r"(?s)\n \* Needs .*\n \* Gives (.*)", head)
    included = [*RUNTIME.glob("*/fg_*")] if "fg_" in gives and ".inc" in gives else [path]
    code += "".join(each.read_text().split("*/", 1)[-1] for each in included)
    names = re.findall(r"(?<=`)\w+(?=`)|\b\w+_\w+\b(?!\.)", gives)
    assert [name for name in names if name not in code] == []


@pytest.mark.parametrize(
    ("name", "only"),
    [
        ("secp160k1", ["ecdsa-sign"]),
        ("k163", ["ecss-verify"]),
        ("b163", ["mqv"]),
        ("curve25519", ["xdh"]),
        ("bn158", ["bls-verify"]),
        ("ss271t", ["bls-sign"]),
        ("aes_ctr", None),
    ],
    ids=str,
)
def test_a_directory_has_just_the_files_that_are_included(tmp_path, name, only):
    out = emit_protocols(tmp_path, "c", name, only=only)
    included = set(gcc("-MM", *(path.name for path in out.glob("*.c")), cwd=out).split())
    assert {path.name for path in out.glob("*.inc")} - included == set()


@pytest.mark.parametrize("name", [*SETS, *map(swept, ("secp160r1", "b163", "bls12_381", "aes_ctr", "aes_ccm"))])
def test_each_file_compiles_when_it_is_the_only_one_included(tmp_path, name):
    out = emit_protocols(tmp_path, "c", name)
    start = re.sub(r'(#include ".*"\n)+\Z', "", source_of(out).read_text())
    folders = ("ciphers",) if source_of(out).name.endswith("cipher.c") else ("curves", "pairings")
    names = {path.name for path in INCLUDED if path.parent.name in folders and (out / path.name).exists()}
    for each in names - {"fg_group.inc"}:  # which takes parameters
        (out / f"only_{each}.c").write_text(f'{start}#include "{each}"\n')
    assert len(names) > 3
    gcc("-fsyntax-only", "-Werror=implicit-function-declaration", "-Werror=undef", *out.glob("only_*"), cwd=out)


@pytest.mark.parametrize("name", SETS)
def test_the_outline_has_the_compilers_arrays_and_calls(tmp_path, monkeypatch, name):
    found, bounds = [], StackBounds.bounds
    monkeypatch.setattr(StackBounds, "bounds", lambda self: found.append(self) or bounds(self))
    out = emit_protocols(tmp_path, "c", name)
    (stack,) = found
    functions = {**stack.formulas, **stack.unit.functions}
    gcc("-O0", "-fno-stack-protector", "-fcallgraph-info=su", "-c", "-o", "set.o", source_of(out), cwd=out)
    graph = re.sub(r'"\S+\.c:(?=\w+")', '"', (out / "set.ci").read_text())
    graph = re.sub(rf'"fg_{name}_(\w+)"', r'"NAME(\1)"', graph)

    def inlined(function):
        callees = (functions[callee] for callee in function.calls if callee in functions)
        return [function, *(each for callee in callees if callee.inlining == "always" for each in inlined(callee))]

    frames = {key: int(size) for key, size in re.findall(r'title: "([\w()]+)".*\\n(\d+) bytes \(static', graph)}
    compared = frames.keys() & functions.keys()
    assert len(compared) > 3
    for key in compared:
        bodies = inlined(functions[key])
        arrays = [sum(evaluate(array.size, stack._value) for array in body.arrays) for body in bodies]
        rest = 96 + 8 * sum(body.variables for body in bodies) + 16 * sum(len(body.arrays) for body in bodies)
        assert arrays[0] <= frames[key] + 128, key  # A leaf on x86-64 may keep that much below its frame.
        assert frames[key] <= 1.2 * sum(arrays) + rest, key  # Each temporary is aligned to 16 bytes.

        calls = {callee for body in bodies for callee in body.calls}
        compiled = set(re.findall(rf'sourcename: "{re.escape(key)}" targetname: "([\w()]+)"', graph))
        assert compiled & {*functions, *stack.unit.linked} - {"fg_kernel_clear"} <= calls, key
        assert "__indirect_call" not in compiled or INDIRECT in calls, key


@pytest.mark.parametrize("name", ["secp160k1", swept("k163")])
def test_what_is_remembered_from_other_tables_changes_no_bound(tmp_path, monkeypatch, name):
    pairs, bounds = [], StackBounds.bounds

    def both_ways(self):
        pairs.append((bounds(replace(self, remembered={})), bounds(self)))
        return pairs[-1][1]

    monkeypatch.setattr(StackBounds, "bounds", both_ways)
    emit_protocols(tmp_path, "cortex-m4", name, only=["ecdh", "ecdsa"], max_stack=2000)
    assert len({str(fresh) for fresh, _ in pairs}) > 10
    assert all(fresh == remembered for fresh, remembered in pairs)
