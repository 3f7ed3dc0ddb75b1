"""The runtime over tiny fields, where exceptional additions are common and every scalar can be tried."""

from functools import partial
from itertools import accumulate
from random import Random

import pytest

from fieldgen.checks.protocol_trial import Protocols, ProtocolTrial
from fieldgen.commands import options
from fieldgen.emitter.runtime import curve as runtime_curve
from fieldgen.emitter.runtime import design
from fieldgen.interface import protocols
from fieldgen.interface.pairings import ZSS
from fieldgen.reference.protocols import reference_for
from tests.runtime import small_curves
from tests.runtime.small_curves import binary, montgomery, supersingular, weierstrass
from tests.support import swept, usual_if

# With a word that the methods for speed must mention.
SEC1 = {
    "a = -3": (partial(weierstrass, 331, -3, None, 1), "a = -3"),
    "any a, cofactor 3": (partial(weierstrass, 1009, 5, None, 3), "any a"),
    "cofactor 12": (partial(weierstrass, 3389, 2, None, 12), "any a"),
    "a = 0": (partial(weierstrass, 313, 0, None, 1), "GLV"),
    "b = 0": (partial(weierstrass, 557, None, 0, 2), "GLV"),
    "Koblitz, a = 1": (partial(binary, (11, 2, 0), 1, 1, 2), "tau"),
    "Koblitz, a = 0": (partial(binary, (13, 4, 3, 1, 0), 0, 1, 4), "tau"),
    "binary": (partial(binary, (11, 2, 0), 6, None, 4), "ladder"),
    "even degree": (partial(binary, (10, 3, 0), 128, None, 2), "ladder"),
}


@pytest.fixture
def tiny(library, monkeypatch):
    def tiny(parameters, optimize):
        monkeypatch.setattr(options, "load_any", lambda _: parameters)
        monkeypatch.setattr(runtime_curve, "MIN_FIELD_BITS", 0)
        return library("c", "tiny", optimize=optimize)

    return tiny


def trial(library, function):
    machine = library.harness.load(library.entry, function.name).machine
    return ProtocolTrial(Protocols(machine, library.sizes), reference_for(library.entry, function), function, "")


@pytest.mark.parametrize(
    ("name", "optimize", "as_on_msp430"),
    [
        *(usual_if(name not in ("cofactor 12", "Koblitz, a = 1"), name, "speed", False) for name in SEC1),
        *((name, "size", False) for name in ("a = -3", "Koblitz, a = 1")),
        *(("Koblitz, a = 1", "speed", True), swept("Koblitz, a = 0", "speed", True), ("binary", "speed", True)),
    ],
)
def test_every_scalar_and_every_point(tiny, monkeypatch, name, optimize, as_on_msp430):
    if as_on_msp430:
        model = design.curve_model
        monkeypatch.setattr(design, "curve_model", lambda *a, **k: model(*a, **k | {"keeps_tables": True}))
    built = tiny(SEC1[name][0](), optimize)
    assert ("lambda" in built.entry.curve.methods["points"]) == as_on_msp430
    assert optimize == "size" or SEC1[name][1] in str(built.entry.curve.methods)
    scheme, curve, n, random = built.scheme, built.scheme.curve, built.scheme.curve.order, Random(0)
    multiples = [None, *accumulate([curve.generator] * (n - 1), curve.add)]
    keys = [None, *map(scheme.encode, multiples[1:])]
    for k in range(1, n):
        assert built.public_key(scheme.scalar(k)) == keys[k]
        for d in (1, random.randrange(1, n)):
            assert built.ecdh(scheme.scalar(k), keys[d]) == keys[k * d % n][1 : 1 + curve.field_bytes]

    # ECDSA with r = x(u G + v Q): for each Q = d G, the sum's terms are equal, cancel, or are unrelated.
    verify = trial(built, protocols.ECDSA_VERIFY)
    for d in range(1, n):
        v = random.randrange(1, n)
        for u in (v * d % n, -v * d % n, random.randrange(n)):
            r = (multiples[(u + v * d) % n] or (1,))[0] % n
            s = r * pow(v, -1, n) % n
            verify.run((scheme.scalar(r) + scheme.scalar(s), keys[d], scheme.scalar(u * s % n << -n.bit_length() % 8)))

    agree, reading = trial(built, protocols.MQV), trial(built, protocols.DECOMPRESS)
    signing = [trial(built, function) for function in (protocols.ECDSA_SIGN, protocols.ECSS_SIGN)]
    for k in range(1, min(n, 500)):
        own, static, ephemeral = (random.randrange(1, n) for _ in range(3))
        agree.run((scheme.scalar(k), scheme.scalar(own), keys[own], keys[static], keys[ephemeral]))
        signing[k % 2].run((scheme.scalar(k), random.randbytes(3), None))
    for x in range(min(curve.field_size + 2, 1100)):
        reading.run((bytes([2 + x % 2]) + x.to_bytes(curve.field_bytes),))
    for point in random.sample(small_curves.points_of(curve), 200):
        reading.run((scheme.encode(point),))


@pytest.mark.parametrize(
    ("b", "cofactor", "optimize"), [(1, 1, "speed"), swept(1, 1, "size"), swept(0, 5, "speed"), (0, 5, "size")]
)
def test_every_scalar_on_a_supersingular_curve(tiny, b, cofactor, optimize):
    """Its comb keeps the sum relative to the last term, until the steps that can be exceptions."""
    built = tiny(supersingular((11, 2, 0), b, cofactor), optimize)
    public_key, sign = (trial(built, function) for function in (ZSS.public_key, ZSS.sign))
    for k in range(1, built.scheme.curve.order):
        public_key.run((built.scheme.scalar(k),))
        sign.run((built.scheme.scalar(k), b"reading", b"tag"))


@pytest.mark.parametrize(
    ("cofactor", "minus_one", "optimize"),
    [
        *((*curve, "speed") for curve in ((4, True), (4, False), (12, True))),
        *((4, True, "size"), swept(4, False, "size"), swept(12, True, "size")),
    ],
)
def test_every_clamped_scalar_and_every_coordinate(tiny, cofactor, minus_one, optimize):
    built, random = tiny(montgomery(cofactor, a_can_be_minus_one=minus_one), optimize), Random(0)
    public_key, agree = trial(built, protocols.XDH_PUBLIC_KEY), trial(built, protocols.XDH)
    for element in map(built.scheme.element, range(2 ** built.scheme.curve.modulus.bit_length())):
        public_key.run((element,))
        agree.run((random.randbytes(2), element))
    assert built.xdh(b"12", built.xdh_public_key(b"34")) == built.xdh(b"34", built.xdh_public_key(b"12"))
