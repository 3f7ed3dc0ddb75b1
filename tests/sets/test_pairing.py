import re
from dataclasses import replace

import pytest

from fieldgen.sets import load_set
from fieldgen.support.errors import BadInput
from fieldgen.support.locations import PARAMS


def with_pairing(name, block):
    return re.sub(r"pairing:.*(?=provenance)", block + "\n", (PARAMS / f"{name}.yaml").read_text(), flags=re.DOTALL)


@pytest.mark.parametrize("name", ["bn254", "alt_bn128", "bls12_381"])
def test_defaults_are_the_usual_tower(load, name):
    derived, published = load(with_pairing(name, "")).pairing, load_set(name).pairing
    assert replace(derived, g2_generator=published.g2_generator, maps=published.maps) == published


def test_the_default_generator_is_valid_and_never_changes(load):
    derived = load(with_pairing("bn158", "")).pairing
    (x0, x1), (y0, y1) = derived.g2_generator
    stated = f"pairing: {{g2_generator: {{x: {{c0: {x0}, c1: {x1}}}, y: {{c0: {y0}, c1: {y1}}}}}}}"
    assert load(with_pairing("bn158", stated)).pairing == derived
    assert (x0, y0) == (0x1ACB3DEF2A30ACEC3E4B25BDF62A0CF823927AB9, 0x20BDF0724228B9CC48CB028C9F35D4036EFB1C49)


def test_derivable_keys_may_be_stated(load, edited):
    stated = "pairing:\n  family: BN\n  parameter: x\n  twist: D\n"
    assert load(edited("bn158", "pairing:\n", stated)) == load_set("bn158")


def test_another_curve_with_a_zero_a_has_no_pairing(refusal, edited):
    assert load_set("secp256k1").pairing is None
    assert "needs a BN or BLS12 curve" in refusal(edited("secp256k1", "provenance:", "pairing: {}\nprovenance:"))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("pairing:", "pairing:\n  family: bls12", "write bn"),
        ("pairing:", "pairing:\n  parameter: -x", "write 0x4000000031"),
        ("pairing:", "pairing:\n  twist: M", "write D"),
        ("fp2_nonresidue: -2", "fp2_nonresidue: 4", "is a square"),
        ("{c0: 1, c1: 1}", "{c0: -1, c1: 2}", "a square or a cube"),  # (1 + u)^2
        ("{c0: 1, c1: 1}", "{c0: -5, c1: 1}", "a square or a cube"),  # (1 + u)^3
        ("{c0: 1, c1: 1}", "[1, 1]", "(c0, c1)"),
        ("c0: 0x1A7C", "c0: 0x1A7D", "not on the twist"),
    ],
)
def test_one_mistake_in_a_good_file(refusal, edited, old, new, words):
    assert words in refusal(edited("bn158", old, new))


def test_a_point_of_the_twist_outside_g2(refusal):
    # (-u)^3 + 1 - u = 1 on the twist of BN-254.
    block = "pairing: {g2_generator: {x: {c0: 0, c1: -1}, y: {c0: 1, c1: 0}}}"
    assert "does not have the curve's order" in refusal(with_pairing("bn254", block))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scale: 11", "scale: 12", "does not lead to the curve"),
        ("kernel_c1: [-6]", "kernel_c1: [6]", "does not lead to the curve"),
        ("kernel_c1: [-6]", "kernel_c1: [-6, 1]", "differ in length"),
        ("z: 11", "z: 4", "conditions of RFC 9380"),
        ("z: 11", "z: 0", "must not be 0"),
    ],
)
def test_a_wrong_map_to_the_curve_is_refused(load, old, new, message):
    with pytest.raises(BadInput, match=message):
        load((PARAMS / "bls12_381.yaml").read_text().replace(old, new))


def test_a_map_that_would_not_match_rfc_9380_is_refused(load):
    block = re.search(r"(?s)hash_to_curve:.*(?=provenance)", (PARAMS / "bls12_381.yaml").read_text())[0]
    with pytest.raises(BadInput, match="multiple of 32"):
        load((PARAMS / "bn254.yaml").read_text() + block)
