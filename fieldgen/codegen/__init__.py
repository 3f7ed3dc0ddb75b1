"""The compiler for 32-bit load-store cores. `processor.py` says what a core must supply.

A kernel writes steps on values with a `Builder`, and the back end selects an instruction for each at once. `search.py`
has each variant's registers allocated, and keeps the cheapest. `calls.py`, `field_code.py` and `recipes.py` know no
word size, and serve the MSP430 and the AVR too.
"""
