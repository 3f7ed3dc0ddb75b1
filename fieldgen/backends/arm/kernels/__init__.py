"""The kernels that only ARM has: those for NEON and Wireless MMX."""
