"""The typed signatures of the assembly that is not a field's, on their way from the generator to the prover."""

from collections.abc import Container
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from fieldgen.interface.functions import Extent, Function, Kind, Role

MOST_PARAMETERS = 4  # which every convention passes in registers
_LONGEST_EXTENT = 1 << 16


def one_of(names: Container[str], what: str) -> AfterValidator:
    """Refuses any other name in a manifest."""

    def known(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name} is not {what} that this fieldgen knows")
        return name

    return AfterValidator(known)


class Parameter(BaseModel):
    kind: Annotated[str, one_of(Kind.__members__, "a kind of parameter")]
    extent: Extent | None = None
    is_apart: bool = False  # whether the caller must let no other parameter overlap it

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if Kind[self.kind].is_address != bool(self.extent):
            raise ValueError("an address must have an extent, and a number cannot have one")
        if self.extent and not 0 < self.extent.length <= _LONGEST_EXTENT:
            raise ValueError(f"an extent has from 1 to {_LONGEST_EXTENT:,} units")
        return self


class Signature(BaseModel):
    """A routine's parameters and convention, as the manifest records them."""

    parameters: dict[str, Parameter] = Field({}, max_length=MOST_PARAMETERS)
    is_bare: bool = False
    field: str | None = None  # the name of the set whose elements it works on

    @classmethod
    def of(cls, function: Function, field: str | None = None) -> Self:
        parameters = {
            name: Parameter(kind=kind.name, extent=function.extents.get(name), is_apart=name in function.apart)
            for name, kind in function.parameters.items()
        }
        return cls(parameters=parameters, is_bare=function.is_bare, field=field)

    @property
    def has_count(self) -> bool:
        return any(Kind[parameter.kind] is Kind.COUNT for parameter in self.parameters.values())

    def function(self, symbol: str) -> Function:
        kinds = {name: Kind[parameter.kind] for name, parameter in self.parameters.items()}
        extents = {name: parameter.extent for name, parameter in self.parameters.items() if parameter.extent}
        apart = tuple(name for name, parameter in self.parameters.items() if parameter.is_apart)
        return Function(symbol, kinds, "", role=Role.FOREIGN, is_bare=self.is_bare, extents=extents, apart=apart)

    @model_validator(mode="after")
    def _has_its_field(self) -> Self:
        if not self.field and any(each.extent and each.extent.is_of_field for each in self.parameters.values()):
            raise ValueError("it takes elements, but names no field")
        return self
