"""--max-flash and --max-stack: the fastest configuration of fields, kernels and tables that fits.

Each set lists its candidates, with their flash, stack and estimated speed (candidates.py). The assembly is counted
exactly (sections.py), and the C is bounded from samples (calibration.py). search.py picks one candidate for each set.
"""
