"""Proves that no secret stays in the registers that a callee need not restore."""

from fieldgen.interface.functions import Function
from fieldgen.proof.arguments import Arguments
from fieldgen.proof.kernels.runs import Parameters
from fieldgen.proof.verdicts import NotProved


class Clearing:
    @property
    def parameters(self) -> Parameters:
        return []

    def prove(self, symbol: str, function: Function, safe_run: Arguments) -> str:
        registers = safe_run.world.registers
        left = (name for register, name in safe_run.code.scratch_registers.items() if registers[register] != 0)
        if names := dict.fromkeys(left):
            raise NotProved(f"it is not shown to clear {', '.join(names)}")
        return "to leave zero in the scratch registers; that does not cover the flags or a multiplier"
