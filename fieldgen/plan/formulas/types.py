"""The types of a formula's values and parameters. C declarations, offsets and extents all follow from them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    """A leaf such as an element, or a row of members that all have one type."""

    name: str  # in C
    member: "Type | None" = None
    fields: tuple[str, ...] = ()  # how C selects each member, such as `.x` or `.c[2]`
    is_vector: bool = False  # whether its members are the array `c`

    @property
    def leaf(self) -> "Type":
        return self.member.leaf if self.member else self

    @property
    def leaves(self) -> int:
        return len(self.fields) * self.member.leaves if self.member else 1

    @property
    def elements(self) -> int:
        """Its length in elements of the field. A wide value is as long as two."""
        return self.leaves * {FE: 1, WIDE: 2}.get(self.leaf, 0)

    @property
    def is_wide(self) -> bool:
        return self.leaf == WIDE

    @property
    def is_number(self) -> bool:
        """Whether it is passed by value. Everything else is passed by address."""
        return self in (FLAG, SMALL, COUNT)

    @property
    def wide(self) -> "Type":
        """The type of a product of two of these before its reduction."""
        return _WIDE_OF[self]

    @property
    def reduced(self) -> "Type":
        return _REDUCED_OF.get(self, self)


def struct(name: str, member: Type, fields: Iterable[str]) -> Type:
    return Type(name, member, tuple(f".{field}" for field in fields))


def vector(name: str, member: Type, length: int) -> Type:
    """A struct whose one field is the array `c` of coefficients."""
    return Type(name, member, tuple(f".c[{index}]" for index in range(length)), is_vector=True)


def array(member: Type, length: int) -> Type:
    """C passes an array as the address of its first member, so it goes by that member's name."""
    return Type(member.name, member, tuple(f"[{index}]" for index in range(length)))


FE = Type("fe")  # an element of the field
WIDE = Type("wide")  # a product, or a sum of products, that is not yet reduced
FLAG = Type("int")  # 0 or 1, and perhaps secret
SMALL = Type("uint32_t")  # a constant factor that is much shorter than an element
COUNT = Type("unsigned")  # how often a formula runs, which is public
WORD = Type("fg_word")  # of an array of flags
MULTIPLES = Type("multiples")  # the table of one factor that a binary field's product works from

FE2, WIDE2 = struct("fe2", FE, ("c0", "c1")), struct("wide2", WIDE, ("c0", "c1"))
FE6, WIDE6 = vector("fe6", FE2, 3), vector("wide6", WIDE2, 3)

_WIDE_OF = {FE: WIDE, FE2: WIDE2, FE6: WIDE6}
_REDUCED_OF = {wide: reduced for reduced, wide in _WIDE_OF.items()}
ARITHMETIC_TYPES = (*_WIDE_OF, *_REDUCED_OF)  # those that operations work on; any other struct only holds them
