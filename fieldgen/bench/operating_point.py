"""The user's clock, voltage and current, which turn cycles into time and energy."""

import re
from dataclasses import dataclass

from fieldgen.support.errors import BadInput
from fieldgen.support.yamlfile import excerpt

_HERTZ = {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
_VOLTS = {"": 1, "v": 1, "mv": 1e-3}
_AMPERES = {"a": 1, "ma": 1e-3, "ua": 1e-6, "na": 1e-9}
_COULOMBS_A_CYCLE = {f"{unit}/mhz": amperes / 1e6 for unit, amperes in _AMPERES.items()}
_MOST_BARE_VOLTS = 12  # a larger number may have been meant as millivolts
_PREFIXES = {"G": 1e9, "M": 1e6, "k": 1e3, "": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9, "p": 1e-12}


@dataclass(frozen=True)
class OperatingPoint:
    """What the user did not give is None."""

    hertz: float | None = None
    volts: float | None = None
    coulombs_per_cycle: float | None = None  # the current over the clock

    @property
    def amperes(self) -> float | None:
        return self.hertz and self.coulombs_per_cycle and self.hertz * self.coulombs_per_cycle

    def seconds(self, cycles: int | None) -> float | None:
        return cycles and self.hertz and cycles / self.hertz

    def joules(self, cycles: int | None) -> float | None:
        return cycles and self.volts and self.coulombs_per_cycle and cycles * self.volts * self.coulombs_per_cycle

    def __str__(self) -> str:
        given = {"Hz": self.hertz, "V": self.volts, "A": self.amperes}
        if self.coulombs_per_cycle and not self.hertz:
            given["A/MHz"] = self.coulombs_per_cycle * 1e6
        return ", ".join(with_unit(value, unit, is_exact=True) for unit, value in given.items() if value)


def with_unit(value: float | None, unit: str, *, is_exact: bool = False) -> str:
    """To three digits, as in 1.90 mJ, or else as a user wrote it. It is empty for None."""
    if not value:
        return ""
    style = ".6g" if is_exact else "#.3g"
    value = float(format(value, style))  # first, or 999.7 µs would become 1000 µs
    prefixes = [prefix for prefix, scale in _PREFIXES.items() if scale <= 1 or unit == "Hz"]
    prefix = next((prefix for prefix in prefixes if value >= _PREFIXES[prefix]), prefixes[-1])
    scaled = value / _PREFIXES[prefix]
    number = f"{scaled:,.0f}" if scaled >= 1000 else format(scaled, style).rstrip(".")
    return f"{number} {prefix}{unit}"


def operating_point(clock: str | None, voltage: str | None = None, current: str | None = None) -> OperatingPoint:
    """From the options' texts. Raises BadInput."""
    hertz = None if clock is None else parse_clock(clock)
    volts = None if voltage is None else _parse_voltage(voltage)
    charge = None if current is None else _parse_current(current, hertz)
    if volts and not charge:
        raise BadInput("--voltage gives no energy without --current; add it, as in --current 2.2mA or 290uA/MHz")
    if charge and not volts:
        raise BadInput("--current gives no energy without --voltage; add it, as in --voltage 3V")
    return OperatingPoint(hertz, volts, charge)


def parse_clock(text: str) -> float:
    if hertz := _quantity(text, _HERTZ):
        return hertz
    raise BadInput(f"--clock '{excerpt(text)}' is not a frequency; write it with its unit, as in 8MHz or 32.768kHz")


def _parse_voltage(text: str) -> float:
    if (_quantity(text, {"": 1}) or 0) > _MOST_BARE_VOLTS:
        raise BadInput(f"--voltage '{excerpt(text)}' could be volts or millivolts; add its unit, as in 3V or 1800mV")
    if volts := _quantity(text, _VOLTS):
        return volts
    raise BadInput(f"--voltage '{excerpt(text)}' is not a voltage above zero; write it as in 3V, 3.3 or 1800mV")


def _parse_current(text: str, hertz: float | None) -> float:
    """In coulombs a cycle."""
    if charge := _quantity(text, _COULOMBS_A_CYCLE):
        return charge
    if not (amperes := _quantity(text, _AMPERES)):
        fault = "has no unit" if _quantity(text, {"": 1}) else "is not a current above zero"
        raise BadInput(f"--current '{excerpt(text)}' {fault}; write it as in 2.2mA, 400uA or 290uA/MHz")
    if not hertz:
        raise BadInput(
            f"--current {excerpt(text)} gives no energy without the clock at which it is drawn; "
            "add it, as in --clock 8MHz, or give the current as in 290uA/MHz"
        )
    return amperes / hertz


def _quantity(text: str, units: dict[str, float]) -> float | None:
    plain = text.casefold().replace("\N{GREEK SMALL LETTER MU}", "u")  # to which the micro sign folds too
    match = re.fullmatch(r"\s*([0-9]{1,10}(?:\.[0-9]{1,10})?|\.[0-9]{1,10})\s*([a-z]*)\s*(/\s*[a-z]+)?\s*", plain)
    scale = match and units.get(match[2] + "".join((match[3] or "").split()))
    return float(match[1]) * scale if match and scale else None
