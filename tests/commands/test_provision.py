import csv
import json
import re
import stat
from pathlib import Path

import pytest

import fieldgen as api
from fieldgen.commands.provision import master, provision
from fieldgen.keys.identities import read_identities
from fieldgen.support.errors import BadInput
from tests.support import ROOT, contents, fieldgen

NAMES = ["node-1", "Node-1", "../up", "=1+1 */ \\", "café", "a" * 255]


@pytest.fixture(autouse=True)
def deployment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    master("bn158", Path("master.json"), allow_insecure=True, force=False)


def provisioned(content, out="keys", format="bin", reference=None, file="names", **options):
    Path(file).write_bytes(content.encode() if isinstance(content, str) else content)
    provision(Path("master.json"), Path(file), Path(out), format, reference, **options)
    return json.loads(Path(out, "index.json").read_text())["nodes"]


def test_each_pair_of_nodes_has_a_key_of_its_own():
    files, keys = provisioned("\n".join(NAMES)), {}
    assert list(files) == NAMES and {*files.values(), "index.json"} == set(contents(Path("keys")))
    for name, file in files.items():
        content, size = Path("keys", file).read_bytes(), len(name.encode())
        assert content[:8] == b"FGNK\1" + bytes([size, 0, 122]) and content[130:] == name.encode()
        keys[name.encode()] = content[8:130]
    with api.Simulator(api.emit("bn158", target="c", only="sok", allow_insecure=True, extras="none")) as chip:
        agreed = {(a, b): chip.call("fg_bn158_sok_agree", keys[a], a, b).value for a in keys for b in keys if a != b}
    assert all(key == agreed[b, a] for (a, b), key in agreed.items()) and len(set(agreed.values())) == 15
    modes = {stat.S_IMODE(Path(path).stat().st_mode) for path in ("master.json", f"keys/{files['café']}")}
    assert modes == {0o600}


def test_c_arrays_hold_the_same_bytes_and_no_name_as_text():
    ((binary,), (source,)) = (provisioned(NAMES[3], format, format).values() for format in ("bin", "h"))
    text = Path("h", source).read_text()
    assert bytes.fromhex("".join(re.findall("0x(..)", text))) == Path("bin", binary).read_bytes()[8:]
    assert "=1+1" not in text and "static const uint8_t node_key[122]" in text


def test_a_list_as_an_editor_saves_it_gives_the_same_keys():
    provisioned("café\nb\n", "clean")
    Path("master.json").write_bytes(b"\xef\xbb\xbf" + Path("master.json").read_bytes().replace(b"\n", b"\r\n"))
    Path("typed").mkdir()
    provisioned("\ufeff cafe\u0301\u00a0\r\n\r\nb\t", "typed")
    assert contents(Path("typed")) == contents(Path("clean"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\na ", "names:3: 'a' is on line 1 too"),
        ("# sensors\na", "could be a comment"),
        ("a\tkitchen", "several columns"),
        ("a\u200b", "invisible character"),
        ("a\ufe0f", "U.FE0F"),
        ("a\u2028b", "U.2028"),
        ('{"kind": "sok-master"}', "is a master key"),
        ("é" * 128, "over 255 bytes"),
        (" \n", "has no identity"),
        ("a".encode("utf-16"), "not UTF-8"),
        ("é".encode("latin-1"), "not UTF-8"),
        (b"a\n" * 2**20, "over 1 MiB"),
    ],
    ids=range(12),
)
def test_a_list_that_is_unclear_writes_nothing(content, message):
    with pytest.raises(BadInput, match=message):
        provisioned(content)
    assert set(contents(Path())) == {"master.json", "names"}


TABLE = 'Name,Room\nnode-1,attic\nnode-2,"cellar, north"\n'


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("node-1\nnode-2", None),
        ('"node-1"\r\n"node-2"\r\n', None),
        ("node-1,,\n,,\nnode-2,,\n", None),
        (";node-1\n;node-2\n", None),
        ("node-1,\nnode-2\n", None),
        ("\tnode-1\nnode-2\t\n", None),
        ("name\nnode-1\nnode-2\n", "name"),
        (TABLE, "name"),
        ("\ufeff" + TABLE.replace("\n", "\r\n"), " NAME"),
        ("Site A, as of May\n\n" + TABLE + ",\n", "Name"),
        ("sep=;\nlat;Gerät;lon\n1,5;node-1;2,5\n3,5;node-2;4,5\n", "gerät"),
        ("room\tname\n\tnode-1\ncellar\tnode-2\n", "name"),
        ('room, name\n"two\nlines", "node-1"\nattic, node-2,\n', "name"),
        ("attic|node-1\ncellar|node-2\n", "2"),
    ],
    ids=range(14),
)
def test_a_list_or_a_table_as_people_save_it_gives_its_names(content, column):
    Path("nodes.csv").write_bytes(content.encode())
    assert read_identities(Path("nodes.csv"), column) == ["node-1", "node-2"]


@pytest.mark.parametrize(
    ("file", "content", "column", "message"),
    [
        (
            "a.txt",
            TABLE,
            None,
            r"a.txt:1: this has several columns \(Name, Room\); name a table's column with --column",
        ),
        ("a.txt", TABLE.replace(",", ";"), None, "several columns"),
        ("a.txt", "node-1, node-2, node-3", None, "several columns"),
        ("a.txt", "node-1    attic", None, "could be several columns"),
        ("a.txt", "Node ID\nnode-1", None, "a.txt:1: 'Node ID' could be a column's title"),
        ("a.txt", "Site 4\n\nname\nnode-1", None, "a.txt:3: 'name' could be a column's title"),
        ("a.txt", "Nodes of site 4:\nnode-1", None, "could be a column's title"),
        ("a.csv", "Gerät\nnode-1", None, "'Gerät' could be a column's title"),
        ("a.csv", "serial\n1.23457E+11", "serial", "a spreadsheet has rounded"),
        ("a.txt", "- node-1\n- node-2", None, "could be markup"),
        ("a.txt", "1. node-1\n2. node-2", None, "could be markup"),
        ("a.json", '[\n "node-1",\n "node-2"\n]', None, "could be a row of a table"),
        ("a.txt", "node-1\nnode-2;", None, "a.txt:2: 'node-2;' could be a row of a table"),
        ("a.txt", "```\nnode-1\n```", None, "could be markup"),
        ("a.csv", TABLE + "Total,2\n", "name", "a.csv:4: 'Total' could be a table's total"),
        ("a.txt", "node-1 # attic", None, "could hold a comment"),
        ("a.csv", '"node-1\nnode-2', None, "this is not a valid table"),
        ("a.csv", TABLE, "id", "no column with the title 'id'; it has: Name, Room"),
        ("a.csv", "name,name\na,b", "name", "several columns with the title"),
        ("a.csv", TABLE, "1", "'Name' could be a column's title"),
        ("a.csv", TABLE, "3", "its columns are 1 to 2"),
        ("a.csv", TABLE, "0", "its columns are 1 to 2"),
        ("a.csv", TABLE + ",garage\n", "name", "a.csv:4: this line has no name"),
        ("a.csv", TABLE + "2 nodes in all\n", "name", "a.csv:4: this line has 1 cells in place of 2"),
        ("a.csv", TABLE + "node,3,garage\n", "name", "has 3 cells"),
        ("a.csv", TABLE * 2, "room", "a.csv:4: the titles stand here a second time"),
        ("a.csv", TABLE + "node-1,garage\n", "name", "a.csv:4: 'node-1' is on line 2 too"),
        ("a.csv", "name,room\n", "name", "has no identity"),
    ],
)
def test_what_may_not_be_a_name_is_asked_about(file, content, column, message):
    with pytest.raises(BadInput, match=message):
        provisioned(content, file=file, column=column)
    assert set(contents(Path())) == {"master.json", file}


def test_any_name_can_still_be_given_and_has_the_same_key_however_it_is_given():
    names = ["name", "CN=a,O=b", '"quoted"', "- dash", "a;b|c", "two  spaces", "[1]"]
    assert list(provisioned("\n".join(names), "lines", verbatim=True)) == names
    with Path("table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("room", "node"), *(("attic", name) for name in names)])
    arguments = "keys provision master.json table.csv cells --format bin --column node --verbatim"
    assert fieldgen(*arguments.split(), cwd=".").returncode == 0
    assert contents(Path("cells")) == contents(Path("lines"))


def test_ordinary_names_need_no_option():
    names = [
        "gateway",
        "node",
        "sensor",
        "mac",
        "Node 7",
        "00:12:4b:00:01",
        "10.0.0.7",
        "site/a#1",
        "o'brien",
        '7" panel',
    ]
    assert list(provisioned("\n".join(names))) == names


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer fieldgen"),
        ({"secret": "0x5"}, "is damaged"),
        ({"secret": 5}, "is not a master key"),
        ({"set": "bn254"}, "another curve"),
        ({"set": "own"}, "--set"),
    ],
)
def test_a_master_key_that_cannot_be_right_is_refused(change, message):
    Path("master.json").write_text(json.dumps(json.loads(Path("master.json").read_text()) | change))
    with pytest.raises(BadInput, match=message):
        provisioned("a")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: text.replace('"\n}', '",\n}'), "trailing comma at line 7"),
        (lambda text: text.replace('"0x', '"0y'), "secret: "),
    ],
)
def test_a_damaged_master_file_gets_its_cause_and_its_secret_stays_unsaid(damage, cause):
    text = Path("master.json").read_text()
    Path("master.json").write_text(damage(text))
    with pytest.raises(BadInput, match=cause) as caught:
        provisioned("a")
    assert json.loads(text)["secret"][4:12] not in str(caught.value)


def test_a_users_parameter_file():
    Path("own.yaml").write_text((ROOT / "params/bn158.yaml").read_text().replace("name: bn158", "name: own"))
    master("own.yaml", Path("master.json"), allow_insecure=True, force=True)
    assert provisioned("a", reference="own.yaml") == {"a": "sok-a.bin"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("master bls12_381 master.json", "exists, and nothing was written"),
        ("master P-256 new.json", "has no pairing"),
        ("master ss271 new.json", "--allow-insecure"),
        ("provision master.json names .", "new or empty directory"),
        ("provision master.json absent keys", "absent: No such file"),
    ],
)
def test_bad_usage(arguments, message):
    Path("names").write_text("a")
    before = contents(Path())
    result = fieldgen("keys", *arguments.split(), cwd=".")
    assert result.returncode == 2 and message in result.stderr and contents(Path()) == before
