"""Ciphers in the commands and in the Python interface."""

import json

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

import fieldgen as api
from fieldgen import BadInput, CheckFailed, Status
from fieldgen.backends.base import Build
from fieldgen.bench.baselines import cipher_baselines, curve_baselines, find_baseline
from fieldgen.commands import test as testing
from fieldgen.commands.bench import bench
from fieldgen.commands.describe import list_all, show
from fieldgen.interface.manifest import read_manifest
from fieldgen.sets import CIPHERS
from tests.runtime.ciphers.builds import emit_for
from tests.support import fieldgen

KEY, NONCE = bytes(range(16)), bytes(range(13))
FIRMWARE = """
#include "fg_aes_ccm.h"
#include "fg_secp160r1.h"

int seal_for(uint8_t *out, const uint8_t *secret, const uint8_t *peer, const uint8_t *nonce)
{
    uint8_t shared[FG_SECP160R1_SHARED_BYTES];
    fg_aes_ccm_key key;
    return fg_secp160r1_ecdh(shared, secret, peer, FG_SECP160R1_PUBLIC_BYTES) || fg_aes_ccm_init(&key, shared, 16, 8)
        || fg_aes_ccm_seal(&key, out, nonce, 13, 0, 0, (const uint8_t *)"21 C", 4);
}
"""


@pytest.fixture(scope="module")
def accelerated(tmp_path_factory):
    out = tmp_path_factory.mktemp("accelerated")
    return api.emit("aes_ccm", "aes_ctr", "hummingbird2", mcu="cc430f6137", out=out, allow_insecure=True)


@pytest.fixture(scope="module")
def chip(accelerated):
    with api.Simulator(accelerated) as simulator:
        yield simulator


def test_list_has_the_ciphers(capsys):
    list_all()
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert ["broken" in rows[name] for name in CIPHERS] == [name == "hummingbird2" for name in CIPHERS]


def test_show_gives_the_lengths_and_the_methods(capsys):
    show("AES-128-GCM", None, "speed", "cc430f6137")
    shown = capsys.readouterr().out
    for fact in ("SP 800-38D", "1 or more; usually 12", "4, 8, 12, 13, 14, 15 or 16", "accelerator", "fe_mul"):
        assert fact in shown
    show("hb2", "c", "size")
    assert "broken (related keys" in capsys.readouterr().out


def test_test_checks_the_shared_hashes_beside_a_cipher(tmp_path, capsys):
    testing.test(emit_for(tmp_path, "c", "aes_ctr"), 20, 1, Build(flags=["-O0"]))
    summaries = [line for line in capsys.readouterr().out.splitlines() if " functions agree" in line]
    assert [line.partition(" functions")[0] for line in summaries] == ["aes_ctr: 2 of 2", "shared: 6 of 6"]


def test_bench_sets_each_row_beside_the_figure_for_its_hardware(accelerated, capsys):
    bench(accelerated, as_json=True, clock="8MHz")
    report = json.loads(capsys.readouterr().out)
    rows = {(row["set"], row["function"]): row for row in report["results"]}
    assert [name for cipher, name in rows if cipher == "aes_ctr"] == ["init", "crypt/16", "crypt/4096"]
    assert [rows["aes_ccm", name]["baseline"] for name in ("init", "seal/16", "open/4096")] == [None, 1856, 188_416]
    assert rows["hummingbird2", "seal/16"]["baseline"] == 9104  # which has no use for the accelerator
    long, images = rows["aes_ccm", "seal/4096"], {"+".join(image["sets"]): image for image in report["images"]}
    assert long["per_byte"] == round(long["cycles"] / 4096, 1) > 2 * 167 / 16  # the accelerator's own time
    assert long["flash"] < images["aes_ccm"]["flash"] < images["aes_ccm+aes_ctr+hummingbird2"]["flash"]


def test_bench_prints_the_cost_of_a_byte_and_times_nothing_wrong(tmp_path, capsys):
    directory = emit_for(tmp_path, "msp430x-mpy32", "aes_ctr")
    bench(directory, as_json=False, clock="8MHz")
    table = capsys.readouterr().out
    assert "per byte" in table and "790,528" in table
    source = directory / "fg_aes_ctr_cipher.c"
    source.write_text(
        f"#define fg_aes_ctr_init real\n{source.read_text()}\n#undef fg_aes_ctr_init\n"
        'fg_status fg_aes_ctr_init(fg_aes_ctr_key *key) { return real(key, (const void *)"another key, too", 16, 0); }'
    )
    with pytest.raises(CheckFailed, match="fg_aes_ctr_crypt is wrong, so it was not timed"):
        bench(directory, as_json=True, clock="8MHz")


def test_a_baseline_goes_by_the_mode_and_not_by_the_name(accelerated):
    manifest = read_manifest(accelerated)
    renamed = next(entry for entry in manifest.ciphers if entry.name == "aes_ccm").model_copy(update={"name": "link"})
    assert find_baseline(manifest, renamed, "open/16").cycles == 2064
    assert len(cipher_baselines()) == 41 and not {*cipher_baselines()} & {*curve_baselines()}


def test_python_seals_and_opens(chip):
    key = chip.call("fg_aes_ccm_init", KEY, 8).value
    sealed = chip.call("fg_aes_ccm_seal", key, NONCE, b"header", bytearray(b"21 C"))
    assert sealed.value == AESCCM(KEY, 8).encrypt(NONCE, b"21 C", b"header") and sealed.cycles > 1000
    assert chip.call("fg_aes_ccm_open", key, NONCE, b"header", sealed.value).value == b"21 C"
    refused = chip.call("fg_aes_ccm_open", key, NONCE, b"", sealed.value)
    assert (refused.value, refused.returned) == (bytes(4), Status.SIGNATURE)
    failed = chip.call("fg_aes_ccm_init", KEY, 5)
    assert failed.returned is chip.call("fg_aes_ccm_seal", failed.value, NONCE, b"", b"").returned is Status.LENGTH


def test_python_calls_crypt_and_init_with_ad(chip):
    key, counter, text = chip.call("fg_aes_ctr_init", KEY, 0).value, bytes(range(0xF0, 0x100)), bytes(range(32))
    expected = Cipher(algorithms.AES(KEY), modes.CTR(counter)).encryptor().update(text)
    assert chip.call("fg_aes_ctr_crypt", key, counter, text).value == expected
    key = chip.call("fg_hummingbird2_init_with_ad", KEY, 4, 2).value
    statuses = [chip.call("fg_hummingbird2_seal", key, NONCE[:8], ad, b"x").returned for ad in (b"ad", b"")]
    assert statuses == [Status.OK, Status.LENGTH]


def test_python_refuses_what_c_would_misread(chip):
    key = chip.call("fg_aes_ccm_init", KEY, 8).value
    for function, inputs, complaint in (
        ("init", [KEY], r"2 inputs \(bytes, tag_length\)"),
        ("init", [KEY, -1], "tag_length must be an integer"),
        ("seal", [KEY, NONCE, b"", b""], "key must be what fg_aes_ccm_init gave"),
        ("seal", [key, NONCE, b"", "text"], "in must be bytes"),
        ("seal", [key, NONCE, b"", bytes(40_000)], "at most"),
    ):
        with pytest.raises(BadInput, match=complaint):
            chip.call(f"fg_aes_ccm_{function}", *inputs)


def test_a_curve_and_a_cipher_link_into_one_image(tmp_path):
    out = api.emit(
        "secp160r1", "aes_ccm", target="msp430x-mpy32", optimize="size", only="keygen,ecdh", out=tmp_path / "o"
    )
    (source := tmp_path / "firmware.c").write_text(FIRMWARE)
    with api.Simulator(out, sources=source) as node:
        secret, sealed = bytes(20) + b"\7", bytearray(12)
        peer = node.call("fg_secp160r1_public_key", bytes(20) + b"\5").value
        shared = node.call("fg_secp160r1_ecdh", secret, peer).value
        assert node.call_c("seal_for", sealed, secret, peer, NONCE).returned == 0
    assert AESCCM(shared[:16], 8).decrypt(NONCE, bytes(sealed), None) == b"21 C"


def test_hummingbird_needs_allow_insecure(tmp_path):
    result = fieldgen("emit", "hummingbird2", "--target", "c", "--out", "out", cwd=tmp_path)
    assert result.returncode == 2 and "--allow-insecure" in result.stderr and not (tmp_path / "out").exists()
