"""Calls and runs the code of any 32-bit load-store core. A back end describes its convention and its core."""
