"""OCB3 (RFC 7253, section 4)."""

from collections.abc import Iterator

from fieldgen.reference.ciphers.aes import BLOCK, Aes


def seal(key: bytes, tag_length: int, nonce: bytes, ad: bytes, text: bytes) -> bytes:
    aes = Aes(key)
    star, offset = aes(0), _first_offset(aes, tag_length, nonce)
    ciphertext, checksum = bytearray(), 0
    for piece, step in _steps(star, text):
        offset ^= step
        checksum ^= (block := _padded(piece))
        encrypted = offset ^ aes(block ^ offset) if len(piece) == BLOCK else block ^ aes(offset)
        ciphertext += encrypted.to_bytes(BLOCK)[: len(piece)]
    tag, offset = aes(checksum ^ offset ^ _double(star)), 0
    for piece, step in _steps(star, ad):
        offset ^= step
        tag ^= aes(_padded(piece) ^ offset)
    return bytes(ciphertext) + tag.to_bytes(BLOCK)[:tag_length]


def _first_offset(aes: Aes, tag_length: int, nonce: bytes) -> int:
    formatted = (8 * tag_length % 128) << 121 | int.from_bytes(b"\1" + nonce)
    bottom = formatted % 64
    top = aes(formatted - bottom)
    stretch = top << 64 | (top >> 64 ^ top >> 56) % 2**64
    return (stretch >> 64 - bottom) % 2**128


def _steps(star: int, data: bytes) -> Iterator[tuple[bytes, int]]:
    """Each block, with what it adds to the offset."""
    levels = [_double(_double(star))]
    while len(levels) < len(data).bit_length():
        levels.append(_double(levels[-1]))
    for number, at in enumerate(range(0, len(data), BLOCK), 1):
        piece, trailing_zeros = data[at : at + BLOCK], (number & -number).bit_length() - 1
        yield piece, levels[trailing_zeros] if len(piece) == BLOCK else star


def _padded(piece: bytes) -> int:
    return int.from_bytes((piece + b"\x80").ljust(BLOCK, b"\0")[:BLOCK])


def _double(block: int) -> int:
    return block << 1 ^ (1 << 128 | 0x87) * (block >> 127)
