"""Which kernels and programs make up a field."""
