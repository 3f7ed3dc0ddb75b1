"""The kernels that runtime-c/ciphers/fg_hummingbird2_kernels.inc declares."""

from fieldgen.interface.functions import Extent, Function, Kind, Role

_EXTENTS = {
    "state": Extent(13, "halfwords"),
    "key": Extent(16, "halfwords"),
    **dict.fromkeys(("out", "in"), Extent(8, "halfwords")),
}
_BLOCKS = {"out": Kind.WORDS_OUT, "in": Kind.WORDS_IN}


def _kernel(name: str, formula: str, returns: str = "void", /, **others: Kind) -> Function:
    parameters = {"state": Kind.STATE, "key": Kind.TABLE, **others}
    extents = {name: extent for name, extent in _EXTENTS.items() if name in parameters}
    return Function(f"hummingbird2_{name}", parameters, formula, returns, extents=extents, role=Role.KERNEL)


START = _kernel("start", "Sets the state up from its nonce.")
ENCRYPT_WORD = _kernel("encrypt_word", "Returns a ciphertext.", "uint16_t", word=Kind.INT)
DECRYPT_WORD = _kernel("decrypt_word", "Returns a plaintext.", "uint16_t", word=Kind.INT)
TAG = _kernel("tag", "out = 8 words, which start with the tag.", out=Kind.WORDS_OUT)
ENCRYPT_BLOCK = _kernel("encrypt_block", "Encrypts 8 words. out may be in.", **_BLOCKS)
DECRYPT_BLOCK = _kernel("decrypt_block", "Decrypts 8 words. out may be in.", **_BLOCKS)

ON_WORDS = (START, ENCRYPT_WORD, DECRYPT_WORD, TAG)
ON_BLOCKS = (ENCRYPT_BLOCK, DECRYPT_BLOCK)  # only for speed
