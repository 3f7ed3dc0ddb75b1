"""Inversion modulo p as a^(p - 2), which is also right for 0. Each element is followed as its exponent."""

from collections.abc import Callable

from fieldgen.checks.trial import aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Pool
from fieldgen.proof.contracts.chains import Chain
from fieldgen.proof.subject import Subject
from fieldgen.proof.verdicts import NotProved


def inverse(subject: Subject, function: Function) -> str:
    wanted = subject.storage.modulus - 2

    def product(i: int, j: int) -> int:
        if i + j > wanted:
            raise NotProved("its chain goes past a^(p - 2)")
        return i + j

    def constant(stored: int) -> int:
        raise NotProved("a constant enters the chain")

    operations: dict[Function, Callable[..., int]] = {fn.MUL: product, fn.SQR: lambda i: product(i, i)}
    for shared in aliasings(function):
        chain = Chain(1, constant)
        call = subject.call(function, Pool(), {}, shared, chain.effects(operations))
        if chain.meaning(call, call.outputs["r"]) != wanted:
            raise NotProved("its chain does not compute a^(p - 2)")
    return "through its parts: the chain computes a^(p - 2)"
