import json
import os
import shutil
from pathlib import Path

import pytest

from fieldgen.commands import options
from fieldgen.commands.emit import emit
from fieldgen.interface.manifest import read_manifest
from fieldgen.interface.project import Options
from fieldgen.support.errors import BadInput, CheckFailed
from tests.support import ROOT, SMALL, check_directory, contents, emit_sets, fieldgen, write_set

TARGET = "msp430x-mpy32"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A directory with two parameter files, of which `one` has been emitted into out/."""
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path, "one", SMALL)
    write_set(tmp_path, "two", "2^31 - 1")
    return emit_sets(Path("out"), TARGET, "one.yaml")


def run(*references, check=False, force=False):
    emit(Options(references, TARGET, Path("out"), check=check, force=force, extras=["none"]))


def change_manifest(directory, **changes):
    path = directory / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_committed_directory_has_not_drifted():
    result = fieldgen("emit", "--target", TARGET, "--check", cwd=ROOT)
    assert result.returncode == 0, f"run `make emit`\n{result.stderr}"


def test_it_needs_no_compiler_and_the_bytes_depend_on_no_path_or_hash_order(tmp_path):
    for seed in ("1", "2"):
        env = {**os.environ, "PYTHONHASHSEED": seed, "PATH": "", "XDG_CACHE_HOME": str(tmp_path / "none")}
        result = fieldgen("emit", "BN158", "--target", "msp430", "--out", f"dir {seed}", cwd=tmp_path, env=env)
        assert result.returncode == 0
    assert contents(tmp_path / "dir 1") == contents(tmp_path / "dir 2")
    assert {"fg_bn158.h", "fg_bn158_field.S", "fg_bn158_curve.c", "manifest.json"} < set(contents(tmp_path / "dir 1"))
    assert "74 bits of security" in result.stderr
    routines = read_manifest(tmp_path / "dir 1").sets[0].routines
    product, size = routines["fe_mul"], routines["fe_mul"].size + routines["bare_fe_mul"].size
    assert ["fe_mul", f"{product.cycles:,}", f"{size:,}", str(product.stack)] in map(
        str.split, result.stdout.splitlines()
    )


def test_a_name_changes_nothing_but_names(tmp_path):
    own = emit_sets(tmp_path / "own", TARGET, write_set(tmp_path, "mine", "2^159 - 91"))
    bundled = emit_sets(tmp_path / "bundled", TARGET, "mote159")
    assert (own / "fg_mine_field.S").read_text().replace("fg_mine_", "fg_mote159_") == (
        bundled / "fg_mote159_field.S"
    ).read_text()


def test_fieldgen_yaml_gives_the_choices_and_flags_override_it(project):
    Path("fieldgen.yaml").write_text("sets: [two.yaml]\ntarget: msp430\nout: src/crypto\noptimize: size\n")
    emit(Options())
    manifest = read_manifest(Path("src/crypto"))
    assert (manifest.target, [entry.name for entry in manifest.sets]) == ("msp430", ["two"])
    assert manifest.optimize == "size"
    emit(Options(["one.yaml"], "MSP430X", Path("elsewhere"), "speed"))
    manifest = read_manifest(Path("elsewhere"))
    assert (manifest.target, [entry.name for entry in manifest.sets]) == ("msp430x", ["one"])
    assert manifest.optimize == "speed"


@pytest.mark.parametrize(
    "text", ["sets: one.yaml\ntarget: msp43", "target: msp430\nsets: [p257]", "target: msp430\nonly: fields"]
)
def test_a_wrong_value_in_fieldgen_yaml_is_reported_with_its_line(project, text):
    Path("fieldgen.yaml").write_text(text)
    with pytest.raises(BadInput, match=r"fieldgen.yaml, line 2: unknown .* did you mean"):
        emit(Options())


def test_a_broken_curve_needs_a_flag_for_more_than_its_field(tmp_path):
    arguments = ("emit", "ss271t", "--target", "msp430", "--optimize", "size")
    refused = fieldgen(*arguments, cwd=tmp_path)
    assert refused.returncode == 2 and "--allow-insecure" in refused.stderr and not contents(tmp_path)
    for flags in (["--only", "field"], ["--allow-insecure"]):
        result = fieldgen(*arguments, *flags, cwd=tmp_path)
        assert result.returncode == 0 and "is broken" in result.stderr
        assert "is broken" in (tmp_path / "generated/msp430/fg_ss271t.h").read_text()


def test_dropping_optimize_size_is_pointed_out(project, capsys):
    emit(Options(["one.yaml"], TARGET, project, "size"))
    assert "--optimize size`" in (project / "fg_one_field.S").read_text()
    run("one.yaml")
    assert "was emitted with --optimize size" in capsys.readouterr().err


def test_files_that_it_forgets_or_removes_are_named(project, capsys):
    (project / "manifest.json").unlink()
    run("two.yaml")
    assert "does not list, and they are ignored: fg_one.h, fg_one_field.S" in capsys.readouterr().err
    run("one.yaml")
    assert "no longer generated: fg_two.h, fg_two_field.S" in capsys.readouterr().err


def test_another_programs_manifest_is_not_called_damaged(project):
    (project / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(BadInput, match="is not fieldgen's"):
        run("one.yaml")


def test_default_sets_are_recorded_and_outlive_newer_defaults(project, monkeypatch):
    monkeypatch.setattr(options, "DEFAULT_SETS", ("mote159",))
    run()
    before = contents(project)
    monkeypatch.setattr(options, "DEFAULT_SETS", ("mote159", "bn158"))
    run()
    assert contents(project) == before and "fg_mote159.h" in before


def test_default_operations_are_recorded_and_outlive_newer_defaults(tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as earlier:
        earlier.setattr(options, "ALL", ("field",))
        emit(Options(["mote159"], "c", tmp_path))
    emit(Options(["mote159"], "c", tmp_path, check=True))
    assert "Give --only all" in capsys.readouterr().err and not read_manifest(tmp_path).sets[0].curve
    emit(Options(["mote159"], "c", tmp_path, only=["all"]))
    emit(Options(["mote159"], "c", tmp_path, check=True))
    assert read_manifest(tmp_path).sets[0].curve.operations == ["xdh"]


def test_a_directory_keeps_its_extras(project, capsys):
    emit(Options(["one.yaml"], TARGET, project))
    assert "Give --extras all" in capsys.readouterr().err and "README.md" not in contents(project)
    for extras in (["all"], []):
        emit(Options(["one.yaml"], TARGET, project, extras=extras))
        assert {"README.md", "CMakeLists.txt", "fieldgen.mk", "fg_one_selftest.c"} < set(contents(project))


def test_each_set_gets_the_operations_that_it_has(project):
    Path("fieldgen.yaml").write_text("sets: [k163, mote159, one.yaml]\ntarget: c\nonly: ECDSA, xdh\nyield-hook: feed\n")
    emit(Options())
    manifest = read_manifest(Path("generated/c"))
    operations = [entry.curve and entry.curve.operations for entry in manifest.sets]
    assert (operations, manifest.yield_hook) == ([["ecdsa-sign", "ecdsa-verify"], ["xdh"], None], "feed")


def test_a_set_may_have_the_name_of_anothers_order_field(project):
    write_set(Path(), "k163_order", SMALL)
    emit(Options(["k163", "k163_order.yaml"], "c", Path("both"), only=["keygen"]))
    assert [entry.name for entry in check_directory(Path("both"), 5).fields] == ["k163", "k163_order_2", "k163_order"]


def test_stale_files_go_and_others_stay(project):
    (project / "fg_notes.c").write_text("mine")
    run("two.yaml", "two.yaml")
    shared = {"fg_status.h", "fieldgen_guard.h", "manifest.json"}
    assert set(contents(project)) == {"fg_two.h", "fg_two_field.S", "fg_notes.c", *shared}


@pytest.mark.parametrize(
    ("name", "references"),
    [("fg_one_field.S", ["one.yaml"]), ("fg_one.h", ["two.yaml"]), ("fg_two.h", ["one.yaml", "two.yaml"])],
    ids=["rewritten", "stale", "not ours"],
)
def test_a_hand_edit_is_lost_only_by_force(project, name, references):
    with (project / name).open("a") as file:
        file.write("/* mine */\n")
    before = contents(project)
    with pytest.raises(BadInput, match=f"{name}.*--force"):
        run(*references)
    assert contents(project) == before
    run(*references, force=True)
    assert not any(b"mine" in content for content in contents(project).values())


def test_check_names_what_differs_and_writes_nothing(project):
    run("one.yaml", check=True)
    (project / "fg_status.h").write_text("")
    before = contents(project)
    with pytest.raises(CheckFailed) as failure:
        run("two.yaml", check=True)
    for line in ("fg_status.h: differs", "fg_two.h: is missing", "fg_one.h: is no longer generated"):
        assert line in str(failure.value)
    assert contents(project) == before
    shutil.rmtree(project)
    with pytest.raises(CheckFailed, match="is missing"):
        run("one.yaml", check=True)
    assert not project.exists()


def test_line_ends_and_the_generators_version_are_no_difference(project):
    change_manifest(project, generator="0.0.1")
    for path in project.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = contents(project)
    run("one.yaml", check=True)
    run("one.yaml")
    assert contents(project) == before
    run("two.yaml")
    assert "fg_one.h" not in contents(project)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_at_any_rename_leaves_the_directory_as_it_was(project, monkeypatch, failure):
    before, replace = contents(project), Path.replace
    for step in range(6):
        countdown = iter(range(step, -100, -1))

        def failing(path, target, countdown=countdown):
            if next(countdown) == 0:
                raise failure
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", failing)
        with pytest.raises((KeyboardInterrupt, BadInput)):
            run("two.yaml")
        assert contents(project) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"version": 99}, "newer fieldgen"), ({"sets": 3}, "damaged"), ({"files": {"../one.yaml": ""}}, "damaged")],
)
def test_a_manifest_that_cannot_be_read_stops_emit_until_forced(project, changes, message):
    change_manifest(project, **changes)
    with pytest.raises(BadInput, match=message):
        run("one.yaml")
    run("one.yaml", force=True)
    assert read_manifest(project).version == 2 and Path("one.yaml").exists()


def test_sets_whose_symbols_would_clash_are_refused(project):
    with pytest.raises(BadInput, match="fg_one_fe_mul_wide"):
        run("one.yaml", write_set(Path(), "one_fe_mul", SMALL).name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no target"),
        (["--target", "msp430x-mpy23"], "did you mean msp430x-mpy32"),
        (["secp256rl", "--target", "msp430"], "secp256r1"),
        (["composite.yaml", "--target", "msp430"], "not prime"),
        (["mote159", "--target", "msp430", "--out", "composite.yaml"], "not a directory"),
        (["mote159", "--target", "msp430", "--out", "composite.yaml/below"], "Not a directory"),
        (["mote159", "--target", "msp430", "--out", ""], "--out is empty"),
        (["mote159", "--target", "msp430", "--optimize", "small"], "size"),
        (["mote159", "--target", "msp430", "--only", "ecdhe"], "unknown operation"),
        (["mote159", "--target", "msp430", "--only", "ecdh"], "no ecdh for mote159; what there is: field, xdh"),
        (["mote159", "--target", "msp430", "--yield-hook", "feed()"], "cannot be a C function"),
        (["mote159", "--target", "msp430", "--yield-hook", "R12"], "which MSP430 assembly uses"),
        (["--targte", "msp430"], "--target"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(tmp_path, arguments, message):
    write_set(tmp_path, "composite", "2^64 + 1")
    result = fieldgen("emit", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr
    assert set(contents(tmp_path)) == {"composite.yaml"}
