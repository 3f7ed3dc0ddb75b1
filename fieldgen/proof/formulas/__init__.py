"""Proves that formulas compute the group law, or the arithmetic of a tower of fields.

`assembly.py` and `c_formulas.py` give a formula's `Trace`: its calls of the field's proved functions. `trial.py` runs
that on the polynomials of `algebra.py`. `points.py`, `ate.py` and `eta.py` say what must come out, by the formula's
name and from the curve's numbers alone.
"""

from fieldgen.proof.formulas.prover import FormulaProver

__all__ = ["FormulaProver"]
