"""The secrets that the manifest calls exceptional are so for the emitted C."""

import pytest

from fieldgen.interface.functions import Status
from tests.runtime.library import Library, emit_protocols
from tests.support import swept


@pytest.mark.parametrize(
    ("name", "function"),
    [("secp256r1", "public_key"), ("secp160k1", "ecdh"), ("k163", "ecdh"), swept("k163", "public_key")],
)
def test_an_incomplete_addition_fails_on_one(tmp_path, name, function):
    path = emit_protocols(tmp_path, "c", name, only=["keygen", "ecdh"]) / "fg_points.inc"
    assert path.read_text().count("kind == SAFE_STEP") == 1
    path.write_text(path.read_text().replace("kind == SAFE_STEP", "1"))
    built = Library(tmp_path)
    with built.cleanup:
        peer = [built.public_key(built.scheme.scalar(12345))] * (function == "ecdh")
        secrets = (built.scheme.scalar(int(k, 16)) for k in built.entry.curve.exceptional_secrets)
        assert Status.FAULT in [built.status(function, secret, *peer) for secret in secrets]
