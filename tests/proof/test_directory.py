"""What a directory with a curve and ciphers must have, and what is said of each part of it."""

import json
import re
import shutil
from dataclasses import replace
from functools import cache

import pytest

from fieldgen.backends.registry import target_of
from fieldgen.commands.prove import prove
from fieldgen.emitter.runtime.design import Design
from fieldgen.interface.manifest import read_manifest
from fieldgen.interface.signatures import Signature
from fieldgen.proof.declarations import faults_in_headers
from fieldgen.proof.directory import DirectoryProver
from fieldgen.proof.moduli import faults_in_fields
from fieldgen.proof.released import released_signatures
from fieldgen.proof.verdicts import Outcome, Verdict
from fieldgen.support.errors import BadInput, CheckFailed
from tests.commands.test_prove import edit_manifest
from tests.runtime.library import AVR, MPY32, emit_protocols
from tests.support import edit_routine, emit_sets, swept, write_set
from tests.test_released import unpacked

FIELD, FORMULAS, LADDER_STEP = "fg_mote159_field.S", "fg_mote159_formulas.S", "fg_mote159_formula_ladder_step"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return cache(
        lambda target, *sets, **options: emit_protocols(tmp_path_factory.mktemp("d"), target, *sets, **options)
    )


@pytest.fixture
def mote(original, tmp_path):
    """Its ladder takes one step to a call, as in released directories, so that a formula has a flag."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Design, "formulas", property(lambda design: list(design.model.coordinates.formulas)))
        return shutil.copytree(original(MPY32, "mote159"), tmp_path / "copy")


@pytest.fixture(params=["recorded", "released"])
def either_mote(request, tmp_path):
    """Today's directory, and the first release's, whose manifest records no signatures."""
    if request.param == "recorded":
        return request.getfixturevalue("mote")
    return unpacked("curves.tar.xz", tmp_path) / "mote159-msp430"


@pytest.fixture
def signing(original, tmp_path):
    """For size, so that it is soon emitted."""
    made = original("cortex-m4", "secp160r1", "aes_gcm", optimize="size", only=("ecdsa-sign",))
    return shutil.copytree(made, tmp_path / "copy")


@pytest.fixture
def fields_taken_as_proved(monkeypatch):
    """Their proofs are the slow part, and have their own tests."""
    monkeypatch.setattr("fieldgen.proof.prover.FieldProver.verdict", lambda *_: Verdict(Outcome.PROVED))


def run(directory, capsys):
    """Whether it passed, the verdicts by symbol, and the warnings."""
    capsys.readouterr()
    try:
        prove(directory, as_json=True)
        passed = True
    except CheckFailed:
        passed = False
    printed = capsys.readouterr()
    verdicts = {each["symbol"]: (each["verdict"], each["reason"]) for each in json.loads(printed.out)["routines"]}
    return passed, verdicts, printed.err


def code_of(directory):
    return target_of(read_manifest(directory)).parse(sorted(directory.glob("*.S")))


def remove(path, symbol):
    text, count = re.subn(rf"(?s)\.global {symbol}\n.*?\.size +{symbol},[^\n]*", "", path.read_text())
    assert count == 1
    path.write_text(text)


def test_each_routine_has_its_verdict_and_c_is_not_checked(mote, capsys):
    (mote / "fg_ladder.inc").write_text("garbage")
    passed, verdicts, warnings = run(mote, capsys)
    signed = read_manifest(mote).signatures
    assert passed and {LADDER_STEP, "fg_kernel_sha256"} <= signed.keys()
    expected = dict.fromkeys(code_of(mote).routines, "proved")
    expected |= {f"fg_mote159_curve.c:{name}": "proved" for name in ("negate_if", "point_lift", "point_neutral")}
    expected |= {path.name: "not checked" for path in mote.iterdir() if path.suffix in (".c", ".h", ".inc")}
    constants = ("macros", "calls", "a24", "curve_a", "curve_d", "half", "top_bit_weight", "order", "comb")
    hashes = ("fg_sha2_256", "fg_sha2_384", "fg_sha2_512")
    expected |= dict.fromkeys([*(f"fg_mote159_{name}" for name in constants), *hashes], "proved")
    assert {symbol: verdict for symbol, (verdict, _) in verdicts.items()} == expected
    assert [symbol for symbol, (_, reason) in verdicts.items() if "digest" in reason] == ["fg_ladder.inc"]
    assert re.findall(r"(\S+) differs from its digest", warnings) == ["fg_ladder.inc"]


def test_a_wrapper_that_skips_its_call_for_a_short_factor_is_refuted(mote, capsys):
    edit_routine(mote / FIELD, "fg_mote159_fe_mul_small", r" +call.*\n", r"tst r15\njeq 1f\n\g<0>1:\n")
    passed, verdicts, _ = run(mote, capsys)
    verdict, reason = verdicts["fg_mote159_fe_mul_small"]
    assert (passed, verdict) == (False, "refuted") and re.search("a branch .* one way for k = 0x0", reason)


def test_a_ladder_step_that_skips_its_selection_is_refuted(either_mote, capsys, fields_taken_as_proved):
    edit_routine(either_mote / FORMULAS, LADDER_STEP, r" +call +#\w+cmov\n", r"tst r14\njeq 1f\n\g<0>1:\n")
    verdict, reason = run(either_mote, capsys)[1][LADDER_STEP]
    assert verdict == "refuted" and re.search("a branch .* one way for flag = 0x0, and another for 0x1$", reason)


def test_a_manifest_cannot_pass_a_flag_off_as_a_pointer(mote, capsys, fields_taken_as_proved):
    pointer = {"kind": "STATE", "extent": [1, "elements"]}
    edit_manifest(mote, lambda manifest: manifest["signatures"][LADDER_STEP]["parameters"].update(flag=pointer))
    assert run(mote, capsys)[1][LADDER_STEP] == (
        "not proved",
        "it never uses flag, which its signature says is an address",
    )


@pytest.mark.parametrize(("symbol", "file"), [(LADDER_STEP, FORMULAS), ("fg_kernel_sha256", "fg_kernels.S")])
def test_a_manifest_cannot_excuse_what_c_calls_from_the_convention(mote, capsys, fields_taken_as_proved, symbol, file):
    edit_routine(mote / file, symbol, "^", "clr r10\n")
    assert "not shown to restore r10" in run(mote, capsys)[1][symbol][1]
    edit_manifest(mote, lambda manifest: manifest["signatures"][symbol].update(is_bare=True))
    verdict, reason = run(mote, capsys)[1][symbol]
    assert verdict == "not proved" and "C may call it" in reason


@pytest.mark.parametrize("field", [None, "mote159"])
def test_a_signature_cannot_stand_in_for_the_proof_of_a_fields_function(mote, capsys, fields_taken_as_proved, field):
    edit_routine(mote / FIELD, symbol := "fg_mote159_fe_one", r"(?s).*?\bret\n", "ret\n")
    edit_manifest(mote, lambda manifest: manifest["signatures"].update({symbol: {"field": field}}))
    verdict, reason = run(mote, capsys)[1][symbol]
    assert verdict == "not proved" and "a field's function" in reason


@pytest.mark.parametrize(
    ("name", "operations", "function", "denial"),
    [
        ("secp160r1", ("ecdh",), "part_half", {"has_half": False}),
        ("bn158", ("pairing",), "fe_add_wide", {"is_lazy": False}),
        ("aes_gcm", (), "part_prepare", {}),
    ],
    ids=["half", "lazy", "table"],
)
def test_nor_can_it_if_the_manifest_denies_that_the_field_has_the_function(
    original, tmp_path, name, operations, function, denial
):
    directory = shutil.copytree(original(MPY32, name, only=operations), tmp_path / "copy")
    symbol = read_manifest(directory).fields[0].prefix + function

    def deny(manifest):
        field = manifest["sets"][0] if manifest["sets"] else manifest["ciphers"][0]["field"]
        field.update(denial)
        del field["routines"][function]
        manifest["signatures"][symbol] = {}

    edit_manifest(directory, deny)
    verdicts = DirectoryProver(directory, read_manifest(directory), code_of(directory)).of_signed(symbol)
    assert "a field's function" in verdicts[symbol].detail


@pytest.fixture
def nested(tmp_path):
    """Two fields, of which the second has a name that starts the first one's."""
    sets = write_set(tmp_path, "a_b", "2^31 - 1"), write_set(tmp_path, "a", "2^31 - 19")
    return emit_sets(tmp_path / "out", "cortex-m4", *sets)


@pytest.mark.parametrize("step", [1, -1], ids=["afterwards", "beforehand"])
def test_a_field_cannot_clear_anothers_function_by_listing_it_as_a_part(nested, capsys, step):
    edit_routine(nested / "fg_a_b_field.S", "fg_a_b_fe_zero", r"(?s).*?\blr\n", "bx lr\n")
    edit_routine(nested / "fg_a_field.S", "fg_a_fe_one", "^", "push {r0, lr}\nbl fg_a_b_fe_zero\npop {r0, lr}\n")

    def claim(manifest):
        owner, claimant = sorted(manifest["sets"], key=lambda entry: entry["name"], reverse=True)
        claimant["routines"]["b_fe_zero"] = owner["routines"]["fe_zero"]
        manifest["sets"] = [owner, claimant][::step]

    edit_manifest(nested, claim)
    passed, verdicts, _ = run(nested, capsys)
    assert not passed and verdicts["fg_a_b_fe_zero"][0] == "refuted"


@pytest.mark.parametrize("position", [0, 2], ids=["first", "last"])
def test_a_field_that_is_listed_twice_must_be_right_both_times(nested, capsys, position):
    def repeat(manifest):
        (entry,) = (entry for entry in manifest["sets"] if entry["name"] == "a")
        manifest["sets"].insert(position, entry | {"modulus": hex(2**31 - 61)})

    edit_manifest(nested, repeat)
    passed, verdicts, _ = run(nested, capsys)
    assert not passed and verdicts["fg_a_fe_mul"][0] == "refuted"


@pytest.mark.parametrize(
    "parameter",
    [
        {"kind": "FLOAT"},
        {"kind": "STATE"},
        {"kind": "INT", "extent": [1, "words"]},
        {"kind": "STATE", "extent": [10**8, "words"]},
    ],
    ids=str,
)
def test_a_damaged_signature_is_bad_input(mote, parameter):
    edit_manifest(mote, lambda manifest: manifest["signatures"][LADDER_STEP]["parameters"].update(flag=parameter))
    with pytest.raises(BadInput, match=rf"is damaged \(signatures.{LADDER_STEP}"):
        prove(mote)


def test_each_missing_routine_is_named(either_mote, capsys, fields_taken_as_proved):
    (scan,) = (symbol for symbol in code_of(either_mote).routines if "kernel_sum" in symbol)
    files = {
        "fg_mote159_part_half": FIELD,
        "fg_mote159_part_canonical": FIELD,
        "fg_mote159_formula_point_add": FORMULAS,
    }
    files |= dict.fromkeys((scan, "fg_kernel_sha512", "fg_kernel_sha256"), "fg_kernels.S")
    for symbol, file in files.items():
        remove(either_mote / file, symbol)
    passed, verdicts, _ = run(either_mote, capsys)
    missing = {symbol for symbol, found in verdicts.items() if found == ("not proved", "no assembly file defines it")}
    assert not passed and missing == files.keys()


def test_a_kernel_must_be_where_firmware_links_it(signing):
    def verdict():
        prover = DirectoryProver(signing, read_manifest(signing), code_of(signing))
        return prover.of_signed("fg_kernel_sha256")["fg_kernel_sha256"]

    text = (path := signing / "fg_kernels.S").read_text()
    path.write_text(text.replace(".global fg_kernel_sha256", ""))
    assert verdict().fails and "not .global" in verdict().detail
    path.write_text("")
    (signing / "moved.S").write_text(text)
    assert verdict().fails and "moved.S, which the manifest does not list" in verdict().detail


def with_order(modulus=None, order=None):
    def change(manifest):
        curve = manifest["sets"][0]["curve"]
        curve["order"].update({"modulus": hex(modulus), "bound": hex(modulus)} if modulus else {})
        curve["numbers"].update({"order": hex(order)} if order else {})

    return change


OTHER_PRIME = 2**160 + 7


@pytest.mark.parametrize(
    ("change", "name", "cause"),
    [
        (with_order(modulus=OTHER_PRIME), "secp160r1_order", "is not the order of secp160r1"),
        (with_order(order=OTHER_PRIME), "secp160r1_order", "is not the order of secp160r1"),
        (with_order(OTHER_PRIME, OTHER_PRIME), "secp160r1_order", "not the order of the generator"),
        (lambda manifest: manifest["sets"][0]["curve"].update(order=None), "secp160r1", "no field modulo the order"),
        (lambda manifest: manifest["ciphers"][0].update(field=None), "aes_gcm", "hashes in"),
        (
            lambda manifest: manifest["ciphers"][0]["field"].update(modulus=hex(2**128 + 2**127 + 2**126 + 2**121 + 1)),
            "aes_gcm_hash",
            "hashes in",
        ),
    ],
    ids=["field", "number", "both", "no order field", "no hash field", "hash field"],
)
def test_a_field_must_be_the_one_that_its_curve_or_cipher_needs(signing, change, name, cause):
    assert not faults_in_fields(read_manifest(signing), 4)
    edit_manifest(signing, change)
    ((found, fault),) = faults_in_fields(read_manifest(signing), 4).items()
    assert found == name and cause in fault


def test_the_wrong_field_modulo_the_order_fails_the_run(signing, capsys, fields_taken_as_proved):
    edit_manifest(signing, with_order(OTHER_PRIME, OTHER_PRIME))
    passed, verdicts, warnings = run(signing, capsys)
    assert not passed and verdicts["manifest.json"][0] == "refuted" and "not that of the bundled set" in warnings
    assert verdicts["fg_secp160r1_order_fe_mul"] == ("not proved", verdicts["manifest.json"][1])


@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("fg_secp160r1.h", r"SIGNATURE_BYTES \d+", "SIGNATURE_BYTES 40"),
        ("fg_secp160r1.h", r"size_t\s+digest_length", "uint8_t digest_length"),
        ("fg_secp160r1_order.h", r"words\[6\]", "words[5]"),
        ("fg_aes_gcm.h", r"words\[\d+\]", "words[4]"),
        ("fg_aes_gcm.h", r"TAG_BYTES 16", "TAG_BYTES 12"),
        ("fg_aes_gcm.h", r"fg_aes_gcm_open\(", "fg_aes_gcm_shut("),
        ("fg_status.h", r"SIGNATURE = 5", "SIGNATURE = 0"),
        ("fg_status.h", r"FG_OK = 0", "FG_OK = 0 + 1"),
        ("fg_secp160r1.h", r"int fg_secp160r1_fe_is_zero", r"__attribute__((const)) \g<0>"),
        ("fg_sha256.h", r"words\[53\]", "words[52]"),
        ("fg_sha512.h", r"SHA384_BYTES 48", "SHA384_BYTES 32"),
        ("fg_drbg.h", r"key\[64\]", "key[32]"),
        ("fg_hmac.h", r"size_t key_length", "uint8_t key_length"),
        ("fg_rng.h", r"void \*context;", r"char kind; \g<0>"),
        ("fg_wipe.h", r"size_t length", "unsigned char length"),
    ],
)
def test_each_header_must_agree_with_the_manifest(signing, name, pattern, replacement):
    manifest = read_manifest(signing)
    assert not faults_in_headers(manifest, 4, signing)
    (signing / name).write_text(re.sub(pattern, replacement, (signing / name).read_text()))
    assert list(faults_in_headers(manifest, 4, signing)) == [name]


@pytest.mark.parametrize(
    ("name", "operation", "old", "new"),
    [
        ("curve25519", "eddsa-verify", "sig[64]", "sig[32]"),
        ("bn158", "pairing", "c[6]", "c[3]"),
        ("ss271t", "pairing", "c[4]", "c[2]"),
    ],
)
def test_so_must_the_structs_of_protocols(original, name, operation, old, new):
    directory = original("c", name, only=(operation,))
    manifest, header = read_manifest(directory), directory / f"fg_{name}.h"
    assert not faults_in_headers(manifest, 4, directory)
    header.write_text(header.read_text().replace(old, new))
    assert list(faults_in_headers(manifest, 4, directory)) == [header.name]


def test_a_manifest_cannot_pass_for_version_1(mote):
    (path := mote / "manifest.json").write_text(path.read_text().replace('"version": 2', '"version": 1'))
    with pytest.raises(BadInput, match="it says version 1"):
        prove(mote)


def test_a_ciphers_header_that_disagrees_fails_the_run(original, tmp_path, capsys):
    directory = shutil.copytree(original("cortex-m4", "aes_ctr"), tmp_path / "copy")
    (header := directory / "fg_aes_ctr.h").write_text(header.read_text().replace("KEY_BYTES 16", "KEY_BYTES 32"))
    passed, verdicts, _ = run(directory, capsys)
    assert not passed and [s for s, (verdict, _) in verdicts.items() if verdict == "refuted"] == ["fg_aes_ctr.h"]


@pytest.mark.parametrize(
    ("target", "sets"),
    [
        (MPY32, ("mote159",)),
        ("cortex-m4", ("k163",)),
        swept(MPY32, ("k163", "b163", "secp160k1", "aes_ocb3", "hummingbird2")),
        swept("msp430", ("bn158", "ss271t")),
        swept(AVR, ("k163", "mote159", "ss271t", "aes_ccm")),
    ],
    ids=str,
)
def test_signatures_are_derived_as_they_would_be_recorded(original, target, sets):
    """The release had no runs, no tables of polynomials, and no parameters that must lie apart."""
    manifest = read_manifest(directory := original(target, *sets))
    recorded = {
        symbol: Signature.of(replace(signature.function(symbol), apart=()), signature.field)
        for symbol, signature in manifest.signatures.items()
        if not re.search("_run$|_kernel_(prepare|evaluate)_", symbol)
    }
    derived = released_signatures(manifest, code_of(directory), directory)
    assert len(recorded) > 3 and derived == recorded
