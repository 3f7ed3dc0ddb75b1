"""Results go to standard output, and everything else to standard error."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

T = TypeVar("T")

_UNWRAPPED = 1000


def say(message: str) -> None:
    print(message, file=sys.stderr)


def progress(items: Collection[T], description: str) -> Iterator[T]:
    yield from track(items, description, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column whose heading starts with > is set to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column.lstrip(">"), justify="right" if column.startswith(">") else "left", overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False, width=None if os.isatty(1) else _UNWRAPPED)
    with console.capture() as capture:
        console.print(table)
    print(title, *(line.rstrip() for line in capture.get().splitlines()), "", sep="\n")
