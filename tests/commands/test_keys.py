import os
import re
import stat
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from asn1crypto import pem
from asn1crypto.keys import NamedCurve, PrivateKeyInfo

from fieldgen.commands import keys
from fieldgen.commands.keys import read_key
from fieldgen.interface.functions import Status
from fieldgen.keys.arrays import write_arrays
from fieldgen.keys.asn1 import write_der
from fieldgen.keys.key import Key
from fieldgen.sets import load_set
from fieldgen.support.errors import BadInput
from tests.references import pairing_reference
from tests.runtime.library import Library, emit_protocols
from tests.runtime.openssl import openssl, parameter_file
from tests.support import SMALL, fieldgen, in_turn, write_set

pytestmark = pytest.mark.usefixtures("in_scratch")


@pytest.fixture
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new(reference, out, public=None, kind=None, force=False):
    keys.new(str(reference), Path(out), public and Path(public), kind, None, force)
    return read_key(Path(out), str(reference))


def convert(source, out, public_only=False, reference=None, kind=None, force=False):
    keys.convert(Path(source), Path(out), public_only, reference, kind, None, force)
    return read_key(Path(out), reference)


def mode(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("P-256", None),
        ("secp160r1", None),
        ("k283", None),
        ("b251", None),
        ("bn254", "sec1"),
        ("curve25519", "xdh"),
        ("curve25519", "eddsa"),
    ],
)
def test_a_new_key_suits_openssl_and_survives_every_format(name, kind):
    key = new(name, "a.pem", "public.pem", kind)
    assert b"Key is valid" in openssl("pkey", "-in", "a.pem", "-check", "-noout")
    assert openssl("pkey", "-in", "a.pem", "-pubout") == Path("public.pem").read_bytes()
    assert convert("a.pem", "b.h") == convert("b.h", "c.der") == convert("c.der", "d.c") == key
    convert("d.c", "e.pem")
    assert Path("e.pem").read_bytes() == Path("a.pem").read_bytes()
    assert (convert("b.h", "f.c", public_only=True).secret, read_key(Path("f.c")).public) == (None, key.public)
    assert new(name, "other.pem", kind=kind) != key


@pytest.mark.parametrize("encoding", ["named_curve", "explicit"])
@pytest.mark.parametrize("name", ["prime256v1", "sect163k1", "sect233r1"])
def test_every_form_that_openssl_writes(name, encoding):
    openssl("ecparam", "-name", name, "-genkey", "-param_enc", encoding, "-out", "key.pem")
    key = read_key(Path("key.pem"))
    for *command, is_public in [
        ("pkey", False),
        ("pkey", "-text", False),
        ("ec", "-outform", "DER", False),
        ("ec", "-no_public", False),
        ("pkcs8", "-topk8", "-nocrypt", "-outform", "DER", False),
        ("ec", "-pubout", "-conv_form", "compressed", True),
        ("pkey", "-pubout", "-outform", "DER", True),
    ]:
        Path("other").write_bytes(openssl(*command, "-in", "key.pem"))
        other = read_key(Path("other"))
        assert (other.public, other.secret) == (key.public, None if is_public else key.secret), command


def test_a_users_curve(tmp_path):
    reference = str(parameter_file(tmp_path, "secp521r1"))
    openssl("ecparam", "-name", "secp521r1", "-genkey", "-out", "key.pem")
    with pytest.raises(BadInput, match=r"secp521r1, is not a bundled one.*--set"):
        convert("key.pem", "key.h")
    assert convert("key.pem", "key.h", reference=reference) == convert("key.h", "back.pem", reference=reference)
    for name in ("key.h", "back.pem"):
        with pytest.raises(BadInput, match="--set"):
            read_key(Path(name))


def test_a_bare_field_has_no_keys(tmp_path):
    with pytest.raises(BadInput, match="no curve that keys are made for"):
        new(write_set(tmp_path, "bare", SMALL), "a.h")


@pytest.mark.parametrize(("name", "kind"), in_turn(["bls12_381", "bn158", "ss271t"], ["bls", "zss"]))
def test_a_key_for_short_signatures_suits_the_emitted_code(tmp_path, name, kind):
    key = new(name, "a.h", "public.h", kind)
    assert convert("a.h", "b.c") == key and read_key(Path("public.h")) == replace(key, secret=None)
    built = Library(emit_protocols(tmp_path / "out", "c", name, only=[kind]), ["-O0"])
    with built.cleanup:
        sig = getattr(built, f"{kind}_sign")(key.secret, b"reading", b"tag")
        assert built.status(f"{kind}_verify", sig, key.public, b"reading", b"tag") == Status.OK


def test_a_public_key_in_g2_is_checked_and_may_be_compressed():
    key = new("bn158", "a.h", kind="bls")
    group = pairing_reference(key.parameters).g2
    assert (
        Key.checked(key.parameters, "bls", group.encode(group.decode(key.public), compressed=True), key.secret) == key
    )
    with pytest.raises(BadInput, match="not a point of the curve"):
        Key.checked(key.parameters, "bls", key.public[:-1] + bytes([key.public[-1] ^ 1]), None)
    with pytest.raises(BadInput, match="does not belong"):
        Key.checked(key.parameters, "bls", group.encode(group.generator), key.secret)


def test_the_arrays_compile_to_the_keys_bytes():
    key = new("secp160r1", "node-1.h")
    source = '#include <stdio.h>\n#include "node-1.h"\n'
    source += "int main(void) { fwrite(node_1_secret, sizeof node_1_secret, 1, stdout); }"
    subprocess.run(["gcc", "-Wall", "-Werror", "-xc", "-", "-o", "print"], input=source.encode(), check=True)
    assert subprocess.run(["./print"], capture_output=True, check=True).stdout == key.secret


@pytest.mark.parametrize("name", ["a.pem", "a.c"])
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "  \n    ").rstrip(),
        lambda text: text.replace(", ", ", /* 0x01, */ ").replace("\n};", ", // end\n};"),
    ],
)
def test_a_file_as_people_save_it(name, retype):
    key = new("secp256k1", name)
    Path(name).write_bytes(retype(Path(name).read_text()).encode())
    assert read_key(Path(name)) == key


def test_secret_files_are_private_and_nothing_is_overwritten_unasked():
    old = os.umask(0o022)
    try:
        key = new("P-256", "a.pem", "a.pub")
        assert (mode("a.pem"), mode("a.pub")) == (0o600, 0o644)
        for out, public in (("a.pem", None), ("b.pem", "a.pub")):
            with pytest.raises(BadInput, match="exists, and nothing was written"):
                new("P-256", out, public)
        assert read_key(Path("a.pem")) == key and not Path("b.pem").exists()
        assert convert("a.pem", Path("a.pub").rename("a.key"), force=True) == key and mode("a.key") == 0o600
    finally:
        os.umask(old)
    with pytest.raises(BadInput, match="would be lost"):
        convert("a.pem", "./a.pem", public_only=True, force=True)
    with pytest.raises(BadInput, match="give two files"):
        new("P-256", "c.pem", "./c.pem", force=True)
    assert sorted(path.name for path in Path().iterdir()) == ["a.key", "a.pem"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("a.pem", lambda data: data[:100], "damaged or cut short"),
        ("a.pem", lambda data: data * 2, "should hold one elliptic-curve key, and has 2"),
        ("a.pem", lambda data: data.decode().encode("utf-16"), "save it as UTF-8"),
        ("a.pem", lambda data: data * 1000, "over 64 KiB"),
        ("a.pem", lambda data: openssl("pkey", "-aes128", "-passout", "pass:test", given=data), "encrypted"),
        ("a.pem", lambda data: openssl("genpkey", "-algorithm", "ED448"), "its algorithm is ed448"),
        ("a.der", lambda data: data[:-1], "damaged"),
        ("a.der", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "not a point of the curve"),
        ("a.der", lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:], "does not belong to the secret key"),
        ("a.c", lambda data: data.replace(b"version=1", b"version=2"), "from a newer fieldgen"),
        ("a.c", lambda data: data.replace(b"kind=sec1", b"kind=bls"), "kind bls, which secp256r1 does not have"),
        ("a.c", lambda data: data.replace(b"= {", b"= {7,", 1), "has 33 bytes"),
        ("a.c", lambda data: data.replace(b"= {", b"= {010,", 1), "other than bytes"),
        ("a.c", lambda data: data.replace(b"fieldgen-key", b""), "give --set"),
        (
            "a.c",
            lambda _: b"fieldgen-key version=1 set=curve25519 kind=eddsa a_public[] = {%s}" % (b"0," * 32),
            "order",
        ),
        ("a.c", lambda data: b"int a;", "should define one array"),
        ("a.pem", lambda data: b"", "it is empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(name, damage, message):
    new("P-256", name)
    Path(name).write_bytes(damage(Path(name).read_bytes()))
    with pytest.raises(BadInput, match=f"{name}: .*{message}"):
        convert(name, "out.h")
    assert not Path("out.h").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("new curve25519 a.pem", "give --kind xdh or --kind eddsa"),
        ("new mote159 a.pem", "write a .c or .h file"),
        ("new bn158 a.h", "give --kind sec1 or --kind bls or --kind zss"),
        ("new bn158 a.h --public a.pub --kind bls", "kind bls for bn158 goes into PEM or DER"),
        ("new P-256 a.pem --kind xdh", "no keys of the kind xdh"),
        ("new P-256 a.pub", "a name that says public"),
        ("new P-256 a.txt", "ending gives the format"),
        ("new P-256 1.h", "give a C identifier with --name"),
        ("new P-256 missing/a.pem", "not in one that exists"),
        ("convert missing.pem a.h", "No such file"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    result = fieldgen("keys", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr and not list(tmp_path.iterdir())


def der(tag, *parts):
    content = b"".join(parts)
    return bytes([tag, *[0x81] * (len(content) > 127), len(content)]) + content


def pkcs8_v2(key, *ending, inner=()):
    """RFC 5958's form. `inner` ends the SEC 1 structure within it."""
    algorithm = PrivateKeyInfo.load(write_der(key))["private_key_algorithm"].dump()
    secret = sec1(key, *inner) if key.kind == "sec1" else der(4, key.secret)
    return der(0x30, der(2, b"\1"), algorithm, der(4, secret), *ending)


def sec1(key, *ending):
    return der(0x30, der(2, b"\1"), der(4, key.secret), *ending)


def implicit(public):
    return der(0x81, b"\0", public)


def explicit(public):
    return der(0xA1, der(3, b"\0", public))


def curve_named(name):
    return der(0xA0, NamedCurve(name).dump())


def arrays(key, public, attribute=""):
    text = write_arrays(replace(key, public=public), "a", is_header=False)
    return re.sub(r"(_public\[\d+\])", rf"\1{attribute}", text).encode()


def compressed(public):
    return bytes([2 + public[-1] % 2]) + public[1:33]


ATTRIBUTES = der(0xA0, der(0x30, der(6, bytes.fromhex("2a864886f70d01090914")), der(0x31, der(0x0C, b"label"))))
# Each makes a file from a key's secret half and some public half.
WITH_BOTH_HALVES = {
    "PKCS #8": lambda key, public: pkcs8_v2(key, implicit(public)),
    "PKCS #8 in PEM": lambda key, public: pem.armor("PRIVATE KEY", pkcs8_v2(key, implicit(public))),
    "PKCS #8 with attributes": lambda key, public: pkcs8_v2(key, ATTRIBUTES, implicit(public)),
    "PKCS #8 with an explicit tag": lambda key, public: pkcs8_v2(key, explicit(public)),
    "arrays": arrays,
    "arrays in PROGMEM": lambda key, public: arrays(key, public, " PROGMEM"),
}
WITH_BOTH_IN_SEC1 = {
    "SEC 1": lambda key, public: sec1(key, curve_named("secp256r1"), explicit(public)),
    "SEC 1, compressed": lambda key, public: sec1(key, curve_named("secp256r1"), explicit(compressed(public))),
    "the inner of two": lambda key, public: pkcs8_v2(key, implicit(key.public), inner=[explicit(public)]),
    "the outer of two": lambda key, public: pkcs8_v2(key, implicit(public), inner=[explicit(key.public)]),
}


@pytest.mark.parametrize(
    ("kind", "form"),
    [*product(("sec1", "xdh", "eddsa"), WITH_BOTH_HALVES), *product(["sec1"], WITH_BOTH_IN_SEC1)],
)
def test_a_public_half_must_be_that_of_the_secret_one(kind, form):
    key, other = (Key.new(load_set("P-256" if kind == "sec1" else "curve25519"), kind) for _ in range(2))
    write = (WITH_BOTH_HALVES | WITH_BOTH_IN_SEC1)[form]
    Path("right").write_bytes(write(key, key.public))
    assert convert("right", "right.pem") == key
    Path("wrong").write_bytes(write(key, other.public))
    for public_only in (False, True):
        with pytest.raises(BadInput, match=r"wrong: .*does not belong to the secret key"):
            convert("wrong", "wrong.pem", public_only)
    assert not Path("wrong.pem").exists()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda key: pkcs8_v2(key, implicit(b"")), "has 0 bytes"),
        (lambda key: pkcs8_v2(key, implicit(key.public), implicit(key.public)), "more than its standard allows"),
        (lambda key: pkcs8_v2(key, der(3, b"\0", key.public)), "damaged|more than its standard allows"),
        (lambda key: sec1(key, curve_named("secp256r1"), der(3, b"\0", key.public)), "damaged|more than its standard"),
        (lambda key: pkcs8_v2(key, inner=[curve_named("secp256k1")]), "two different curves"),
        (lambda key: re.sub(rb"(?s)(_public\[65\] = ).*", rb'\1"\\4";', arrays(key, key.public)), "other than bytes"),
    ],
    ids=range(6),
)
def test_no_part_of_a_key_is_passed_over(write, message):
    Path("key").write_bytes(write(Key.new(load_set("P-256"), "sec1")))
    with pytest.raises(BadInput, match=message):
        read_key(Path("key"))


def test_a_key_that_names_its_curve_twice_is_read():
    key = Key.new(load_set("P-256"), "sec1")
    Path("key").write_bytes(pkcs8_v2(key, inner=[curve_named("secp256r1")]))
    assert read_key(Path("key")) == key
