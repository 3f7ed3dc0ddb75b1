import subprocess
import sys
from dataclasses import replace

import pytest

from fieldgen.sets import (
    CIPHERS,
    DEFAULT_SETS,
    PrimeField,
    bundled_sets,
    check_distinct,
    is_bundled,
    load_cipher,
    load_set,
)
from fieldgen.support.errors import BadInput
from fieldgen.support.locations import PARAMS

FIELD = "field: {prime: 2^127 - 1}\n"


def test_every_file_is_listed_under_its_own_name():
    listed = [*bundled_sets(), *map(load_cipher, CIPHERS)]
    assert sorted(each.name for each in listed) == sorted(path.stem for path in PARAMS.glob("*.yaml"))
    assert all(map(is_bundled, DEFAULT_SETS))


def test_every_name_and_alias_leads_to_its_set():
    for each in bundled_sets():
        assert {load_set(name.swapcase()) for name in (each.name, *each.aliases)} == {each}


@pytest.mark.parametrize(
    ("typed", "name"),
    [("p256", "secp256r1"), ("BN-254", "bn254"), ("Ed25519", "curve25519"), ("K-283", "k283"), ("sect163r2", "b163")],
)
def test_usual_spellings(typed, name):
    assert load_set(typed).name == name


def test_a_lookup_validates_one_set_only():
    script = "from fieldgen.sets import catalogue as c; c.load_set('P-256'); print(c._load_bundled.cache_info().misses)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("secp256r", "did you mean secp256r1"),
        ("prime256", "did you mean secp256r1"),
        ("", "one of: secp160r1"),
        pytest.param("z" * 5000, "one of: secp160r1", id="long"),
        ("sect283k", "did you mean k283"),
        ("absent.yaml", "cannot be read"),
    ],
)
def test_unknown_references(tmp_path, reference, words):
    assert not is_bundled(reference)
    with pytest.raises(BadInput, match=words):
        load_set(reference, tmp_path)


def test_a_file_never_shadows_a_bundled_name(load):
    assert load(FIELD, name="bn254").field.bits == 254
    assert load(FIELD, name="./bn254").field.bits == 127
    assert load(FIELD, name="no_suffix").name == "no_suffix"


def test_name_and_provenance(load):
    assert load(FIELD, name="M127.yml").name == "M127"
    loaded = load(FIELD + "name: other\naliases: M-127\nprovenance:\n  source: |\n    Lucas\n    1876\n")
    assert (loaded.name, loaded.aliases) == ("other", ("M-127",))
    assert (loaded.provenance.source, loaded.provenance.caveat) == ("Lucas 1876", None)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("name: 25519", "must be a C identifier"),
        ("name: größe", "must be a C identifier"),
        ("name: ''", "must be a C identifier"),
        ("name: " + "n" * 49, "longer than 48"),
        ("name: SHA256", "clash"),
        ("name: pm", "clash"),
        ("aliases: [a/b]", "cannot be an alias"),
        ("provenance: {source: a */ b}", "C comments"),
    ],
)
def test_refused_names_and_prose(refusal, line, words):
    message = refusal(FIELD + line)
    assert "line 2" in message
    assert words in message


def test_a_stem_that_cannot_be_a_name(refusal):
    assert "add a line such as 'name:" in refusal(FIELD, name="my-field.yaml")


def test_check_distinct():
    first = load_set("secp160r1")
    check_distinct([first, load_set("secp160k1"), first])
    with pytest.raises(BadInput, match="two different sets are named secp160r1"):
        check_distinct([first, replace(first, field=PrimeField(2**127 - 1))])
    with pytest.raises(BadInput, match="differ only in case"):
        check_distinct([first, replace(first, name="SECP160R1")])


@pytest.mark.parametrize(
    ("name", "words"),
    [("mote159", "generator is derived"), ("mote191", "only recalled"), ("lite223", "not the MoTE curve")],
)
def test_doubts_are_stated(name, words):
    assert words in load_set(name).provenance.caveat
