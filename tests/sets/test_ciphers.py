import pytest

from fieldgen.interface.ciphers import MODES
from fieldgen.sets import CIPHERS, PrimeField, load_any, load_cipher, load_set
from fieldgen.support.errors import BadInput


def test_each_mode_has_a_bundled_set():
    assert sorted(load_cipher(name).mode for name in CIPHERS) == sorted(MODES)
    assert [name for name in CIPHERS if load_cipher(name).security.broken] == ["hummingbird2"]
    assert load_any("aes-128-gcm") is load_cipher("aes_gcm")


def test_the_mode_decides_the_field(tmp_path):
    (tmp_path / "link.yaml").write_text("cipher:\n  mode: aes-sgcm\n")
    cipher = load_any("link.yaml", tmp_path)
    assert (cipher.name, cipher.field) == ("link", PrimeField(2**128 + 12451))


def test_neither_kind_of_set_passes_for_the_other():
    with pytest.raises(BadInput, match="aes_ccm is a cipher; give a field or a curve"):
        load_set("aes_ccm")
    with pytest.raises(BadInput, match="secp160r1 is no cipher"):
        load_cipher("secp160r1")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cipher:\n  mode: aes-gmc\n", "aes-gcm"),
        ("cipher:\n  mode: masha\n", "masha"),
        ("cipher: {}\n", "mode"),
        ("cipher: aes-gcm\n", "cipher"),
        ("cipher:\n  mode: [aes-gcm]\n", "mode"),
        ("cipher:\n  mode: aes-gcm\n  key_bits: 256\n", "key_bits"),
        ("cipher:\n  mode: aes-gcm\nfield:\n  prime: 2^127 - 1\n", "its field is the polynomial: z^128 + z^7"),
        ("cipher:\n  mode: aes-sgcm\nfield:\n  prime: 2^127 - 1\n", "its field is the prime: 2^128 + 12451"),
        ("cipher:\n  mode: aes-ccm\nfield:\n  prime: 2^127 - 1\n", "it has none"),
        ("name: sha256\ncipher:\n  mode: aes-ccm\n", "sha256"),
    ],
)
def test_a_bad_block_is_refused(refusal, text, complaint):
    assert complaint in refusal(text)


def test_a_cipher_has_no_curve(refusal, edited):
    assert "a cipher has no curve" in refusal(edited("secp160r1", "\nfield:", "\ncipher:\n  mode: aes-ccm\nfield:"))
