"""The names of the fields that a set brings with it."""

from collections.abc import Collection


def unused_name(wanted: str, names: Collection[str]) -> str:
    """`names` are those of all sets, in lower case."""
    while wanted.lower() in names:
        wanted += "_2"
    return wanted
