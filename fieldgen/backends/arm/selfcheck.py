"""Runs the self-check on the interpreter, and counts the costs on the way."""

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.fields import FieldCode
from fieldgen.backends.arm.run.caller import Caller
from fieldgen.backends.arm.run.interpreter import Interpreter, Tally
from fieldgen.backends.arm.timing import straight_cost
from fieldgen.checks.selfcheck import check_all
from fieldgen.interface.functions import hook_function
from fieldgen.interface.storage import Storage
from fieldgen.machine.load_store import instruction


def self_check(field: FieldCode, storage: Storage) -> dict[str, Tally]:
    interpreter = Interpreter(chip := field.chip, field.routines, field.constants)
    if chip.yield_hook:
        hook = hook_function(chip.yield_hook).name
        interpreter.tallies[hook] = Tally(straight_cost([instruction(isa.BX, isa.LR)], chip), 1)
        interpreter.stand_ins[hook] = lambda _: None
    check_all(Caller(interpreter, ""), interpreter.stand_ins, storage)
    return interpreter.tallies
