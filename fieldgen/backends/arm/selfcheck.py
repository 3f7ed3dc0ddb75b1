"""Runs the self-check on the interpreter, and counts the costs on the way."""

from fieldgen.backends.arm.fields import FieldCode
from fieldgen.backends.arm.run.caller import Caller
from fieldgen.backends.arm.run.interpreter import Interpreter
from fieldgen.checks.selfcheck import check_all
from fieldgen.interface.storage import Storage
from fieldgen.machine.interpreter import Cost


def self_check(field: FieldCode, storage: Storage) -> dict[str, Cost]:
    interpreter = Interpreter(field.chip, field.routines, field.constants)
    check_all(Caller(interpreter, ""), interpreter.stand_ins, storage)
    return interpreter.costs
