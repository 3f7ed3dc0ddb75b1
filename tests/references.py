"""The reference for a parameter set that no directory has been emitted for."""

from fieldgen.emitter.runtime.numbers import curve_numbers, pairing_numbers
from fieldgen.plan.pairings.model import pairing_encoding
from fieldgen.proof.moduli import modulus_of
from fieldgen.reference.curves import curve_from
from fieldgen.reference.pairings.schemes import Pairings
from fieldgen.sets import PrimeField


def curve_reference(parameters):
    kind = "prime" if isinstance(parameters.field, PrimeField) else "binary"
    return curve_from(kind, modulus_of(parameters.field), curve_numbers(parameters))


def pairing_reference(parameters):
    written = pairing_numbers(parameters, modulus_of(parameters.field))
    numbers = {name: [int(value, 16) for value in values] for name, values in written.items()}
    return Pairings(curve_reference(parameters), pairing_encoding(parameters), numbers)
