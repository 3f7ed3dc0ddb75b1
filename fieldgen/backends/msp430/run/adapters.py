"""Lets an EABI compiler build a directory that is for mspgcc, which no distribution packages any more.

The assembly is built as it stands and called directly. C reaches it through adapters that turn the arguments round.
"""

import re
from collections.abc import Iterable
from pathlib import Path

AS_IF_MSPGCC = ("-U__GNUC__", "-D__GNUC__=4", "-U__GNUC_MINOR__", "-D__GNUC_MINOR__=6")


def adapters(assembly: Iterable[Path]) -> tuple[str, str]:
    """A header that renames the routines for C, and assembly that defines the new names."""
    texts = (path.read_text(encoding="utf-8-sig", errors="replace") for path in assembly)
    symbols = [symbol for text in texts for symbol in re.findall(r"^\s*\.global\s+(\w+)", text, re.MULTILINE)]
    renaming = "".join(f"#define {symbol} eabi_{symbol}\n" for symbol in symbols)
    return renaming, "".join(_adapter(symbol) for symbol in symbols if symbol != "fg_pm_mul_small")  # it has five


def _adapter(symbol: str) -> str:
    swaps = [(12, 15), (13, 14)]
    if symbol.endswith("_mul_small"):  # in both conventions, a long has its low word in the lower register
        swaps.append((12, 13))
    lines = [f'.section .text.eabi_{symbol}, "ax"', ".balign 2", f".global eabi_{symbol}", f"eabi_{symbol}:"]
    lines += [f"mov r{x}, r11\nmov r{y}, r{x}\nmov r11, r{y}" for x, y in swaps]
    return "\n".join([*lines, "clr r11", f"call #{symbol}", "mov r15, r12", "ret", ""])
