"""A point formula as a program of calls, for a backend to turn into assembly."""

from collections import Counter
from collections.abc import Container, Mapping

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind, Role, bare
from fieldgen.plan.curves.formula import Formula
from fieldgen.plan.curves.formulas import Coordinates
from fieldgen.plan.curves.model import Model
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Argument, Constant, Program, Variable

PREFIX = "formula_"
_FEWEST_PRODUCTS = 3  # that repay the saving of all registers
_FUNCTIONS = {f.name.partition("_")[2]: f for f in (*fn.PRIME_FUNCTIONS, fn.HALF, fn.COPY)}


def formula_programs(model: Model, layout: Layout, routines: Container[str], table_words: int) -> dict[str, Program]:
    """By name, of those that gain by calling the field's bare routines."""

    def quickest(function: Function) -> Function:
        return bare(function) if bare(function).name in routines else function

    def shares(formula: Formula) -> bool:
        return table_words > 0 and formula.shares_factors

    def gains(formula: Formula) -> bool:
        has_all = all(
            step.operation in _FUNCTIONS and _FUNCTIONS[step.operation].name in routines for step in formula.steps
        )
        return has_all and (formula.count("mul", "sqr") >= _FEWEST_PRODUCTS or shares(formula))

    def program(formula: Formula) -> Program:
        written = Program(formula_function(formula, model.coordinates), "")
        places = _places(written, formula, model, layout)
        table = written.local("multiples", table_words) if shares(formula) else None
        for index, (operation, operands, _) in enumerate(formula.steps):
            function, arguments = _FUNCTIONS[operation], [x for name in operands for x in places[name]]
            if table and function is fn.MUL:
                if index in formula.new_factors:
                    written.call(quickest(fn.PREPARE), table, arguments[-1])
                function, arguments[-1] = fn.MUL_PREPARED, table
            if function is fn.IS_ZERO:
                written.evaluate(operands[0], function, *arguments[1:])
            else:
                written.call(quickest(function), *arguments)
        return written

    if not quickest(fn.MUL).is_bare:
        return {}
    return {formula.name: program(formula) for formula in model.coordinates.formulas if gains(formula)}


def constant_name(in_c: str) -> str:
    """FE_ONE must not become the routine fe_one."""
    return f"constant_{in_c.lower()}"


def struct_name(declared: str) -> str:
    return declared.removeprefix("const ").rstrip(" *")


def formula_function(formula: Formula, coordinates: Coordinates) -> Function:
    kinds = {
        name: Kind.INT if "*" not in declared else Kind.TABLE if "const" in declared else Kind.STATE
        for name, declared in formula.parameters.items()
    }
    extents = {
        name: Extent(len(_letters(declared, coordinates)) or 1, "elements")
        for name, declared in formula.parameters.items()
        if kinds[name].is_pointer
    }
    return Function(formula.name, kinds, formula.summary, extents=extents, role=Role.FORMULA)


def _letters(declared: str, coordinates: Coordinates) -> str:
    """Of a parameter's coordinates, if it is a point."""
    return {"point": coordinates.point, "affine": coordinates.affine, "xz": "xz"}.get(struct_name(declared), "")


def _places(program: Program, formula: Formula, model: Model, layout: Layout) -> Mapping[str, list[Argument]]:
    """The arguments that each name stands for. The temporary that is used most lies at the stack pointer."""
    coordinates, uses = model.coordinates, Counter(name for step in formula.steps for name in step.operands)
    places: dict[str, list[Argument]] = {name: [Variable(name)] for name in (*formula.parameters, *formula.flags)}
    for name, declared in formula.parameters.items():
        for index, letter in enumerate(_letters(declared, coordinates)):
            places[f"{name}.{letter}"] = [Variable(name, index * layout.words)]
    for name in sorted(formula.temporaries, key=lambda name: -uses[name]):
        places[name] = [program.local(name, layout.words)]
    for name in formula.constants:
        places[name] = [Constant(constant_name(name), layout.stored(model.constants[name]))]
    for name in formula.factors:
        places[name] = [model.constants[name]]
    return places
