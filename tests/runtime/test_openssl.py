"""Keys, signatures and shared secrets, both ways with OpenSSL."""

import hashlib
from random import Random

import pytest

from fieldgen.commands.keys import read_key
from fieldgen.commands.test import check_protocol
from fieldgen.interface.functions import Status
from fieldgen.keys.asn1 import write_pem
from fieldgen.keys.key import Key
from fieldgen.sets import is_bundled
from tests.runtime.library import AVR, MPY32
from tests.runtime.openssl import openssl, parameter_file
from tests.support import swept, usual_if

BUNDLED = [
    *("secp160k1", "secp160r1", "prime192v1", "secp224r1", "prime256v1", "secp256k1", "secp384r1", "brainpoolP256r1"),
    *("sect163k1", "sect163r2", "sect233k1", "sect233r1", "sect283k1", "sect283r1", "sect571k1", "sect571r1"),
]
# Users' own: a cofactor with no special a, an order longer than its field, long DER, a binary a, and an even degree.
OWN = ["secp112r2", "secp224k1", "secp521r1", "sect113r1", "c2pnb208w1"]
# `make test` takes each kind of curve on the host or the simulator, and `make sweep` all on both.
ALWAYS_ON_THE_HOST = ["secp160k1", "secp224r1", "brainpoolP256r1", "sect163k1", "secp224k1", "secp521r1", "c2pnb208w1"]
ALWAYS_SIMULATED = ["secp160r1", "prime256v1", "secp256k1", "sect163r2", "secp112r2", "sect113r1"]
MESSAGE = b"firmware update"


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(usual_if(name in ALWAYS_ON_THE_HOST, name, "c") for name in BUNDLED + OWN),
        *((n, MPY32) if n in ALWAYS_SIMULATED else swept(n, MPY32) for n in BUNDLED + OWN),
        ("sect113r1", AVR),
        *(swept(name, AVR) for name in ("prime256v1", "sect233k1", "secp112r2", "secp224k1", "c2pnb208w1")),
    ],
)
def test_ecdsa_and_ecdh(library, tmp_path, name, target):
    reference = name if is_bundled(name) else str(parameter_file(tmp_path, name))
    built, digest = library(target, reference, only=["keygen", "ecdh", "ecdsa"]), hashlib.sha256(MESSAGE).digest()
    their_file, our_file, signature_file = (tmp_path / file for file in ("theirs.pem", "ours.pem", "signature"))
    openssl("ecparam", "-name", name, "-genkey", "-out", their_file)
    theirs = read_key(their_file, reference)
    secret, pub = built.keygen(Random(name).randbytes(16 * built.sizes["SECRET"]))
    our_file.write_bytes(write_pem(Key(theirs.parameters, "sec1", pub, None)))

    for hedge in (None, bytes(32)):
        signature_file.write_bytes(built.signature_to_der(built.ecdsa_sign(secret, digest, hedge)))
        assert b"Verified OK" in openssl(
            "dgst", "-sha256", "-verify", our_file, "-signature", signature_file, given=MESSAGE
        )
    sig = built.signature_from_der(openssl("dgst", "-sha512", "-sign", their_file, given=MESSAGE))
    spki = openssl("ec", "-in", their_file, "-pubout", "-conv_form", "compressed", "-outform", "DER")
    compressed = spki[-built.sizes["COMPRESSED"] :]
    assert built.public_key_compress(theirs.public) == compressed
    assert built.status("ecdsa_verify", sig, compressed, hashlib.sha512(MESSAGE).digest()) == Status.OK
    assert built.status("ecdsa_verify", sig, compressed, digest) == Status.SIGNATURE
    assert built.ecdh(secret, theirs.public) == openssl(
        "pkeyutl", "-derive", "-inkey", their_file, "-peerkey", our_file
    )


@pytest.mark.parametrize("name", ["secp112r2", "sect113r1"])
def test_a_users_curve_passes_every_check(library, tmp_path, name):
    built = library("msp430", parameter_file(tmp_path, name))
    assert all(check_protocol(built.harness, built.entry, f, cases=1, seed=1) for f in built.entry.curve.functions)


@pytest.mark.parametrize("target", ["c", MPY32, swept(AVR)])
def test_x25519_and_ed25519(library, tmp_path, target):
    built, secret = library(target, "curve25519"), Random(0).randbytes(32)
    their_file, our_file, message_file, signature_file = (tmp_path / name for name in ("a.pem", "b.pem", "m", "s"))
    openssl("genpkey", "-algorithm", "X25519", "-out", their_file)
    theirs = read_key(their_file)
    our_file.write_bytes(write_pem(Key(theirs.parameters, "xdh", built.xdh_public_key(secret), None)))
    assert built.xdh(secret, theirs.public) == openssl("pkeyutl", "-derive", "-inkey", their_file, "-peerkey", our_file)

    openssl("genpkey", "-algorithm", "ED25519", "-out", their_file)
    message_file.write_bytes(MESSAGE)
    sig = openssl("pkeyutl", "-sign", "-rawin", "-inkey", their_file, "-in", message_file)
    assert built.status("eddsa_verify", sig, read_key(their_file).public, MESSAGE) == Status.OK
    our_file.write_bytes(write_pem(Key(theirs.parameters, "eddsa", built.eddsa_public_key(secret), None)))
    signature_file.write_bytes(built.eddsa_sign(secret, MESSAGE))
    checked = openssl(
        "pkeyutl", "-verify", "-rawin", "-pubin", "-inkey", our_file, "-in", message_file, "-sigfile", signature_file
    )
    assert b"Success" in checked
