"""The initial values of SHA-2, as FIPS 180-4 defines them, and the constant of a cipher that hashes modulo a prime."""

from functools import partial
from math import isqrt

from gmpy2 import is_prime

from fieldgen.interface.manifest import SetEntry
from fieldgen.proof.constants.values import Field, Specification, Value

_PRIMES = [number for number in range(2, 54) if is_prime(number)]


def _sha2(bits: int, word_bits: int, first_prime: int) -> Specification:
    meaning = f"the initial value of SHA-{bits}"
    primes = _PRIMES[first_prime : first_prime + 8]
    return Specification(
        "fg_short_sha2" if word_bits == 32 else "fg_long_sha2", meaning, partial(_check, bits, word_bits, primes)
    )


def _check(bits: int, word_bits: int, primes: list[int], value: Value) -> None:
    """Each word is the first bits after the point in a prime's square root."""
    shape, state = value.members(2)
    family, word_bytes = f"SHA{8 * word_bits}", word_bits // 8
    wanted = [f"fg_kernel_{family.lower()}", f"FG_{family}_STACK", 8 * word_bytes, f"FG_SHA{bits}_BYTES"]
    shape.require(shape.content == wanted, f"the kernel and the sizes of SHA-{bits}")
    words = (isqrt(prime << 2 * word_bits) % (1 << word_bits) for prime in primes)
    expected = b"".join(word.to_bytes(word_bytes) for word in words)
    for member, byte in zip(state.members(len(expected)), expected, strict=True):
        member.require(member.number(range(256)) == byte, f"{byte:#04x}")


# By file, and then by the object's name in C.
SHA2 = {
    "fg_sha256.c": {"fg_sha2_256": _sha2(256, 32, 0)},
    "fg_sha512.c": {"sha2_384": _sha2(384, 64, 8), "fg_sha2_512": _sha2(512, 64, 0)},
}


def of_hash_field(entry: SetEntry, word_bits: int) -> dict[str, Specification]:
    field, bits = Field(entry.storage, word_bits), entry.radix_bits
    return {"RADIX": field.constant(f"{entry.prefix}fe", f"2^{bits}", lambda: pow(2, bits, entry.storage.modulus))}
