"""Every kernel, on two cores that have little in common with ARM's big ones."""

import hashlib
import subprocess
from functools import partial
from itertools import islice
from math import isqrt
from random import Random

import pytest

from fieldgen.checks.cases import Cases
from fieldgen.checks.selfcheck import check_all
from fieldgen.checks.trial import Trial
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.fields.binary import binary_recipes
from fieldgen.codegen.fields.prime import prime_recipes
from fieldgen.codegen.kernels import runtime, sha2
from fieldgen.codegen.search import Variant, best, short_variants
from fieldgen.interface import functions as fn
from fieldgen.machine.load_store import ONES, WORD_BITS
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.sha2 import SHA256, SHA512
from tests.codegen.processors import SKETCHES, Runner
from tests.support import GOALS, swept

DENSE, P192, P256 = 0xB5D3F1A7C9E24681357B9E15, 2**192 - 2**64 - 1, 2**256 - 2**224 + 2**192 + 2**96 - 1
FIELDS = {
    "spare_bit": (2**95 - 15, Needs("speed")),
    "full_words": (2**96 - 17, Needs("speed")),
    "dense": (DENSE, Needs("speed", wide_sums=True)),
    "sparse": (2**96 - 2**32 + 1, Needs("speed")),
    "looped": (DENSE, Needs("size")),
    "binary": ((71, 6, 0), Needs("speed")),
    "binary_looped": ((47, 5, 0), Needs("size")),
}
LONG_FIELDS = {
    "curve25519": (2**255 - 19, Needs("speed")),
    "p192": (P192, Needs("speed", trimmed=True)),
    "p256": (P256, Needs("speed")),
    "p521": (2**521 - 1, Needs("size")),
    "k163": ((163, 7, 6, 3, 0), Needs("speed")),
    "k571": ((571, 10, 5, 2, 0), Needs("speed")),
}
each_sketch = pytest.mark.parametrize("sketch", SKETCHES.values(), ids=SKETCHES)


def assembled(processor, routines, tmp_path):
    """The real assembler refuses an instruction, a register or an offset that the core lacks."""
    (source := tmp_path / "sketch.s").write_text("\n".join([*processor.listing(routines), ""]))
    run = subprocess.run([*processor.ASSEMBLER, source, "-o", tmp_path / "sketch.o"], capture_output=True, text=True)
    assert (run.returncode, run.stderr[:2000]) == (0, "")


def check_field(processor, modulus, needs, tmp_path):
    if isinstance(modulus, int):
        code = prime_recipes(processor, modulus, needs).code()
    else:
        code = binary_recipes(processor, Polynomials(modulus, WORD_BITS), needs.goal).code()
    assembled(processor, code.routines.values(), tmp_path)
    storage = code.representation.manifest_entry("sketch", code.routines).storage
    machine, interpreter = processor.machine(code.routines, code.constants)
    for function in (each for each in storage.entry_points if each not in fn.LONG):
        cases = Cases(storage, function, random := Random(1), WORD_BITS)
        operands = [*cases.edges(4), *cases.ripples()[::3], *islice(cases.drawn(), 21)]
        assert [*Trial(machine, storage, function, random).run_all(operands, every_aliasing=False)]
    check_all(machine, interpreter.stand_ins, storage)


@each_sketch
@pytest.mark.parametrize("name", [*FIELDS, *map(swept, LONG_FIELDS)])
def test_a_field(sketch, name, tmp_path):
    check_field(sketch(), *(FIELDS | LONG_FIELDS)[name], tmp_path)


@each_sketch
def test_a_binary_field_with_tables(sketch, tmp_path):
    check_field(sketch(allows_cache_leaks=True), *FIELDS["binary"], tmp_path)


@each_sketch
@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("sha", [SHA256, SHA512], ids=lambda sha: sha.name)
def test_a_compression(sketch, sha, goal, tmp_path):
    processor, size = sketch(), sha.value_bytes
    routine = best(processor, sha.function, [Variant("", partial(sha2.compress, sha=sha, goal=goal))], goal)
    assembled(processor, [routine], tmp_path)
    roots = (isqrt(prime << 16 * size) % 256**size for prime in (2, 3, 5, 7, 11, 13, 17, 19))
    message = b"fieldgen"
    block = (message + b"\x80").ljust(16 * size - 1, b"\0") + bytes([8 * len(message)])
    (state,) = Runner(processor, routine)(bytearray(b"".join(root.to_bytes(size) for root in roots) + block))
    assert state[: 8 * size] == hashlib.new(sha.name, message).digest()


@each_sketch
def test_a_scan_fetches_each_entry(sketch, tmp_path):
    processor, shape, table = sketch(), Scan(entries=5, words=17), bytearray(Random(2).randbytes(5 * 68))
    routine = best(processor, shape.function, runtime.scan_variants(shape))
    assembled(processor, [routine], tmp_path)
    run = Runner(processor, routine)
    assert b"".join(run(bytearray(68), table, index)[0] for index in range(5)) == table


@each_sketch
@pytest.mark.parametrize("mu", [1, -1])
def test_a_step_in_base_tau(sketch, mu):
    shape, random = TauStep(3, mu), Random(3)
    run = Runner(sketch(), best(sketch(), shape.function, short_variants(partial(runtime.tau_step, shape=shape))))

    def pair(*numbers):
        return bytearray(b"".join(number.to_bytes(12, "little", signed=True) for number in numbers))

    for _ in range(20):
        half, r1, x, y = (random.randrange(-(2**bits), 2**bits) for bits in (90, 90, 4, 4))
        assert run(pair(2 * half + x, r1), x & ONES, y & ONES) == [pair(y - r1 + mu * half, half)]
