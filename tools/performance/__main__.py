"""Measures figures into docs/performance/figures.csv, and then renders the pages from it.

With no arguments it measures them all. An argument names a group of tables (see `GROUPS`), or one table as a page's
comment does. The argument `missing` stands for the figures that the file lacks.
"""

import gc
import sys
import traceback
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed

from tools.performance import pages
from tools.performance.builds import Build
from tools.performance.figures import Key, Question, Values, questions_of, read, write
from tools.performance.measuring import answer, by_build
from tools.performance.pages import GROUPS, TABLES


def selected(names: Sequence[str], known: Values) -> list[Question]:
    everything = questions_of(TABLES.values())
    named = {name: [table] for name, table in TABLES.items()} | {name: [*g.values()] for name, g in GROUPS.items()}
    questions = [] if names else everything
    for name in names:
        if name == "missing":
            questions += [question for question in everything if question.key not in known]
        elif name in named:
            questions += questions_of(named[name])
        else:
            sys.exit(f"there is no group or table {name}; there are: missing, {', '.join(named)}")
    return list(dict.fromkeys(questions))


def measure(questions: Iterable[Question], values: dict[Key, str]) -> list[Build]:
    """Returns the builds that failed. The file is written after each build, so an interruption loses little."""

    def is_quick(build: Build) -> bool:
        return not build.choices.search and "pairing" not in build.only

    builds, failed = by_build(questions), []
    with ProcessPoolExecutor() as pool:
        # The slow builds go first, so that no core is left alone with one at the end.
        futures = {pool.submit(answer, build, builds[build]): build for build in sorted(builds, key=is_quick)}
        for done, future in enumerate(as_completed(futures), 1):
            build = futures[future]
            try:
                values |= future.result()
            except Exception:  # One failure must not cost the minutes that the other builds took.
                traceback.print_exc()
                failed.append(build)
            write(values)
            print(f"{done} of {len(builds)}: {build.set} on {build.platform}", file=sys.stderr)
    return failed


def main() -> None:
    gc.set_threshold(500_000)  # as the command does
    in_use = {question.key for question in questions_of(TABLES.values())}
    values = {key: value for key, value in read().items() if key in in_use}
    failed = measure(selected(sys.argv[1:], values), values)
    write(values)
    pages.main()
    if failed:
        names = (" ".join([build.set, "on", build.platform, *build.flags]) for build in failed)
        sys.exit(f"these builds failed, and keep their old figures: {'; '.join(names)}")


if __name__ == "__main__":
    main()
