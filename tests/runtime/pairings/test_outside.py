"""Against mcl's values, RFC 9380's and py_ecc, on the host and on the simulator."""

import hashlib
import json

import pytest
from py_ecc import optimized_bls12_381 as bls
from py_ecc.bls.g2_primitives import G1_to_pubkey, G2_to_signature, pubkey_to_G1, signature_to_G2
from py_ecc.bls.hash_to_curve import hash_to_G1, hash_to_G2

from fieldgen.interface.functions import Status
from tests.runtime.library import AVR, MPY32, PAIRINGS, SANITIZERS, Library, emit_protocols
from tests.support import ROOT, swept

TAG = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
NAMES = {"BN-158": "bn158", "BN-254": "bn254", "alt_bn128": "alt_bn128", "BLS12-381": "bls12_381"}


def vectors(name):
    if not (path := ROOT.parent / "shared" / "vectors" / f"{name}.json").exists():
        pytest.skip(f"../shared/vectors has no {path.name}")
    return json.loads(path.read_text())


def packed(numbers, size):
    return b"".join(int(number, 16).to_bytes(size) for number in numbers)


def check_values(built, name):
    cases = [case for file in ("pairing_mcl", "pairing_computed") for case in vectors(file)]
    cases, size = [case for case in cases if NAMES.get(case["curve"]) == name], built.sizes["GT"] // 12
    assert cases
    for case in cases:
        e = built.pairing(packed(case["P"], size), packed(case["Q"], size))
        assert built.gt_to_bytes(e) == packed(case["e_pow_m"], size)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("bn158", "c"),
        ("bn254", "c"),
        ("alt_bn128", "c"),
        ("bn254", "msp430"),
        swept("alt_bn128", "msp430x"),
        swept("bn254", AVR),
    ],
)
def test_the_values_on_bn_curves(library, name, target):
    vectors("pairing_mcl")
    check_values(library(target, name, only=["pairing"]), name)


@pytest.fixture(scope="module", params=["c", MPY32, swept(AVR)])
def built(request, tmp_path_factory):
    out = emit_protocols(tmp_path_factory.mktemp("bls"), request.param, "bls12_381", only=PAIRINGS)
    library = Library(out, SANITIZERS * (request.param == "c"))
    with library.cleanup:
        yield library


def test_the_value_on_bls12_381(built):
    check_values(built, "bls12_381")


@pytest.mark.parametrize("group", ["g1", "g2"])
def test_rfc_9380(built, group):
    suite = vectors(f"rfc9380_bls12381_{group}_ro")
    for case in suite["vectors"]:
        point = getattr(built, f"{group}_hash")(case["msg"].encode(), suite["dst"].encode())
        assert point == packed(f"{case['P']['x']},{case['P']['y']}".split(","), 48)


def test_hashes_and_encodings_agree_with_py_ecc(built):
    for message in (b"", b"reading"):
        first, second = (to(message, TAG, hashlib.sha256) for to in (hash_to_G1, hash_to_G2))
        assert built.g1_from_bytes(G1_to_pubkey(first)) == built.g1_hash(message, TAG)
        assert built.g2_compress(built.g2_hash(message, TAG)) == G2_to_signature(second)


def test_bls_signatures_both_ways_with_py_ecc(built):
    secret, pub = built.bls_keygen(bytes(range(1, 33)))
    sig, hashed = built.bls_sign(secret, b"reading", TAG), hash_to_G1(b"reading", TAG, hashlib.sha256)
    key = signature_to_G2(built.g2_compress(built.g2_from_bytes(pub)))
    assert bls.pairing(bls.G2, pubkey_to_G1(sig)) == bls.pairing(key, hashed)

    sig, pub = G1_to_pubkey(bls.multiply(hashed, 2**200 + 9)), G2_to_signature(bls.multiply(bls.G2, 2**200 + 9))
    assert built.status("bls_verify", sig, pub, b"reading", TAG) is Status.OK
    assert built.status("bls_verify", sig, pub, b"another", TAG) is Status.SIGNATURE
