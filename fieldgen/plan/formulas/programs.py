"""Formulas as programs of calls, which a back end turns into assembly. The others stay in C."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind, Role, bare
from fieldgen.interface.manifest import RoutineEntry
from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.formulas.form import Constant, Formula, Place
from fieldgen.plan.formulas.fusing import fused
from fieldgen.plan.formulas.operations import RARE, Method, Operation
from fieldgen.plan.formulas.rewriting import with_shared_tables
from fieldgen.plan.formulas.types import MULTIPLES
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Argument, Local, Program, Variable
from fieldgen.plan.program import Constant as StoredConstant

_FEWEST_PRODUCTS = 3  # that repay the saving of all registers
_CALL_COST = 5  # about the least that a call and its arguments take, on any core


def signature(formula: Formula) -> Function:
    """Of its assembly. The manifest hands this to the prover."""
    kinds, extents = {}, {}
    for name, type in formula.parameters.items():
        if type.is_number:
            kinds[name] = Kind.INT
        else:
            kinds[name] = Kind.STATE if name in formula.written else Kind.TABLE
            extents[name] = Extent(type.leaves, "wides" if type.is_wide else "elements")
    return Function(formula.name, kinds, formula.summary, role=Role.FORMULA, extents=extents)


@dataclass
class Lowering:
    """For one field. A formula in assembly saves the registers once, and then calls bare routines, which save none."""

    layout: Layout
    routines: Mapping[str, RoutineEntry]  # the field's
    table_words: int  # of the table that binary products can share, or 0
    constants: Mapping[str, int]  # those of the base field, by name
    _tower: dict[Method, Function] = field(default_factory=dict)  # the methods that are lowered so far

    def point_programs(self, formulas: Iterable[Formula]) -> dict[str, Program]:
        """By the formula's name, of those with enough products to gain by it."""
        return {
            formula.name: self._program(formula, signature(formula))
            for formula in map(self._rewritten, formulas)
            if self._can_lower(formula)
            and (formula.count(Operation.MUL, Operation.SQR) >= _FEWEST_PRODUCTS or formula.count(Operation.TABULATE))
        }

    def tower_programs(self, formulas: Iterable[Formula]) -> list[Program]:
        """Each formula must come after those that it calls.

        The methods of Fp2 and Fp6 are bare too, so that a whole step of a pairing saves the registers once. C calls
        them through wrappers.
        """
        programs = []
        for formula in map(self._rewritten, formulas):
            operations = {statement.method.operation for statement in allocate(formula).statements}
            if operations.intersection(RARE) or not self._can_lower(formula):
                continue
            function = signature(formula)
            if formula.method:
                programs.append(wrapper := Program(function, ""))
                function = self._tower[formula.method] = bare(function)
                wrapper.call(function, *wrapper.parameters)
            programs.append(self._program(formula, function))
        return programs

    def _rewritten(self, formula: Formula) -> Formula:
        return with_shared_tables(formula) if self.table_words else fused(formula, self._cost)

    def _cost(self, method: Method) -> int | None:
        callee = self._callee(method) if method.function else None
        return (self.routines[callee.name].cost or 0) + _CALL_COST if callee else None

    def _can_lower(self, formula: Formula) -> bool:
        return (
            bare(fn.MUL).name in self.routines
            and all(constant.name in self.constants for constant in formula.constants)
            and all(self._callee(statement.method) for statement in allocate(formula).statements)
        )

    def _callee(self, method: Method) -> Function | None:
        if not method.function:
            return self._tower.get(method)
        return next((form for form in (bare(method.function), method.function) if form.name in self.routines), None)

    def _program(self, formula: Formula, function: Function) -> Program:
        program, allocation = Program(function, ""), allocate(formula)
        frame = {place: program.local(place.name, self._words(place)) for place in allocation.by_use}
        for statement in allocation.statements:
            callee = self._callee(statement.method)
            assert callee
            arguments = [self._argument(operand, frame) for operand in statement.arguments]
            if statement.returned:
                program.evaluate(statement.returned.name, callee, *arguments, comment=statement.comment)
            else:
                program.call(callee, *arguments, comment=statement.comment)
        return program

    def _words(self, place: Place) -> int:
        return self.table_words if place.type == MULTIPLES else place.type.elements * self.layout.words

    def _argument(self, operand: Place | Constant, frame: Mapping[Place, Local]) -> Argument:
        if isinstance(operand, Place):
            return frame.get(operand) or Variable(operand.variable, operand.offset * self.layout.words)
        value = self.constants[operand.name]
        if operand.type.is_number:
            return value
        # Without the prefix, the constant FE_ONE would have the symbol of the routine fe_one.
        return StoredConstant(f"constant_{operand.name.lower()}", self.layout.stored(value))
