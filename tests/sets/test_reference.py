"""Compares with reference material that is kept outside the repository."""

import json

import pytest

from fieldgen.sets import BinaryField, bundled_sets, load_set
from fieldgen.support.errors import BadInput

RENAMED = {"mote159": "MoTE-P159-mont", "mote191": "MoTE-P191-mont", "lite223": "LiTE-P223-mont"}
RENAMED |= {"ss271": "SS-271-penta", "ss271t": "SS-271-trino", "ss353": "SS-353-95", "ss353a": "SS-353-69"}


def numbers(texts):
    return tuple(int(text, 16) for text in texts)


def assert_same_curve(curve, record):
    assert curve.generator == numbers(record["generator"][axis] for axis in "xy")
    assert (curve.order, curve.cofactor) == numbers([record["order"], record["cofactor"]])
    assert record["form"].endswith(curve.form)
    for name, value in record["coefficients"].items():
        assert int(value, 16) == (1 if name == "c" else getattr(curve, name.lower()))  # c is the factor of y


def assert_same_pairing(pairing, record, p):
    assert (pairing.family, pairing.twist) == (record["family"].lower(), record["twist_type"])
    assert (pairing.parameter, pairing.g2_cofactor) == numbers([record["x"], record["g2_cofactor"]])
    assert pairing.fp2_nonresidue == int(record["fp2_nonresidue"], 16) % p
    assert (pairing.fp6_nonresidue, pairing.twist_b) == (numbers(record["xi"]), numbers(record["twist_b"]))
    assert pairing.g2_generator == (numbers(record["g2"]["x"]), numbers(record["g2"]["y"]))


def test_bundled_sets_equal_the_verified_constants(shared):
    records = {record["name"]: record for record in json.loads((shared / "constants/curves.json").read_text())}
    for each in bundled_sets():
        name = RENAMED.get(each.name) or next(n for n in records if is_name_of(n, each.name))
        record = records[name]
        if isinstance(each.field, BinaryField):
            assert (each.field.bits, list(each.field.exponents)) == (record["field"]["m"], record["field"]["exponents"])
            assert each.field.polynomial == int(record["field"]["polynomial"], 16)
        else:
            assert each.field.prime == int(record["field"]["p"], 16)
        assert_same_curve(each.curve, record)
        assert ("birational" in record, "pairing" in record) == (bool(each.edwards), bool(each.pairing))
        assert ("recalled" in record["status"]) == ("recalled" in (each.provenance.caveat or ""))
        if each.edwards:
            assert_same_curve(each.edwards.curve, records[record["birational"]["to"]])
            assert each.edwards.scale == int(record["birational"]["scale"], 16)
        if each.pairing:
            assert_same_pairing(each.pairing, record["pairing"], each.field.prime)


def is_name_of(written, name):
    return written.lower().replace("-", "").replace("_", "") == name.replace("_", "")


def test_sample_inputs_get_the_result_that_their_first_line_states(shared, load):
    paths = sorted(shared.glob("inputs/*/*.yaml"))
    assert paths
    for path in paths:
        text = path.read_text(encoding="utf-8-sig")
        verdict, _, stated = text.splitlines()[0].partition(": ")
        if verdict.startswith("# refuse"):
            with pytest.raises(BadInput, match=rf"{path.name}, line \d+: ") as refusal:
                load_set(str(path))
            assert stated.removesuffix(", at once") in str(refusal.value)
        elif path.parent.name == "sets":  # Its first line is about the code, so it need only load.
            assert load_set(str(path)).field.bits > 31
        else:
            key = "polynomial" if "polynomial:" in text else "prime"
            assert load_set(str(path)).field == load(f"field:\n  {key}: {stated}").field
