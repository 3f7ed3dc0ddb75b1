"""The compiler for 32-bit load-store cores."""
