"""The ciphers, written from their standards."""
