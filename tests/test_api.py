"""The Python interface, as docs/python.md describes it."""

import hashlib
import re

import pytest

import fieldgen
from fieldgen import BadInput, CheckFailed, MissingProgram, Status
from tests.support import ROOT, small_sets

P = 0xB5D3F1A7C9E246C9


@pytest.fixture(scope="module", params=["msp430x", "c"])
def chip(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("api")
    large = {"memory_model": "large"} if request.param != "c" else {}
    out = fieldgen.emit(
        *small_sets(root)[1:], "secp160r1", target=request.param, out=root / "out", only="ecdsa, keygen", **large
    )
    with fieldgen.Simulator(out) as simulator:
        simulator.is_simulated = request.param != "c"
        yield simulator


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = {}
    for block in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text()):
        exec(block, page)
    assert page["product"].cycles > 1000


def test_field_functions_take_and_give_integers(chip):
    assert chip.call("fg_dense_fe_mul", P - 2, 5).value == P - 10
    assert chip.call("fg_dense_fe_reduce", chip.call("fg_dense_fe_sqr_wide", P - 3).value).value == 9
    assert chip.call("fg_dense_fe_mul_small", 3, 2**32 - 1).value == 3 * (2**32 - 1)
    assert chip.call("fg_dense_fe_cswap", 1, 2, 256).outputs == (2, 1)
    assert chip.call("fg_dense_fe_equal", 7, 7).value == 1
    assert chip.call("fg_dense_fe_to_bytes", 258).value == (258).to_bytes(8)
    assert chip.call("fg_dense_fe_one", stored=True).value == 2 ** (64 if chip.is_simulated else 96) % P
    assert chip.call("fg_binary_fe_mul", 1 << 46, 2).value == 0b100001
    refused = chip.call("fg_dense_fe_from_bytes", P.to_bytes(8))
    assert refused.value == 0 and refused.returned is Status.ENCODING
    assert (refused.cycles is not None) == (refused.stack is not None) == chip.is_simulated


def test_protocols_take_and_give_bytes(chip):
    secret, pub = chip.call("fg_secp160r1_keygen", bytes(20) + b"\1").outputs
    generator = fieldgen.load_set("secp160r1").curve.generator
    assert pub == b"\4" + generator.x.to_bytes(20) + generator.y.to_bytes(20)
    sig = chip.call("fg_secp160r1_ecdsa_sign", secret, b"digest", None).value
    assert chip.call("fg_secp160r1_ecdsa_verify", sig, pub, b"digest").value is Status.OK
    assert chip.call("fg_secp160r1_ecdsa_verify", sig, pub, b"").value is Status.LENGTH
    assert chip.call("fg_secp160r1_selftest").value is Status.OK


def test_any_c_function(chip):
    out = bytearray(32)
    if not chip.is_simulated:
        with pytest.raises(BadInput, match="needs a simulated target"):
            chip.call_c("fg_sha256", out, b"abc", 3)
        return
    chip.call_c("fg_sha256", out, b"abcd", 3)
    assert out == hashlib.sha256(b"abc").digest()
    for arguments, error, message in [
        (("fg_sha256", out, b"abc", 4), CheckFailed, "unmapped"),
        (("fg_sha256", out, bytes(5000), 5000), BadInput, "1792 at most"),
        (("fg_sha256", out, "abc", 3), BadInput, "argument 2 must be bytes"),
        (("absent",), CheckFailed, "absent"),
    ]:
        with pytest.raises(error, match=message):
            chip.call_c(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fg_dense_fe_mull", 1, 2), "did you mean fg_dense_fe_mul"),
        (("fg_dense_fe_mul", 1), r"takes 2 inputs \(a, b\)"),
        (("fg_dense_fe_mul", 1, P), "b must be an integer from 0 to"),
        (("fg_dense_fe_neg", 1.0), "a must be an integer"),
        (("fg_dense_fe_from_bytes", b"short"), "must be 8 bytes"),
        (("fg_secp160r1_public_key", bytes(32)), "secret must be 21 bytes, and is 32"),
        (("fg_secp160r1_ecdsa_sign", bytes(21), "text", None), "digest must be bytes"),
    ],
)
def test_a_wrong_call_is_refused(chip, arguments, message):
    with pytest.raises(BadInput, match=re.compile(message)):
        chip.call(*arguments)


def test_errors_are_fieldgens(tmp_path, capsys):
    with pytest.raises(BadInput, match="mcus: there is no such option"):
        fieldgen.emit("mote159", mcus="f5529")
    with pytest.raises(CheckFailed, match="is missing"):
        fieldgen.emit("mote159", target="c", out=tmp_path / "out", check=True)
    with pytest.raises(MissingProgram, match="no-such-gcc"):
        fieldgen.Simulator(tmp_path, cc="no-such-gcc")
    with pytest.raises(BadInput, match=r"absent\.c does not exist"):
        fieldgen.Simulator(tmp_path, sources="absent.c")
    with pytest.raises(BadInput, match="one name or one path, not as a list"):
        fieldgen.emit(["mote159"], target="c")
    assert capsys.readouterr().out == "" and all(getattr(fieldgen, name) for name in fieldgen.__all__)
