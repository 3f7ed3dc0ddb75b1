"""The algorithms, written over variables and words. The passes turn them into routines."""
