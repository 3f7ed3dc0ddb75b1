"""Building MSP430 code, and the CPUs that run it."""
