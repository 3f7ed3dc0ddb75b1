"""Tells whether the user's flags or compiler are what makes a check fail."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from fieldgen.backends.base import Build

_TAKE_AN_OPTION = ("-mllvm", "-Xclang", "-Xassembler", "-Xlinker", "-Xpreprocessor")


def cause_in(build: Build, passes: Callable[[Build], bool]) -> str | None:
    """A sentence about a `build` that fails, unless the usual one fails too."""
    # Flags with no level among them would mean -O0, so the levels are tried first.
    options = sorted(_options(build.flags), key=lambda option: not option[0].startswith("-O"))

    @cache
    def fails_with(*chosen: tuple[str, ...]) -> bool:
        return not passes(replace(build, flags=[word for option in chosen for word in option]))

    if options and not fails_with():
        index = bisect_left(range(len(options) - 1), True, key=lambda last: fails_with(*options[: last + 1]))
        if fails_with(*options[:index], *options[index + 1 :]):
            return "The cause is in --cflags: without them, the same files pass that check."
        return f"The cause is the flag {' '.join(options[index])}: without it, the same files pass that check."
    if build.compiler and passes(Build(build.simulator)):
        return f"The cause is the compiler {' '.join(build.compiler)}: with the usual one, these files pass."
    return None


def _options(flags: Sequence[str]) -> list[tuple[str, ...]]:
    """Splits flags into options, each with its argument if that is a word of its own."""
    options: list[tuple[str, ...]] = []
    for word in flags:
        if options and (not word.startswith(("-", "@")) or options[-1][-1] in _TAKE_AN_OPTION):
            options[-1] += (word,)
        else:
            options.append((word,))
    return options
