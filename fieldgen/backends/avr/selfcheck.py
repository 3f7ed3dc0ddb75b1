"""Runs the self-check on the interpreter, and counts the costs on the way."""

from fieldgen.backends.avr.fields.recipes import FieldCode
from fieldgen.backends.avr.run.caller import Caller
from fieldgen.backends.avr.run.interpreter import Interpreter
from fieldgen.checks.selfcheck import check_all
from fieldgen.interface.storage import Storage
from fieldgen.machine.interpreter import Cost


def self_check(field: FieldCode, storage: Storage) -> dict[str, Cost]:
    """The cost of each routine, as last run."""
    interpreter = Interpreter(field)
    check_all(Caller(interpreter, ""), interpreter.stand_ins, storage)
    return interpreter.costs
