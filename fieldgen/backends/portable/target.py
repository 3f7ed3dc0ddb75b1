"""The target `c`, as the commands see it."""

import shlex
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import NoReturn

from gmpy2 import bit_scan1, legendre

from fieldgen.backends.base import (
    Backend,
    Build,
    EmittedField,
    Harness,
    RuntimePlan,
    StackCosts,
    Target,
    Tool,
)
from fieldgen.backends.portable.harness import open_harness
from fieldgen.backends.units import Files
from fieldgen.codegen.field_code import Needs
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import Goal
from fieldgen.plan.conversions import radix_squared
from fieldgen.plan.curves.kernels import Kernel, Scan
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.representation import LoopedMontgomery
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.errors import BadChoice, CheckFailed
from fieldgen.support.host import host_compiler
from fieldgen.support.rendering import Template, c_words, runtime_files, stack_files

_WORD_BITS = 32
_FRAME_BYTES = 160  # generous, since the compiler and the CPU are unknown
_LEAF_BYTES = 3 * _FRAME_BYTES
_STACK_ELEMENTS = {"mul_small": 5, "inv": 6, "sqrt": 10, "half_trace": 10}  # of the functions that hold over 4
_CONSTANT_TIME = (
    "No branch or address depends on an operand. The compiler's macros choose how words are multiplied: by the CPU's "
    "long or short product where that is known to take a fixed time, and otherwise by shifts and masked sums. "
    "A compiler could still add a branch. Power analysis is out of scope."
)


class PortableTarget(Target):
    def emit_field(self, set_name: str, field: PrimeField | BinaryField, needs: Needs) -> EmittedField:
        layout: Layout
        if isinstance(field, PrimeField):
            layout = LoopedMontgomery(field.prime, _WORD_BITS)
            macros, constants = _prime_constants(layout)
        else:
            layout = Polynomials(field.exponents, _WORD_BITS)
            macros, constants = {"DEGREE": field.bits}, {"TRACES": layout.trace_mask}
        entry = layout.manifest_entry(set_name)
        constants = {"ONE": layout.stored(1), "LARGEST": layout.order - 1, **constants}
        source = Template(
            "portable_field.c",
            name=set_name,
            kind=entry.kind,
            layout=layout,
            marked=_LEAF_BYTES,
            has_hook=bool(self.yield_hook),
            macros=macros,
            constants={name: c_words(value, layout.words, _WORD_BITS) for name, value in constants.items()},
            exponents=field.exponents[1:] if isinstance(field, BinaryField) else (),
        )
        stacks = {
            function.name: _STACK_ELEMENTS.get(function.stem, 4) * entry.element_bytes + 6 * _FRAME_BYTES
            for function in entry.storage.functions
        }
        return EmittedField(layout, entry, {f"{entry.prefix}field.c": source}, stacks, 0.25 / layout.words**2)

    def shared_files(self, fields: Sequence[EmittedField]) -> Files:
        return runtime_files(*(f"fg_{field.entry.kind}_field.inc" for field in fields)) | stack_files("portable")

    def kernel_files(self, kernels: Collection[Kernel], goal: Goal) -> Files:
        calls = {
            k.function: f"scan(entry, table, index, {k.entries}, {k.words}, {k.of_differences:d})"
            if isinstance(k, Scan)
            else f"tau_step(r, x, y, {k.words}, {k.mu})"
            for k in kernels
        }
        source = Template("portable_kernels.c", kernels=calls)
        return {"fg_kernels.c": source, **runtime_files("fg_portable_kernels.inc")}

    def harness(self, sources: Sequence[Path], build: Build) -> AbstractContextManager[Harness]:
        return open_harness(sources, build, self.yield_hook)

    def parse(self, sources: Sequence[Path]) -> NoReturn:
        raise CheckFailed("nothing was proved: the target c has no assembly, and its C is left to `fieldgen test`")


def _prime_constants(field: LoopedMontgomery) -> tuple[dict[str, object], dict[str, int]]:
    p, twos = field.prime, int(bit_scan1(field.prime - 1))
    non_square = next(z for z in count(2) if legendre(z, p) < 0)
    ones = (1 << _WORD_BITS) - 1
    plain_words = sum(p >> _WORD_BITS * index & ones in (0, 1, ones) for index in range(field.words))
    return {"TWOS": twos, "PLAIN_WORDS": plain_words, "QUOTIENT_FACTOR": f"UINT32_C({field.quotient_factor(1):#x})"}, {
        "PRIME": p,
        "RADIX_SQUARED": radix_squared(field).value,
        "INVERSE_EXPONENT": p - 2,
        "HALF_ODD_PART": p >> twos + 1,
        "ROOT_OF_UNITY": field.stored(pow(non_square, p >> twos, p)),
    }


def _target_for(name: str | None, choices: Choices) -> PortableTarget:
    """--allow-cache-leaks is accepted and has no effect, since there is no table that could leak."""
    if choices.layout:
        raise BadChoice("layout", f"--layout {choices.layout} is for the target avr; leave it out")
    choices.refuse_all_but("allow_cache_leaks", target=_TARGET.name)
    return _TARGET


_TARGET = PortableTarget(
    name="c",
    summary="any CPU: portable C99 on 32-bit words",
    choices=Choices(),
    word_bits=_WORD_BITS,
    timing="none",
    calling_convention="That of the C compiler.",
    policy={"constant_time": _CONSTANT_TIME},
    bench_notes=["The target c has no timing, so the functions were only run."],
    stack_costs=StackCosts(
        _FRAME_BYTES,
        sha256_kernel=4 * 88 + _LEAF_BYTES,
        sha512_kernel=8 * 104 + _LEAF_BYTES,
        leaf=_LEAF_BYTES,
        smallest_frame=96,
        pointer_bytes=8,
    ),
    runtime_plan=RuntimePlan(is_all_in_c=True, table_bytes=10_240),
    has_baselines=False,
)
BACKEND = Backend(
    [_TARGET],
    _target_for,
    [Tool("C compiler, for test and bench on the target c", lambda: shlex.join(host_compiler()))],
)
