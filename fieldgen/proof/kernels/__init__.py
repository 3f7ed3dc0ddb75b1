"""What the runtime's kernels must compute, and the argument that they do."""

from fieldgen.interface.functions import Function
from fieldgen.proof.execution import Code
from fieldgen.proof.verdicts import Verdict


def kernel_verdict(code: Code, symbol: str, function: Function) -> Verdict | None:
    """For a kernel that is known to be safe. None if it has no specification."""
    return None
