"""Proves bounds and congruences about the words that a routine computes.

Where code cuts a sum into a word and a carry, each piece becomes a variable, and the equation "sum = word + weight *
carry" ties it to older ones. `translation.py` builds that `System` of equations. `rewriting.py` substitutes them into a
claim, from the last to the first, until the claim is evident. `lemmas.py` proves the bounds that a certificate states,
and searches for those that code without one needs.

Certificates and concrete samples only suggest what to try. Each fact that is used is proved from the equations and the
ranges.
"""

from fieldgen.proof.integers.translation import Integers

__all__ = ["Integers"]
