"""Checks that each field of the manifest is one, and is the one that its curve or its cipher needs.

The proofs themselves check the radix and the bound, since the conversions from and to bytes pin those down.
"""

from fieldgen.interface.manifest import CipherEntry, Manifest, SetEntry
from fieldgen.reference.protocols import curve_of
from fieldgen.sets.binary_algebra import Residues
from fieldgen.sets.ciphers import HASH_FIELDS
from fieldgen.sets.model import BinaryField, PrimeField

_MOST_FORMS_OF_ZERO = 16


def modulus_of(field: PrimeField | BinaryField) -> int:
    return field.polynomial if isinstance(field, BinaryField) else field.prime


def faults_in_fields(manifest: Manifest, word_bytes: int) -> dict[str, str]:
    """The faults, each by the name of the field that is wrong, or else of the set that lacks a field."""
    faults = {entry.name: _fault_in_layout(entry, word_bytes) for entry in manifest.fields}
    for entry in manifest.sets:
        if entry.curve and not faults[entry.name]:
            name = (entry.curve.order or entry).name
            faults[name] = faults[name] or _fault_in_order(entry)
    for cipher in manifest.ciphers:
        name = (cipher.field or cipher).name
        faults[name] = faults.get(name) or _fault_in_hash_field(cipher)
    return {name: fault for name, fault in faults.items() if fault}


def _fault_in_layout(entry: SetEntry, word_bytes: int) -> str | None:
    storage = entry.storage
    if entry.kind == "binary" and (storage.bound > storage.order or not Residues(storage.modulus).is_field()):
        return "the manifest's polynomial is reducible, or its bound is not the field's order"
    if storage.bound > _MOST_FORMS_OF_ZERO * storage.order or entry.element_bytes % word_bytes:
        return "the manifest's bound or element size is not one that fieldgen uses"
    return None


def _fault_in_order(entry: SetEntry) -> str | None:
    assert entry.curve
    curve, order = curve_of(entry), entry.curve.order
    if order is None and entry.curve.operations != ["xdh"]:
        return f"the manifest has no field modulo the order of {entry.name}, which its protocols need"
    if order and (order.kind, order.storage.modulus) != ("prime", curve.order):
        return f"the modulus of {order.name} is not the order of {entry.name}, which is {curve.order:#x}"
    try:
        is_order = curve.contains(*curve.generator) and curve.multiply(curve.order, curve.generator) == curve.neutral
    except ZeroDivisionError:  # a sum on an Edwards curve that is not complete
        is_order = False
    return None if is_order else f"{curve.order:#x} is not the order of the generator of {entry.name}"


def _fault_in_hash_field(cipher: CipherEntry) -> str | None:
    wanted, _ = HASH_FIELDS.get(cipher.mode, (None, ""))
    if (wanted and modulus_of(wanted)) != (cipher.field and cipher.field.storage.modulus):
        return f"the manifest's field for {cipher.name} is not the one that {cipher.mode} hashes in"
    return None
