"""Specialises the C runtime for a set, and gathers the files that it needs."""
