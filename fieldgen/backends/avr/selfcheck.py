"""Runs the self-check on the interpreter, and counts the costs on the way."""

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.fields.recipes import FieldCode
from fieldgen.backends.avr.run.caller import Caller
from fieldgen.backends.avr.run.interpreter import Interpreter
from fieldgen.checks.selfcheck import check_all
from fieldgen.codegen.field_code import Cost
from fieldgen.interface.functions import hook_function
from fieldgen.interface.storage import Storage


def self_check(field: FieldCode, storage: Storage) -> dict[str, Cost]:
    """The cost of each routine, as last run."""
    interpreter, chip = Interpreter(field), field.chip
    if chip.yield_hook:
        hook = hook_function(chip.yield_hook).name
        interpreter.costs[hook] = Cost(isa.cycles(isa.Instruction(isa.RET), chip.return_bytes), chip.return_bytes)
        interpreter.stand_ins[hook] = lambda _: None
    check_all(Caller(interpreter, ""), interpreter.stand_ins, storage)
    return interpreter.costs
