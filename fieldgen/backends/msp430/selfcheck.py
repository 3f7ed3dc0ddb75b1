"""Runs the self-check on the interpreter, and counts the costs on the way."""

from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.isa import ret
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.interpreter import Interpreter
from fieldgen.backends.msp430.timing import cycles
from fieldgen.checks.selfcheck import check_all
from fieldgen.codegen.field_code import Cost
from fieldgen.interface.functions import hook_function
from fieldgen.interface.storage import Storage


def self_check(field: FieldCode, storage: Storage) -> tuple[dict[str, Cost], int]:
    """The cost of each routine, as last run, and the most cycles for which any masks interrupts."""
    interpreter, abi = Interpreter(field), field.chip.abi
    if field.chip.yield_hook:
        hook = hook_function(field.chip.yield_hook).name
        interpreter.costs[hook] = Cost(cycles(ret(far=abi.is_large), field.chip.core), abi.pointer_bytes)
        interpreter.stand_ins[hook] = lambda _: None
    check_all(Caller(interpreter, ""), interpreter.stand_ins, storage)
    return interpreter.costs, interpreter.longest_masked
