"""The cases that compare a directory's pairings with the reference."""
