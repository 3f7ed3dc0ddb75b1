"""ECDSA with the smaller of s and n - s, which libsecp256k1 requires."""

from dataclasses import replace
from random import Random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from fieldgen.commands import options
from fieldgen.commands.describe import show
from fieldgen.commands.test import check_protocol, check_selftest
from fieldgen.emitter.runtime import curve as runtime_curve
from fieldgen.interface import protocols
from fieldgen.interface.functions import Status
from fieldgen.sets import bundled_sets, load_set
from fieldgen.support.errors import BadInput, CheckFailed
from fieldgen.support.locations import PARAMS
from tests.runtime import small_curves
from tests.runtime.library import AVR, MPY32, Library, emit_protocols
from tests.support import swept

TINY = {
    "weierstrass": lambda: small_curves.weierstrass(331, -3, None, 1),
    "binary": lambda: small_curves.binary((11, 2, 0), 1, 1, 2),
}


def with_low_s(directory, name, value="true"):
    text = (PARAMS / f"{name}.yaml").read_text().replace("  order:", f"  low_s: {value}\n  order:")
    (path := directory / "own.yaml").write_text(text)
    return path


def test_only_secp256k1_is_bundled_with_it():
    assert [parameters.name for parameters in bundled_sets() if parameters.low_s] == ["secp256k1"]


def test_signatures_are_openssls_with_the_smaller_s_and_both_are_accepted(library):
    built, random = library("c", "secp256k1", only=["keygen", "ecdsa"]), Random(0)
    n, lowered = built.scheme.curve.order, set()
    algorithm = ec.ECDSA(utils.Prehashed(hashes.SHA256()), deterministic_signing=True)
    for _ in range(12):
        d, digest = random.randrange(1, n), random.randbytes(32)
        r, s = utils.decode_dss_signature(ec.derive_private_key(d, ec.SECP256K1()).sign(digest, algorithm))
        secret, signatures = d.to_bytes(32), [r.to_bytes(32) + half.to_bytes(32) for half in sorted((s, n - s))]
        assert built.ecdsa_sign(secret, digest, None) == signatures[0]
        assert {built.status("ecdsa_verify", sig, built.public_key(secret), digest) for sig in signatures} == {
            Status.OK
        }
        lowered.add(s > n - s)
    assert lowered == {False, True}


@pytest.mark.parametrize("form", TINY)
def test_every_s_up_to_half_the_order_is_given_and_no_other(library, monkeypatch, form):
    monkeypatch.setattr(options, "load_any", lambda _: replace(TINY[form](), low_s=True))
    monkeypatch.setattr(runtime_curve, "MIN_FIELD_BITS", 0)
    built, random = library("c", "tiny", only=["ecdsa-sign"]), Random(0)
    scheme, n = built.scheme, built.scheme.curve.order
    plain, by_s = replace(scheme, low_s=False), {}
    while len(by_s) < n - 1:
        inputs = scheme.scalar(random.randrange(1, n)), random.randbytes(3), None
        by_s[int.from_bytes(plain.ecdsa_sign(*inputs)[scheme.scalar_bytes :])] = inputs
    for s, inputs in by_s.items():
        assert int.from_bytes(built.ecdsa_sign(*inputs)[scheme.scalar_bytes :]) == min(s, n - s)


@pytest.mark.parametrize(
    ("target", "name"), [("cortex-m4", "k163"), (MPY32, "secp160r1"), swept(AVR, "secp160r1"), swept("msp430", "b163")]
)
def test_a_users_curve_may_have_it_and_stays_constant_time(library, tmp_path, target, name):
    built = library(target, with_low_s(tmp_path, name), optimize="size", only=["ecdsa-sign"])
    assert built.scheme.low_s and check_protocol(built.harness, built.entry, protocols.ECDSA_SIGN, 1, 1)


@pytest.mark.parametrize("name", ["secp160r1", "secp160k1", "k163"])
def test_code_that_does_not_lower_s_fails_its_test_and_its_self_test(tmp_path, name):
    out = emit_protocols(tmp_path / "out", "c", with_low_s(tmp_path, name), only=["ecdsa-sign"], extras=["selftest"])
    assert "smaller of s and n - s" in (out / f"fg_{name}.h").read_text()
    source = out / f"fg_{name}_curve.c"
    right = Library(out)
    with right.cleanup:
        assert check_selftest(right.harness, right.entry, right.entry.selftest_functions[0], 1)
    source.write_text(source.read_text().replace("#define LOW_S 1", "#define LOW_S 0"))
    wrong = Library(out)
    with wrong.cleanup:
        with pytest.raises(CheckFailed):
            check_selftest(wrong.harness, wrong.entry, wrong.entry.selftest_functions[0], 1)
        with pytest.raises(CheckFailed):
            check_protocol(wrong.harness, wrong.entry, protocols.ECDSA_SIGN, 1, 1)


def test_show_states_it(capsys):
    for name, is_stated in (("secp256k1", True), ("secp160k1", False)):
        show(name, "c", "size")
        assert ("signs with the low s" in capsys.readouterr().out) == is_stated


@pytest.mark.parametrize(("value", "low_s"), [("true", True), ("Yes", True), ("false", False), ("no", False)])
def test_the_key_leaves_the_curve_as_it_is(tmp_path, value, low_s):
    own = load_set(str(with_low_s(tmp_path, "secp256r1", value)))
    assert (own.low_s, own.curve) == (low_s, load_set("secp256r1").curve)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("curve25519", "true", "is for ECDSA"), ("ss271", "true", "is for ECDSA"), ("k163", "low", "low is unknown")],
)
def test_the_key_is_refused_where_it_means_nothing(tmp_path, name, value, message):
    with pytest.raises(BadInput, match=f"own.yaml, line .*curve.low_s: .*{message}"):
        load_set(str(with_low_s(tmp_path, name, value)))
