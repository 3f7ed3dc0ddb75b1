"""What the released commit ee4a43a stored still opens whole, and means what it meant."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from fieldgen.backends.base import Build
from fieldgen.backends.registry import target_of
from fieldgen.commands.emit import emit
from fieldgen.commands.keys import read_key
from fieldgen.commands.provision import provision
from fieldgen.commands.test import test as run_test
from fieldgen.interface.manifest import read_manifest
from fieldgen.interface.project import Options, load_project
from fieldgen.keys.key import Key
from fieldgen.keys.master import Master
from fieldgen.reference.protocols import pairings_of, scheme_of
from fieldgen.sets import load_set
from tests.support import ROOT, contents, fieldgen, swept

RELEASED = ROOT / "tests/released"
SECRET = bytes(range(1, 33))
CHOICES = {
    "mcu": "MSP430FR5969",
    "memory_model": "large",
    "max_masked": 300,
    "allow_cache_leaks": True,
    "max_flash": 24576,
    "max_stack": 512,
}
ASSEMBLY_TARGETS = ("msp430x-mpy32", "avr", "cortex-m4")


def leaves(value, path=()):
    """Each value in a JSON document, by its path."""
    if not value or not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, child in children for place, leaf in leaves(child, (*path, key)).items()}


def unpacked(name, root):
    with tarfile.open(RELEASED / name) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (path := root / member.name).parent.mkdir(exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return root


@pytest.fixture
def directories(tmp_path):
    return unpacked("directories.tar.xz", tmp_path)


@pytest.mark.parametrize("name", ["choices", "curves"])
def test_a_manifest_loses_nothing(name):
    directory = RELEASED / "manifests" / name
    stored = leaves(json.loads((directory / "manifest.json").read_text()))
    read = leaves(read_manifest(directory).model_dump(mode="json"))
    assert len(stored) > 100 and {path: read.get(path, "lost") for path in stored} == stored


def test_a_manifest_keeps_its_choices():
    manifest = read_manifest(RELEASED / "manifests/choices")
    target, (toy,) = target_of(manifest), manifest.sets
    assert manifest.choices.given == CHOICES == target.choices.given
    assert (target.name, target.yield_hook, target.capacity.part) == ("msp430x-mpy32", "feed_watchdog", "MSP430FR5969")
    assert (manifest.fit.flash, manifest.fit.stack, manifest.longest_masked) == (1454, 68, 140)
    assert (toy.storage.modulus, toy.storage.bound, toy.routines["fe_mul"].cycles) == (2**31 - 1, 2**32, 107)


def test_a_manifest_keeps_its_curves_its_pairing_and_its_cipher():
    manifest = read_manifest(RELEASED / "manifests/curves")
    secp256k1, k163, curve25519, bn158 = manifest.sets
    for entry in (secp256k1, k163, bn158):
        curve, bundled = scheme_of(entry).curve, load_set(entry.name).curve
        assert (curve.generator, curve.order, curve.cofactor) == (bundled.generator, bundled.order, bundled.cofactor)
        assert entry.curve.order.storage.modulus == bundled.order
    assert scheme_of(curve25519).eddsa_public_key(SECRET) == read_key(RELEASED / "keys/eddsa.h").public
    assert pairings_of(bn158).public_key(SECRET[:20]) == read_key(RELEASED / "keys/bls.c").public
    (cipher,) = manifest.ciphers
    assert (cipher.mode, cipher.key_bytes, cipher.field.storage.modulus) == ("aes-gcm", 196, 2**128 + 0x87)
    assert {"init", "seal", "open"} <= {function.name for function in cipher.functions}


def test_a_manifests_secp256k1_still_signs_with_either_s():
    scheme = scheme_of(read_manifest(RELEASED / "manifests/curves").sets[0])
    assert scheme.ecdsa_sign(SECRET, b"\1" * 32, None).hex() == (
        "5f570f2d0ccbc55b873d861b9724982a799e6766053a63b96de899d49be00f0f"
        "c9ae4604d1c06e991909f721e97d4ecd991db570cc8e65a20d54bdeda21b1fbc"
    )


def test_fieldgen_yaml_keeps_its_choices(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / "project", tmp_path / "project"))
    project = load_project(Path())
    assert project.choices.given == CHOICES
    assert (project.sets, project.out, project.only) == (("toy.yaml",), Path("crypto"), ("field",))
    emit(Options())
    now, then = read_manifest(Path("crypto")), read_manifest(RELEASED / "manifests/choices")
    for key in ("target", "optimize", "yield_hook", "choices", "extras", "has_header"):
        assert getattr(now, key) == getattr(then, key)


@pytest.mark.parametrize("target", ASSEMBLY_TARGETS)
def test_a_directory_is_still_proved(directories, target):
    result = fieldgen("prove", target, cwd=directories)
    assert result.returncode == 0, result.stdout + result.stderr
    assert ["proved", "fg_toy_fe_mul"] in [line.split()[:2] for line in result.stdout.splitlines()]


@pytest.mark.parametrize("target", ["avr", swept("msp430x-mpy32"), swept("cortex-m4")])
def test_a_looped_field_is_still_proved(tmp_path, target):
    """A part of it must not be held to the contract of a later routine that has its name."""
    result = fieldgen("prove", target, cwd=unpacked("looped.tar.xz", tmp_path))
    assert result.returncode == 0, result.stdout + result.stderr
    assert ["proved", "fg_bn158_fe_sqrt"] in [line.split()[:2] for line in result.stdout.splitlines()]


@pytest.mark.parametrize(("name", "formulas_and_kernels"), [("mote159-msp430", 16), swept("mote159-avr", 4)])
def test_formulas_and_kernels_are_still_safe_with_no_recorded_signatures(tmp_path, name, formulas_and_kernels):
    result = fieldgen("prove", name, "--json", cwd=unpacked("curves.tar.xz", tmp_path))
    verdicts = [routine["verdict"] for routine in json.loads(result.stdout)["routines"]]
    assert (result.returncode, verdicts.count("safe")) == (0, formulas_and_kernels), result.stdout


@pytest.mark.parametrize("target", [*ASSEMBLY_TARGETS, "c"])
def test_a_directory_still_passes_its_test(directories, target, capsys):
    run_test(directories / target, 5, 1, Build())
    assert "functions agree with the reference" in capsys.readouterr().out


def test_no_limit_on_masking_meant_whole_kernels_and_emit_now_sets_one(directories):
    out = directories / "msp430x-mpy32"
    then = target_of(read_manifest(out)).chip
    emit(Options([str(RELEASED / "project/toy.yaml")], "msp430x-mpy32", out))
    now = target_of(read_manifest(out)).chip
    assert (then.max_masked, then.clears_modes, now.max_masked, now.clears_modes) == (None, False, 500, True)
    assert target_of(read_manifest(RELEASED / "manifests/choices")).chip.max_masked == 300


@pytest.mark.parametrize("target", [*ASSEMBLY_TARGETS, "c"])
def test_emit_upgrades_a_directory_without_force(directories, target):
    sets, only = (["secp256k1"], ["ecdsa-sign"]) if target == "c" else ([str(RELEASED / "project/toy.yaml")], [])
    for out in (target, "fresh"):
        emit(Options(sets, target, directories / out, "size" if target == "c" else "speed", only))
    upgraded, fresh = directories / target, directories / "fresh"
    assert contents(upgraded) | {"manifest.json": b""} == contents(fresh) | {"manifest.json": b""}
    assert read_manifest(upgraded).files == read_manifest(fresh).files


@pytest.mark.parametrize(
    ("file", "name", "kind", "secret"),
    [
        ("sec1.c", "secp256k1", "sec1", SECRET),
        ("eddsa.h", "curve25519", "eddsa", SECRET),
        ("xdh.c", "curve25519", "xdh", SECRET),
        ("bls.c", "bn158", "bls", SECRET[:20]),
    ],
    ids=["sec1", "eddsa", "xdh", "bls"],
)
def test_key_arrays_hold_their_key(file, name, kind, secret):
    assert read_key(RELEASED / "keys" / file) == Key.checked(load_set(name), kind, None, secret)


def test_a_public_array_holds_its_key():
    key = read_key(RELEASED / "keys/sec1_public.h")
    assert (key.public, key.secret) == (read_key(RELEASED / "keys/sec1.c").public, None)


def test_a_master_file_holds_its_secret():
    master = Master.read(RELEASED / "keys/master.json")
    assert (master.parameters.name, master.deployment) == ("bn158", "fd65f5e8095c8cc9")
    assert master.secret == int.from_bytes(SECRET[:19])


@pytest.mark.parametrize("format", ["c", "h", "bin"])
def test_nodes_keep_their_keys_their_files_and_their_index(tmp_path, format):
    provision(RELEASED / "keys/master.json", RELEASED / "keys/nodes.txt", tmp_path / "nodes", format, None)
    assert contents(tmp_path / "nodes") == contents(RELEASED / f"keys/nodes-{format}")
