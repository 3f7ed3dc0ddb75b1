"""The options that fit the code to a part and to a firmware. Flags, fieldgen.yaml and the manifest all hold these."""

import re
from typing import Literal

from pydantic import BaseModel, ValidationInfo, field_validator

from fieldgen.interface.limits import byte_count
from fieldgen.support.errors import BadChoice
from fieldgen.support.yamlfile import excerpt, suggest

# The default comes first.
VALUES = {
    "memory_model": ("small", "large"),
    "abi": ("eabi", "mspgcc"),
    "interrupts": ("mask", "allow"),
    "assembler": ("gnu", "clang"),
    "layout": ("plain", "arduino"),
    "search": ("quick", "long"),
}
PART_KEYS = ("mcu", "cpu", "multiplier", "fram")
LIMIT_KEYS = ("max_flash", "max_stack")


class Choices(BaseModel, frozen=True, extra="forbid"):
    """The options that describe the part and the code. None means that the user gave none."""

    mcu: str | None = None
    cpu: str | None = None
    multiplier: str | None = None
    fram: bool | None = None
    fpu: bool | None = None
    memory_model: str | None = None
    abi: str | None = None
    interrupts: str | None = None
    max_masked: int | Literal["none"] | None = None
    assembler: str | None = None
    allow_cache_leaks: bool | None = None
    layout: str | None = None
    search: str | None = None
    max_flash: int | None = None
    max_stack: int | None = None

    @field_validator(*LIMIT_KEYS, mode="before")
    @classmethod
    def _in_bytes(cls, given: object, info: ValidationInfo) -> int | None:
        return None if given is None else byte_count(info.field_name or "", given)

    @field_validator("max_masked", mode="before")
    @classmethod
    def _in_cycles(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        if given.lower() == "none":
            return "none"
        if not re.fullmatch("[0-9]{1,9}", given):
            cause = f"--max-masked '{excerpt(given)}' is not a number of cycles"
            raise BadChoice("max_masked", f"{cause}; write it in plain digits, such as 400, or give none")
        return int(given)

    @property
    def limits(self) -> dict[str, int]:
        return {key: limit for key in LIMIT_KEYS if (limit := getattr(self, key))}

    @property
    def given(self) -> dict[str, str | int | bool]:
        return self.model_dump(exclude_none=True)

    @property
    def flags(self) -> list[str]:
        return [flag(key) if value is True else f"{flag(key)} {value}" for key, value in self.given.items()]

    def but(self, **changes: object) -> "Choices":
        return self.model_copy(update=changes)

    def refuse_all_but(self, *keys: str, target: str) -> None:
        for key in self.given:
            if key not in keys:
                raise BadChoice(key, f"{flag(key)} does not apply to the target {target}; leave one of them out")

    def without_defaults(self) -> "Choices":
        """Drops the defaults and lowers the case, so that equal choices compare equal."""
        changes: dict[str, object] = {key: None for key, value in self.given.items() if value is False}
        for key, values in VALUES.items():
            value = getattr(self, key)
            if value is not None and value.lower() not in values:
                raise BadChoice(key, f"unknown {flag(key)} '{excerpt(value)}'; {suggest(value, values)}")
            changes[key] = value.lower() if value and value.lower() != values[0] else None
        return self.but(**changes)


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")
