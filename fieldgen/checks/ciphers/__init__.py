"""The cases and trials that compare a directory's ciphers with the reference."""
