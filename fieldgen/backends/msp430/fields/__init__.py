"""Puts together all the routines of a field, for each kind of field and each goal."""
