"""`fieldgen test` must fail a verifier that accepts a little too much, whatever the seed."""

import pytest

from fieldgen.commands.test import check_protocol
from fieldgen.support.errors import CheckFailed
from tests.runtime.library import MPY32, Library, emit_protocols
from tests.support import swept

COMPARISON = "found[i] ^ expected[i]"
IS_ELEMENT = "fe_from_bytes(&residual, x + 2) == FG_OK"
WRAPPING = f"while (!(x[0] | x[1]) && {IS_ELEMENT})", f"for (int tries = 0; tries < 2 && {IS_ELEMENT}; tries++)"
# The set, its scheme, and what is replaced by what.
FAULTS = {
    "the sign of R is ignored": ("curve25519", "eddsa", COMPARISON, f"({COMPARISON}) & (i == 31 ? 0x7f : 0xff)"),
    "r + n wraps past 2^256": ("secp256r1", "ecdsa", *WRAPPING),
    "r + n wraps with an endomorphism": ("secp256k1", "ecdsa", *WRAPPING),
    "r is cut to the field's length": ("secp160r1", "ecdsa", *WRAPPING),
}


@pytest.mark.parametrize("target", ["c", swept(MPY32)])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_lenient_verifier_fails(tmp_path, fault, target):
    name, scheme, old, new = FAULTS[fault]
    path = emit_protocols(tmp_path, target, name, only=[f"{scheme}-verify"]) / f"fg_{scheme}.inc"
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    built = Library(tmp_path)
    with built.cleanup:
        for seed in range(3):
            with pytest.raises(CheckFailed, match=r"the status is 0, not 5 \(SIGNATURE\)"):
                check_protocol(built.harness, built.entry, built.functions[f"{scheme}_verify"], cases=1, seed=seed)
