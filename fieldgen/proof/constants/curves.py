"""Gives a verdict to each object that a curve's source has or should have."""

import re
from collections.abc import Collection

from fieldgen.proof.c_source import descendants, text_of, tokens
from fieldgen.proof.constants import coefficients, digits, lattice, pairings, tables, traces
from fieldgen.proof.constants.bindings import checked_bindings
from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.macros import checked_macros
from fieldgen.proof.constants.needs import needed_objects, needed_types
from fieldgen.proof.constants.premises import checked_pairing
from fieldgen.proof.constants.values import Specification, object_verdicts, verdict_of
from fieldgen.proof.verdicts import NotProved, Verdict
from fieldgen.reference.curves import Edwards
from fieldgen.reference.pairings.pairing import Ate


def curve_verdicts(file: CurveFile, switches: Collection[str], *, hides_addresses: bool) -> list[tuple[str, Verdict]]:
    """By the names in C. The runtime tests the `switches`. Raises `NotProved` if no object can be judged."""
    pairing, curve = checked_pairing(file), file.curve
    for name, definition in needed_types(file, pairing).items():
        if file.source.types.get(name) != tokens(definition):
            raise NotProved(f"it lacks `typedef {definition} {name};`")
    known: dict[str, Specification] = {}
    for topic in (coefficients, traces, digits, lattice, tables):
        known |= topic.specifications(file)
    needed = needed_objects(file, pairing)
    if pairing:
        known |= pairings.specifications(file, pairing)
    if isinstance(pairing, Ate):
        factors = _factors(file)
        known |= dict.fromkeys(factors, pairings.factor_specification(file, pairing))
        needed += factors
    verdicts = [
        ("macros", verdict_of(lambda: checked_macros(file, pairing, switches))),
        ("calls", verdict_of(lambda: checked_bindings(file, hides_addresses=hides_addresses))),
    ]
    if isinstance(curve, Edwards) and "A24" in file.source.macros:
        verdicts.append(("A24", verdict_of(lambda: coefficients.small_ladder_constant(file, curve))))
    return [*verdicts, *object_verdicts(file.source, known, needed)]


def _factors(file: CurveFile) -> list[str]:
    """Those that the file defines, and those that its formulas name."""
    nodes = (node for function in file.source.functions.values() for node in descendants(function))
    names = {*file.source.objects, *(text_of(node) for node in nodes if node.type == "identifier")}
    return sorted(name for name in names if re.fullmatch(pairings.FACTOR, name))
