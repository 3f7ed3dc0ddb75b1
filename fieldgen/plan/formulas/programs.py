"""Formulas as programs of calls, which a back end turns into assembly. The others stay in C."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, cast

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind, Role, bare
from fieldgen.interface.manifest import RoutineEntry
from fieldgen.plan.formulas.allocation import Allocation, allocate
from fieldgen.plan.formulas.bounds import checked_bounds
from fieldgen.plan.formulas.form import Constant, Formula, Place
from fieldgen.plan.formulas.fusing import fused
from fieldgen.plan.formulas.loosening import LOOSE_PRODUCT, LOOSE_SUM, with_loose_sums
from fieldgen.plan.formulas.operations import RARE, Method, Operation
from fieldgen.plan.formulas.rewriting import with_shared_tables
from fieldgen.plan.formulas.runs import FLAG_AT
from fieldgen.plan.formulas.separating import SEPARATE_PRODUCT, with_separate_products
from fieldgen.plan.formulas.types import COUNT, FE, MULTIPLES, WIDE, WORD, Type
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Argument, Call, Local, Program, Variable
from fieldgen.plan.program import Constant as StoredConstant
from fieldgen.plan.representation import Representation

_FEWEST_PRODUCTS = 3  # that repay the saving of all registers
_CALL_COST = 5  # about the least that a call and its arguments take, on any core
_LEAST_GAIN = 1.03  # for which more calls are worth their flash
_UNITS: dict[Type, Literal["elements", "wides", "words"]] = {FE: "elements", WIDE: "wides", WORD: "words"}


def signature(formula: Formula) -> Function:
    """Of its assembly. The manifest hands this to the prover."""
    kinds, extents = {}, {}
    for name, type in formula.parameters.items():
        if type.is_number:
            kinds[name] = Kind.COUNT if type == COUNT else Kind.INT
        else:
            kinds[name] = Kind.STATE if name in formula.written else Kind.TABLE
            extents[name] = Extent(type.leaves, _UNITS[type.leaf])
    apart = [name for name in extents if name not in formula.coinciding and name in _kept_apart(formula)]
    return Function(formula.name, kinds, formula.summary, role=Role.FORMULA, extents=extents, apart=(*apart,))


def _kept_apart(formula: Formula) -> set[str]:
    """The parameters that meet in a product whose result must lie apart from its factors."""
    found = set[str]()
    for statement in allocate(formula).statements if formula.count(Operation.MUL_APART) else ():
        names = [x.variable if isinstance(x, Place) else "" for x in statement.arguments]
        if statement.method.operation is Operation.MUL_APART and names[0] in formula.parameters:
            parameters = {name for name in names if name in formula.parameters}
            found |= parameters if len(parameters) > 1 else set()
    return found


@dataclass
class Lowering:
    """For one field. A formula in assembly saves the registers once, and then calls bare routines, which save none."""

    layout: Layout
    routines: Mapping[str, RoutineEntry]  # the field's
    table_words: int  # of the table that binary products can share, or 0
    constants: Mapping[str, int]  # those of the base field, by name
    has_accumulator: bool = False  # whether bare routines take an element in registers
    has_cycles: bool = False  # whether the target's time is known, so that a few cycles are worth more flash
    _tower: dict[Method, Function] = field(default_factory=dict)  # the methods that are lowered so far

    def point_programs(self, formulas: Iterable[Formula]) -> dict[str, Program]:
        """By the formula's name, of those with enough products to gain by it."""
        return {
            formula.name: self._program(formula, signature(formula))
            for formula in map(self._rewritten, formulas)
            if self._can_lower(formula) and self._gains(formula)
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

    @property
    def trades_products(self) -> bool:
        """Whether a b costs less as (a^2 + b^2 - (a - b)^2) / 2, where the squares of a and b are needed anyway."""
        steps = (Operation.MUL, Operation.SQR, Operation.HALF, *[Operation.SUB] * 3)
        product, *instead = costs = [self._cost(Method(FE, operation)) or 0 for operation in steps]
        return all(costs) and _LEAST_GAIN * sum(instead) < product

    def _gains(self, formula: Formula) -> bool:
        if self.has_accumulator:  # Each call from C would save all registers.
            return sum(step.operation not in RARE for step in formula.steps) > 1
        products = formula.count(Operation.MUL, Operation.MUL_APART, Operation.SQR)
        return products >= _FEWEST_PRODUCTS or formula.count(Operation.TABULATE) > 0

    def _rewritten(self, formula: Formula) -> Formula:
        if self.table_words:
            return with_shared_tables(formula)
        if self._callee(LOOSE_SUM) and self._callee(LOOSE_PRODUCT):
            checked_bounds(formula := with_loose_sums(formula), cast(Representation, self.layout))
        formula = fused(formula, self._cost)
        return with_separate_products(formula) if self._callee(SEPARATE_PRODUCT) else formula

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
        if method.function is fn.COPY and self.has_accumulator:
            return fn.COPY  # It is a load and a store, and no call.
        return next((form for form in (bare(method.function), method.function) if form.name in self.routines), None)

    def _program(self, formula: Formula, function: Function) -> Program:
        program, allocation = Program(function, "", coinciding=formula.coinciding), allocate(formula)
        frame = {place: program.local(place.name, self._words(place)) for place in allocation.by_use}
        if not formula.run:
            self._write_calls(program, allocation, frame)
            return program
        # Over a long run it pays to keep the parameters in the frame, where an address takes one instruction.
        (times, flag), parameters = formula.run, (Place(*each) for each in formula.parameters.items())
        members = (member for place in parameters for member in place.members or [place] if member.type == FE)
        is_moving = flag and self.has_accumulator and self.has_cycles
        moved = {place: self._argument(place, frame) for place in members if is_moving}
        for place, outside in moved.items():
            frame[place] = program.local(place.name, self.layout.words)
            program.call(fn.COPY, frame[place], outside, comment=f"bring {place.name} into the frame")
        with program.loop("pass", Variable(times) if isinstance(times, str) else times) as position:
            self._write_calls(program, allocation, frame)
            if flag:  # It is fetched as late as can be, since that clears the accumulator.
                first_use = next(i for i, call in enumerate(program.calls) if Variable(flag) in call.arguments)
                comment = f"{flag} = the next of the flags"
                program.body.insert(first_use, Call(FLAG_AT, (Variable("flags"), position), Variable(flag), comment))
        for place in (place for place in moved if place.variable in formula.written):
            program.call(fn.COPY, moved[place], frame[place], comment=f"return {place.name}")
        return program

    def _write_calls(self, program: Program, allocation: Allocation, frame: Mapping[Place, Local]) -> None:
        for statement in allocation.statements:
            callee = self._callee(statement.method)
            assert callee
            arguments = [self._argument(operand, frame) for operand in statement.arguments]
            if statement.returned:
                program.evaluate(statement.returned.name, callee, *arguments, comment=statement.comment)
            else:
                program.call(callee, *arguments, comment=statement.comment)

    def _words(self, place: Place) -> int:
        return self.table_words if place.type == MULTIPLES else place.type.elements * self.layout.words

    def _argument(self, operand: Place | Constant, frame: Mapping[Place, Local]) -> Argument:
        if isinstance(operand, Place):
            member = operand.name.partition(".")[2]
            return frame.get(operand) or Variable(operand.variable, operand.offset * self.layout.words, member)
        value = self.constants[operand.name]
        if operand.type.is_number:
            return value
        # Without the prefix, the constant FE_ONE would have the symbol of the routine fe_one.
        return StoredConstant(f"constant_{operand.name.lower()}", self.layout.stored(value))
