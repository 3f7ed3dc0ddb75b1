"""Turns a parameter file into a validated set."""

from dataclasses import replace
from pathlib import Path

from fieldgen.sets.binary_numbers import BinaryNumbers
from fieldgen.sets.ciphers import SECURITY, read_mode
from fieldgen.sets.curves import read_curve
from fieldgen.sets.edwards import read_edwards
from fieldgen.sets.hashing import read_maps
from fieldgen.sets.model import BinaryCurve, CipherSet, Curve, Pairing, ParameterSet, Provenance, WeierstrassCurve
from fieldgen.sets.names import read_alias, read_name
from fieldgen.sets.numbers import Numbers, PrimeNumbers
from fieldgen.sets.pairing import read_pairing
from fieldgen.sets.schema import ProvenanceBlock, SetFile
from fieldgen.sets.security import assess, assess_binary
from fieldgen.support.yamlfile import Scalar


def read_any(path: Path) -> ParameterSet | CipherSet:
    file = SetFile.read(path)
    if file.cipher:
        mode, field = read_mode(file, _numbers(file).field if file.field and not file.curve else None)
        return CipherSet(*_names(file, path), mode, field, _provenance(file), SECURITY[mode])
    numbers = _numbers(file)
    if isinstance(numbers, BinaryNumbers) and (block := file.edwards or file.pairing or file.hash_to_curve):
        raise block.error(f"{block.place.key} needs a prime field; remove this block")
    curve = read_curve(file.curve, numbers) if file.curve else None
    if isinstance(numbers, PrimeNumbers):
        edwards, pairing = read_edwards(file.edwards, curve, numbers), _pairing(file, curve, numbers)
        security = assess(curve, numbers.prime) if curve else None
    else:
        edwards, pairing, security = None, None, assess_binary(curve, numbers.field.bits) if curve else None
    low_s = _low_s(file, curve)
    return ParameterSet(*_names(file, path), numbers.field, curve, edwards, pairing, _provenance(file), security, low_s)


def _low_s(file: SetFile, curve: Curve | None) -> bool:
    if not (curve and file.curve and file.curve.low_s and file.curve.low_s.truth()):
        return False
    if not isinstance(curve, WeierstrassCurve | BinaryCurve):
        raise file.curve.low_s.error(f"this is for ECDSA, which a curve in {curve.form} form does not have; remove it")
    return True


def _names(file: SetFile, path: Path) -> tuple[str, tuple[str, ...]]:
    return read_name(file.name, path), tuple(map(read_alias, file.aliases or ()))


def _provenance(file: SetFile) -> Provenance:
    block = file.provenance or ProvenanceBlock()
    return Provenance(_prose(block.source) or "not stated", _prose(block.caveat))


def _numbers(file: SetFile) -> Numbers:
    if not file.field:
        raise file.error("the file has no field; add it")
    prime, polynomial, where = file.field.prime, file.field.polynomial, file.field.where or {}
    if prime and polynomial:
        raise polynomial[0].place.error(
            f"field has both a prime, at line {prime.place.line}, and a polynomial; "
            "keep prime for a prime field, or polynomial for a binary field"
        )
    if prime:
        return PrimeNumbers(prime, where)
    if polynomial:
        return BinaryNumbers(polynomial, where)
    raise file.field.error("field has no prime or polynomial; add one of them")


def _pairing(file: SetFile, curve: Curve | None, numbers: PrimeNumbers) -> Pairing | None:
    pairing = read_pairing(file.pairing, curve, numbers)
    if not (block := file.hash_to_curve):
        return pairing
    if not (pairing and isinstance(curve, WeierstrassCurve)):
        raise block.error("hash_to_curve needs a BN or BLS12 curve; give one, or remove this block")
    return replace(pairing, maps=read_maps(block, curve, pairing, numbers))


def _prose(given: Scalar | None) -> str | None:
    """One printable line that can stand inside a C comment."""
    if given is None:
        return None
    text = " ".join(given.text.split())
    if not text.isprintable() or "*/" in text or "/*" in text:
        raise given.error("this text is copied into C comments; remove any /*, */ and invisible characters")
    return text or None
