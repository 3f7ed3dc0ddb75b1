"""A pairing's routines as programs of calls, for a backend to turn into assembly. See `curves/programs.py`."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind, Role, bare
from fieldgen.plan.curves.programs import constant_name, struct_name
from fieldgen.plan.layout import Layout
from fieldgen.plan.pairings.model import Ate, Eta
from fieldgen.plan.pairings.tracing import ELEMENTS, Routine
from fieldgen.plan.program import Argument, Constant, Program, Variable

OF_THE_FIELD = {
    **{f"fe_{f.name.partition('_')[2]}": f for f in (fn.ADD, fn.SUB, fn.NEG, fn.HALF, fn.MUL, fn.SQR, fn.REDUCE)},
    **{f"wide_{f.name.split('_')[1]}": f for f in (fn.ADD_WIDE, fn.SUB_WIDE, fn.MUL_WIDE, fn.SQR_WIDE)},
}
_MEMBERS = {name: i for names in ("xyz", ("c0", "c1"), [f"c[{i}]" for i in range(6)]) for i, name in enumerate(names)}


def routine_programs(model: Ate | Eta, layout: Layout, routines: Container[str], table_words: int) -> list[Program]:
    """Those of Fp2 and Fp6 are bare too, so that a whole step saves the registers once. C calls their wrappers."""
    if bare(fn.MUL).name not in routines:
        return []
    if isinstance(model, Eta):
        return _Writer(layout, routines, table_words, {"FE_ONE": 1}, degree=1).programs(model.routines)
    writer = _Writer(layout, routines, table_words, model.quadratic.constants, degree=2)
    return writer.programs([*model.quadratic_routines, *model.routines])


def routine_function(routine: Routine, degree: int) -> Function:
    """`degree` is that of the twist's field."""
    of_points = {"affine": 2, "point": 3, "twist_affine": 4, "twist_point": 6, "line": 6}
    lengths = ELEMENTS | of_points | {"fe12": 12, "gt": 12 if degree == 2 else 4}

    def extent(struct: str) -> Extent:
        return Extent(lengths[struct] // 2, "wides") if "wide" in struct else Extent(lengths[struct], "elements")

    kinds = {name: Kind.TABLE if "const" in type else Kind.STATE for name, type in routine.parameters.items()}
    extents = {name: extent(struct_name(type)) for name, type in routine.parameters.items()}
    return Function(routine.name, kinds, routine.summary, extents=extents, role=Role.FORMULA)


def has_bare_form(routine: Routine) -> bool:
    return routine.name.partition("_")[0] in ELEMENTS


@dataclass
class _Writer:
    layout: Layout
    routines: Container[str]  # of the field
    table_words: int
    constants: Mapping[str, int]
    degree: int  # of the twist's field
    _written: dict[str, Function] = field(default_factory=dict)

    def programs(self, routines: Iterable[Routine]) -> list[Program]:
        """Of those that need nothing that is written in C."""
        found = []
        for routine in filter(self._can_write, routines):
            found.append(outer := Program(routine_function(routine, self.degree), ""))
            if has_bare_form(routine):
                found.append(Program(bare(outer.function), ""))
                outer.call(found[-1].function, *outer.parameters)
            self._write(found[-1], routine)
            self._written[routine.name] = found[-1].function
        return found

    def _can_write(self, routine: Routine) -> bool:
        has_constants = all(name in self.constants for name in routine.constants)
        return has_constants and all(self._callee(statement.function) for statement in routine.statements)

    def _callee(self, name: str) -> Function | None:
        return self._quickest(OF_THE_FIELD[name]) if name in OF_THE_FIELD else self._written.get(name)

    def _quickest(self, function: Function) -> Function | None:
        return next((form for form in (bare(function), function) if form.name in self.routines), None)

    def _write(self, program: Program, routine: Routine) -> None:
        words = self.layout.words
        locals_ = {name: program.local(name, ELEMENTS[type] * words) for name, type in routine.temporaries.items()}
        shares = self.table_words and len(routine.new_factors) < routine.count("fe_mul")
        table = program.local("multiples", self.table_words) if shares else None
        for index, (name, places) in enumerate(routine.statements):
            function, arguments = self._callee(name), [locals_.get(at) or self._argument(routine, at) for at in places]
            if table and name == "fe_mul":
                if index in routine.new_factors:
                    program.call(self._quickest(fn.PREPARE) or fn.PREPARE, table, arguments[-1])
                function, arguments[-1] = self._quickest(fn.MUL_PREPARED), table
            assert function
            program.call(function, *arguments)

    def _argument(self, routine: Routine, place: str) -> Argument:
        if place in self.constants:
            return Constant(constant_name(place), self.layout.stored(self.constants[place]))
        parameter, _, member = place.partition("->")
        struct = struct_name(routine.parameters[parameter])
        elements = {"affine": 1, "fe2": 1, "wide2": 2, "wide6": 4, "fe12": 6}.get(struct, self.degree)
        return Variable(parameter, _MEMBERS.get(member, 0) * elements * self.layout.words)
