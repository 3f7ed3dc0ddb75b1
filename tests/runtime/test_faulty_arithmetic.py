"""A secret multiple that has left the curve never leaves the function."""

from random import Random

import pytest

from fieldgen.checks.protocol_cases import protocol_cases
from fieldgen.interface.functions import Status
from fieldgen.reference.protocols import reference_for
from tests.runtime.library import Library, emit_protocols
from tests.support import swept

SEC1 = ["keygen", "public_key", "ecdsa_sign", "ecss_sign", "ecdh", "mqv_agree"]
EDWARDS = ["xdh_keygen", "xdh_public_key", "eddsa_keygen", "eddsa_public_key", "eddsa_sign"]
OVER_A_PAIRING = [f"{scheme}_{name}" for scheme in ("zss", "bls") for name in ("keygen", "public_key", "sign")]
# A Koblitz curve also scans its digits, which have two words.
WRONG_SCAN = """#define scan_wrongly(entry, table, index, entries, words, sums) \\
    (scan(entry, table, index, entries, words, sums), *(fg_word *)entry ^= 4 * (words > 2))
"""


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("secp160k1", SEC1),
        ("k163", SEC1),
        ("curve25519", EDWARDS),
        ("bn158", OVER_A_PAIRING),
        ("ss271", OVER_A_PAIRING),
        swept("secp256r1", SEC1),
        swept("bls12_381", OVER_A_PAIRING),
        swept("ss353a", OVER_A_PAIRING),
    ],
)
def test_a_multiple_off_the_curve_is_withheld(tmp_path, name, functions):
    """Only secret multiples scan a table, so a fault there passes every check of the inputs."""
    out = emit_protocols(tmp_path / "out", "c", name)
    kernels = out / "fg_kernels.c"
    kernels.write_text(
        kernels.read_text().replace("    scan(", "    scan_wrongly(").replace('.inc"\n', f'.inc"\n{WRONG_SCAN}')
    )
    built = Library(out)
    with built.cleanup:
        for function in map(built.functions.get, functions):
            inputs = protocol_cases(reference_for(built.entry, function), function, Random(1)).usual()
            result = built.call(function.name, *inputs)
            assert (function.name, result.status) == (function.name, Status.FAULT)
            assert result.outputs and not any(b"".join(result.outputs))
