"""Turns a parameter file into a validated set."""

from pathlib import Path

from fieldgen.sets.curves import read_curve
from fieldgen.sets.edwards import read_edwards
from fieldgen.sets.model import ParameterSet, PrimeField, Provenance
from fieldgen.sets.names import read_alias, read_name
from fieldgen.sets.numbers import Numbers
from fieldgen.sets.pairing import read_pairing
from fieldgen.sets.schema import ProvenanceBlock, SetFile
from fieldgen.sets.security import assess
from fieldgen.yamlfile import Scalar


def read_set(path: Path) -> ParameterSet:
    file = SetFile.read(path)
    numbers = Numbers(file.field)
    curve = read_curve(file.curve, numbers) if file.curve else None
    provenance = file.provenance or ProvenanceBlock()
    return ParameterSet(
        name=read_name(file.name, path),
        aliases=tuple(map(read_alias, file.aliases or ())),
        field=PrimeField(numbers.prime),
        curve=curve,
        edwards=read_edwards(file.edwards, curve, numbers),
        pairing=read_pairing(file.pairing, curve, numbers),
        provenance=Provenance(_prose(provenance.source) or "not stated", _prose(provenance.caveat)),
        security=assess(curve, numbers.prime) if curve else None,
    )


def _prose(given: Scalar | None) -> str | None:
    """One printable line that can stand inside a C comment."""
    if given is None:
        return None
    text = " ".join(given.text.split())
    if not text.isprintable() or "*/" in text or "/*" in text:
        raise given.error("this text is copied into C comments; remove any /*, */ and invisible characters")
    return text or None
