"""One typed language for point formulas and towers of fields.

    text.py, or Python's operators -> builder.py -> Formula (form.py) -> allocation.py -> C, or programs.py

`evaluation.py` and `bounds.py` read a formula, and `rewriting.py` turns it into a cheaper one.
"""
