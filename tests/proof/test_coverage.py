"""The share of a protocol's time that lies in proved routines, as `bench --profile` states it."""

import json

import pytest

from fieldgen.backends.registry import TARGETS
from fieldgen.commands.bench import bench
from tests.runtime.library import emit_protocols
from tests.support import edit_routine, usual_if

M4 = "cortex-m4"


def profiled(directory, capsys):
    capsys.readouterr()
    bench(directory, as_json=True, clock=None, profile=True)
    return {result["function"]: result for result in json.loads(capsys.readouterr().out)["results"]}


@pytest.mark.parametrize("target", [usual_if(target == M4, target) for target in TARGETS if target != "c"])
def test_95_percent_of_p256_and_x25519_lie_in_proved_routines(tmp_path, capsys, target):
    only = ("ecdsa-sign", "ecdsa-verify", "xdh")
    results = profiled(emit_protocols(tmp_path, target, "secp256r1", "curve25519", only=only), capsys)
    shares = {name: results[name]["proved_share"] for name in ("ecdsa_sign", "ecdsa_verify", "xdh")}
    print(shares)
    assert all(0.95 <= share < 1 for share in shares.values()), shares


def test_a_routine_that_is_right_but_not_proved_does_not_count(tmp_path, capsys):
    out = emit_protocols(tmp_path, M4, "secp160r1", optimize="size", only=("ecdsa-sign",))
    before = profiled(out, capsys)
    assert before["fe_mul"]["proved_share"] is None

    # Nothing runs the added instruction, so only the prover minds it.
    edit_routine(out / "fg_kernels.S", "fg_kernel_sha256", r" +pop.*pc.*\n", r"\g<0>    mov r0, r0\n")
    after = profiled(out, capsys)["ecdsa_sign"]
    hashing = after["profile"]["fg_kernel_sha256"] / sum(after["profile"].values())
    assert hashing > 0.01 and after["proved_share"] == pytest.approx(before["ecdsa_sign"]["proved_share"] - hashing)

    bench(out, as_json=False, clock=None, profile=True)
    assert f"ecdsa_sign: {after['proved_share']:.1%} of the cycles lie in proved routines" in capsys.readouterr().out
