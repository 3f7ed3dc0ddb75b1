"""One package per architecture."""
