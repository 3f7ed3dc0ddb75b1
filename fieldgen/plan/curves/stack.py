"""What a target knows about the stack, from which the bounds of the runtime's C follow."""

from dataclasses import dataclass
from typing import NamedTuple


class FieldStack(NamedTuple):
    formula: int  # what a point formula calls
    product: int  # or a conversion
    inversion: int
    root: int
    small_product: int

    def of(self, stem: str) -> int:
        deep = {"inv": self.inversion, "sqrt": self.root, "half_trace": self.root, "mul_small": self.small_product}
        return deep.get(stem, self.product)


@dataclass(frozen=True)
class HashStack:
    frame: int  # what a C function takes besides its arrays, without optimisation
    sha256_kernel: int
    sha512_kernel: int
    leaf: int  # a bound on C that has no array, with the like that it calls, and on a scan in assembly
    smallest_frame: int  # what one with no parameter or variable takes, without optimisation
    pointer_bytes: int
    fetches_constants: bool = False  # into a frame, before they are used
