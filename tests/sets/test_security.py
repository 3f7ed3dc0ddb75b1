import gmpy2
import pytest

from fieldgen.sets import BinaryCurve, MontgomeryCurve, Point, Security, WeierstrassCurve, bundled_sets, load_set
from fieldgen.sets.security import assess, assess_binary

ANY_POINT = Point(0, 0)  # the estimate reads only the form and the count of points


@pytest.mark.parametrize(
    ("name", "bits", "attack"),
    [
        ("secp160r1", 80, "rho"),
        ("secp224r1", 112, "rho"),
        ("secp256k1", 128, "rho"),
        ("curve25519", 126, "rho"),
        ("mote159", 78, "rho"),
        ("k163", 77, "Frobenius"),
        ("b163", 81, "rho"),
        ("k233", 112, "Frobenius"),
        ("k283", 136, "Frobenius"),
        ("b283", 141, "rho"),
        ("ss271", 0, "1084 bits, with embedding degree 4"),
        ("ss353", 0, "1412 bits, with embedding degree 4"),
        ("bn158", 74, "sieve"),
        ("bn254", 100, "sieve"),
        ("alt_bn128", 100, "sieve"),
        ("bls12_381", 126, "sieve"),
    ],
)
def test_bundled_curves(name, bits, attack):
    security = load_set(name).security
    assert security.bits == bits
    assert attack in security.reason


def test_a_field_alone_has_no_level(load):
    assert load("field: {prime: 2^127 - 1}").security is None


def test_anomalous_curve():
    p = 2**255 - 19
    security = assess(WeierstrassCurve(ANY_POINT, p, 1, 0, 1), p)
    assert (security.bits, security.reason) == (0, "Smart's attack on an anomalous curve")
    assert security.broken


def test_of_the_bundled_sets_only_the_supersingular_are_insecure():
    for each in bundled_sets():
        assert each.security.broken == each.security.insecure == (each.curve.form == "supersingular")


def test_insecure_means_broken_or_under_64_bits():
    assert Security(63, "").insecure
    assert not Security(64, "").insecure
    assert Security(128, "", broken=True).insecure


@pytest.mark.parametrize("m", [155, 176, 254, 289])
def test_composite_degree(m):
    security = assess_binary(BinaryCurve(ANY_POINT, int(gmpy2.next_prime(3 << (m - 3))), 2, 1, 7), m)
    assert security.broken
    assert "Weil descent" in security.reason


def test_supersingular_curve():
    order = int(gmpy2.next_prime(2**255))
    cofactor = next(h for h in range(2**256, 2**257, 4) if gmpy2.is_prime(h * order - 1))
    security = assess(WeierstrassCurve(ANY_POINT, order, cofactor, 1, 0), cofactor * order - 1)
    assert security.bits == 80
    assert "1024 bits, with embedding degree 2" in security.reason


@pytest.mark.parametrize(
    ("twist", "bits"),
    [(2**128 * (2**127 - 1), 63), (2**39 * (2**127 - 1) * (2**89 - 1), 54), (2**255, 0)],
    ids=["one prime", "two primes", "smooth"],
)
def test_a_weak_twist_counts_only_for_x_only_curves(twist, bits):
    order = int(gmpy2.next_prime(2**252))
    p = (8 * order + twist) // 2 - 1
    security = assess(MontgomeryCurve(ANY_POINT, order, 8, 6, 1), p)
    assert security.bits == bits
    assert "twist" in security.reason
    assert assess(WeierstrassCurve(ANY_POINT, order, 8, 6, 1), p).bits == 126
