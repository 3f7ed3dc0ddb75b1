"""What is particular to the assembly files of the MSP430."""

from collections.abc import Iterable, Sequence

from fieldgen.backends.msp430 import multiplier
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.encoding import encode, fingerprint, links
from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.guards import file_checks
from fieldgen.backends.msp430.isa import WORD_BITS, word_of
from fieldgen.backends.msp430.passes.scheduling import uses_multiplier
from fieldgen.backends.msp430.printing import listing
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.shared.fingerprints import Links
from fieldgen.backends.shared.writer import Writer, equates
from fieldgen.backends.units import Style


class Msp430Writer(Writer[Chip, Routine]):
    word_bits = WORD_BITS

    def style(self, routines: Sequence[Routine]) -> Style:
        chip = self.chip
        words = {word_of(side) for routine in routines for i in routine.code for side in (i.source, i.destination)}
        ports = [port for _, port in sorted(multiplier.BY_INDEX.items()) if port in words]
        return Style(
            convention=f"For {chip.abi.title}.",
            counting=f"Cycles run from the first instruction through {'RETA' if chip.abi.is_large else 'RET'}, by TI's "
            "tables. Stack includes the return address.",
            checks=file_checks(chip, uses_multiplier=bool(ports)),
            preamble=[equates({port.name: multiplier.address(chip, port) for port in ports})],
            code_alignment=2,
        )

    def listing(self, routine: Routine, prefix: str) -> Iterable[str]:
        return listing(routine.code, prefix, for_clang=self.chip.for_clang)

    def fingerprint(self, routine: Routine) -> tuple[str, Links]:
        words = encode(routine.code)
        return fingerprint(words), links(words)

    def argument_places(self, routine: Routine) -> Iterable[str]:
        return (
            "on the stack" if parts == [FROM_STACK] else ":".join(part.name for part in reversed(parts))
            for parts in self.chip.abi.argument_registers(routine.function.parameters.values())
        )

    def cost_remarks(self, code: FieldCode, name: str) -> list[str]:
        def masks(callee: str) -> bool:
            return self.chip.masks_interrupts and any(map(uses_multiplier, code.routines[callee].code))

        if masks(name):
            return ["Masks interrupts."]
        return ["Some of the routines that it calls mask interrupts."] if any(map(masks, code.reached(name))) else []
