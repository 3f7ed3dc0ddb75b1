"""Puts many mutants into one source, in which a number chooses among them at run time (Untch et al. 1993)."""

import re
from collections.abc import Mapping

from tools.c_syntax import descendants, functions
from tools.mutation.operators import Mutant, Role, source_of

_FORMS = {
    Role.STATEMENT: ("{{ if (!MUTANT({0})) ", " }"),
    Role.EFFECT: ("(MUTANT({0}) ? (void)0 : (void)(", "))"),
    Role.TRUTH: ("(MUTANT({0}) ? !!({1}) : !!(", "))"),
    Role.VALUE: ("(MUTANT({0}) ? ({1}) : (", "))"),
}
_LOOPS = ("for_statement", "while_statement", "do_statement")


def schema(file: str, numbers: Mapping[Mutant, int]) -> str:
    """The file, with those of these mutants that are its own. Loops count their steps, since a mutant's may not end."""
    source = source_of(file)
    nodes = (node for _, body in functions(source) for node in descendants(body) if node.type in _LOOPS)
    bodies = filter(None, (node.child_by_field_name("body") for node in nodes))
    wrappers = [(body.start_byte, -body.end_byte, -1, "{ MUTATION_STEP(); ", " }") for body in bodies]
    for mutant, number in numbers.items():
        if mutant.file == file:
            opening, closing = _FORMS[mutant.role]
            wrappers.append(
                (mutant.start, -mutant.end, mutant.role, opening.format(number, mutant.replacement), closing)
            )

    openings, closings = [""] * len(source), [""] * len(source)
    for start, end, _, opening, closing in sorted(wrappers):  # from the outside in
        openings[start] += opening
        closings[-end] = closing + closings[-end]
    return "".join(map("".join, zip(closings, openings, source, strict=True)))


def numbers_in(preprocessed: str) -> set[int]:
    """Those of the mutants that the preprocessor has left."""
    return set(map(int, re.findall(r"mutation_reached\[(\d+)\] = 1", preprocessed)))
