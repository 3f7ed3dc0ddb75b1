"""The mathematics of a field, before any instruction is chosen."""
