"""Results go to standard output, and everything else to standard error."""

import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

T = TypeVar("T")

_UNWRAPPED = 1000
_SECONDS_PER_FRAME = 0.05


def say(message: str) -> None:
    print(message, file=sys.stderr)


def progress(items: Collection[T], description: str) -> Iterator[T]:
    """Shows a bar on a terminal. An item counts as done when the next one is asked for.

    The bar is drawn between items and not by a thread, since no worker is forked while another thread runs.
    """
    if not (items and sys.stderr.isatty()):
        yield from items
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    # Results are printed above the bar if they share its terminal. Otherwise they must stay on standard output.
    bar = Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    )
    task, drawn = bar.add_task(description, total=len(items)), 0.0
    with bar:
        for item in items:
            yield item
            bar.advance(task)
            if time.monotonic() - drawn > _SECONDS_PER_FRAME:
                bar.refresh()
                drawn = time.monotonic()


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
