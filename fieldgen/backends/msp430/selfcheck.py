"""Runs the self-check on the interpreter, and counts the costs on the way."""

from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.interpreter import Interpreter
from fieldgen.checks.selfcheck import check_all
from fieldgen.interface.storage import Storage
from fieldgen.machine.interpreter import Cost


def self_check(field: FieldCode, storage: Storage) -> tuple[dict[str, Cost], int]:
    """The cost of each routine, as last run, and the most cycles for which any masks interrupts."""
    interpreter = Interpreter(field)
    check_all(Caller(interpreter, ""), interpreter.stand_ins, storage)
    return interpreter.costs, interpreter.longest_masked
