"""The short programs: conversion to and from bytes, comparison, and a product followed by its reduction."""

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Argument, Constant, Local, Program
from fieldgen.plan.representation import Representation

FROM_INTEGER = Function("from_integer", {"r": Kind.OUT, "k": Kind.UINT32}, "r = the integer k.", role=Role.PART)


def radix_squared(field: Representation) -> Constant:
    """A product with this takes an integer into Montgomery's form."""
    return Constant("radix_squared", field.stored(1 << field.radix_bits))


def from_bytes(field: Representation) -> Program:
    """For Montgomery's form; elsewhere decoding is all there is to do."""
    program = Program(fn.FROM_BYTES, "decode, then multiply by the radix squared")
    r, source = program.parameters
    program.result = program.evaluate("status", fn.DECODE, r, source)
    program.call(fn.MUL, r, r, radix_squared(field))
    return program


def small_product(field: Representation, from_integer: Function = FROM_INTEGER, *descriptor: Argument) -> Program:
    """In Montgomery's form, the factor is converted to an element and takes a full product."""
    program = Program(fn.MUL_SMALL, "")
    r, a, k = program.parameters
    program.call(from_integer, factor := program.local("k", field.words), k, *descriptor)
    if field.bound >> 32:
        program.call(fn.MUL, factor, factor, radix_squared(field))
    else:  # The factor may be too large for an element, but is always a valid wide value.
        program.call(from_integer, program.local("upper half", field.words), 0, *descriptor)
        wide, factor = factor, program.local("reduced k", field.words)
        program.call(fn.REDUCE, factor, wide)
        program.call(fn.MUL, factor, factor, Constant("radix_cubed", field.stored(1 << 2 * field.radix_bits)))
    program.call(fn.MUL, r, a, factor)
    return program


def to_bytes(field: Representation) -> Program:
    program = Program(fn.TO_BYTES, "reduce fully, then encode")
    out, a = program.parameters
    value = program.local("value", field.words)
    plain_value(program, field, value, a)
    program.call(fn.ENCODE, out, value)
    return program


def plain_value(program: Program, field: Representation, value: Local, a: Argument) -> None:
    """`value` = the integer below p that `a` stands for."""
    if field.radix_bits:
        program.call(fn.MUL, value, a, Constant("integer_one", 1))
        a = value
    if field.bound > field.prime:
        program.call(fn.CANONICAL, value, a)


def negation_by_subtraction(field: Layout) -> Program:
    program = Program(fn.NEG, "subtracts from zero")
    (r, a), zero = program.parameters, program.local("zero", field.words)
    program.call(fn.ZERO, zero)
    program.call(fn.SUB, r, zero, a)
    return program


def equal(field: Layout) -> Program:
    program = Program(fn.EQUAL, "subtract, then test for zero")
    difference = program.local("difference", field.words)
    program.call(fn.SUB, difference, *program.parameters)
    program.result = program.evaluate("zero", fn.IS_ZERO, difference)
    return program


def product_then_reduction(field: Layout, function: Function, product: Function) -> Program:
    program = Program(function, f"calls {product.name} and fe_reduce")
    r, *operands = program.parameters
    wide = program.local("wide", 2 * field.words)
    program.call(product, wide, *operands)
    program.call(fn.REDUCE, r, wide)
    return program
