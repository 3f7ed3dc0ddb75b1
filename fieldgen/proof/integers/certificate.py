"""A routine's certificate, by the terms that it speaks of. It says what to prove, and is never believed."""

from collections.abc import Mapping

from fieldgen.interface.certificates import RESIDUE, Claim
from fieldgen.machine.terms import Field, Sum, Term, Value
from fieldgen.proof.integers.system import Range


class Certificate:
    def __init__(self, claims: Mapping[Term, Claim]) -> None:
        self.ranges: dict[Term, Range] = {}  # of the sums that words are cut from, but for any wrapping
        self.residues: set[Term] = set()  # the sums whose dropped bits need no lemma
        self._masks: set[Value] = set()
        self._sums_of_masks: set[Term] = set()
        for word, claim in claims.items():
            if claim.has_cases:
                self._masks.update(word.operands if isinstance(word, Sum) else [word])
            if not isinstance(word, Field):
                continue
            if claim.has_cases and not word.start:
                self._sums_of_masks.add(word.base)
            if claim == RESIDUE:
                self.residues.add(word.base)
            else:
                self.ranges[word.base] = claim.low << word.start, (claim.high + 1 << word.start) - 1

    def is_plain(self, total: Term) -> bool:
        """Whether the sum has a range, and is no mask."""
        return total in self.ranges and total not in self._sums_of_masks

    def has_cases(self, term: Term) -> bool:
        """Whether it is a mask or a flag, or some bits of one."""
        return term in self._masks or (isinstance(term, Field) and term.base in self._sums_of_masks)
