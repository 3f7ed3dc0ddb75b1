"""CCM (SP 800-38C, appendix A)."""

from fieldgen.reference.ciphers.aes import BLOCK, Aes, blocks, counter_mode


def seal(key: bytes, tag_length: int, nonce: bytes, ad: bytes, text: bytes) -> bytes:
    aes, q = Aes(key), 15 - len(nonce)
    flags = (64 if ad else 0) + 8 * ((tag_length - 2) // 2) + q - 1
    mac = 0
    for block in (bytes([flags]) + nonce + len(text).to_bytes(q), *blocks(_with_length(ad)), *blocks(text)):
        mac = aes(mac ^ int.from_bytes(block))
    counter = int.from_bytes(bytes([q - 1]) + nonce + bytes(q))
    return counter_mode(aes, counter + 1, text) + (mac ^ aes(counter)).to_bytes(BLOCK)[:tag_length]


def _with_length(ad: bytes) -> bytes:
    if len(ad) >= 2**16 - 2**8:
        return b"\xff\xfe" + len(ad).to_bytes(4) + ad
    return ad and len(ad).to_bytes(2) + ad
