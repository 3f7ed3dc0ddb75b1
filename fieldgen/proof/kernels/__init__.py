"""What the runtime's kernels must compute, and the argument that they do."""

import re
from collections.abc import Callable

from fieldgen.interface.functions import Function
from fieldgen.proof.arguments import Arguments
from fieldgen.proof.kernels.clearing import Clearing
from fieldgen.proof.kernels.compression import Compression
from fieldgen.proof.kernels.runs import Specification
from fieldgen.proof.kernels.sha2 import SHA256, SHA512
from fieldgen.proof.kernels.tables import Preparation, Scan
from fieldgen.proof.kernels.tau import TauStep
from fieldgen.proof.verdicts import NotProved, Outcome, Refuted, Verdict

_NUMBER = r"([1-9]\d{0,4})"
# The symbol says what a kernel must do, since that is what C links to. Each is made from the groups of its pattern.
_SPECIFICATIONS: dict[str, Callable[..., Specification]] = {
    "sha256": lambda: Compression(SHA256),
    "sha512": lambda: Compression(SHA512),
    f"(scan|fetch|sum|evaluate|evaluate_by_words)_{_NUMBER}x{_NUMBER}": lambda verb, n, m: Scan(verb, int(n), int(m)),
    f"prepare_{_NUMBER}x{_NUMBER}": lambda entries, words: Preparation(int(entries), int(words)),
    f"tau_(plus|minus)_{_NUMBER}": lambda sign, words: TauStep(1 if sign == "plus" else -1, int(words)),
    "clear": Clearing,
}


def kernel_verdict(symbol: str, function: Function, safe_run: Arguments) -> Verdict | None:
    """For a kernel that is known to be safe, with the run that showed it. None if it has no specification."""
    if not (specification := specification_of(symbol)):
        return None
    stated = [(name, kind, function.extents.get(name)) for name, kind in function.parameters.items()]
    if stated != specification.parameters:
        return Verdict(Outcome.NOT_PROVED, "its signature in the manifest is not the one that its name calls for")
    try:
        return Verdict(Outcome.PROVED, specification.prove(symbol, function, safe_run))
    except (NotProved, Refuted) as failure:
        return Verdict.of(failure)
    except RecursionError:
        return Verdict(Outcome.NOT_PROVED, "its values are nested too deeply to follow")


def specification_of(symbol: str) -> Specification | None:
    for pattern, make in _SPECIFICATIONS.items():
        if match := re.fullmatch(f"fg_kernel_{pattern}", symbol):
            return make(*match.groups())
    return None
