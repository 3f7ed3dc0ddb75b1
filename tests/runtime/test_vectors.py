"""Published vectors: all of them on the host, and a sample on the simulator."""

import hashlib
import json
import re
from pathlib import Path

import cryptography_vectors
import pytest

from fieldgen.checks import hashes
from fieldgen.interface.functions import Status
from fieldgen.keys.asn1 import read_pem
from fieldgen.reference.hashes import hkdf
from tests.runtime.library import AVR, MPY32
from tests.support import ROOT, swept, usual_if

VECTORS = Path(cryptography_vectors.__file__).parent
NIST = ["P-192", "P-224", "P-256", "P-384", "K-163", "B-163", "K-233", "B-233", "K-283", "B-283", "K-571", "B-571"]
ALWAYS_ON_THE_HOST = ["P-224", "P-256", "P-384", "K-163", "B-233"]
ALWAYS_SIMULATED = ["P-256", "K-283", "B-163"]
TARGETS = ["c", MPY32, swept(AVR)]
SIMULATED = 4  # records from each section


def records(name, target="c", section=""):
    """Each record's fields, under the headings that contain `section`. The key `[` holds its heading."""
    found, heading = [], ""
    for paragraph in re.split(r"\n\s*\n", (VECTORS / name).read_text()):
        heading = next((h for h in re.findall(r"^\[(.*)\]", paragraph, re.M) if not h.startswith("B.4")), heading)
        fields = dict(re.findall(r"^(\w+) *= *(.*?)\s*$", paragraph, re.M))
        if len(fields) > 1 and section in heading:
            found.append(fields | {"[": heading})
    assert found
    return found if target == "c" else found[:: max(len(found) // SIMULATED, 1)]


def number(text, length):
    return int(text, 16).to_bytes(length)


def point(built, x, y):
    """None if a coordinate does not fit."""
    size = built.sizes["SHARED"]
    return b"\4" + number(x, size) + number(y, size) if max(int(x, 16), int(y, 16)) < 256**size else None


def digest(record):
    return hashlib.new(record["["].split(",")[1].replace("-", "").lower(), bytes.fromhex(record["Msg"])).digest()


def check_signatures(built, found):
    size = built.sizes["SECRET"]
    for record in found:
        sig, pub = number(record["R"], size) + number(record["S"], size), point(built, record["Qx"], record["Qy"])
        status = built.status("ecdsa_verify", sig, pub, digest(record))
        assert (status == Status.OK) == record.get("Result", "P").startswith("P")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(usual_if(name in ALWAYS_ON_THE_HOST, name, "c") for name in NIST),
        *((name, MPY32) if name in ALWAYS_SIMULATED else swept(name, MPY32) for name in NIST),
        *(swept(name, AVR) for name in NIST if "571" not in name),
    ],
)
def test_cavp_and_rfc_6979(library, name, target):
    built, folder = library(target, name, only=["keygen", "ecdsa"]), "asymmetric/ECDSA/FIPS_186-3"
    for record in records(f"{folder}/KeyPair.rsp", target, name):
        assert built.public_key(number(record["d"], built.sizes["SECRET"])) == point(built, record["Qx"], record["Qy"])
    for record in records(f"{folder}/PKV.rsp", "c", name):
        if pub := point(built, record["Qx"], record["Qy"]):
            assert (built.status("public_key_check", pub) == Status.OK) == record["Result"].startswith("P")
    check_signatures(built, records(f"{folder}/SigVer.rsp", target, name))
    check_signatures(built, records(f"{folder}/SigGen.txt", target, name)[::3])

    text = (VECTORS / "asymmetric/ECDSA/RFC6979/evppkey_ecdsa_rfc6979.txt").read_text()
    key = read_pem(re.search(rf"PrivateKey={name}_PRIV\s+(-.*?END PRIVATE KEY-----)", text, re.S)[1], None)
    signed = re.findall(rf'DigestSign = SHA256\nKey = {name}_PRIV\n.*\nInput = "(\w+)"\nOutput = (\w+)', text)
    assert len(signed) == 2
    for message, der in signed:
        sig = built.ecdsa_sign(key.secret, hashlib.sha256(message.encode()).digest(), None)
        assert built.signature_to_der(sig) == bytes.fromhex(der)
        assert built.signature_from_der(bytes.fromhex(der)) == sig


@pytest.mark.parametrize("target", TARGETS)
def test_secp256k1(library, target):
    built = library(target, "secp256k1", only=["ecdsa-verify"])
    check_signatures(built, records("asymmetric/ECDSA/SECP256K1/SigGen.txt", target))


@pytest.mark.parametrize("target", ["c", swept(MPY32), swept(AVR)])
@pytest.mark.parametrize(("name", "section"), [("P-192", "EA"), ("P-224", "EB"), ("P-256", "EC"), ("P-384", "ED")])
def test_cavp_key_agreement(library, name, section, target):
    built = library(target, name, only=["keygen", "ecdh"])
    for record in records("asymmetric/ECDH/KASValidityTest_ECCStaticUnified_NOKC_ZZOnly_init.fax", target, section):
        secret = number(record["dsIUT"], built.sizes["SECRET"])
        result = built.call("ecdh", secret, point(built, record["QsCAVSx"], record["QsCAVSy"]))
        is_own = built.public_key(secret) == point(built, record["QsIUTx"], record["QsIUTy"])
        agrees = result.status == Status.OK and result.outputs == (bytes.fromhex(record["Z"]),)
        assert (is_own and agrees) == record["Result"].startswith("P")


@pytest.mark.parametrize("target", TARGETS)
def test_rfc_7027(library, target):
    built, record = library(target, "brainpoolp256r1", only=["ecdh"]), records("asymmetric/ECDH/brainpool.txt")[0]
    assert built.ecdh(number(record["dA"], 32), point(built, record["x_qB"], record["y_qB"])) == number(
        record["x_Z"], 32
    )


@pytest.mark.parametrize("target", TARGETS)
def test_rfc_7748_and_8032(library, target):
    built = library(target, "curve25519")
    for record in records("asymmetric/X25519/rfc7748.txt"):
        secret, peer, shared = (bytes.fromhex(record[name]) for name in ("INPUT_SCALAR", "INPUT_U", "OUTPUT_U"))
        assert built.xdh(secret, peer) == shared
        assert built.xdh_public_key(secret) == built.xdh(secret, (9).to_bytes(32, "little"))
    lines = (VECTORS / "asymmetric/Ed25519/sign.input").read_text().splitlines()
    for line in lines[:: 3 if target == "c" else 170]:
        seed, pub, message, signed = map(bytes.fromhex, line.split(":")[:4])
        assert (built.eddsa_public_key(seed[:32]), built.eddsa_sign(seed[:32], message)) == (pub, signed[:64])
        assert built.status("eddsa_verify", signed[:64], pub, message) == Status.OK
        assert built.status("eddsa_verify", signed[:64], pub, message + b"x") == Status.SIGNATURE


@pytest.mark.parametrize("target", ["c", "msp430", AVR])
def test_hashes(library, target):
    built = library(target, "mote159")
    for name, function in hashes.DIGESTS.items():
        for length in ("Short", "Long")[: 1 + (target == "c")]:
            for record in records(f"hashes/SHA2/{name.upper()}{length}Msg.rsp"):
                data, expected = bytes.fromhex(record["Msg"])[: int(record["Len"]) // 8], bytes.fromhex(record["MD"])
                assert built.shared(function, out=len(expected), data=data)[1] == {"out": expected}
    for record in records("HMAC/rfc-4231-sha256.txt"):
        key, message, expected = (bytes.fromhex(record[name]) for name in ("Key", "Msg", "MD"))
        assert built.shared(hashes.HMAC, out=32, key=key, data=message)[1] == {"out": expected}
    halves = records("KDF/rfc-5869-HKDF-SHA256.txt")
    for inputs, outputs in zip(*([half for half in halves if key in half] for key in ("IKM", "OKM")), strict=True):
        secret, salt, info, expected = (
            bytes.fromhex((inputs | outputs)[name]) for name in ("IKM", "salt", "info", "OKM")
        )
        assert built.shared(hashes.HKDF, out=len(expected), data=secret, salt=salt, info=info)[1] == {"out": expected}


def test_hkdf_at_its_limit(library):
    built, longest = library("c", "mote159"), 255 * 32
    assert built.shared(hashes.HKDF, out=longest, data=b"secret")[1]["out"] == hkdf(b"secret", b"", b"", longest)
    outcome, outputs = built.shared(hashes.HKDF, out=longest + 1, data=b"secret")
    assert (outcome.returned, outputs["out"]) == (Status.LENGTH, bytes(longest + 1))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["secp160r1", "K-163"])
def test_gec_2(library, name, target):
    if not (path := ROOT.parent / "shared" / "vectors" / "gec2.json").exists():
        pytest.skip("there is no shared/vectors beside the checkout")
    built, (case,) = library(target, name), [case for case in json.loads(path.read_text()) if case["curve"] == name]
    size = built.sizes["SECRET"]
    secret = {owner: number(key["d"], size) for owner, key in case["keys"].items()}
    public = {owner: point(built, key["x"], key["y"]) for owner, key in case["keys"].items()}
    assert {owner: built.public_key(d) for owner, d in secret.items()} == public
    sig, message = (
        number(case["ecdsa"]["r"], size) + number(case["ecdsa"]["s"], size),
        bytes.fromhex(case["ecdsa"]["msg"]),
    )
    assert built.status("ecdsa_verify", sig, public["U_static"], hashlib.sha1(message).digest()) == Status.OK
    for own, peer in ("UV", "VU"):
        assert built.ecdh(secret[f"{own}_static"], public[f"{peer}_static"]).hex() == case["ecdh"]["Z"]
        mine = secret[f"{own}_static"], secret[f"{own}_ephemeral"], public[f"{own}_ephemeral"]
        assert built.mqv_agree(*mine, public[f"{peer}_static"], public[f"{peer}_ephemeral"]).hex() == case["ecmqv"]["Z"]
