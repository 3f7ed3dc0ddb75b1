"""Unrolled kernels for binary fields."""
