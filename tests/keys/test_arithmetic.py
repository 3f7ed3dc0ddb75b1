"""Keys and constants come from the generator's own arithmetic, so here they meet the reference and py_ecc."""

import hashlib
from random import Random

import pytest
from py_ecc.bls.hash_to_curve import hash_to_G1, hash_to_G2
from py_ecc.optimized_bls12_381 import normalize

from fieldgen.interface.functions import Status
from fieldgen.keys.hashing import GroupHash
from fieldgen.keys.key import Key, key_sizes
from fieldgen.keys.master import Master
from fieldgen.keys.points import BADLY_ENCODED, NOT_IN_GROUP, PointFormat
from fieldgen.plan.pairings.generators import pairing_of_generators
from fieldgen.reference.schemes import Failure, Rfc7748And8032, Sec1
from fieldgen.sets import load_set
from fieldgen.sets.group import first_group, second_group
from fieldgen.support.errors import BadInput
from tests.references import curve_reference, pairing_reference
from tests.runtime.small_curves import binary, weierstrass

PAIRINGS = ["bn158", "bn254", "alt_bn128", "bls12_381", "ss271", "ss353"]
CAUSES = {Status.ENCODING: BADLY_ENCODED, Status.POINT: NOT_IN_GROUP}


def verdict(decode, *arguments):
    """What it decodes to, or else why it is refused."""
    try:
        return decode(*arguments)
    except Failure as failure:
        return CAUSES[failure.status]
    except BadInput as error:
        return next(cause for cause in CAUSES.values() if cause in str(error))


def damaged(data, random):
    yield data
    yield from (bytes([data[0] ^ 1 << bit]) + data[1:] for bit in range(8))
    yield from (data[:-1] + random.randbytes(1) for _ in range(4))
    yield data[:1] + b"\xff" * (len(data) - 1)


@pytest.mark.parametrize("name", PAIRINGS)
def test_node_keys_are_the_references(name):
    parameters, random = load_set(name), Random(name)
    reference, secret = pairing_reference(parameters), random.randrange(1, 2**150)
    for identity in (random.randbytes(length) for length in (1, 7, 64, 300)):
        assert Master(parameters, secret).node_key(identity) == reference.node_key(secret, identity)


@pytest.mark.parametrize("name", PAIRINGS)
def test_the_pairing_of_the_generators_is_the_references(name):
    reference = pairing_reference(parameters := load_set(name))
    assert pairing_of_generators(parameters) == reference.pair(reference.g1.generator, reference.g2.generator)


def test_hashes_on_bls12_381_are_py_eccs():
    parameters = load_set("bls12_381")
    x, y = GroupHash(parameters, first_group(parameters))(b"node", b"tag")
    assert (x.c0, y.c0) == tuple(each.n for each in normalize(hash_to_G1(b"node", b"tag", hashlib.sha256)))
    x, y = GroupHash(parameters, second_group(parameters))(b"node", b"tag")
    assert (x.pair, y.pair) == tuple(each.coeffs for each in normalize(hash_to_G2(b"node", b"tag", hashlib.sha256)))


@pytest.mark.parametrize("name", ["bn158", "bls12_381", "ss271"])
def test_keys_in_g2_are_made_and_refused_as_by_the_reference(name):
    parameters, random = load_set(name), Random(name)
    reference, secret = pairing_reference(parameters), (12345).to_bytes(key_sizes(parameters, "zss")["SECRET"])
    g2, public = reference.g2, Key.checked(parameters, "zss", None, secret).public
    assert public == reference.public_key(secret)
    for data in (*damaged(public, random), *damaged(g2.encode(g2.decode(public), compressed=True), random)):
        expected = verdict(lambda data: g2.encode(g2.decode(data)), data)
        assert verdict(lambda data: Key.checked(parameters, "zss", data, None).public, data) == expected


@pytest.mark.parametrize(
    "make",
    [
        lambda: weierstrass(331, -3, None, 1),
        lambda: weierstrass(1009, 5, None, 3),
        lambda: binary((11, 2, 0), 6, None, 4),
        lambda: binary((10, 3, 0), 128, None, 2),
    ],
)
def test_every_multiple_and_every_compressed_point_of_a_small_curve(make):
    points, reference = PointFormat(first_group(parameters := make())), Sec1(curve_reference(parameters))
    for k in range(1, points.group.order):
        assert points.encode(points.group.multiple(k)) == reference.public_key(reference.scalar(k))
    for data in (bytes([sign]) + x.to_bytes(2) for sign in (2, 3) for x in range(reference.curve.field_size + 1)):
        expected = verdict(reference.public_key_decompress, data)
        assert verdict(lambda data: points.encode(points.decode(data)), data) == expected


@pytest.mark.parametrize(("name", "kind"), [("curve25519", "eddsa"), ("curve25519", "xdh"), ("mote159", "xdh")])
def test_public_keys_on_edwards_curves_are_the_references(name, kind):
    parameters, random = load_set(name), Random(name)
    reference = Rfc7748And8032(curve_reference(parameters))
    size, derive = (
        reference.curve.field_bytes,
        reference.xdh_public_key if kind == "xdh" else reference.eddsa_public_key,
    )
    for secret in (bytes(size), b"\xff" * size, *(random.randbytes(size) for _ in range(4))):
        assert Key.checked(parameters, kind, None, secret).public == derive(secret)


def test_public_keys_of_ed25519_are_refused_as_by_the_reference():
    reference = Rfc7748And8032(curve_reference(parameters := load_set("curve25519")))
    p = reference.curve.modulus
    for y in (*range(12), p - 1, p, 2**255 + 3, 2**255 + 1):
        data = y.to_bytes(32, "little")
        expected = verdict(lambda data: reference.decode(data) and data, data)
        assert verdict(lambda data: Key.checked(parameters, "eddsa", data, None).public, data) == expected
