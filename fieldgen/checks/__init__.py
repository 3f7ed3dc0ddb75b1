"""Compares running code with gmpy2. Nothing here knows an architecture, or shares code with the kernels."""
